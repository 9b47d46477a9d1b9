"""Keeps one node to the plan. Each has a loop of its own, so none delays another."""

import asyncio
import logging
import time
from contextlib import suppress
from typing import NoReturn, Protocol
from uuid import UUID

from moorage_commandd import audit
from moorage_commandd.links import Link
from moorage_commandd.liveness import Notice
from moorage_commandd.looping import doze
from moorage_commandd.mesh.endpoints import address_in, look_up_endpoint
from moorage_commandd.mesh.state import Seat, Sighting, State
from moorage_commandd.parts import Parts
from moorage_core.api.mesh import MeshApi
from moorage_core.contracts.common import Nothing
from moorage_core.contracts.mesh import MAX_NODES, MeshPlan, TunnelStatus
from moorage_core.contracts.tasks import Target
from moorage_core.errors import Conflict, Failed, NotFound, Unsupported
from moorage_core.failures import as_moorage_error
from moorage_core.public.wording import THE_CONTROLLER

log = logging.getLogger(__name__)

_LOOK_S, _RETRY_S, _HURRY_S = 10, 3, 1


class Planner(Protocol):
    state: State
    plan: MeshPlan | None
    stirred: asyncio.Event

    async def saw(self, node: UUID, sighting: Sighting | None) -> None: ...
    async def own_address(self) -> str: ...
    def is_routed(self) -> bool: ...


class Node:
    """With no `link`, it is the controller."""

    def __init__(self, parts: Parts, mesh: Planner, id: UUID, link: Link | None) -> None:
        self.id, self.link = id, link
        self.status: TunnelStatus | None = None
        self.problem = ""
        self.well_at = time.monotonic()
        """When it last had no problem, and calls went through the mesh."""
        self.due = asyncio.Event()
        self.api = MeshApi(link or parts.own_appliance)
        self._parts = parts
        self._mesh = mesh
        self._tried: MeshPlan | object | None = self
        self._reported = ""

    @property
    def target(self) -> Target:
        if self.link is None:
            return THE_CONTROLLER
        return Target(kind="host", id=self.id, name=self.link.peer.name)

    @property
    def away(self) -> bool:
        watched = self.link and self._parts.poller.watched(self.link.peer.id)
        return bool(
            watched and (watched.verdict.liveness == "unreachable" or watched.link.terminal)
        )

    @property
    def told(self) -> bool:
        """One that cannot be told is not waited for. It is told when it can be."""
        return self.away or self._tried is self._mesh.plan

    @property
    def holds_plan(self) -> bool:
        plan = self._mesh.plan
        return bool(plan and self.status and self.status.digest == plan.digest)

    @property
    def falls_back(self) -> bool:
        return self.link is not None and not (self.link.tunnel and self.link.tunnel.up)

    async def keep_to_plan(self) -> NoReturn:
        while True:
            self.due.clear()
            before = self.status
            if self.away:
                self.status, self.problem = None, ""
            else:
                await self._attend()
            is_same = before and self.status and before.digest == self.status.digest
            is_quiet = is_same and len(self._mesh.state.segments) == 1
            pause_s = _RETRY_S if self.problem else _LOOK_S if is_quiet else _HURRY_S
            await doze(self.due, pause_s)

    async def keep_tunnel(self) -> NoReturn:
        """Calls move to an address only once an echo has come back from it."""
        shown = None
        while True:
            link, addresses = self.link, self._mesh.state.addresses_of(self.id)
            if link and not addresses:
                link.tunnel = None
            elif (
                link
                and not (link.closed or self.away)
                and self.holds_plan
                and self._mesh.is_routed()
            ):
                tunnel = link.tunnel_to(addresses[0])
                if (tunnel is link.tunnel and tunnel.up) or await tunnel.answers():
                    link.tunnel = None if link.closed else tunnel
            if self.away or not (self.problem or (addresses and self.falls_back)):
                self.well_at = time.monotonic()
            if shown != (shown := (self.status, self.problem, self.falls_back)):
                self._parts.events.inventory_changed()
            await asyncio.sleep(_HURRY_S)

    async def _attend(self) -> None:
        plan = self._mesh.plan
        try:
            seat = self._mesh.state.seats.get(self.id)
            if plan is None:
                await self._leave(seat)
            elif seat is None:
                raise Conflict(f"An estate's mesh has room for {MAX_NODES} nodes.")
            else:
                await self._read(seat)
                if plan := self._mesh.plan:
                    await self._apply(plan)
                else:
                    return
            self.problem = ""
        except Exception as raised:
            error = as_moorage_error(raised)
            if isinstance(error, NotFound):
                error = Unsupported("It needs an update before it can join the mesh.")
            if str(error) != self.problem:
                log.warning("The mesh on %s: %s", self.target.name, error)
            self.problem = str(error)
        if self._tried is not plan:
            self._tried = plan
            self._mesh.stirred.set()

    async def _leave(self, seat: Seat | None) -> None:
        self.status = None
        if seat and seat.seen:
            if self.link:
                self.link.tunnel = None
            what = f"Take {self.target.name} out of the mesh"
            async with audit.attempt(self._parts.database, "mesh.leave", what):
                with suppress(NotFound):  # An older release was never in it.
                    await self.api.leave_mesh(Nothing())
            await self._mesh.saw(self.id, None)

    async def _read(self, seat: Seat) -> None:
        try:
            self.status = await self.api.get_tunnel(Nothing())
        except Exception:
            self.status = None
            raise
        # While a name cannot be looked up, its last address holds.
        last, link = seat.seen or Sighting(), self.link
        address = await (address_in(link.peer.address) if link else self._mesh.own_address())
        outside = seat.override and (await look_up_endpoint(seat.override) or last.outside)
        seen = Sighting(self.status.public_key, address or last.address, outside)
        if seen != seat.seen:
            await self._mesh.saw(self.id, seen)

    async def _apply(self, plan: MeshPlan) -> None:
        assert self.status is not None
        name, fault = self.target.name, self.status.fault
        if self.id not in self._mesh.state.sighted():
            raise Conflict("It has the key of another node. Remove it, and pair it again.")
        if fault and not self._reported:
            self._reported = fault
            problem = Failed(f"{fault} Its plan is applied again.").problem()
            await self._parts.tasks.note(
                Notice("mesh.fault", f"The mesh was not as planned on {name}", self.target, problem)
            )
        if fault or self.status.digest != plan.digest:
            what = f"Give {name} its {len(plan.peers) - 1} mesh peers"
            async with audit.attempt(self._parts.database, "mesh.peers", what):
                self.status = await self.api.apply_plan(plan)
        if self.status.fault:
            raise Failed(self.status.fault)
        self._reported = ""
