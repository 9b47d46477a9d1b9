"""The way to a VM's disks: one job at a time, on the host that holds them, from a whole state."""

import logging
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from typing import NoReturn

from moorage_core.contracts.common import VmId
from moorage_core.contracts.host import HostVm
from moorage_hostd.datastore import Datastore
from moorage_hostd.datastores import Datastores
from moorage_hostd.firewalls import Firewalls
from moorage_hostd.ownership import no_longer_here, update_record
from moorage_hostd.snapshot_steps import SnapshotSteps
from moorage_hostd.staging import Staging
from moorage_hostd.tending import keep_tending
from moorage_hostd.vm_watch import VmWatch

log = logging.getLogger(__name__)

_MEND_INTERVAL_S = 2


class Turns:
    def __init__(
        self,
        watch: VmWatch,
        datastores: Datastores,
        staging: Staging,
        snapshots: SnapshotSteps,
        firewalls: Firewalls,
    ) -> None:
        self.finish_restore: Callable[[Datastore, HostVm], Awaitable[HostVm]] | None = None
        self._firewalls = firewalls
        self._watch = watch
        self._datastores = datastores
        self._staging = staging
        self._snapshots = snapshots

    @asynccontextmanager
    async def at(
        self, id: VmId, *, afresh: bool = False, reverting: bool = False
    ) -> AsyncIterator[HostVm]:
        async with self._staging.custody.turn(id):
            yield await self.prepare(id, afresh=afresh, reverting=reverting)

    async def prepare(self, id: VmId, *, afresh: bool = False, reverting: bool = False) -> HostVm:
        """A revert takes the place of an unfinished one, which may be what cannot be finished."""
        if afresh:
            await self._watch.refresh(id)
        vm, custody = self._watch.get(id), self._staging.custody
        if home := self._datastores.home_of(vm):
            await home.require_ready()
            # A definition whose creation was cut short may name another host's disk.
            await self._staging.settle(home, id)
            if not await custody.take_if_ours(id, home):
                raise no_longer_here(vm)
            if self.finish_restore:
                vm = await self.finish_restore(home, vm)
            await update_record(self._datastores, vm)  # A crash may have left it behind.
            await self._snapshots.firmware.sync(vm)
            await home.disks.open_to(home.libvirt)
        for other in custody.written_by(vm):
            if other is not home:
                await custody.take(id, other)
        await self._firewalls.ensure(vm)
        if id in self._watch.unfinished:
            work = (await self._snapshots.history(vm)).unfinished
            if not (reverting and work and work.kind == "revert"):
                await self._snapshots.finish(id)
        return self._watch.get(id)

    async def keep_mending(self) -> NoReturn:
        """A guest that a crash left paused or frozen must not wait for its next job."""

        def idle() -> list[VmId]:
            return [id for id in self._watch.unfinished if not self._staging.locks.of(id).locked()]

        await self._watch.until(lambda: True, None)
        failure = "A change to the snapshots of {} cannot be finished yet"
        await keep_tending(idle, self._mend, _MEND_INTERVAL_S, failure)

    async def _mend(self, id: VmId) -> None:
        async with self.at(id):
            log.info("The snapshots of %s are in order again", id)
