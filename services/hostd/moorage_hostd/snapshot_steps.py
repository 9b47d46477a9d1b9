"""Finishes the change to a VM's snapshots that its history says is under way.

The same steps end a job that runs and one that a crash cut short: a snapshot that was being taken
or deleted is removed, and a revert is made again. Callers hold the VM's lock.
"""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import libvirt
from lxml import etree
from msgspec.structs import replace

from moorage_core.api.operation import Deadline
from moorage_core.contracts.common import VmId
from moorage_core.contracts.hardware import Hardware
from moorage_core.contracts.host import HostVm
from moorage_core.errors import Unsupported
from moorage_hostd.chains import break_chains
from moorage_hostd.datastore import Datastore
from moorage_hostd.datastores import Datastores
from moorage_hostd.device_xml import Element, as_text
from moorage_hostd.disk_points import DiskPoints
from moorage_hostd.firmware import Firmware
from moorage_hostd.guests import Guests
from moorage_hostd.hardware_xml import read_hardware, write_hardware
from moorage_hostd.history import History, Unfinished, read_history, write_history
from moorage_hostd.hypervisor import AS_STORED, Domain, destroy, run
from moorage_hostd.marks import Marks
from moorage_hostd.own_disk import on_own_disk
from moorage_hostd.ownership import update_record
from moorage_hostd.passthrough import require_passable
from moorage_hostd.saved_memory import SavedMemory
from moorage_hostd.settings_xml import with_settings
from moorage_hostd.snapshot_files import SnapshotFiles
from moorage_hostd.vm_watch import VmWatch


class SnapshotSteps:
    def __init__(
        self,
        watch: VmWatch,
        datastores: Datastores,
        guests: Guests,
        memory: SavedMemory,
        firmware: Firmware,
    ) -> None:
        self.firmware = firmware
        self._watch = watch
        self._datastores = datastores
        self._guests = guests
        self._memory = memory

    def home_of(self, vm: HostVm) -> Datastore:
        home = self._datastores.home_of(vm)
        if home is None:
            raise Unsupported(f"{vm.name} has no folder on a datastore to keep snapshots in.")
        return home

    async def require_storage(self, vm: HostVm) -> None:
        """QEMU looks at each of its files for a snapshot, and an ISO that hangs stops the guest."""
        for datastore in self._datastores.holding(vm):
            if vm.state != "stopped" and datastore.status.state != "missing":
                await datastore.require_ready()

    async def history(self, vm: HostVm) -> History:
        return read_history(await self._stored(vm))

    async def note(self, vm: HostVm, history: History) -> None:
        await self._redefine(vm, partial(write_history, history=history))

    async def finish(self, id: VmId) -> None:
        while await self.advance(id):
            pass

    async def advance(self, id: VmId) -> bool:
        """Whether more is to be done."""
        await self._watch.refresh(id)
        vm = self._watch.get(id)
        history = await self.history(vm)
        if (work := history.unfinished) is None:
            return False
        home = self.home_of(vm)
        await self.release_guest(vm, work)
        await home.require_ready()
        files = SnapshotFiles(home.layout.vm_folder(id), id, work.id)
        if work.kind == "revert":
            then = Unfinished("start", work.id) if work.then_start else None
            await self._revert(vm, home, files, replace(history, current=work.id, unfinished=then))
        elif work.kind == "start":
            try:
                if vm.pci_devices and vm.state == "stopped":
                    await require_passable(vm.pci_devices)
                await home.libvirt.on_vm(id, run, Deadline.LONG)
            finally:  # A VM that cannot start must not be tried for ever.
                await self.note(vm, replace(history, unfinished=None))
        else:
            stored = vm.next_start or vm
            disks = [*vm.disks, *stored.disks, *stored.detached_disks]
            await DiskPoints(home, id, work.id).drop({Path(e.path) for e in disks if e.own})
            await home.files.run(files.remove, Deadline.LONG)
            await self.note(vm, replace(history, unfinished=None))
        return work.then_start

    async def release_guest(self, vm: HostVm, work: Unfinished) -> None:
        if work.resume:
            await self._datastores.libvirt_for(vm).on_vm(vm.id, _resume_if_paused, Deadline.LONG)
            await self._watch.refresh(vm.id)
        if work.thaw:
            await self._guests.thaw(self._watch.get(vm.id))

    async def _revert(
        self, vm: HostVm, home: Datastore, files: SnapshotFiles, afterwards: History
    ) -> None:
        await home.libvirt.on_vm(vm.id, destroy, Deadline.LONG)
        if self._memory.exists_for(vm.id):
            await self._memory.discard(vm.id)
        present: Hardware = vm.next_start or vm
        past = await home.files.run(lambda: files.hardware(present))
        await home.files.run(files.begin_revert)
        disks = [Path(disk.path) for disk in past.disks]
        await on_own_disk(break_chains, vm.id, "reverted")
        await Marks(home, vm.id).drop_bitmaps(disks)
        await DiskPoints(home, vm.id, files.id).apply(disks)
        await self.firmware.discard(vm.id)
        await home.files.run(files.end_revert)
        await self.firmware.sync(vm)
        past = await home.files.run(lambda: files.hardware(present))  # With the sizes of then.

        def go_back(domain: Element) -> None:
            write_hardware(domain, read_hardware(domain, domain, self._datastores.id_of), past)
            write_history(domain, afterwards)

        await self._redefine(vm, go_back, revision=vm.revision + 1)

    async def _stored(self, vm: HostVm) -> Element:
        hypervisor = self._datastores.libvirt_for(vm)
        return etree.fromstring(await hypervisor.on_vm(vm.id, lambda e: e.XMLDesc(AS_STORED)))

    async def _redefine(
        self, vm: HostVm, change: Callable[[Element], None], revision: int | None = None
    ) -> None:
        domain = await self._stored(vm)
        change(domain)
        xml = with_settings(as_text(domain), {"revision": revision})
        self._watch.unfinished.add(vm.id)  # Until the definition has been read back.
        hypervisor = self._datastores.libvirt_for(vm)
        await hypervisor.call(lambda libvirtd: libvirtd.defineXML(xml), Deadline.LONG)
        await self._watch.refresh(vm.id)
        await update_record(self._datastores, self._watch.get(vm.id))


def _resume_if_paused(domain: Domain) -> None:
    if domain.state()[0] == libvirt.VIR_DOMAIN_PAUSED:
        domain.resume()
