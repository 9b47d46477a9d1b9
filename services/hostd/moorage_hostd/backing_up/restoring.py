"""Restores a point as a new VM, or in a VM's place. Either is safe to interrupt at any point."""

from contextlib import AsyncExitStack
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from moorage_core.api.operation import Deadline
from moorage_core.concurrency import until_one_ends
from moorage_core.contracts.common import VmId
from moorage_core.contracts.hardware import DEFAULT_CPU, Disk, Hardware
from moorage_core.contracts.restore_points import RestoreAsVm, RestoreInPlace
from moorage_core.errors import Conflict, Invalid, NotFound, Unsupported
from moorage_core.jobs import Progress
from moorage_core.state import write_atomically
from moorage_hostd import restored
from moorage_hostd.backing_up import contents
from moorage_hostd.backing_up.contents import Contents
from moorage_hostd.backing_up.leftovers import Leftover, Leftovers
from moorage_hostd.backing_up.repositories import Repository
from moorage_hostd.backing_up.room import fail_when_nearly_full
from moorage_hostd.backing_up.serving import served
from moorage_hostd.cloud_seed import inherited_by_clones, seed_documents, write_seed
from moorage_hostd.datastore import Datastore
from moorage_hostd.hardware_rules import new_hardware
from moorage_hostd.layout import SHARED_MODE
from moorage_hostd.parts import Parts
from moorage_hostd.registering import domain_of
from moorage_hostd.repository import orders, points
from moorage_hostd.vm_record import VmRecord, keep_record, kept_hardware, record_of


async def fetch_contents(repository: Repository, point_id: str) -> Contents:
    files = await repository.do(orders.FetchFiles(point_id), dict[str, bytes])
    return contents.read_contents(point_id, files)


class Restoring:
    def __init__(self, parts: Parts, leftovers: Leftovers) -> None:
        self._parts, self._leftovers = parts, leftovers

    async def as_vm(self, request: RestoreAsVm, repository: Repository, progress: Progress) -> None:
        point = await progress.cancellable(fetch_contents(repository, request.point_id))
        record = contents.as_new(point.record, request.name, request.folder)
        record = contents.on_networks(record, request.networks)
        is_another = request.id != point.manifest.vm_id
        if is_another:
            record = contents.as_another(record, request.id)
        elif original := self._parts.watch.find(request.id):
            raise Conflict(f"{original.name} still exists. Restore in its place, or as a new VM.")
        datastore = self._parts.datastores.get(request.datastore_id)
        await self.build(request.id, record, point, repository, datastore, is_another, progress)

    async def build(
        self,
        id: VmId,
        record: VmRecord,
        point: Contents,
        repository: Repository,
        datastore: Datastore,
        new_instance: bool,
        progress: Progress,
    ) -> None:
        folder = datastore.layout.vm_folder(id)

        async def fill(stage: Path, progress: Progress) -> str:
            fitted = await self._fitted(id, record, folder, None)
            hardware = await _fill(id, fitted, point, repository, datastore, stage, progress)
            if new_instance and fitted.cloud_init and points.CLOUD_INIT in point.files:
                await datastore.files.run(partial(_seed_anew, id, fitted, hardware, stage))
            hardware = replace(
                hardware,
                disks=_moved(hardware.disks, folder),
                detached_disks=_moved(hardware.detached_disks, folder),
            )
            kvm = self._parts.host.facts().accelerator == "kvm"
            return await datastore.files.run(partial(domain_of, id, folder, fitted, hardware, kvm))

        await self._parts.creating.build(id, record.name, datastore, fill, progress)

    async def in_place(
        self, request: RestoreInPlace, repository: Repository, progress: Progress
    ) -> None:
        parts, id, staged = self._parts, request.id, restored.stage_id(request.id)
        point = await progress.cancellable(fetch_contents(repository, request.point_id))
        if point.manifest.vm_id != id:
            raise Invalid(f"That is a backup of another VM, {point.record.name}.")
        async with parts.turns.at(id, afresh=True) as vm, parts.staging.locks.of(staged):
            if vm.state != "stopped":
                raise Conflict(f"{vm.name} is {vm.state}. Stop it to restore it in place.")
            home = parts.datastores.home_of(vm)
            if home is None or not all(each.own for each in vm.disks):
                raise Unsupported(f"{vm.name} has a disk outside its folder. Restore a new VM.")
            record = contents.in_place_of(record_of(vm, parts.host_id), point.record)
            record = contents.on_networks(record, request.networks)
            record = await self._fitted(id, record, home.layout.vm_folder(id), vm)
            await parts.staging.settle(home, staged)
            with self._leftovers.in_hand(id):
                async with parts.staging.stage(home, staged) as stage:
                    filling = _fill(id, record, point, repository, home, stage, progress)
                    await progress.cancellable(filling)
                    await home.files.run(partial(keep_record, stage, record))
                    if not await parts.staging.custody.take_if_ours(id, home):
                        raise Conflict(f"Another host has taken {vm.name} over meanwhile.")
                    progress.report(95, "Replacing the disks")
                    self._leftovers.note(id, Leftover("restore"))
                    waiting = restored.waiting_folder(home, id)
                    await home.files.run(
                        partial(home.layout.commit, staged, waiting), Deadline.LONG
                    )
                await parts.registering.finish_restore(home, vm)
                self._leftovers.note(id, None)

    async def _fitted(
        self, id: VmId, record: VmRecord, folder: Path, before: Hardware | None
    ) -> VmRecord:
        """Refuses what this host could not start, before anything is copied."""
        limits = self._parts.limits
        try:
            nics = await limits.networks.by_key(record.hardware.nics or [])
        except NotFound as error:
            raise NotFound(f"{error} Name a network for each of the VM's NICs.") from None
        record = contents.with_nics(record, nics)
        hardware = new_hardware(id, folder, record.vcpus, record.memory_mib, record.hardware, None)
        await limits.check(record.name, before, replace(hardware, cpu_model=DEFAULT_CPU))
        try:
            await limits.check(record.name, before, hardware)
        except Conflict:  # A backup must outlive the kind of CPU that it was made on.
            return replace(record, hardware=replace(record.hardware, cpu_model=DEFAULT_CPU))
        return record


async def _fill(
    id: VmId,
    record: VmRecord,
    point: Contents,
    repository: Repository,
    datastore: Datastore,
    stage: Path,
    progress: Progress,
) -> Hardware:
    paths = restored.disk_paths(stage, record)
    for name, path in restored.small_files(stage, id).items():
        if name in point.files:
            writing = partial(write_atomically, path, point.files[name], mode=SHARED_MODE)
            await datastore.files.run(writing)
    async with AsyncExitStack() as opened:
        sockets = []
        for disk in point.manifest.disks:
            await datastore.disks.create(path := paths[disk.device], disk.size_bytes)
            await datastore.files.run(partial(path.chmod, SHARED_MODE))
            sockets.append(await opened.enter_async_context(served(path, disk.device)))

        def report(percent: int, message: str) -> None:
            progress.report(percent * 9 // 10, message)

        work = orders.FetchDisks(point.point_id, point.manifest.disks)
        fetching = repository.do(work, type(None), sockets, report)
        await until_one_ends(fetching, fail_when_nearly_full(datastore))
    return await datastore.files.run(partial(kept_hardware, id, stage, record), Deadline.LONG)


def _seed_anew(id: VmId, record: VmRecord, hardware: Hardware, stage: Path) -> None:
    wanted, mac = inherited_by_clones(stage), next((nic.mac for nic in hardware.nics), None)
    write_seed(stage, wanted, seed_documents(wanted, id, record.name, mac))


def _moved(disks: list[Disk], folder: Path) -> list[Disk]:
    return [replace(each, path=str(folder / Path(each.path).name)) for each in disks]
