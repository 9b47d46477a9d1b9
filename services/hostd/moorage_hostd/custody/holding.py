"""A VM is held on a shared datastore while it runs or a job works on its disks, and no longer.

libvirt's lockd is no substitute: it skips disks on the pool, and lets go while a VM is paused.
"""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from typing import NoReturn

import libvirt

from moorage_core.api.leases import LeaseApi
from moorage_core.api.operation import Deadline
from moorage_core.concurrency import Locks
from moorage_core.contracts import leases
from moorage_core.contracts.common import DatastoreId, HostId, Nothing, VmId
from moorage_core.contracts.host import HostVm
from moorage_core.errors import Conflict, MoorageError, NotFound, Unavailable
from moorage_core.timing import TIMINGS
from moorage_hostd.datastore import Datastore
from moorage_hostd.datastores import Datastores
from moorage_hostd.domain_xml import read_domain
from moorage_hostd.hypervisor import Domain
from moorage_hostd.ownership import is_ours
from moorage_hostd.vm_watch import VmWatch

log = logging.getLogger(__name__)

_LOOK_INTERVAL_S = 1
_NEVER_RAN = (libvirt.VIR_DOMAIN_SHUTOFF_UNKNOWN, libvirt.VIR_DOMAIN_SHUTOFF_FAILED)
_NOT_STOPPED = (
    libvirt.VIR_DOMAIN_SHUTOFF_CRASHED,
    libvirt.VIR_DOMAIN_SHUTOFF_DAEMON,
    libvirt.VIR_DOMAIN_SHUTOFF_MIGRATED,
)


def is_shared(datastore: Datastore) -> bool:
    return datastore.attachment.kind != "local"


class Custody:
    """But for `run`, `read`, `turn` and `inspect`, callers hold the VM's lock."""

    def __init__(
        self, leased: LeaseApi | None, datastores: Datastores, watch: VmWatch, locks: Locks
    ) -> None:
        self.status: leases.LeaseStatus | None = None
        self.expected: set[VmId] = set()
        """VMs on their way here, whose QEMU may start at any moment."""
        self.interrupted: set[VmId] = set()
        """VMs that were let go while they should be running."""
        self.readers: dict[VmId, Callable[[], Awaitable[None]]] = {}
        """Backups, which keep a VM's lease without its lock. A call makes one end, and go."""
        self._leased = leased
        self._datastores = datastores
        self._watch = watch
        self._locks = locks
        self._prepared: set[Datastore] = set()
        self._taken: set[VmId] = set()
        self._naming = asyncio.Lock()

    @property
    def leased(self) -> LeaseApi:
        if self._leased is None:
            raise Unavailable("Without leases, no VM can use a shared datastore.")
        return self._leased

    def lease_on(self, datastore: DatastoreId) -> leases.DatastoreLease | None:
        known = self.status.datastores if self.status else []
        return next((each for each in known if each.datastore_id == datastore), None)

    def written_by(self, vm: HostVm) -> list[Datastore]:
        ids = {disk.datastore_id for disk in vm.disks}
        return [each for each in self._datastores if each.attachment.id in ids and is_shared(each)]

    async def read(self) -> None:
        """Also tells leased which datastores there are."""
        async with self._naming:
            self._prepared &= set(self._datastores)
            shared = (each.attachment for each in self._datastores if is_shared(each))
            places = [
                leases.SharedPlace(id=each.id, path=each.path, pooled=each.is_pooled)
                for each in shared
            ]
            request = leases.WatchDatastores(host_id=self._datastores.host_id, datastores=places)
            try:
                self.status = await self.leased.watch_datastores(request)
            except MoorageError:
                self.status = None
                raise

    async def take(
        self, id: VmId, datastore: Datastore, *, beside: HostId | None = None, alone: bool = False
    ) -> leases.Hold | None:
        if not is_shared(datastore):
            return None
        self._taken.add(id)
        on = await self._leasing(datastore)
        return await self.leased.acquire(
            leases.Acquire(datastore_id=on, vm_id=id, beside=beside, alone=alone)
        )

    async def take_if_ours(self, id: VmId, home: Datastore, beside: HostId | None = None) -> bool:
        """False if the folder names another host. Only under the lease can that not change."""
        if ours := await is_ours(home, id):
            ours = not await self.take(id, home, beside=beside) or await is_ours(home, id)
        return ours

    @asynccontextmanager
    async def turn(self, id: VmId) -> AsyncIterator[None]:
        """The VM's lock. Whatever is taken under it is kept only while the VM runs."""
        async with self._locks.of(id):
            try:
                while give_way := self.readers.get(id):
                    await give_way()
                yield
            finally:
                await self.square(id)

    async def inspect(self, datastore: Datastore, ids: list[VmId]) -> list[leases.Ownership]:
        request = leases.InspectVms(datastore_id=await self._leasing(datastore), vm_ids=ids)
        return (await self.leased.inspect_vms(request)).items

    async def outlast(self, id: VmId, datastore: Datastore) -> None:
        """Retires the VM's holders once they are silent. An operator says that they are off."""
        if not is_shared(datastore):
            return
        clock, began = asyncio.get_running_loop().time, asyncio.get_running_loop().time()
        timing = TIMINGS[self.status.profile if self.status else "fast"]
        for holder in (await self.inspect(datastore, [id]))[0].in_the_way:
            host = leases.RetireHolder(datastore_id=datastore.attachment.id, host_id=holder.host_id)
            while True:
                try:
                    await self.leased.retire_holder(host)
                    break
                except Conflict:
                    (found,) = await self.inspect(datastore, [id])
                    alive = any(each.standing == "alive" for each in found.holders)
                    if clock() - began > (timing.give_up_s if alive else 2 * timing.takeover_s):
                        return
                await asyncio.sleep(_LOOK_INTERVAL_S)

    async def stand_down(self, id: VmId, datastore: Datastore) -> None:
        """Records that a VM which does not run should not."""
        if is_shared(datastore):
            (found,) = await self.inspect(datastore, [id])
            hold = await self.take(id, datastore) if found.running else None
            if hold and not await datastore.libvirt.on_vm(id, lambda domain: domain.isActive()):
                await self._release(hold, running=False)

    async def leave_copy(self, id: VmId, datastore: Datastore) -> None:
        """It lives elsewhere now, and a failover must not start what is left of it here."""
        if hold := await self.take(id, datastore):
            await self._release(hold, running=False)

    async def square(self, id: VmId) -> None:
        """Makes its holds fit what it now does. Whatever fails or hangs is left to `run`."""
        held = self.status and any(hold.vm_id == id for hold in self.status.holds)
        if (held or id in self._taken) and id not in self.expected:
            self._taken.discard(id)
            with suppress(MoorageError, TimeoutError):
                async with asyncio.timeout(Deadline.POLL.value * self._datastores.deadline_scale):
                    await self.square_or_fail(id)

    async def run(self) -> NoReturn:
        amiss_before: set[tuple[VmId, int]] = set()
        async with asyncio.TaskGroup() as work:
            while True:
                for each in self._datastores:
                    if is_shared(each) and each.status.state == "ready":
                        work.create_task(self._try_to_prepare(each))
                with suppress(MoorageError):
                    await self.read()
                # Twice running, since libvirt asks for a hold before it shows an incoming VM.
                amiss = self._amiss()
                for id in {id for id, _ in amiss & amiss_before}:
                    if not self._locks.of(id).locked():
                        work.create_task(self._square_in_turn(id))
                amiss_before = amiss
                await asyncio.sleep(_LOOK_INTERVAL_S)

    def _amiss(self) -> set[tuple[VmId, int]]:
        if self.status is None:
            return set()
        active = (vm for vm in self._watch.ledger.vms.values() if vm.state in ("running", "paused"))
        needed = {(vm.id, each.attachment.id) for vm in active for each in self.written_by(vm)}
        held = {(hold.vm_id, hold.datastore_id): hold for hold in self.status.holds}
        spare = {(id, hold.serial) for (id, on), hold in held.items() if (id, on) not in needed}
        return spare | {(key[0], 0) for key in needed if key not in held or not held[key].running}

    async def _square_in_turn(self, id: VmId) -> None:
        async with self._locks.of(id):  # Not a turn, to which a backup would give way.
            self._taken.add(id)
            await self.square(id)

    async def square_or_fail(self, id: VmId) -> None:
        # Before libvirt is asked: a start that comes in between changes the hold's serial.
        self.status = status = await self.leased.get_leases(Nothing())
        holds = {hold.datastore_id: hold for hold in status.holds if hold.vm_id == id}
        known = self._watch.ledger.vms.get(id)
        hypervisor = self._datastores.libvirt_for(known) if known else self._datastores.libvirt
        try:
            active, reason, xml = await hypervisor.on_vm(id, _observe)
        except NotFound:
            for hold in holds.values():
                await self._release(hold, running=True)  # It may have moved, or be about to.
            return
        vm = read_domain(xml, "unknown", self._datastores.id_of)
        used = {each.attachment.id for each in self.written_by(vm)} if active else set()
        if not active and (id in self._watch.moving or id in self.readers):
            return  # The move or the backup has more to do with its files.
        if any(on not in holds or not holds[on].running for on in used):
            paths = [disk.path for disk in vm.disks if disk.datastore_id in used]
            try:
                await self.leased.admit(leases.Admit(vm_id=id, paths=paths))
            except Conflict as error:
                log.critical("%s runs here with no lease. %s", vm.name, error)
        for on, hold in holds.items():
            if on not in used:
                should_run = reason in _NOT_STOPPED or (reason in _NEVER_RAN and hold.was_running)
                await self._release(hold, should_run and not active)
                if should_run and not active and hold.running:
                    self.interrupted.add(id)

    async def _release(self, hold: leases.Hold, running: bool) -> None:
        await self.leased.release(
            leases.Release(
                datastore_id=hold.datastore_id,
                vm_id=hold.vm_id,
                serial=hold.serial,
                running=running,
            )
        )

    async def _leasing(self, datastore: Datastore) -> DatastoreId:
        if datastore not in self._prepared or not self.lease_on(datastore.attachment.id):
            await self._prepare(datastore)
            await self.read()
        return datastore.attachment.id

    async def _prepare(self, datastore: Datastore) -> None:
        if datastore not in self._prepared:
            await datastore.files.run(datastore.layout.make_room_for_leases)
            self._prepared.add(datastore)

    async def _try_to_prepare(self, datastore: Datastore) -> None:
        with suppress(MoorageError):
            await self._prepare(datastore)


def _observe(domain: Domain) -> tuple[bool, int, str]:
    state, reason = domain.state()
    return state != libvirt.VIR_DOMAIN_SHUTOFF, reason, domain.XMLDesc()
