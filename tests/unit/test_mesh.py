"""The mesh's numbers, what is believed of a card, and what a plan means for a node."""

import base64
import random
from contextlib import suppress
from dataclasses import dataclass, field, replace
from ipaddress import IPv4Network
from uuid import UUID

import msgspec
import pytest

from moorage_commandd.mesh.endpoints import parse_endpoint
from moorage_commandd.mesh.findings import judge_paths
from moorage_commandd.mesh.numbering import Partner, parse_base
from moorage_commandd.mesh.state import Sighting, State, card_of, next_state, plan_of, seated
from moorage_core.contracts.mesh import PORT, MeshCard, MeshNode, MeshPlan, ProbedPath
from moorage_core.errors import Conflict, Invalid
from moorage_core.tunnels import Tunnels
from moorage_meshd.layout import Layout, Observed, in_both


def key(chance):
    return base64.b64encode(chance.randbytes(32)).decode()


@dataclass
class Estate:
    """The shipped planner. Its nodes hold `applied`, and `cards` are the last that it was sent."""

    id: UUID
    state: State
    applied: MeshPlan | None = None
    cards: dict = field(default_factory=dict)

    @classmethod
    def new(cls, chance, enabled=True):
        ids = [UUID(int=chance.getrandbits(128)) for _ in range(2)]
        seen = {id: Sighting(key(chance), f"192.0.2.{n + 1}") for n, id in enumerate(ids)}
        made = cls(ids[0], seated(State(enabled=enabled), ids, seen))
        made.think()
        made.apply()
        return made

    @property
    def told(self):
        return self.applied == plan_of(self.state, self.id)

    def think(self):
        partners = [Partner(id, "far", card) for id, card in self.cards.items()]
        self.state = next_state(self.state, self.id, partners, self.told)

    def apply(self):
        self.applied = plan_of(self.state, self.id)

    def hear(self, other):
        self.cards[other.id] = card_of(other.state, self.id, other.told)
        self.think()

    def addresses(self, of):
        peers = self.applied.peers if self.applied else []
        return next((each.addresses for each in peers if each.id == of.id), [])

    def reaches(self, other):
        there, here = self.addresses(other), self.addresses(self)
        return (
            bool(there) and there[0] in other.addresses(other) and here[0] in other.addresses(self)
        )


def settle(chance, links):
    """Steps in any order. A pair that has worked both ways must never stop."""
    pairs, working = [*links, *(link[::-1] for link in links)], set()
    for _ in range(3000):
        for number, (one, other) in enumerate(links):
            if one.reaches(other) and other.reaches(one):
                working.add(number)
            else:
                assert number not in working
        if len(working) == len(links) and all(
            len(one.state.segments) == 1 and one.told for one, _ in pairs
        ):
            return
        one, other = chance.choice(pairs)
        chance.choice([one.think, one.apply, lambda one=one, other=other: one.hear(other)])()
        if one.applied:
            Layout(
                one.applied, one.applied.peers[0].public_key
            )  # No address or key is there twice.
    raise AssertionError("They did not settle.")


@pytest.mark.parametrize("seed", [0, 1, 2, 129, 187, 253])
def test_estates_that_join_in_any_order_come_apart_with_no_outage(seed):
    chance = random.Random(seed)
    estates = [Estate.new(chance, enabled=chance.random() < 0.8) for _ in range(4)]
    pairs, links = [(a, b) for n, a in enumerate(estates) for b in estates[:n]], []
    for one, other in chance.sample(pairs, 4):
        one.hear(other)
        other.hear(one)
        links.append((one, other))
        settle(chance, links)


def test_the_estate_with_no_third_is_the_one_to_move_and_a_base_changes_with_no_outage():
    chance = random.Random(1)
    a, b, c = (Estate.new(chance) for _ in range(3))
    settle(chance, [(a, b)])
    stayed = a if a.state.segments == ["10.43.1.0/24"] else b
    settle(chance, [(a, b), (stayed, c)])
    assert stayed.state.segments == ["10.43.1.0/24"]
    for each in (a, b, c):
        each.state = msgspec.structs.replace(each.state, base="10.44.0.0/16")
        each.think()
    settle(chance, [(a, b), (stayed, c)])
    assert stayed.state.segments == ["10.44.1.0/24"]


@pytest.mark.parametrize("seed", range(3))
def test_no_card_takes_an_address_or_a_key_of_ours_or_of_a_third_estate(seed):
    chance = random.Random(seed)
    ours, third, liar = Estate.new(chance), Estate.new(chance), UUID(int=0)
    settle(chance, [(ours, third)])
    honest = ours.applied.peers
    ours.cards = {liar: MeshCard()} | ours.cards
    segments = [*ours.state.segments, *third.state.segments, "10.43.9.0/24", "10.77.1.0/24", "x"]
    addresses = [a for p in honest for a in p.addresses] + [
        "10.43.9.1",
        "10.43.9.0",
        "10.77.1.1",
        "",
    ]
    endpoints = [
        "192.0.2.9:1",
        "127.0.0.1:53",
        "10.43.1.1:9",
        "a\nb:1",
        "192.0.2.9:0",
        "[::1]:1",
        ":",
    ]
    admitted = 0
    for _ in range(80):
        nodes = [
            MeshNode(
                id=chance.choice(honest).id,
                addresses=chance.sample(addresses, chance.randrange(4)),
                public_key=chance.choice(
                    [key(chance), key(chance), "\n", chance.choice(honest).public_key]
                ),
                endpoint=chance.choice(endpoints),
            )
            for _ in range(chance.randrange(9))
        ]
        ours.cards[liar] = MeshCard(nodes=nodes, segments=chance.sample(segments, 2))
        ours.think()
        plan = msgspec.convert(msgspec.to_builtins(plan_of(ours.state, ours.id)), MeshPlan)
        Layout(plan, honest[0].public_key).require_room({"10.77.1.0/24": "br-mgmt"})
        assert [each for each in plan.peers if each.estate != liar] == honest
        for each in (each for each in plan.peers if each.estate == liar):
            assert (each.addresses, each.endpoint in ("", endpoints[0])) == (["10.43.9.1"], True)
            admitted += 1
    assert admitted


def test_a_node_keeps_its_number_and_the_mesh_ends_with_the_last_agreement():
    chance = random.Random(2)
    own, other = Estate.new(chance, enabled=False), Estate.new(chance)
    assert own.applied is None
    own.hear(other)
    ids = list(own.state.seats)
    grown = seated(own.state, [ids[0], *(UUID(int=n) for n in range(300)), ids[1]], {})
    assert (grown.seats[ids[1]].number, len(grown.seats)) == (2, 254)
    assert msgspec.convert(msgspec.json.decode(msgspec.json.encode(grown)), State) == grown
    own.cards.clear()
    own.think()
    assert (own.state.numbering, own.state.estates) == (None, {})


def test_a_node_refuses_a_segment_that_it_already_reaches_and_finds_its_own_faults():
    plan = Estate.new(random.Random(3)).applied
    own, peer = plan.peers
    layout = Layout(plan, own.public_key)
    layout.require_room({"10.0.0.0/8": "br-mgmt", "10.43.2.0/24": "br-mgmt"})
    for network in ("10.43.0.0/16", "10.43.1.77"):
        with pytest.raises(Conflict, match=f"overlaps {network}, which is on mad0"):
            layout.require_room({network: "mad0"})
    peers, routes = {peer.public_key: frozenset(peer.addresses)}, {"10.43.1.0/24": "10.43.1.1"}
    seen = Observed(True, 1420, frozenset(own.addresses), routes, own.public_key, PORT, peers, True)
    assert layout.fault(seen) == ""
    for change in ({"peers": {}}, {"routes": {}}, {"up": False}, {"port": 1}, {"guarded": False}):
        assert layout.fault(replace(seen, **change))
    tunnels = layout.tunnels()
    other = msgspec.structs.replace(tunnels.askers["10.43.1.2"], own=False)
    assert in_both(tunnels, Tunnels(tunnels.own, {"10.43.1.2": other})).askers == {}


def test_bases_and_endpoints_are_read_or_refused_in_a_sentence():
    assert {*map(parse_base, ("10.44", " 10.44.0.0", "10.44.0.0/16"))} == {"10.44.0.0/16"}
    assert [
        parse_endpoint(each)
        for each in ("a.example", "a.example:443", "2001:db8::1", "[2001:db8::1]:9")
    ] == [
        ("a.example", PORT),
        ("a.example", 443),
        ("2001:db8::1", PORT),
        ("2001:db8::1", 9),
    ]
    chance = random.Random(4)
    for _ in range(1500):
        text = "".join(
            chance.choices(
                ["10", "44", "0", "16", "99999", *"..../::[] a٣+_"], k=chance.randrange(8)
            )
        )
        with suppress(Invalid):
            assert IPv4Network(parse_base(text)).is_private
        with suppress(Invalid):
            assert 0 < parse_endpoint(text)[1] < 65536


def test_the_doctor_tells_silence_from_a_closed_port_and_from_a_narrow_path():
    tried = [
        ("a", ProbedPath(mtu=1420, works=0, failure="No.")),
        ("b", ProbedPath(mtu=1420, works=1420, failure="Refused.")),
        ("c", ProbedPath(mtu=1420, works=1300)),
        ("d", ProbedPath(mtu=1420, works=1420)),
    ]
    assert judge_paths("n", "mesh", tried).detail == (
        "No answer comes from a. Check UDP port 51820 between them. Echoes come from b, but no "
        "HTTPS. Refused. Packets of 1420 bytes do not reach c: the largest that works is 1300. "
        "Mend the path, or run `moorage mesh enable --mtu 1300`."
    )
    outcomes = [judge_paths("n", "mesh", each).outcome for each in (tried[2:], tried[3:], [])]
    assert outcomes == ["failed", "passed", "skipped"]
