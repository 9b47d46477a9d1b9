"""A node's key and plan. It keeps to the plan with no controller, until its pairing ends."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

import msgspec
from msgspec.structs import replace

from moorage_core.api.operation import Deadline
from moorage_core.contracts.common import Done, Nothing
from moorage_core.contracts.mesh import MeshPeer, MeshPlan, TunnelStatus
from moorage_core.errors import Failed, MoorageError, Timeout
from moorage_core.pairing_record import PAIRING
from moorage_core.programs import run_program
from moorage_core.state import StateFile
from moorage_core.tunnels import TUNNELS, Tunnels
from moorage_meshd.interface import Interface
from moorage_meshd.layout import Layout, in_both

log = logging.getLogger(__name__)

_LOOK_S, _RETRY_S, _IDLE_S = 15, 3, 25


class _Key(msgspec.Struct, frozen=True):
    private: str
    public: str


class Membership:
    def __init__(self, state_dir: Path, interface: Interface, deadline_scale: float) -> None:
        self._key_file = StateFile(state_dir / "key.json", _Key)
        # moorage-meshd.path starts meshd at boot if this file exists.
        self._plan_file = StateFile(state_dir / "plan.json", MeshPlan)
        self._interface = interface
        self._scale = deadline_scale
        self._lock = asyncio.Lock()
        self._key: _Key | None = None
        self._layout: Layout | None = None
        self._built = False
        self._fault = ""
        self._look_at = 0.0
        self.stay()
        try:
            self._key = self._key_file.read()
            if plan := self._plan_file.read():
                self._layout = Layout(plan, self._key.public if self._key else "")
        except MoorageError as error:
            self._note(str(error))

    def stay(self) -> None:
        self._idle_at = time.monotonic() + _IDLE_S * self._scale

    async def read(self, _: Nothing) -> TunnelStatus:
        self.stay()
        async with self._turn():
            return await self._look()

    async def apply(self, plan: MeshPlan) -> TunnelStatus:
        self.stay()
        async with self._turn():
            layout = Layout(plan, (await self._own_key()).public)
            layout.require_room(await self._interface.other_routes())
            self._layout = layout
            self._fault = "Its last plan was not applied and saved."
            # Before it is stored, so that a full disk keeps no peer in.
            await self._build(layout)
            await asyncio.to_thread(self._plan_file.write, plan)
            self._fault = ""
            return await self._look()

    async def leave(self, _: Nothing) -> Done:
        async with self._turn():
            await self._leave()
        return Done()

    async def keep_up(self) -> None:
        """Returns when the node is in no mesh, and nobody has asked for a while."""
        while self._layout or self._lock.locked() or time.monotonic() < self._idle_at:
            try:
                async with self._turn():
                    await self._mend()
            except MoorageError as error:
                self._note(str(error))
                await asyncio.sleep(_RETRY_S * self._scale)
            await asyncio.sleep(1)

    async def _mend(self) -> None:
        if self._layout is None:
            return
        if not _belongs(self._layout.own):
            await self._leave()
            return
        if self._built and time.monotonic() >= self._look_at:
            await self._look()
        if not self._built:
            self._layout.require_room(await self._interface.other_routes())
            await self._build(self._layout)

    async def _build(self, layout: Layout) -> None:
        self._built, tunnels = False, layout.tunnels()
        await asyncio.to_thread(
            lambda: TUNNELS.write(in_both(TUNNELS.read() or Tunnels(), tunnels))
        )
        await self._interface.build(layout, (await self._own_key()).private)
        await asyncio.to_thread(TUNNELS.write, tunnels)
        self._built = True

    async def _leave(self) -> None:
        TUNNELS.remove()
        await self._interface.remove()
        for file in (self._plan_file, self._key_file):
            await asyncio.to_thread(file.remove)
        self._layout, self._key, self._fault, self._built = None, None, "", False
        log.info("Left the mesh")

    async def _look(self) -> TunnelStatus:
        status = TunnelStatus(public_key=(await self._own_key()).public)
        if (layout := self._layout) and self._built:
            self._look_at = time.monotonic() + _LOOK_S * self._scale
            try:
                seen = await self._interface.read()
            except Failed as error:
                fault = f"Its mesh peers could not be read: {error}"
            else:
                fault = layout.fault(seen.observed)
                peers = len(seen.observed.peers)
                status = replace(status, driver=seen.driver, peers=peers, heard=seen.heard)
            if fault:
                self._built = False
                self._note(fault)
            else:
                second = layout.own.addresses[1:]
                draining = await self._interface.connections_from(*second) if second else 0
                status = replace(status, digest=layout.plan.digest, draining=draining)
        return replace(status, fault=self._fault)

    async def _own_key(self) -> _Key:
        if self._key is None:
            private = (await run_program("wg", "genkey")).strip()
            key = _Key(private, (await run_program("wg", "pubkey", feed=private)).strip())
            await asyncio.to_thread(self._key_file.write, key)
            self._key = key
        return self._key

    def _note(self, fault: str) -> None:
        if fault != self._fault:
            log.warning("The mesh is not as planned. %s", fault)
        self._fault = fault

    @asynccontextmanager
    async def _turn(self) -> AsyncIterator[None]:
        limit_s = Deadline.CALL.value * self._scale * 0.7
        try:
            async with self._lock, asyncio.timeout(limit_s):
                yield
        except TimeoutError:
            self._built = False
            raise Timeout(f"Its mesh interface did not answer in {limit_s:g} s.") from None
        except OSError as error:
            raise Failed(f"Its mesh settings could not be saved: {error.strerror}.") from None


def _belongs(node: MeshPeer) -> bool:
    """An estate's id is its controller's."""
    controller = PAIRING.read()
    return node.estate == (controller.id if controller else node.id)
