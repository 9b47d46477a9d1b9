"""applianced's pure parts, and the standalone host's lists."""

import asyncio
import json
from types import SimpleNamespace
from uuid import UUID, uuid4

import pytest
from hypothesis import given
from hypothesis import strategies as st

from moorage_applianced.bus_view import busctl_arguments
from moorage_applianced.guest_power import GuestPower
from moorage_applianced.logs import parse_entry, without_secrets
from moorage_applianced.network_check import judge_link
from moorage_bridged.standalone.inventory import matching_vms
from moorage_core.contracts.appliance import InspectBus
from moorage_core.contracts.common import Job
from moorage_core.contracts.fleet import ListVms, Vm
from moorage_core.contracts.host import HostVm
from moorage_core.errors import Busy, Invalid
from moorage_core.passwords import new_secret

as_bytes = st.lists(st.integers(0, 255))
field = st.none() | st.text(st.characters(codec="utf-8")) | as_bytes


@given(field | st.lists(field, min_size=2), field)
def test_any_journal_entry_becomes_bounded_text_that_can_cross_the_bus(message, priority):
    fields = {"__REALTIME_TIMESTAMP": "7", "MESSAGE": message, "PRIORITY": priority}
    entry = parse_entry(json.dumps(fields).encode())
    assert entry.unix_time_us == 7
    assert "\0" not in entry.message
    assert len(entry.message.encode()) <= 4096


def test_a_message_that_is_not_text_is_still_shown():
    line = {"__REALTIME_TIMESTAMP": "7", "MESSAGE": list(b"a\xffb"), "PRIORITY": "3", "_COMM": "x"}
    entry = parse_entry(json.dumps(line).encode())
    assert (entry.source, entry.priority, entry.message) == ("x", "err", "a\ufffdb")


@pytest.mark.parametrize(
    "secret",
    [*map(new_secret, ("mrh", "mrs", "mrt")), "$argon2id$v=19$m=65536,t=3,p=4$c2Fs+A$aGF/aA"],
)
def test_tokens_and_password_hashes_are_blanked_out(secret):
    assert without_secrets(f"got b'{secret}' here") == "got b'[secret]' here"


@given(
    st.sampled_from(["list", "tree", "introspect", "get-property"]),
    st.lists(st.none() | st.text("a/-. =", max_size=3), min_size=4, max_size=4),
)
def test_nothing_typed_becomes_an_option_of_busctl(verb, words):
    fields = dict(zip(("service", "path", "interface", "property"), words, strict=True))
    try:
        arguments = busctl_arguments(InspectBus(verb=verb, **fields))
    except Invalid:
        return
    typed = arguments[arguments.index("--") + 1 :]
    assert typed == [verb, *filter(None, words)]
    assert not any(word.startswith("-") for word in typed)


@pytest.mark.parametrize(("flags", "outcome"), [(["UP", "LOWER_UP"], "passed"), (["UP"], "failed")])
def test_a_vms_port_does_not_hide_a_pulled_cable(flags, outcome):
    up = ["UP", "LOWER_UP"]
    bridge = {"linkinfo": {"info_kind": "bridge"}, "addr_info": [{"scope": "global"}]}
    links = [
        {"ifname": "br-mgmt", "flags": up, **bridge},
        {"ifname": "vnet0", "flags": up, "master": "br-mgmt", "linkinfo": {"info_kind": "tun"}},
        {"ifname": "eno1", "flags": flags, "master": "br-mgmt"},
        {"ifname": "eno2", "flags": up},
    ]
    found, detail = judge_link(links)
    assert (found, detail.split()[0]) == (outcome, "eno1")


def test_a_host_alone_sorts_and_filters_as_the_controller_does():
    empty = {"disks": [], "detached_disks": [], "notes": "", "tags": []}
    blank = dict.fromkeys(Vm.__struct_fields__) | empty
    vms = [
        Vm(**blank | {"id": UUID(int=n), "name": name, "vcpus": vcpus})
        for n, (name, vcpus) in enumerate([("n10", 1), ("n9", 2), ("N2", 1), ("other", 1)])
    ]

    def names(**fields):
        return [vm.name for vm in matching_vms(vms, ListVms(**fields))]

    assert names(search="N") == ["N2", "n9", "n10"]
    assert names(sort="vcpus", descending=True) == ["n9", "N2", "n10", "other"]
    assert names(datastore_id=UUID(int=1)) == []


def test_more_vms_than_the_bus_takes_calls_are_all_shut_down_gently():
    like = {"state": "running", "guest_agent": "absent", "vcpus": 1, "memory_mib": 128}
    vms = [HostVm(id=uuid4(), name=str(n), nics=[], disks=[], **like) for n in range(200)]
    under_way = []

    async def on_the_bus(reply):
        if len(under_way) == 128:
            raise Busy("Too many replies are pending.")
        under_way.append(reply)
        await asyncio.sleep(0)
        under_way.pop()
        return reply

    done = Job(id=uuid4(), operation="stop_vm", state="succeeded", percent=100, message="")
    host = SimpleNamespace(
        get_inventory=lambda _: on_the_bus(SimpleNamespace(vms=vms)),
        stop_vm=lambda _: on_the_bus(done),
    )
    assert asyncio.run(GuestPower(host, 1).shut_down_in_order(vms)) == {}
