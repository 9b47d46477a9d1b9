"""What the public API derives from hosts' reports, and its console tickets."""

from uuid import uuid4

import pytest
from msgspec.structs import replace

from moorage_core.contracts.audit import ExportAudit, ListAudit
from moorage_core.contracts.consoles import TICKET_LIFE_S, CreateTicket
from moorage_core.contracts.fleet import Datastore, Mount, Vm
from moorage_core.contracts.hardware import Disk
from moorage_core.contracts.host import Space
from moorage_core.contracts.monitoring import ListAlarms
from moorage_core.contracts.storage import StoredDisk, StoredVm
from moorage_core.contracts.tasks import Paged
from moorage_core.errors import Busy, Unauthenticated
from moorage_core.public.alarms import derive_alarms
from moorage_core.public.callers import Credential
from moorage_core.public.folders import folder_tree, is_within
from moorage_core.public.orphans import find_orphans
from moorage_core.public.tickets import MAX_TICKETS, Tickets

MOUNT = Mount(
    host="host1", host_id=uuid4(), path="/mnt/nas", state="ready", detail="", stale=False, age_s=0
)
NAS = Datastore(
    id=uuid4(), name="nas", kind="nfs", stale=False, space=None, images=[], mounts=[MOUNT]
)
CONSOLE, CREDENTIAL = CreateTicket(id=uuid4()), Credential("secret", from_cookie=False)


def severities(datastore):
    return [each.severity for each in derive_alarms([], [datastore], [], [], ListAlarms()).items]


def stored(id, *names):
    disks = [StoredDisk(path=f"vms/{id}/{name}", used_bytes=1, modified_at=1) for name in names]
    return StoredVm(id=id, disks=disks)


@pytest.mark.parametrize(
    ("free_mib", "capacity_mib", "raised"),
    [
        (10_000, 100_000, []),
        (9_999, 100_000, ["warning"]),
        (2_999, 100_000, ["critical"]),
        (1_023, 2_000, ["critical"]),
    ],
)
def test_a_datastore_warns_before_it_is_full(free_mib, capacity_mib, raised):
    space = Space(capacity_mib=capacity_mib, free_mib=free_mib)
    assert severities(replace(NAS, space=space)) == raised


def test_an_old_report_raises_no_alarm():
    missing = replace(MOUNT, state="missing")
    assert severities(replace(NAS, mounts=[missing])) == ["critical"]
    full = Space(capacity_mib=100, free_mib=0)
    old = replace(NAS, stale=True, space=full, mounts=[replace(missing, stale=True)])
    assert severities(old) == []


def test_a_detached_disk_and_an_unread_vm_are_no_orphans():
    id, lost, unread = uuid4(), uuid4(), uuid4()
    vm = Vm(
        id=id,
        name="a",
        state="stopped",
        guest_agent="absent",
        vcpus=1,
        memory_mib=64,
        disks=[Disk(device="vda", path=f"/mnt/nas/vms/{id}/first")],
        detached_disks=[Disk(device="vdb", path=f"/mnt/nas/vms/{id}/detached")],
        nics=[],
        host=MOUNT.host,
        host_id=MOUNT.host_id,
        cluster=None,
        cluster_id=None,
        stale=False,
        age_s=0,
    )
    folders = [stored(id, "first", "detached", "stray"), stored(lost, "a"), stored(unread, "a")]
    found = find_orphans(NAS, folders, [vm], [unread])
    assert [each.id for each in found.vms] == [lost]
    assert [each.path for each in found.disks] == [f"vms/{id}/stray"]


def test_a_folder_counts_the_vms_inside_it_and_not_those_of_a_longer_name():
    tree = folder_tree({"": 5, "Web 2": 1, "Web/Shop": 2, "Web": 1}, Paged())
    counts = [(each.path, each.vm_count) for each in tree.items]
    assert counts == [("Web", 3), ("Web/Shop", 2), ("Web 2", 1)]
    assert (is_within("Web/Shop", "Web"), is_within("Web 2", "Web")) == (True, False)


def test_a_ticket_works_once_and_expires():
    now = 0
    tickets = Tickets(lambda: now)
    early, late = (tickets.issue(CONSOLE, CREDENTIAL).ticket for _ in range(2))
    now = TICKET_LIFE_S - 1
    assert tickets.redeem(early).console == CONSOLE
    with pytest.raises(Unauthenticated):
        tickets.redeem(early)
    now = TICKET_LIFE_S
    with pytest.raises(Unauthenticated):
        tickets.redeem(late)


def test_unused_tickets_are_limited_until_they_expire():
    now = 0
    tickets = Tickets(lambda: now)
    for _ in range(MAX_TICKETS):
        tickets.issue(CONSOLE, CREDENTIAL)
    with pytest.raises(Busy):
        tickets.issue(CONSOLE, CREDENTIAL)
    now = TICKET_LIFE_S
    assert tickets.redeem(tickets.issue(CONSOLE, CREDENTIAL).ticket).credential == CREDENTIAL


def test_an_audit_export_takes_every_filter_of_the_list():
    listed, exported = (set(each.__struct_fields__) for each in (ListAudit, ExportAudit))
    assert listed ^ exported == {"offset", "limit", "format"}
