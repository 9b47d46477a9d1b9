"""Puts a VM that lies on a datastore on this host, or takes one off and leaves its files."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from lxml import etree
from msgspec.structs import asdict, replace

from moorage_core.api.operation import Deadline
from moorage_core.contracts.common import HostId, Job, VmId
from moorage_core.contracts.hardware import Disc, Hardware
from moorage_core.contracts.host import HostFacts, HostVm, UndefineVm, VmJob
from moorage_core.contracts.storage import TakeUpVm
from moorage_core.errors import Conflict, Failed, Invalid, NotFound
from moorage_core.jobs import Jobs, Progress
from moorage_core.journal import log_fields
from moorage_hostd import restored
from moorage_hostd.chains import forget_chains
from moorage_hostd.datastore import Datastore
from moorage_hostd.datastores import Datastores
from moorage_hostd.device_xml import as_text
from moorage_hostd.domain_xml import write_domain
from moorage_hostd.history import write_history
from moorage_hostd.host_limits import HostLimits
from moorage_hostd.layout import vm_memory
from moorage_hostd.overlays import merge_overlays
from moorage_hostd.own_disk import on_own_disk
from moorage_hostd.ownership import NO_HOST
from moorage_hostd.settings_xml import with_settings
from moorage_hostd.snapshot_files import kept_history
from moorage_hostd.snapshot_steps import SnapshotSteps
from moorage_hostd.staging import Staging, has_disk_in, undefine_stopped
from moorage_hostd.vm_record import VmRecord, keep_record, kept_hardware, read_record, record_of
from moorage_hostd.vm_watch import VmWatch


def domain_of(id: VmId, folder: Path, record: VmRecord, hardware: Hardware, kvm: bool) -> str:
    """It reads the folder, so it runs in a lane."""
    domain = etree.fromstring(write_domain(id, record.name, folder, hardware, kvm))
    write_history(domain, kept_history(folder, record))
    return with_settings(as_text(domain), asdict(record))


class Registering:
    def __init__(
        self,
        watch: VmWatch,
        datastores: Datastores,
        staging: Staging,
        jobs: Jobs,
        limits: HostLimits,
        snapshots: SnapshotSteps,
        facts: Callable[[], HostFacts],
    ) -> None:
        self._watch = watch
        self._datastores = datastores
        self._staging = staging
        self._jobs = jobs
        self._limits = limits
        self._snapshots = snapshots
        self._facts = facts

    async def register(self, request: TakeUpVm) -> Job:
        work = partial(self._register, self._datastores.get(request.id), request)
        with log_fields(vm=request.vm_id):
            return self._jobs.start(request.job_id, "register_vm", work)

    async def unregister(self, request: VmJob) -> Job:
        self._watch.require_current()
        only_if_stale = isinstance(request, UndefineVm) and request.only_if_stale
        work = partial(self._unregister, request.id, only_if_stale)
        with log_fields(vm=request.id):
            return self._jobs.start(request.job_id, "unregister_vm", work)

    async def _register(self, datastore: Datastore, request: TakeUpVm, _: Progress) -> None:
        id, files, host = request.vm_id, datastore.files, datastore.layout.host_id
        folder = datastore.layout.vm_folder(id)
        await datastore.require_ready()
        async with self._staging.custody.turn(id):
            await self._staging.settle(datastore, id)
            if existing := self._watch.find(id):
                if has_disk_in(existing, folder):
                    return
                raise Conflict(f"The VM {existing.name} on this host already has the id {id}.")
            if not await files.run(folder.exists):
                raise NotFound(f"The datastore {datastore.status.name} has no VM {id}.")
            record = await files.run(lambda: read_record(folder))
            _require_free(record, host, request.take_over or datastore.attachment.kind == "local")
            custody = self._staging.custody
            if request.take_over:
                await custody.outlast(id, datastore)
            await custody.take(id, datastore, alone=True)
            await self.define(datastore, id, replace(record, autostart=False))
            await custody.stand_down(id, datastore)

    async def define(
        self, datastore: Datastore, id: VmId, record: VmRecord, disc: Disc | None = None
    ) -> None:
        """Callers hold the VM's lock, and its lease alone."""
        files, folder = datastore.files, datastore.layout.vm_folder(id)
        await on_own_disk(forget_chains, id)
        await self._snapshots.firmware.discard(id)
        record, before = await restored.swap_in(datastore, id) or record, self._watch.find(id)
        hardware = await files.run(lambda: kept_hardware(id, folder, record))
        hardware = replace(hardware, disc=disc, pci_devices=before.pci_devices if before else [])
        await self._limits.check(record.name, before, hardware)
        await _require_unlocked(datastore, record.name, hardware)
        # The folder changes hands first, so that the former host starts it no more.
        record = replace(record, host_id=datastore.layout.host_id)
        await files.run(lambda: keep_record(folder, record))
        await merge_overlays(datastore, id)  # Its host may have died amid a move.
        await files.run(lambda: vm_memory(folder).unlink(missing_ok=True))
        kvm = self._facts().accelerator == "kvm"
        xml = await files.run(lambda: domain_of(id, folder, record, hardware, kvm))
        xml = with_settings(xml, {"revision": before.revision + 1}) if before else xml
        self._datastores.get(datastore.attachment.id)  # It may have been removed meanwhile.
        await datastore.libvirt.call(lambda each: each.defineXML(xml), Deadline.LONG)
        await self._watch.refresh(id)
        await restored.end_swap(datastore, id)

    async def finish_restore(self, home: Datastore, vm: HostVm) -> HostVm:
        """Callers hold the VM's lock and its lease."""
        if vm.state == "stopped" and (record := await restored.waiting_record(home, vm.id)):
            await self.define(home, vm.id, record, vm.disc)
            return self._watch.get(vm.id)
        return vm

    async def _unregister(self, id: VmId, only_if_stale: bool, _: Progress) -> None:
        async with self._staging.custody.turn(id):
            await self._watch.refresh(id)
            if (vm := self._watch.find(id)) is None:
                return
            if vm.state != "stopped":
                raise Conflict(f"{vm.name} is {vm.state}. Power it off before unregistering it.")
            home = self._datastores.home_of(vm)
            if home is None:
                raise Conflict(f"{vm.name} has no folder on a datastore to be registered from.")
            await home.require_ready()
            folder = home.layout.vm_folder(id)
            if await self._staging.custody.take_if_ours(id, home):
                if only_if_stale and await home.files.run(folder.exists):  # Or it was deleted.
                    raise Invalid(f"The folder of {vm.name} names this host.")
                await self._snapshots.finish(id)
                record = record_of(self._watch.get(id), NO_HOST)
                if await home.files.run(folder.exists):
                    await self._snapshots.firmware.sync(vm)
                    await home.files.run(lambda: keep_record(folder, record))
            await home.libvirt.on_vm(id, undefine_stopped)
            await self._watch.refresh(id)


def _require_free(record: VmRecord, host: HostId, take_over: bool) -> None:
    if record.host_id not in (host, NO_HOST) and not take_over:
        raise Conflict(
            f"{record.name} is registered on the host {record.host_id}, which may be running it. "
            "Unregister it there. If that host is off or gone for good, take the VM over."
        )


async def _require_unlocked(home: Datastore, name: str, hardware: Hardware) -> None:
    for disk in hardware.disks:
        try:
            await home.disks.require_unused(Path(disk.path))
        except Failed as error:
            raise Conflict(
                f"The disk {disk.device} of {name} is in use or damaged. {error}"
            ) from None
