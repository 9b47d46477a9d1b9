"""What admission reads, how much of it, and whom it spares."""

import asyncio
from types import SimpleNamespace
from unittest.mock import AsyncMock
from uuid import UUID, uuid4

import msgspec
import pytest

from moorage_commandd.scheduling import residents
from moorage_commandd.scheduling.admission import Admission, Objections, evacuates
from moorage_commandd.tasks import vm_plans
from moorage_core.contracts.fleet import CreateVm
from moorage_core.contracts.hardware import Disk
from moorage_core.contracts.host import HostVm
from moorage_core.errors import Conflict
from moorage_core.placement.creation import Placement

HOST, STORE = UUID(int=1), UUID(int=2)
DISK = Disk(device="vda", path="/", datastore_id=STORE, own=True)
WEB = HostVm(
    id=UUID(int=3),
    name="web",
    state="running",
    guest_agent="absent",
    vcpus=1,
    memory_mib=64,
    disks=[DISK],
    nics=[],
)


def site(kind):
    store = SimpleNamespace(id=STORE, name="store", kind=kind)
    return SimpleNamespace(
        id=HOST,
        name="host1",
        facts=SimpleNamespace(cpus=2, accelerator="kvm"),
        networks=[],
        datastores=[store],
        datastore=lambda _: store,
    )


def test_a_report_is_read_and_judged_again_only_if_it_or_its_host_has_changed():
    cluster, sent = uuid4(), []

    def read(version, vm, kind="nfs"):
        async def rows(row, _, values):
            sent.append(version not in values["known"])
            return [row(HOST, version, [vm] if sent[-1] else None)]

        (found,) = asyncio.run(residents.read(SimpleNamespace(rows=rows), cluster, [HOST], []))
        return found.guests(site(kind))[0]

    first = read("1", WEB)
    assert read("1", WEB) is first
    assert read("1", WEB, "local").ties != first.ties
    assert not read("2", msgspec.structs.replace(WEB, state="stopped")).running
    assert sent == [True, False, False, True]


def test_an_evacuation_is_spared_the_reserve_of_its_own_cluster_only():
    def host(id, cluster, maintenance="no"):
        return SimpleNamespace(id=id, cluster_id=cluster, maintenance=maintenance)

    emptied = host(1, "east", "entering")
    assert evacuates(emptied, host(2, "east"))
    assert not evacuates(emptied, host(3, "west"))
    assert not evacuates(emptied, emptied)
    assert not evacuates(host(2, "east"), host(4, "east"))


def test_a_create_tries_only_a_few_hosts_of_each_full_cluster(monkeypatch):
    fleet = [
        SimpleNamespace(id=UUID(int=n), name=f"h{n}", cluster_id=1 + n // 64) for n in range(66)
    ]
    places = [Placement(host, SimpleNamespace(id=STORE)) for host in fleet]
    judge = AsyncMock(return_value=Objections(reasons=["it is full"]))
    monkeypatch.setattr(vm_plans, "placements", lambda *_: places)
    monkeypatch.setattr(Admission, "judge", judge)
    with pytest.raises(Conflict, match="it is full"):
        asyncio.run(
            vm_plans.plan_create(AsyncMock(rows=AsyncMock(return_value=[])), CreateVm(name="new"))
        )
    assert [call.args[0][0].host.int for call in judge.await_args_list] == [0, 1, 2, 3, 4, 64, 65]


def test_the_reports_that_are_kept_packed_come_back_whole():
    kept = [WEB, msgspec.structs.replace(WEB, id=UUID(int=4), name="größe", tags=["a"])]
    found = residents.Residents(HOST, kept)
    assert found.unpacked() == kept
    one, other = found.guests(site("nfs"))
    assert one.needs is other.needs
