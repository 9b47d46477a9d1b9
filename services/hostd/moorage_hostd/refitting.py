"""Changing a VM's hardware, and the files of its disks with it. Callers hold the VM's lock."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial
from pathlib import Path
from uuid import UUID

import libvirt
from lxml import etree
from msgspec.structs import replace

from moorage_core.api.operation import Deadline
from moorage_core.contracts.common import MIB
from moorage_core.contracts.hardware import Disc, Disk, Hardware, HardwareChange
from moorage_core.contracts.host import HostVm
from moorage_core.errors import Conflict, Unsupported
from moorage_core.state import write_atomically
from moorage_hostd import qemu_img
from moorage_hostd.datastore import Datastore
from moorage_hostd.datastores import Datastores
from moorage_hostd.device_xml import as_text
from moorage_hostd.guests import Guests
from moorage_hostd.hardware_rules import changed_hardware, require_growth
from moorage_hostd.hardware_xml import read_hardware, write_hardware
from moorage_hostd.host_limits import HostLimits
from moorage_hostd.hotplug import follow_definition
from moorage_hostd.hypervisor import Domain
from moorage_hostd.images import find_disc
from moorage_hostd.layout import GUEST_TOOLS, SHARED_MODE
from moorage_hostd.marks import Marks
from moorage_hostd.passthrough import passable
from moorage_hostd.staging import Staging
from moorage_hostd.vm_record import check_disk
from moorage_hostd.vm_watch import VmWatch

_TOOLS = Path("/usr/share/moorage") / GUEST_TOOLS


class Refitting:
    def __init__(
        self,
        watch: VmWatch,
        datastores: Datastores,
        staging: Staging,
        limits: HostLimits,
        guests: Guests,
    ) -> None:
        self._watch = watch
        self._datastores = datastores
        self._staging = staging
        self._limits = limits
        self._guests = guests

    @asynccontextmanager
    async def prepared(
        self, vm: HostVm, xml: str, change: HardwareChange | None, job: UUID
    ) -> AsyncIterator[str]:
        """Yields the XML to define. Disks that the definition then lacks are removed."""
        if change is None:
            yield xml
            return
        if vm.state not in ("stopped", "running", "paused"):
            raise Conflict(f"{vm.name} is {vm.state}, so its hardware cannot be changed now.")
        domain, home = etree.fromstring(xml), self._datastores.home_of(vm)
        before = read_hardware(domain, domain, self._datastores.id_of)
        folder = home.layout.vm_folder(vm.id) if home else None
        disc = await find_disc(self._datastores, change.iso_id)
        if change.insert_guest_tools:
            disc = await _guest_tools(home, vm)
        networks = self._limits.networks
        change = replace(
            change,
            pci_devices=await passable(change.pci_devices),
            add_nics=await networks.by_key(change.add_nics),
            connect_nics=await networks.by_key(change.connect_nics),
        )
        after = changed_hardware(before, change, folder, disc, job)
        await self._limits.check(vm.name, before, after)
        write_hardware(domain, before, after)
        added, erased = _only_in(after, before), _only_in(before, after)
        self._require_unused(erased)
        _require_in_no_snapshot(vm, erased)
        joined = [each.network for each in change.add_nics]
        joined += [each.network for each in change.connect_nics]
        async with (
            networks.joining(vm.name, joined),
            self._disks_ready(vm, change, after, added, erased),
        ):
            yield as_text(domain)

    @asynccontextmanager
    async def _disks_ready(
        self,
        vm: HostVm,
        change: HardwareChange,
        after: Hardware,
        added: list[Disk],
        erased: list[Disk],
    ) -> AsyncIterator[None]:
        home = self._datastores.home_of(vm)
        if home is None or not (added or erased or change.grow_disks):
            yield
            return
        await home.require_ready()
        async with self._staging.changing_disks(home, vm.id, _paths(added), _paths(erased)):
            for disk in added:
                await home.disks.create(Path(disk.path), (disk.capacity_mib or 0) * MIB)
                await home.files.run(partial(Path(disk.path).chmod, SHARED_MODE))
            for each in change.grow_disks:
                await _grow(home, vm, next(d for d in after.disks if d.device == each.device))
            yield

    async def apply_live(self, vm: HostVm) -> None:
        await self._datastores.libvirt_for(vm).on_vm(vm.id, follow_definition, Deadline.LONG)
        await self._watch.refresh(vm.id)
        if (now := self._watch.get(vm.id)).vcpus > vm.vcpus:
            await self._guests.bring_cpus_online(now, vm.vcpus)

    def _require_unused(self, erased: list[Disk]) -> None:
        for vm in self._watch.all() if erased else []:
            for disk in vm.disks:
                if Path(disk.path) in _paths(erased):
                    raise Conflict(f"{vm.name} has not let go of {disk.device}. Stop it first.")


async def _guest_tools(home: Datastore | None, vm: HostVm) -> Disc:
    """A copy: QEMU may not read under /usr, and another host may have another release."""
    if home is None:
        raise Unsupported(f"{vm.name} has no folder on a datastore to keep the guest tools in.")
    copy = home.layout.vm_folder(vm.id) / GUEST_TOOLS
    await home.files.run(lambda: write_atomically(copy, _TOOLS.read_bytes(), mode=SHARED_MODE))
    return Disc(path=str(copy), datastore_id=home.attachment.id, guest_tools=True)


def _require_in_no_snapshot(vm: HostVm, erased: list[Disk]) -> None:
    for disk in erased:
        for snapshot in vm.snapshots:
            if disk.device in snapshot.disks:
                raise Conflict(
                    f"The snapshot {snapshot.name} needs {disk.device}. Delete it first."
                )


async def _grow(home: Datastore, vm: HostVm, disk: Disk) -> None:
    path, size_mib = Path(disk.path), disk.capacity_mib or 0

    def in_qemu(domain: Domain) -> None:
        # This call would also cut a disk short, so the noted size is not relied on.
        require_growth(disk.device, -(-domain.blockInfo(disk.device)[0] // MIB), size_mib)
        domain.blockResize(disk.device, size_mib * MIB, libvirt.VIR_DOMAIN_BLOCK_RESIZE_BYTES)

    await Marks(home, vm.id).drop_bitmaps([path])
    if vm.state != "stopped" and any(each.path == disk.path for each in vm.disks):
        await home.libvirt.on_vm(vm.id, in_qemu, Deadline.LONG)
    else:
        require_growth(disk.device, await home.files.run(lambda: check_disk(path)), size_mib)
        await qemu_img.grow(path, size_mib)


def _only_in(one: Hardware, other: Hardware) -> list[Disk]:
    known = {disk.path for disk in [*other.disks, *other.detached_disks]}
    return [disk for disk in [*one.disks, *one.detached_disks] if disk.path not in known]


def _paths(disks: list[Disk]) -> list[Path]:
    return [Path(disk.path) for disk in disks]
