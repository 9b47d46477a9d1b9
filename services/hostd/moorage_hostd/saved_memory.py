"""Saving a VM's memory beside its disks, and loading it again. Callers hold the VM's lock.

Memory is only good for the disks as they were when it was saved. So it is loaded into a paused VM,
and discarded before that VM runs.
"""

import asyncio
import logging
from contextlib import suppress
from pathlib import Path

import libvirt
from msgspec.structs import replace

from moorage_core.api.operation import Deadline
from moorage_core.concurrency import Locks
from moorage_core.contracts.common import VmId
from moorage_core.contracts.host import HostVm
from moorage_core.errors import Conflict, Failed, MoorageError, Unavailable, Unsupported
from moorage_core.sizes import show_mib
from moorage_hostd.datastore import Datastore
from moorage_hostd.datastores import Datastores
from moorage_hostd.firewall_xml import with_named_ports
from moorage_hostd.hypervisor import AS_IT_RUNS, Hypervisor
from moorage_hostd.layout import vm_memory
from moorage_hostd.suspensions import Suspension, Suspensions
from moorage_hostd.vm_watch import VmWatch

log = logging.getLogger(__name__)

_CLOSING_DISKS_NS = 60 * 10**9
_FINISH_ATTEMPTS, _FINISH_AGAIN_S = 60, 5
_WAY_OUT = "Power it off to discard its memory, and then start it."


class SavedMemory:
    def __init__(
        self,
        watch: VmWatch,
        datastores: Datastores,
        suspensions: Suspensions,
        deadline_scale: float,
    ) -> None:
        self._watch = watch
        self._datastores = datastores
        self._suspensions = suspensions
        self._scale = deadline_scale

    async def save(self, id: VmId) -> None:
        vm = await self._settled(id)
        if vm.state == "suspended":
            return
        if vm.state not in ("running", "paused"):
            raise Conflict(f"{vm.name} is {vm.state}, and cannot be suspended.")
        if outside := [disk.device for disk in vm.disks if disk.datastore_id is None]:
            raise Unsupported(f"{vm.name} cannot be suspended: {outside[0]} is on no datastore.")
        home, file = await self._place(vm)
        require_room_for_memory(vm, home)
        definition = await home.libvirt.on_vm(id, lambda domain: domain.XMLDesc(AS_IT_RUNS))
        await self._suspensions.keep(id, Suspension(definition, vm.guest_agent == "connected"))
        await home.files.run(lambda: file.unlink(missing_ok=True))
        # If this fails, libvirt removes the file and lets the guest go on.
        await self._unshared().on_vm(id, lambda domain: domain.save(str(file)), Deadline.TRANSFER)
        await self._settled(id)

    async def load(self, id: VmId) -> Suspension | None:
        """Leaves a suspended VM paused, and returns its record. Any other stays as it is."""
        if not self.exists_for(id):
            return None
        vm = await self._settled(id)
        suspension = self._suspensions.find(id) if vm.state == "suspended" else None
        if suspension:
            await self._restore(vm, suspension)
        await self.discard(id)
        return suspension

    def exists_for(self, id: VmId) -> bool:
        return self._suspensions.find(id) is not None

    async def discard(self, id: VmId) -> None:
        """The file is never loaded without its record, so a lost datastore does not stop this."""
        try:
            home, file = await self._place(self._watch.get(id))
            await home.files.run(lambda: file.unlink(missing_ok=True))
        except MoorageError as error:
            log.warning("Discarded memory may still take space: %s", error)
        await self._suspensions.forget(id)

    async def finish_interrupted(self, locks: Locks) -> None:
        """libvirt goes on with a save when hostd restarts, and nobody may ask for it again."""

        async def finish(id: VmId) -> None:
            for _ in range(_FINISH_ATTEMPTS):
                await self._watch.until(lambda: True, None)
                with suppress(MoorageError):
                    async with locks.of(id):
                        if self._watch.find(id):
                            await self._settled(id)
                        else:  # A save failed, and the VM has since been removed.
                            await self._suspensions.forget(id)
                    return
                await asyncio.sleep(_FINISH_AGAIN_S)

        await asyncio.gather(*map(finish, self._suspensions.unfinished()))

    async def _restore(self, vm: HostVm, suspension: Suspension) -> None:
        home, file = await self._place(vm)
        if suspension.disk_times != await home.files.run(lambda: _disk_times(home, vm)):
            raise Conflict(f"A disk of {vm.name} was written while it was suspended. {_WAY_OUT}")
        try:
            await self._unshared().call(
                lambda libvirtd: libvirtd.restoreFlags(
                    str(file),
                    with_named_ports(suspension.definition),
                    libvirt.VIR_DOMAIN_SAVE_PAUSED,
                ),
                Deadline.TRANSFER,
            )
        except Failed as error:
            raise Failed(f"{vm.name} cannot be resumed. {error} {_WAY_OUT}") from None

    async def _settled(self, id: VmId) -> HostVm:
        """Waits for a save that is under way, and notes the disks' times if nobody has."""
        while True:
            await self._watch.refresh(id)
            if (vm := self._watch.get(id)).state != "suspending":
                break
            await asyncio.sleep(0.5)
        if vm.state == "unknown":
            raise Unavailable(f"libvirt has not been able to say what state {vm.name} is in.")
        begun = self._suspensions.find(id)
        if begun and begun.disk_times is None and vm.state == "suspended":
            home, file = await self._place(vm)
            times = await home.files.run(lambda: _disk_times_at_saving(home, vm, file))
            await self._suspensions.keep(id, replace(begun, disk_times=times))
        return vm

    async def _place(self, vm: HostVm) -> tuple[Datastore, Path]:
        home = self._datastores.home_of(vm)
        if home is None:
            raise Unsupported(f"{vm.name} has no folder on a datastore to keep its memory in.")
        await home.require_ready()
        return home, vm_memory(home.layout.vm_folder(vm.id))

    def _unshared(self) -> Hypervisor:
        """Copying a large memory takes minutes, and must hold up no other VM."""
        return Hypervisor(self._scale)


def require_room_for_memory(vm: HostVm, home: Datastore) -> None:
    if vm.pci_devices:
        raise Unsupported(f"The memory of {vm.name} cannot be saved: it has a PCI device.")
    if (space := home.status.space) and space.free_mib < vm.memory_mib:
        raise Conflict(
            f"{vm.name} has {show_mib(vm.memory_mib)} of memory to save, and the datastore "
            f"{home.status.name} has {show_mib(space.free_mib)} free."
        )


def _disk_times(home: Datastore, vm: HostVm) -> list[int]:
    return [home.disks.written_at_ns(Path(disk.path)) for disk in vm.disks]


def _disk_times_at_saving(home: Datastore, vm: HostVm, memory: Path) -> list[int]:
    """A later write is noted as the latest time that could be QEMU's own, and so never matches."""
    latest = memory.stat().st_mtime_ns + _CLOSING_DISKS_NS
    return [min(time, latest) for time in _disk_times(home, vm)]
