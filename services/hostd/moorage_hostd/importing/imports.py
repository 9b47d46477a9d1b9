"""Makes VMs from a package: all of them, or none."""

import logging
import os
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from moorage_core.api.operation import Deadline
from moorage_core.contracts.common import MIB, Job
from moorage_core.contracts.descriptors import SourceDisk, SourceVm
from moorage_core.contracts.hardware import Disc, NewDisk
from moorage_core.contracts.imports import ConvertPackage, ImportedVm, PackageSource, PackageSurvey
from moorage_core.errors import Conflict, Failed, Invalid, MoorageError
from moorage_core.jobs import Progress
from moorage_core.packages.disks import SECTOR
from moorage_core.packages.package import Package
from moorage_core.sizes import show_mib
from moorage_core.state import write_atomically
from moorage_hostd.cloud_seed import write_disc
from moorage_hostd.datastore import Datastore
from moorage_hostd.domain_xml import blank_variables
from moorage_hostd.hardware_rules import new_hardware
from moorage_hostd.importing.copying import Copying
from moorage_hostd.importing.scratch import scratch, while_there_is_room
from moorage_hostd.importing.sources import package_on
from moorage_hostd.importing.streams import Streams
from moorage_hostd.layout import vm_seed, vm_variables
from moorage_hostd.parts import Parts
from moorage_hostd.receiving import receive_file
from moorage_hostd.settings_xml import with_settings

log = logging.getLogger(__name__)

_DISC = "package.iso"
_NO_DISK = SourceDisk(capacity_bytes=MIB)
_UPLOAD_PERCENT = 50


class Imports:
    def __init__(self, parts: Parts, streams: Streams) -> None:
        self._parts = parts
        self._streams = streams

    async def survey(self, source: PackageSource) -> PackageSurvey:
        if source.datastore_id is None:
            raise Invalid("Only a package on a datastore can be surveyed.")
        shelf = self._parts.datastores.get(source.datastore_id)
        await shelf.require_ready()
        root = shelf.layout.root
        return await shelf.files.run(lambda: package_on(root, source).survey(), Deadline.LONG)

    async def start(self, request: ConvertPackage) -> Job:
        self._parts.watch.require_current()
        target = self._parts.datastores.get(request.datastore_id)
        work = partial(self._import, request, target)
        return self._parts.jobs.start(request.job_id, "import_vms", work)

    async def _import(self, request: ConvertPackage, target: Datastore, progress: Progress) -> None:
        staging = self._parts.staging
        with self._streams.expected(progress.job.id):
            await target.require_ready()
            await self._settle(request, target)
            if all(self._parts.watch.find(vm.id) for vm in request.vms):
                return  # Just before a crash.
            try:
                async with scratch(staging, target, progress.job.id) as room:
                    work = self._copy(request, target, room, progress)
                    await while_there_is_room(target, work)
            except Exception:
                await self._withdraw(request, target, progress)
                raise

    async def _copy(
        self, request: ConvertPackage, target: Datastore, room: Path, progress: Progress
    ) -> None:
        source, shelf = request.source, target
        if source.datastore_id:
            shelf = self._parts.datastores.get(source.datastore_id)
            await shelf.require_ready()
            opening = partial(package_on, shelf.layout.root, source)
        else:
            await self._receive(source, target, room / "upload", progress)
            opening = partial(Package.uploaded, room / "upload", source)
        package = await shelf.files.run(opening, Deadline.LONG)
        survey = await shelf.files.run(package.survey, Deadline.LONG)
        sources = {vm.id: vm for vm in survey.descriptor.vms}
        if absent := [vm.source for vm in request.vms if vm.source not in sources]:
            raise Conflict(f"The package has changed: it no longer has the VM {absent[0]}.")
        disks = [disk for vm in request.vms for disk in sources[vm.source].disks]
        if problems := survey.problems + [disk.problem for disk in disks if disk.problem]:
            raise Invalid(problems[0])
        begun = 0 if source.datastore_id else _UPLOAD_PERCENT
        copying = Copying(package, shelf.files, target, room, progress, begun, len(disks))

        async def build(vms: list[ImportedVm]) -> None:
            """Each is defined only once the next is, so none appears before all are copied."""

            async def fill(stage: Path, _: Progress) -> str:
                xml = await self._fill(vms[0], sources[vms[0].source], copying, stage)
                await (build(vms[1:]) if vms[1:] else copying.finish())
                return xml

            await self._parts.creating.build(vms[0].id, vms[0].name, target, fill, progress)

        async with copying.verifying():
            await build([vm for vm in request.vms if not self._parts.watch.find(vm.id)])

    async def _receive(
        self, source: PackageSource, target: Datastore, file: Path, progress: Progress
    ) -> None:
        if not (size := sum(each.size_bytes for each in source.files)):
            raise Failed("A restart interrupted the upload. Import the package again.")
        if (space := target.status.space) and size // MIB > space.free_mib:
            raise Conflict(
                f"The package takes {show_mib(size // MIB)}, and the datastore "
                f"{target.status.name} has {show_mib(space.free_mib)} free."
            )

        async def arrived(count: int) -> None:
            progress.report(_UPLOAD_PERCENT * count // size, "Receiving the package")

        stream = await self._streams.arrival(progress, "upload")
        await progress.cancellable(receive_file(stream, target, file, 0, size, arrived))
        await target.files.run(partial(os.truncate, file, size + SECTOR))  # QEMU reads whole ones.

    async def _fill(self, vm: ImportedVm, source: SourceVm, copying: Copying, stage: Path) -> str:
        target, limits = copying.target, self._parts.limits
        folder = target.layout.vm_folder(vm.id)
        chosen = replace(
            vm.hardware,
            nics=await limits.networks.by_key(vm.hardware.nics or []),
            add_disks=[NewDisk(size_mib=1) for _ in source.disks[1:]],
            pci_devices=None,
        )
        disc = Disc(path=str(folder / _DISC)) if source.disc else None
        hardware = new_hardware(vm.id, folder, vm.vcpus, vm.memory_mib, chosen, disc)
        await limits.check(vm.name, None, hardware)
        disks = []
        for disk, of in zip(hardware.disks, source.disks or [_NO_DISK], strict=True):
            size_mib = await copying.disk(of, stage / Path(disk.path).name)
            disks.append(replace(disk, capacity_mib=size_mib))
        if source.disc:
            await copying.disc(source.disc, stage / _DISC)
        if vm.environment:
            files = {"ovf-env.xml": vm.environment.encode()}
            await target.files.run(partial(write_disc, vm_seed(stage), "OVF ENV", files))
        if hardware.firmware == "uefi":
            blank = blank_variables(hardware.secure_boot)
            await target.files.run(
                lambda: write_atomically(vm_variables(stage), blank.read_bytes())
            )
        hardware = replace(hardware, disks=disks, cloud_init=bool(vm.environment))
        xml = self._parts.creating.domain(vm.id, vm.name, folder, hardware)
        return with_settings(xml, {"notes": vm.notes, "folder": vm.folder})

    async def _settle(self, request: ConvertPackage, target: Datastore) -> None:
        for vm in request.vms:
            async with self._parts.staging.locks.of(vm.id):
                await self._parts.staging.settle(target, vm.id)

    async def _withdraw(
        self, request: ConvertPackage, target: Datastore, progress: Progress
    ) -> None:
        try:
            await self._settle(request, target)
            for vm in request.vms:
                await self._parts.deleting.delete_now(vm.id, progress)
        except MoorageError as error:
            log.warning("A failed import cannot be cleared away yet: %s", error)
