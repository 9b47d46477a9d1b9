"""A host's copy of the records, what a replica accepts, verdicts, and placement health."""

import random
import sqlite3
from contextlib import closing
from itertools import product
from uuid import UUID

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from moorage_bridged.shelf import Shelf
from moorage_commandd.fleet.copies import check_page
from moorage_commandd.fleet.verdicts import unequal_fields
from moorage_core.contracts.replicas import PAGE_RECORDS, Entry, ShelveRecords
from moorage_core.errors import Failed, Invalid, TooLarge
from moorage_core.placement import Estate, Guest, Needs, Node, Rule
from moorage_core.placement.health import impossibilities

OWNER, READER, NAS = (UUID(int=each) for each in (901, 902, 903))


def entry(version, id=1, body=msgspec.UNSET, kind="tag"):
    body = {"name": f"v{version}"} if body is msgspec.UNSET else body
    return Entry(kind=kind, id=UUID(int=id), version=version, body=body)


def give(shelf, after, *entries, owner=OWNER, readers=(READER,)):
    request = ShelveRecords(readers=list(readers), after=after, entries=list(entries))
    return shelf.store(owner, "tenure", request)


@pytest.fixture
def shelf(tmp_path):
    return Shelf(tmp_path / "records.sqlite")


@pytest.mark.parametrize("seed", range(2))
def test_a_reader_of_hosts_that_lag_never_goes_back_and_ends_with_the_owners_records(
    tmp_path, seed
):
    chance = random.Random(seed)
    shelves = [Shelf(tmp_path / f"{each}") for each in range(2)]
    owned, replica, cursor = {}, {}, 0

    def publish(shelf, most):
        after = shelf.label().head
        newer = sorted((e for e in owned.values() if e.version > after), key=lambda e: e.version)
        assert give(shelf, after, *newer[:most]).taken

    def read(shelf):
        nonlocal cursor
        entries = shelf.page(cursor).entries
        check_page(entries, cursor)
        for each in entries:
            assert each.id not in replica or replica[each.id].version < each.version
            replica[each.id], cursor = each, each.version

    for version in range(1, 30):
        changed = entry(version, chance.randrange(6), chance.choice([None, msgspec.UNSET]))
        owned[changed.id] = changed
        if chance.random() < 0.4:
            publish(chance.choice(shelves), chance.randrange(4))
        read(chance.choice(shelves))
    publish(shelves[0], len(owned))
    read(shelves[0])
    assert replica == owned


def test_a_host_takes_nothing_from_an_owner_that_has_forgotten_what_it_holds(shelf):
    give(shelf, 0, entry(5), entry(9, id=2))
    refused = give(shelf, 5, entry(7, id=2))
    assert (refused.taken, refused.head) == (False, 9)
    assert shelf.page(5).entries == [entry(9, id=2)]


def test_the_records_go_with_the_last_reader_and_with_a_new_controller(shelf):
    give(shelf, 0, entry(5))
    assert give(shelf, 5, owner=UUID(int=7)).head == 0
    assert shelf.page(0).entries == []
    give(shelf, 0, readers=())
    assert not shelf.path.exists()


def test_a_page_is_bounded_in_records_and_in_bytes(shelf):
    give(shelf, 0, *(entry(n, n) for n in range(1, 601)))
    assert len(shelf.page(0).entries) == PAGE_RECORDS
    give(shelf, 600, *(entry(n, n, {"name": "x" * 200_000}) for n in (601, 602, 603)))
    page = shelf.page(600)
    assert ([each.version for each in page.entries], page.head) == ([601, 602], 603)


def test_a_damaged_copy_is_given_up_and_a_newer_format_is_left_alone(shelf):
    shelf.path.write_bytes(b"not a database" * 100)
    with pytest.raises(Failed, match="copy of the estate's records"):
        shelf.label()
    assert give(shelf, 0, entry(1)).taken
    with closing(sqlite3.connect(shelf.path)) as database:
        database.execute("PRAGMA user_version = 2")
    with pytest.raises(Failed, match="format 2"):
        give(shelf, 0, readers=())
    assert shelf.path.exists()


VM = {"id": str(UUID(int=1)), "host_id": str(OWNER), "name": "a", "vcpus": 1, "memory_mib": 64}
VM |= {"disks": [], "nics": []}


@pytest.mark.parametrize(
    ("entries", "error", "words"),
    [
        ([entry(10)], Invalid, "not in the order"),
        ([entry(12), entry(11, id=2)], Invalid, "not in the order"),
        ([entry(11, body=VM | {"vcpus": "many"}, kind="vm")], Invalid, "vcpus"),
        ([entry(11, body=VM | {"folder": "a/" * 600}, kind="vm")], Invalid, "folder"),
        ([entry(11, id=2, body=VM, kind="vm")], Invalid, "another VM"),
        ([entry(11, body={"name": "h"}, kind="host")], Invalid, "address"),
        ([entry(11, body={"name": "x" * 2**20})], TooLarge, "1 MiB"),
    ],
)
def test_a_page_that_could_not_be_listed_is_refused_in_words(entries, error, words):
    with pytest.raises(error, match=words):
        check_page(entries, 10)


def test_tombstones_and_kinds_from_a_newer_release_are_accepted():
    vm, gone = entry(1, body=VM, kind="vm"), entry(2, body=None, kind="host")
    check_page([vm, gone, entry(3, kind="new-kind")], 0)


values = st.recursive(
    st.none() | st.integers(0, 1),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from("ab"), inner),
    max_leaves=4,
)


@settings(max_examples=50)
@given(values, values)
def test_a_difference_is_shown_exactly_when_two_records_are_not_equal(ours, theirs):
    assert bool(list(unequal_fields(ours, theirs))) == (ours != theirs)
    assert not list(unequal_fields(ours, ours))


def test_a_difference_names_the_innermost_field():
    ours, theirs = ({"name": "a", "disks": [{"size": size}]} for size in (1, 2))
    assert list(unequal_fields(ours, theirs)) == [("disks[0].size", 1, 2)]


def node(number, **more):
    return Node(UUID(int=number), f"host{number}", **{"memory_mib": 1000} | more)


def guest(number, host=1, memory_mib=400, **more):
    return Guest(UUID(int=100 + number), f"vm{number}", UUID(int=host), memory_mib, **more)


def why(kind, nodes, guests, hosts=()):
    ids = frozenset(each.id for each in guests)
    rule = Rule("r", kind, True, ids, frozenset(UUID(int=each) for each in hosts))
    return impossibilities(Estate(tuple(nodes), tuple(guests), (rule,), {NAS: "nas"}), [rule])[0]


def test_a_rule_that_no_host_can_satisfy_says_why():
    two, three = [node(1), node(2)], [guest(each) for each in range(3)]
    assert "3 VMs need a host each" in why("apart", two, three)
    assert "needs 1200 MiB" in why("together", two, three)
    assert why("hosts", two, three, hosts=[7]) == "None of its hosts is in the cluster."
    on_nas = [guest(1, needs=Needs(frozenset([NAS])))]
    assert why("hosts", two, on_nas, hosts=[2]) == (
        "host2 cannot take vm1: datastore nas is not available there."
    )
    assert "in maintenance" in why("hosts", [node(1), node(2, maintenance=True)], three, [2])


def test_a_rule_is_flagged_exactly_when_no_arrangement_meets_it():
    chance = random.Random(1)
    for _ in range(300):
        nodes = [
            node(n, memory_mib=chance.choice([500, 1000]), maintenance=chance.random() < 0.2)
            for n in range(1, chance.randint(2, 4))
        ]
        guests = [
            guest(n, chance.randint(1, len(nodes)), ties=("tied",) * (chance.random() < 0.3))
            for n in range(chance.randint(1, 3))
        ]
        kind = chance.choice(["apart", "together"])

        def meets(hosts, guests=guests, kind=kind):
            if len({h.id for h in hosts}) != (len(guests) if kind == "apart" else 1):
                return False
            return all(
                h.open
                and 400 * hosts.count(h) <= h.memory_mib
                and (not g.ties or h.id == g.host_id)
                for g, h in zip(guests, hosts, strict=True)
            )

        possible = any(map(meets, product(nodes, repeat=len(guests))))
        assert (why(kind, nodes, guests) is None) == possible
