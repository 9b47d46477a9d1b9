"""All that is stored of the mesh, and what follows from it: the plan, and the cards."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import replace as changed
from uuid import UUID

import msgspec
from msgspec.structs import replace

from moorage_commandd.mesh.admission import Admitted, admit, join_endpoint
from moorage_commandd.mesh.numbering import Numbering, Partner, advance, first
from moorage_core.contracts.common import EstateId
from moorage_core.contracts.mesh import (
    DEFAULT_BASE,
    DEFAULT_MTU,
    MAX_NODES,
    MAX_PEERS,
    PORT,
    MeshCard,
    MeshNode,
    MeshPeer,
    MeshPlan,
)


class Sighting(msgspec.Struct, frozen=True):
    """`address` is the node's own, and `outside` what its override was last looked up as."""

    public_key: str = ""
    address: str = ""
    outside: str = ""

    @property
    def endpoint(self) -> str:
        return self.address and join_endpoint(self.address, PORT)


class Seat(msgspec.Struct, frozen=True):
    """`seen` is None while the node is known to hold nothing of the mesh."""

    number: int
    override: str = ""
    seen: Sighting | None = None


class State(msgspec.Struct, frozen=True):
    """The controller's seat has the estate's id. With no `numbering`, the mesh is off."""

    enabled: bool = False
    base: str = DEFAULT_BASE
    mtu: int = DEFAULT_MTU
    numbering: Numbering | None = None
    seats: dict[UUID, Seat] = {}
    estates: dict[EstateId, Admitted] = {}

    @property
    def segments(self) -> list[str]:
        return self.numbering.segments if self.numbering else []

    def addresses_of(self, node: UUID) -> list[str]:
        seat = self.seats.get(node)
        return [f"{each[:-4]}{seat.number}" for each in self.segments] if seat else []

    def with_held(self, partners: Sequence[Partner]) -> list[Partner]:
        return [changed(p, held=self.estates.get(p.id, Admitted()).segments) for p in partners]

    def sighted(self) -> dict[UUID, Sighting]:
        """Of two with one key, as a cloned disk gives, the first has it."""
        found: dict[str, tuple[UUID, Sighting]] = {}
        for id, seat in sorted(self.seats.items(), key=lambda each: each[1].number):
            if seat.seen and seat.seen.public_key:
                found.setdefault(seat.seen.public_key, (id, seat.seen))
        return dict(found.values())


def seated(state: State, nodes: Sequence[UUID], sightings: Mapping[UUID, Sighting | None]) -> State:
    """`nodes` starts with the controller. A node keeps its number for as long as it is paired."""
    seats = {id: state.seats[id] for id in nodes if id in state.seats}
    free = sorted({*range(1, MAX_NODES + 1)} - {seat.number for seat in seats.values()})
    seats |= dict(zip((id for id in nodes if id not in state.seats), map(Seat, free), strict=False))
    seats |= {id: replace(seats[id], seen=seen) for id, seen in sightings.items() if id in seats}
    return replace(state, seats=seats)


def next_state(state: State, id: EstateId, partners: Sequence[Partner], nodes_ready: bool) -> State:
    if not state.enabled and not partners:
        return replace(state, numbering=None, estates={})
    held = state.with_held(partners)
    own = state.numbering or first(state.base, id, held)
    own = advance(own, state.base, id, held, nodes_ready)
    own_keys = {each.public_key for each in state.sighted().values()}
    estates = {p.id: state.estates.get(p.id, Admitted()) for p in partners}
    for partner in partners:
        others = [each for far, each in estates.items() if far != partner.id]
        keys = [node.public_key for each in others for node in each.nodes]
        estates[partner.id] = admit(
            partner.card,
            own.segments,
            {segment for each in others for segment in each.segments},
            {*own_keys, *keys},
            max(0, MAX_PEERS - MAX_NODES - len(keys)),
        )
    return replace(state, numbering=own, estates=estates)


def plan_of(state: State, id: EstateId) -> MeshPlan | None:
    if state.numbering is None:
        return None
    own = [
        MeshNode(
            id=n, addresses=state.addresses_of(n), public_key=s.public_key, endpoint=s.endpoint
        )
        for n, s in state.sighted().items()
    ]
    nodes = {id: own} | {far: state.estates[far].nodes for far in sorted(state.estates)}
    peers = [
        MeshPeer(estate=estate, **msgspec.structs.asdict(node))
        for estate, each in nodes.items()
        for node in each
    ]
    digest = hashlib.sha256(msgspec.json.encode((state.mtu, peers))).hexdigest()
    return MeshPlan(digest=digest, mtu=state.mtu, peers=peers)


def card_of(state: State, reader: EstateId, nodes_told: bool) -> MeshCard:
    if state.numbering is None or reader not in state.estates:
        return MeshCard()
    nodes = [
        MeshNode(
            id=id,
            addresses=state.addresses_of(id),
            public_key=seen.public_key,
            endpoint=seen.outside if state.seats[id].override else seen.endpoint,
        )
        for id, seen in state.sighted().items()
    ]
    return MeshCard(
        nodes=nodes,
        segments=state.segments,
        leaving=state.numbering.giving_up,
        taken=sorted(
            s for far, each in state.estates.items() if far != reader for s in each.segments
        ),
        heard=state.estates[reader].heard,
        routed=state.estates[reader].segments if nodes_told else None,
    )
