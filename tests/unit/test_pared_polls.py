"""A poll leaves out the leases that the controller has, and never any that it lacks."""

import random

import pytest
from msgspec.structs import replace

from moorage_core.contracts.host import HostLoad, Inventory, ReadInventory
from moorage_core.contracts.leases import Beat, HaConfig
from moorage_lab.simulated import reports

CHANCE = random.Random(1)
STORE, FACTS = reports.datastore("shared", CHANCE), reports.facts("host1", CHANCE)
PEER = reports.new_id(CHANCE)
LEASES = reports.leases(HaConfig(enabled=True), STORE, [PEER], [reports.vm(STORE, CHANCE)])


def leases(still_s=0, moving=True, **changes):
    beat = Beat(host_id=PEER, moving=moving, still_s=still_s, expired=False)
    return replace(LEASES, datastores=[replace(LEASES.datastores[0], beats=[beat], **changes)])


def answer(status, mark=""):
    whole = Inventory(
        cursor="1",
        complete=False,
        facts=FACTS,
        load=HostLoad(cpu_percent=1, memory_used_mib=1, uptime_s=1, clock=1),
        vms=[],
        unread=[],
        datastores=[],
        networks=[],
        leases=status,
    )
    return whole.pared_for(ReadInventory(leases_mark=mark))


def test_calm_leases_are_sent_once_but_always_to_a_caller_with_no_mark():
    first = answer(leases(0))
    second = answer(leases(2, silent_s=1), first.leases_mark)
    assert (first.leases, second.leases) == (leases(0), None)
    assert second.filled_from(first) == first
    assert answer(leases(2)).leases == leases(2)


@pytest.mark.parametrize(
    "now",
    [
        leases(3),
        leases(moving=False),
        leases(silent_s=3),
        leases(state="slow"),
        replace(leases(), holds=[]),
        replace(leases(), quarantined=True),
        None,
    ],
)
def test_any_news_replaces_what_the_controller_had(now):
    first = answer(leases())
    assert answer(now, first.leases_mark).filled_from(first).leases == now
