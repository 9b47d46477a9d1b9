"""Derives the mesh from the inventory and the estates' cards, whenever either changes."""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress
from typing import NoReturn
from uuid import UUID

import msgspec
from msgspec.structs import replace

from moorage_commandd.database import as_json
from moorage_commandd.federation.estates import Estates
from moorage_commandd.links import Link
from moorage_commandd.liveness import Notice
from moorage_commandd.looping import Loop
from moorage_commandd.mesh.endpoints import address_in
from moorage_commandd.mesh.nodes import Node
from moorage_commandd.mesh.numbering import Partner
from moorage_commandd.mesh.paths import Path, Paths
from moorage_commandd.mesh.state import Sighting, State, card_of, next_state, plan_of, seated
from moorage_commandd.parts import Parts
from moorage_core.concurrency import until_one_ends
from moorage_core.contracts.common import EstateId
from moorage_core.contracts.estates import Card
from moorage_core.contracts.mesh import MeshPlan
from moorage_core.errors import MoorageError
from moorage_core.public.ordering import as_people_count
from moorage_core.public.wording import THE_CONTROLLER
from moorage_core.routing import own_address

_TICK_S, _GATHER_S = 1, 0.05
_WATCHER_S = 4
DRAIN_S = 600
"""How long a console or an upload on an old address holds up the end of a renumbering."""


class Mesh:
    def __init__(self, parts: Parts, estates: Estates) -> None:
        self.state = State()
        self.plan: MeshPlan | None = None
        self.nodes: dict[UUID, Node] = {}
        self.paths = Paths()
        self.stirred = asyncio.Event()
        self._parts = parts
        self._estates = estates
        self._thinking = asyncio.Lock()
        self._loops: dict[UUID, asyncio.Task[None]] = {}
        self._sightings: dict[UUID, Sighting | None] = {}
        self._inputs: object = None
        self._told = False
        self._renumbered_at = time.monotonic()

    async def load(self) -> None:
        stored = await self._parts.database.value("SELECT state FROM mesh")
        self.state = msgspec.convert(stored, State)
        self.plan = plan_of(self.state, self._estates.id)

    def partners(self) -> list[Partner]:
        joined = (each for each in self._estates.all() if each.agreed.mesh)
        return self.state.with_held([Partner(e.id, e.name, e.card.mesh) for e in joined])

    def is_routed(self) -> bool:
        """Whether the controller's own node holds the plan."""
        own = self.nodes.get(self._estates.id)
        return bool(own and own.holds_plan)

    async def own_address(self) -> str:
        """The one from which it calls its hosts or, with none, other estates."""
        hosts = sorted(link.peer.address for link in self._parts.links)
        far = [node.address for each in self._estates.all() for node in each.card.nodes[:1]]
        for each in [*hosts, *far]:
            with suppress(MoorageError):
                if (towards := await address_in(each)) and (found := own_address(towards)):
                    return found
        return ""

    async def write_card(self, card: Card, reader: EstateId) -> Card:
        return replace(card, mesh=card_of(self.state, reader, self._told))

    async def follow(self, _: EstateId) -> None:
        await self.rethink()
        await self.settle(_WATCHER_S)

    async def saw(self, node: UUID, sighting: Sighting | None) -> None:
        self._sightings[node] = sighting
        await asyncio.sleep(_GATHER_S)  # So that many nodes make one new plan.
        await self.rethink()

    async def settle(self, seconds: float, done: Callable[[Node], bool] = lambda n: n.told) -> None:
        """Waits that long at most for the nodes to be told. The rest are told later."""
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds * self._parts.unit.config.deadline_scale):
                while not all(map(done, self.nodes.values())):  # noqa: ASYNC110
                    await asyncio.sleep(_GATHER_S)
        await self.rethink()

    async def keep_up(self) -> NoReturn:
        async def plan() -> float | None:
            try:
                await self.rethink()
            finally:  # Planning stirs it again, even when it fails.
                await asyncio.sleep(_GATHER_S)
            return _TICK_S if self.nodes else None

        await Loop("The mesh was not planned", plan, retry_s=_TICK_S, woken=self.stirred).run()

    async def rethink(self, edit: Callable[[State], State] | None = None) -> None:
        async with self._thinking:
            links: dict[UUID, Link] = {link.peer.id: link for link in self._parts.links}
            partners, sightings = self.partners(), dict(self._sightings)
            inputs = links, partners, self._nodes_ready(), self.state
            if edit or sightings or inputs != self._inputs:
                self.stirred.set()
                state = self.state
                if edit or partners or state.seats:
                    by_name = sorted(links, key=lambda id: as_people_count(links[id].peer.name))
                    state = seated(state, [self._estates.id, *by_name], sightings)
                state = edit(state) if edit else state
                await self._adopt(next_state(state, self._estates.id, partners, inputs[2]))
                self._inputs = inputs
                self._sightings = dict(self._sightings.items() - sightings.items())
            self._attend_to(links)
            self._route()
            told = self.is_routed() and all(node.told for node in self.nodes.values())
            if told != self._told:
                self._told = told
                self._estates.announce()

    def _nodes_ready(self) -> bool:
        nodes, own = self.nodes.values(), self.state.numbering
        if not nodes or not all(node.told for node in nodes):
            return False
        draining = own and own.leaving and any(n.status and n.status.draining for n in nodes)
        return not draining or time.monotonic() - self._renumbered_at > DRAIN_S

    async def _adopt(self, state: State) -> None:
        if state == (before := self.state):
            return
        await self._parts.database.execute("UPDATE mesh SET state = %(s)s", {"s": as_json(state)})
        self.state = state
        if (plan := plan_of(state, self._estates.id)) != self.plan:
            self.plan, self._told = plan, False
            for node in self.nodes.values():
                node.due.set()
        self._estates.announce()
        self._parts.events.inventory_changed()
        if state.numbering != before.numbering:
            self._renumbered_at = time.monotonic()
            if state.numbering and (old := state.numbering.leaving):
                title = f"Renumber the mesh from {old} to {state.numbering.segment}"
                await self._parts.tasks.note(Notice("mesh.renumber", title, THE_CONTROLLER, None))

    def _attend_to(self, links: dict[UUID, Link]) -> None:
        """With the mesh off, only to the nodes that have yet to leave it."""
        everyone: dict[UUID, Link | None] = {self._estates.id: None, **links}
        holding = {id for id, seat in self.state.seats.items() if seat.seen}
        wanted = {id: link for id, link in everyone.items() if self.plan or id in holding}
        for id, node in list(self.nodes.items()):
            if id not in wanted or wanted[id] is not node.link:
                del self.nodes[id]
                self._parts.events.inventory_changed()
                self._loops.pop(id).cancel()
                if node.link:
                    node.link.tunnel = None
        for id, link in wanted.items():
            if id not in self.nodes:
                self.nodes[id] = node = Node(self._parts, self, id, link)
                loops = until_one_ends(node.keep_to_plan(), node.keep_tunnel())
                self._loops[id] = self._parts.unit.tasks.create_task(loops)

    def _route(self) -> None:
        """A path goes as soon as the plan drops it, and comes once the controller's node has it."""
        peers, own = self.plan.peers if self.plan else [], self._estates.id
        if self.is_routed():
            source = self.state.addresses_of(own)[0]
            far = (each for each in peers if each.estate != own)
            self.paths.known = {(p.estate, p.id): Path(p.addresses[0], source) for p in far}
        else:
            known = self.paths.known
            self.paths.known = {
                key: known[key]
                for peer in peers
                if (key := (peer.estate, peer.id)) in known and known[key].address in peer.addresses
            }
