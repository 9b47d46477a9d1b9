"""What the distributor recommends, and that its passes come to rest."""

import asyncio
import random
from dataclasses import replace
from uuid import UUID

import pytest

from moorage_commandd.upkeep.gauges import Gauges, cores_used, read_samples
from moorage_core.api.host import HostApi
from moorage_core.contracts.monitoring import Sample, Samples
from moorage_core.contracts.upkeep import BalanceSettings
from moorage_core.errors import NotFound
from moorage_core.placement import Board, Estate, Guest, Node, Rule
from moorage_core.placement.balancing import Pressure, loads, plan_balance

SETTINGS = BalanceSettings(mode="automatic", window_s=20)
ONE, TWO, THREE = (Node(UUID(int=n), f"host{n}", 1000, cpus=4) for n in (1, 2, 3))


def guest(n, node, memory_mib=100):
    return Guest(UUID(int=100 + n), f"vm{n}", node.id, memory_mib)


def advise(estate, cores=None, settings=SETTINGS, **more):
    cores = {each.id: 0 for each in estate.guests} if cores is None else cores
    everything = {(node.id, each) for node in estate.nodes for each in ("cpu", "memory")}
    return plan_balance(estate, Pressure(cores, **{"sustained": everything} | more), settings)


def rule(kind, *guests, hard=True, hosts=()):
    ids = frozenset(each.id for each in guests)
    return Rule(kind, kind, hard, ids, frozenset(each.id for each in hosts))


FULL = Estate((ONE, TWO), (guest(1, ONE, 100), guest(2, ONE, 400), guest(3, ONE, 450)))


def test_the_move_that_evens_the_hosts_most_is_chosen_and_explained():
    (move,) = advise(FULL).moves
    assert (move.vm, move.destination, move.cause) == ("vm3", "host2", "memory")
    assert move.reason == (
        "The memory load of host1 has been over 80% for 20 s. "
        "The move takes it from 95% to 50%, and host2 to 45%."
    )


def test_nothing_moves_for_a_spike_a_resting_vm_an_unmeasured_host_or_a_return():
    ids = [each.id for each in FULL.guests]
    assert advise(FULL, sustained=()).moves == []
    assert advise(FULL, cores={ids[0]: 0}).moves == []
    assert advise(FULL, left={(id, TWO.id) for id in ids}).moves == []
    resting = advise(FULL, resting=ids)
    assert resting.moves == []
    assert "host1 has been over 80%" in resting.notes[0]


def test_a_move_must_gain_the_margin():
    estate = Estate((ONE, TWO), (guest(1, ONE, 780), guest(2, ONE, 40), guest(3, TWO, 750)))
    assert advise(estate).moves == []
    assert [m.vm for m in advise(estate, settings=BalanceSettings(margin_percent=2)).moves] == [
        "vm2"
    ]


def test_idle_vms_do_not_move_for_one_that_would_overload_any_host():
    hog, idle = guest(1, ONE), guest(2, ONE)
    assert advise(Estate((ONE, TWO), (hog, idle)), {hog.id: 3.8, idle.id: 0.001}).moves == []


def test_a_hard_rule_is_mended_even_by_a_return_and_a_soft_one_is_not():
    a, b = guest(1, ONE), guest(2, ONE)
    left = {(a.id, TWO.id), (b.id, TWO.id)}
    (move,) = advise(Estate((ONE, TWO), (a, b), (rule("apart", a, b),)), left=left).moves
    assert (move.cause, move.reason) == ("rule", "On host1 it breaks the rule apart.")
    soft = advise(Estate((ONE, TWO), (a, b), (rule("apart", a, b, hard=False),)), left=left)
    assert (soft.moves, len(soft.notes)) == ([], 1)


def test_a_group_that_is_split_in_halves_is_joined():
    guests = (guest(1, ONE), guest(2, ONE), guest(3, TWO), guest(4, TWO))
    moves = advise(Estate((ONE, TWO, THREE), guests, (rule("together", *guests),))).moves
    assert [(each.vm, each.destination) for each in moves] == [("vm1", "host2"), ("vm2", "host2")]


def random_cluster(dice):
    nodes = tuple(
        Node(UUID(int=n), f"host{n}", dice.choice([1000, 2000]), dice.choice([2, 8]))
        for n in range(dice.randint(2, 5))
    )
    crowded = nodes[: dice.randint(1, len(nodes))]
    guests = tuple(guest(n, dice.choice(crowded), dice.randint(20, 400)) for n in range(14))
    rules = tuple(
        rule(
            dice.choice(["together", "apart", "hosts"]),
            *dice.sample(guests, dice.randint(2, 3)),
            hard=dice.random() < 0.5,
            hosts=dice.sample(nodes, 2),
        )
        for _ in range(dice.randint(0, 4))
    )
    return Estate(nodes, guests, rules), {each.id: dice.random() ** 3 * 2 for each in guests}


@pytest.mark.parametrize("at_once", [1, 8])
def test_passes_come_to_rest_and_move_no_vm_back(at_once):
    """Even with no rest at all."""
    made = 0
    for seed in range(200):
        dice = random.Random(seed)
        estate, cores = random_cluster(dice)
        settings = BalanceSettings(threshold_percent=dice.randint(30, 90))
        left = set()
        # Without rules, it does not even need to remember.
        while moves := advise(estate, cores, settings, left=left if estate.rules else ()).moves:
            for move in moves[:at_once]:
                assert (move.vm_id, move.destination_id) not in left, seed
                moved, board = estate.guest(move.vm_id), Board(estate, live=True)
                board.lift(moved)
                assert board.faults(moved, move.destination_id) == [], seed
                before = loads(estate, cores)[move.source_id]
                estate = estate.having(replace(moved, host_id=move.destination_id))
                after = loads(estate, cores)[move.destination_id]
                if move.cause != "rule":
                    assert max(after.values()) <= settings.threshold_percent + 1e-9, seed
                    assert after[move.cause] <= before[move.cause] - 5 + 1e-9, seed
                left.add((move.vm_id, move.source_id))
                made += 1
    assert made > 400


def test_an_overload_is_sustained_only_over_a_whole_window_without_a_dip_or_a_gap():
    gauges, busy = Gauges(), guest(1, ONE)
    estate = Estate((ONE,), (busy,))

    def read(times, cores, estate=estate):
        for now in times:
            gauges.add(now, estate, {busy.id: cores}, SETTINGS)
        return gauges.sustained(SETTINGS)

    assert read(range(0, 20, 2), 4) == set()
    assert read([20], 4) == {(ONE.id, "cpu")}
    assert read([22], 0) == read(range(24, 44, 2), 4) == set()
    assert read([44], 4) == {(ONE.id, "cpu")}
    assert read([100], 4) == set()
    assert read(range(102, 130, 2), 4) == {(ONE.id, "cpu")}
    assert read([130], 4, Estate((replace(ONE, stale=True),), (busy,))) == set()
    assert not gauges.are_current(200, SETTINGS)


def test_an_old_sample_is_no_measurement():
    rates = dict.fromkeys(["memory_mib", "disk_read", "disk_write", "network_in", "network_out"], 0)
    found = [Sample(at=at, cpu_percent=p, **rates) for at, p in [(10, 0), (20, 50), (30, 100)]]

    def at(now):
        return cores_used(Samples(now=now, interval_s=10, span_s=3600, samples=found), 2, 20)

    assert (at(35), at(90)) == (1.5, None)


def test_a_host_of_an_older_release_is_asked_for_each_vm():
    here, gone = UUID(int=1), UUID(int=2)
    samples = Samples(now=0, interval_s=10, span_s=3600, samples=[])

    class OlderHost:
        async def call(self, operation, request):
            if operation is HostApi.get_vm_samples and request.id == here:
                return samples
            raise NotFound("There is no such thing.")

    assert asyncio.run(read_samples(OlderHost(), [gone, here])) == {here: samples}
