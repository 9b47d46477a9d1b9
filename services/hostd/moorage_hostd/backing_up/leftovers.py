"""What a backup or a restore has under way on a VM, noted so that a crash leaves none of it."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import Literal, NoReturn

import libvirt
import msgspec

from moorage_core.api.operation import Deadline
from moorage_core.contracts.common import VmId
from moorage_core.errors import MoorageError, NotFound
from moorage_core.state import StateFile
from moorage_hostd.backing_up import instant
from moorage_hostd.hypervisor import Domain, destroy
from moorage_hostd.own_disk import Underway
from moorage_hostd.parts import Parts
from moorage_hostd.tending import keep_tending

_MEND_INTERVAL_S = 2


class Leftover(msgspec.Struct, frozen=True):
    """`resume` and `thaw` say what the guest may be waiting for."""

    kind: Literal["backup", "restore", "test"]
    resume: bool = False
    thaw: bool = False


class Leftovers:
    def __init__(self, parts: Parts) -> None:
        self._parts = parts
        file = StateFile(parts.unit.state_dir / "backing-up.json", dict[VmId, Leftover])
        self._underway = Underway(file)
        self._noted = self._underway.all
        self._in_hand: set[VmId] = set()
        self._show_tests()
        for id in self._noted:
            self._guard(id)

    def note(self, id: VmId, leftover: Leftover | None) -> None:
        """Before the work begins, or with `None` once nothing is left of it."""
        if leftover:
            self._underway.begin(id, leftover)
        else:
            self._underway.advance(id, None)
        self._show_tests()

    def owes_thaw(self, id: VmId) -> bool:
        return id in self._noted and self._noted[id].thaw

    @contextmanager
    def in_hand(self, id: VmId) -> Iterator[None]:
        """What is still noted afterwards is mended in the background."""
        self._in_hand.add(id)
        try:
            yield
        finally:
            self._in_hand.discard(id)
            self._guard(id)

    async def thaw(self, id: VmId) -> None:
        if self.owes_thaw(id):
            await self._parts.guests.thaw(self._parts.watch.get(id))
            self._underway.advance(id, Leftover("backup"))

    async def keep_thawing(self, id: VmId) -> NoReturn:
        """Beside a backup, which does not wait for an agent that hangs."""
        while True:
            with suppress(MoorageError):
                await self.thaw(id)
            await asyncio.sleep(_MEND_INTERVAL_S)

    async def end_instant(self, id: VmId) -> None:
        with suppress(NotFound):
            await self.resume(id)
            hypervisor = self._parts.datastores.libvirt_for(self._parts.watch.get(id))
            await hypervisor.on_vm(id, instant.end, Deadline.LONG)
        if not self.owes_thaw(id):
            self.note(id, None)

    async def remove_test(self, id: VmId) -> None:
        if vm := self._parts.watch.find(id):
            await self._parts.datastores.libvirt_for(vm).on_vm(id, destroy, Deadline.LONG)
            await self._parts.deleting.delete_now(id)
        self.note(id, None)

    async def keep_mending(self) -> NoReturn:
        await self._parts.watch.until(lambda: True, None)
        failure = "A backup or restore of {} cannot be cleared up yet"
        await keep_tending(
            lambda: self._noted.keys() - self._in_hand, self._mend, _MEND_INTERVAL_S, failure
        )

    async def _mend(self, id: VmId) -> None:
        leftover = self._noted.get(id)
        with suppress(NotFound):
            if leftover and leftover.kind == "test":
                return await self.remove_test(id)
            async with self._parts.turns.at(id):  # Which finishes the rest.
                await self.thaw(id)
                return self.note(id, None)
        return self.note(id, None)

    def _show_tests(self) -> None:
        self._parts.watch.on_trial = {id for id, e in self._noted.items() if e.kind == "test"}

    def _guard(self, id: VmId) -> None:
        """No job reaches disks that may still lie under a filter."""
        if id in self._noted and self._noted[id].kind == "backup":
            self._parts.staging.custody.readers[id] = partial(self._clear_the_way, id)

    async def _clear_the_way(self, id: VmId) -> None:
        await self.end_instant(id)
        del self._parts.staging.custody.readers[id]

    async def resume(self, id: VmId) -> None:
        if (leftover := self._noted.get(id)) and leftover.resume:
            hypervisor = self._parts.datastores.libvirt_for(self._parts.watch.get(id))
            await hypervisor.on_vm(id, _resume_if_paused, Deadline.LONG)
            await self._parts.watch.refresh(id)
            self._underway.advance(id, Leftover("backup", thaw=leftover.thaw))


def _resume_if_paused(domain: Domain) -> None:
    if domain.state() == [libvirt.VIR_DOMAIN_PAUSED, libvirt.VIR_DOMAIN_PAUSED_USER]:
        domain.resume()
