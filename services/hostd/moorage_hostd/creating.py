"""Creating and cloning VMs. Both are safe to repeat, and to interrupt at any point."""

from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from pathlib import Path
from uuid import uuid4

from msgspec.structs import replace

from moorage_core.api.operation import Deadline
from moorage_core.contracts.common import MIB, Job, VmId
from moorage_core.contracts.hardware import Disk, Hardware
from moorage_core.contracts.host import CopyVm, DefineVm, HostFacts, HostVm
from moorage_core.errors import Conflict, Invalid, Unsupported
from moorage_core.jobs import Jobs, Progress
from moorage_core.journal import log_fields
from moorage_core.state import write_atomically
from moorage_hostd import qemu_img
from moorage_hostd.cloud_seed import inherited_by_clones, seed_documents, write_seed
from moorage_hostd.datastore import Datastore
from moorage_hostd.datastores import Datastores
from moorage_hostd.domain_xml import blank_variables, read_domain, write_domain
from moorage_hostd.firewall_xml import firewall_of_clone
from moorage_hostd.hardware_rules import generated_mac, new_hardware
from moorage_hostd.host_limits import HostLimits
from moorage_hostd.image_check import check_image_file
from moorage_hostd.images import find_disc, find_image
from moorage_hostd.layout import SHARED_MODE, image_disk, vm_disk, vm_seed, vm_tpm, vm_variables
from moorage_hostd.passthrough import passable
from moorage_hostd.pooled.names import named_for
from moorage_hostd.settings_xml import with_settings
from moorage_hostd.staging import Staging, has_disk_in
from moorage_hostd.turns import Turns
from moorage_hostd.vm_record import check_disk, keep_record, read_small_file, record_of
from moorage_hostd.vm_watch import VmWatch

BLANK_DISK_MIB = {"linux": 8192, "windows": 65536}

Fill = Callable[[Path, Progress], Awaitable[str]]
"""Puts a VM's files in a stage, and returns its domain XML."""


class Creating:
    def __init__(
        self,
        watch: VmWatch,
        datastores: Datastores,
        staging: Staging,
        turns: Turns,
        jobs: Jobs,
        limits: HostLimits,
        facts: Callable[[], HostFacts],
    ) -> None:
        self._watch = watch
        self._datastores = datastores
        self._staging = staging
        self._turns = turns
        self._jobs = jobs
        self._limits = limits
        self._facts = facts

    async def create(self, request: DefineVm) -> Job:
        self._limits.check_memory(request.name, request.memory_mib)
        id, datastore = request.id or VmId(uuid4()), self._datastores.get(request.datastore_id)
        fill = partial(self._fill_anew, id, request, datastore)
        work = partial(self.build, id, request.name, datastore, fill)
        with log_fields(vm=id):
            return self._jobs.start(request.job_id, "create_vm", work)

    async def create_with_seed(
        self, id: VmId, request: DefineVm, write: Callable[[Path], None], progress: Progress
    ) -> None:
        """With a disc of the caller's making in the place of cloud-init's."""
        self._limits.check_memory(request.name, request.memory_mib)
        datastore = self._datastores.get(request.datastore_id)

        async def fill(stage: Path, progress: Progress) -> str:
            await datastore.files.run(lambda: write(vm_seed(stage)))
            return await self._fill_anew(id, request, datastore, stage, progress)

        await self.build(id, request.name, datastore, fill, progress)

    async def clone(self, request: CopyVm) -> Job:
        home = self._home_of(self._watch.get(request.id))
        id = request.new_id or VmId(uuid4())
        datastore = self._datastores.get(request.datastore_id or home.attachment.id)
        fill = partial(self._fill_as_copy, id, request, datastore)
        work = partial(self.build, id, request.name, datastore, fill)
        if id == request.id:
            raise Invalid("A clone needs an id of its own.")
        with log_fields(vm=id):
            return self._jobs.start(request.job_id, "clone_vm", work)

    async def build(
        self, id: VmId, name: str, datastore: Datastore, fill: Fill, progress: Progress
    ) -> None:
        layout, files = datastore.layout, datastore.files
        folder = layout.vm_folder(id)
        await datastore.require_ready()
        async with self._staging.locks.of(id):
            await self._staging.settle(datastore, id)
            if existing := self._watch.find(id):
                if existing.name == name and has_disk_in(existing, folder):
                    return
                raise Conflict(f"The VM {existing.name} already has the id {id}.")
            if await files.run(folder.exists):
                raise Conflict(
                    f"The datastore {datastore.status.name} already holds disks of a VM {id}, "
                    "which another host may be running."
                )
            async with self._staging.stage(datastore, id) as stage:
                xml = await progress.cancellable(fill(stage, progress))
                self._datastores.get(layout.datastore_id)  # It may have been removed meanwhile.
                vm = read_domain(xml, "stopped", self._datastores.id_of)
                await files.run(lambda: _finish(stage, vm, datastore))
                progress.report(95, "Defining the VM")
                async with self._limits.networks.joining(name, [nic.network for nic in vm.nics]):
                    await datastore.libvirt.call(lambda each: each.defineXML(xml), Deadline.LONG)
                    await self._watch.refresh(id)
                await files.run(lambda: layout.commit(id, folder), Deadline.LONG)
        await self._watch.refresh(id)

    async def _fill_anew(
        self, id: VmId, request: DefineVm, datastore: Datastore, stage: Path, progress: Progress
    ) -> str:
        folder, files = datastore.layout.vm_folder(id), datastore.files
        disc = await find_disc(self._datastores, request.hardware.iso_id)
        chosen = replace(request.hardware, pci_devices=await passable(request.hardware.pci_devices))
        if chosen.nics:
            chosen = replace(chosen, nics=await self._limits.networks.by_key(chosen.nics))
        hardware = new_hardware(id, folder, request.vcpus, request.memory_mib, chosen, disc)
        await self._limits.check(request.name, None, hardware)
        if wanted := request.cloud_init:
            documents = seed_documents(wanted, id, request.name, _first_mac(hardware))
            await files.run(lambda: write_seed(stage, wanted, documents))
        first, *others = hardware.disks
        first = replace(
            first, capacity_mib=await self._make_disk(datastore, stage, request, progress)
        )
        for disk in others:
            await datastore.disks.create(
                stage / Path(disk.path).name, (disk.capacity_mib or 0) * MIB
            )
        if hardware.firmware == "uefi":
            blank = blank_variables(hardware.secure_boot)
            await files.run(lambda: write_atomically(vm_variables(stage), blank.read_bytes()))
        seeded = await files.run(vm_seed(stage).exists)
        hardware = replace(hardware, disks=[first, *others], cloud_init=seeded)
        protection = {"protected": request.protected, "priority": request.priority}
        return with_settings(self.domain(id, request.name, folder, hardware), protection)

    async def _make_disk(
        self, datastore: Datastore, stage: Path, request: DefineVm, progress: Progress
    ) -> int:
        disk = vm_disk(stage)
        if request.image_id is None:
            disk_mib = request.disk_mib or BLANK_DISK_MIB[request.hardware.preset]
            await datastore.disks.create(disk, disk_mib * MIB)
            return disk_mib
        library, image = await find_image(self._datastores, request.image_id)
        if image.format == "iso":
            raise Invalid(f"{image.name} is an ISO. Put it in the CD-ROM drive instead.")
        await library.require_ready()
        source = image_disk(library.layout.image_folder(image.id))
        # Again, since others can write to a shared directory.
        image_mib = await library.files.run(lambda: check_image_file(source, image.format))
        disk_mib = request.disk_mib or image_mib
        if disk_mib < image_mib:
            raise Invalid(f"The image {image.name} needs a disk of at least {image_mib} MiB.")
        await datastore.disks.copy(
            source,
            image.format,
            disk,
            lambda percent: progress.report(percent * 9 // 10, f"Copying the image {image.name}"),
        )
        await qemu_img.grow(disk, disk_mib)
        return disk_mib

    async def _fill_as_copy(
        self, id: VmId, request: CopyVm, datastore: Datastore, stage: Path, progress: Progress
    ) -> str:
        async with self._turns.at(request.id, afresh=True) as source:  # It cannot start meanwhile.
            if source.state != "stopped":
                raise Conflict(f"{source.name} is {source.state}. Shut it down to clone it.")
            home, folder = self._home_of(source), datastore.layout.vm_folder(id)
            origin = home.layout.vm_folder(source.id)
            nics = [replace(nic, mac=generated_mac(id, n)) for n, nic in enumerate(source.nics)]
            disc = source.disc if source.disc and source.disc.image_id else None
            hardware = replace(
                source, nics=nics, disc=disc, pinned_cpus=[], pci_devices=[], detached_disks=[]
            )
            wanted = request.cloud_init
            if wanted is None and source.cloud_init:
                wanted = await home.files.run(lambda: inherited_by_clones(origin))
            if wanted:
                documents = seed_documents(wanted, id, request.name, _first_mac(hardware))
                await datastore.files.run(partial(write_seed, stage, wanted, documents))
            for old, new in (
                (vm_variables(origin), vm_variables(stage)),
                (vm_tpm(origin, source.id), vm_tpm(stage, id)),
            ):
                if (state := await home.files.run(partial(read_small_file, old))) is not None:
                    await datastore.files.run(partial(write_atomically, new, state))
            disks = await _copy_disks(source.disks, home, datastore, stage, folder, progress)
        hardware = replace(hardware, disks=disks, cloud_init=wanted is not None)
        xml = self.domain(id, request.name, folder, hardware)
        settings = {"notes": source.notes, "tags": source.tags, "folder": source.folder}
        return with_settings(xml, settings | {"firewall": firewall_of_clone(source, nics)})

    def _home_of(self, source: HostVm) -> Datastore:
        home = self._datastores.home_of(source)
        if home is None or not all(disk.own for disk in source.disks):
            raise Unsupported(f"{source.name} cannot be cloned: it has disks outside its folder.")
        return home

    def domain(self, id: VmId, name: str, folder: Path, hardware: Hardware) -> str:
        return write_domain(id, name, folder, hardware, self._facts().accelerator == "kvm")


async def _copy_disks(
    disks: Sequence[Disk],
    home: Datastore,
    target: Datastore,
    stage: Path,
    folder: Path,
    progress: Progress,
) -> list[Disk]:
    copies: list[Disk] = []

    def report(percent: int) -> None:
        done = (100 * len(copies) + percent) * 9 // (10 * len(disks))
        progress.report(done, f"Copying the disk {disks[len(copies)].device}")

    for disk in disks:
        path = Path(disk.path)
        size = await home.files.run(partial(check_disk, path))
        await target.disks.copy(path, "qcow2", named_for(stage, path.name), report)
        copies.append(replace(disk, path=str(named_for(folder, path.name)), capacity_mib=size))
    return copies


def _finish(stage: Path, vm: HostVm, datastore: Datastore) -> None:
    for file in stage.iterdir():
        file.chmod(SHARED_MODE)
    keep_record(stage, record_of(vm, datastore.layout.host_id))


def _first_mac(hardware: Hardware) -> str | None:
    return next((nic.mac for nic in hardware.nics), None)
