"""Moves a VM to another datastore of this host."""

from copy import deepcopy
from functools import partial
from pathlib import Path

import libvirt
from lxml import etree
from lxml.builder import E
from msgspec.structs import replace

from moorage_core.api.operation import Deadline
from moorage_core.contracts.common import MIB, DatastoreId, Job, MoveId
from moorage_core.contracts.host import HostVm
from moorage_core.contracts.moves import MoveDisks
from moorage_core.errors import Busy
from moorage_core.jobs import Progress
from moorage_core.journal import log_fields
from moorage_hostd.custody.holding import is_shared
from moorage_hostd.datastore import Datastore
from moorage_hostd.device_xml import as_text, drives, load_disc, point_at, source_of
from moorage_hostd.hypervisor import AS_STORED, Domain, destroy
from moorage_hostd.layout import OVERLAY
from moorage_hostd.moving import steps
from moorage_hostd.moving.files import NewFolder
from moorage_hostd.moving.means import Means
from moorage_hostd.moving.records import Records, Transfer
from moorage_hostd.overlays import open_disks, pause_and_pivot, until_ready
from moorage_hostd.pooled.names import named_for, pool_of
from moorage_hostd.relocation import in_folder
from moorage_hostd.vm_record import keep_record, record_of

_COPY = libvirt.VIR_DOMAIN_BLOCK_COPY_REUSE_EXT | libvirt.VIR_DOMAIN_BLOCK_COPY_TRANSIENT_JOB
_WHOLE = _COPY | libvirt.VIR_DOMAIN_BLOCK_COPY_SYNCHRONOUS_WRITES
# libvirt opens the file below the copy only at the switch. Until then, a synchronous write of part
# of a cluster would fill the rest of it with zeroes.
_OVERLAY_ALONE = _COPY | libvirt.VIR_DOMAIN_BLOCK_COPY_SHALLOW


class Transfers:
    def __init__(self, means: Means) -> None:
        self._means = means
        self._records = Records(means.unit.state_dir / "transfers", Transfer)
        means.datastores.also_used_by.append(self._datastores_in_use)
        for record in self._records.all.values():
            means.unit.tasks.create_task(self._recover(record))

    async def move(self, request: MoveDisks) -> Job:
        self._means.watch.get(request.id)
        work = partial(self._move, request, self._means.datastores.get(request.datastore_id))
        with log_fields(vm=request.id):
            return self._means.jobs.start(request.job_id, "move_disks", work)

    def _datastores_in_use(self) -> list[tuple[DatastoreId, str]]:
        """One that has stayed lets go of its target, which may never come back."""
        moves = self._records.all.values()
        sources = [(each.datastore_id, each.name) for each in moves]
        return sources + [(each.target_id, each.name) for each in moves if each.verdict != "stayed"]

    async def _move(self, request: MoveDisks, target: Datastore, progress: Progress) -> None:
        means = self._means
        async with means.turns.at(request.id, afresh=True) as vm:
            home = steps.home_to_leave(means.datastores, vm)
            if home is target:
                return
            if home.attachment.is_pooled or target.attachment.is_pooled:
                steps.require_convertible(vm)
            await target.require_ready()
            await target.disks.open_to(target.libvirt)
            folder = NewFolder(target.files, target.layout, vm.id)
            await folder.require_absent()
            await means.staging.custody.take(vm.id, target)
            record = Transfer(
                id=MoveId(progress.job.id),
                vm_id=vm.id,
                name=vm.name,
                datastore_id=home.attachment.id,
                target_id=target.attachment.id,
                resume=vm.state == "running",
            )
            means.datastores.get(record.target_id)  # It may have been removed meanwhile.
            await self._records.keep(record)
            with means.watch.moving_off(vm.id):
                try:
                    await self._copy(vm, home, folder, request.bandwidth_mib, progress)
                    await self._records.keep(replace(record, verdict="left"))
                finally:
                    progress.report(progress.job.percent, "Ending the move on both datastores")
                    await self._finish(record)

    async def _copy(
        self, vm: HostVm, home: Datastore, new: NewFolder, bandwidth_mib: int, progress: Progress
    ) -> None:
        await new.make()
        await steps.shield_snapshots(home, vm)
        converting = home.attachment.is_pooled or pool_of(new.path) is not None
        copying = steps.copy_all_but_open_disks(
            home, vm, new.take, bandwidth_mib, progress.report, converting
        )
        if disks := await progress.cancellable(copying):
            mirror = partial(_mirror, disks, new.path, bandwidth_mib * MIB // len(disks))
            await home.libvirt.on_vm(vm.id, mirror, Deadline.LONG)
            await progress.cancellable(
                until_ready(home, vm.id, disks, lambda at: progress.report(at, "Copying the disks"))
            )
            # Both copies stay whole until the guest goes on, which is after the verdict.
            await home.libvirt.on_vm(vm.id, partial(pause_and_pivot, devices=disks), Deadline.LONG)

    async def _recover(self, record: Transfer) -> None:
        with log_fields(vm=record.vm_id):
            async with self._means.staging.custody.turn(record.vm_id):
                await self._means.watch.until(lambda: True, None)
                await self._finish(record)

    async def _finish(self, record: Transfer) -> None:
        finish = partial(self._try_to_finish, record.id)
        await steps.until_it_works(f"Ending the move of {record.name}", finish)

    async def _try_to_finish(self, id: MoveId) -> None:
        record = self._records.all[id]
        old = self._means.datastores.get(record.datastore_id)
        # If it is not ours, a failover has taken it.
        ours = await self._means.staging.custody.take_if_ours(record.vm_id, old)
        if record.verdict is None:
            went = ours and await self._went(record, old)
            record = await self._records.keep(replace(record, verdict="left" if went else "stayed"))
        if ours and record.verdict == "left":
            await self._arrive(record, old)
        else:
            if ours:
                await self._stay(record, old)
            await self._discard_copy(record)
        await self._records.drop(id)

    async def _went(self, record: Transfer, old: Datastore) -> bool:
        folder = self._means.datastores.get(record.target_id).layout.vm_folder(record.vm_id)
        return await old.libvirt.on_vm(record.vm_id, partial(_go_one_way, folder), Deadline.LONG)

    async def _arrive(self, record: Transfer, old: Datastore) -> None:
        means, id = self._means, record.vm_id
        new, custody = means.datastores.get(record.target_id), means.staging.custody
        if await custody.take_if_ours(id, new):
            folder = new.layout.vm_folder(id)
            await new.libvirt.on_vm(id, partial(_live_in, folder))
            if is_shared(old) or is_shared(new):
                await custody.square_or_fail(id)  # A failover must find it where it writes next.
            if record.resume and not means.watch.get(id).snapshots:
                await new.libvirt.on_vm(id, steps.resume_if_it_was_held, Deadline.LONG)
            await means.watch.refresh(id)
            kept = record_of(vm := means.watch.get(id), new.layout.host_id)
            await new.files.run(partial(keep_record, folder, kept))
            await means.firmware.sync(vm)
            await steps.go_on(new, id, record.resume)
            await means.watch.refresh(id)
        await steps.erase_folder(old, id)

    async def _stay(self, record: Transfer, old: Datastore) -> None:
        id = record.vm_id
        await old.libvirt.on_vm(id, partial(_live_in, old.layout.vm_folder(id)))
        await self._means.watch.refresh(id)
        await steps.go_on(old, id, record.resume)
        await self._means.watch.refresh(id)

    async def _discard_copy(self, record: Transfer) -> None:
        """On a datastore that was removed meanwhile, the copy is left."""
        if record.target_id in self._means.datastores.unmounting:
            raise Busy("Its target is being removed.")
        for target in self._means.datastores:
            if target.attachment.id == record.target_id:
                await NewFolder(target.files, target.layout, record.vm_id).discard()


def _mirror(disks: dict[str, Path], folder: Path, bytes_per_s: int, domain: Domain) -> None:
    def layer(path: Path) -> list[etree._Element]:
        below = E.backingStore()
        if path.suffix == OVERLAY:
            below = E.backingStore(
                E.format(type="qcow2"), *layer(path.with_suffix("")), type="file"
            )
        return [E.source(file=str(path)), below]

    for device, path in disks.items():
        copy = named_for(folder, path.name)
        wanted = E.disk(E.driver(type="qcow2"), *layer(copy), type="file")
        point_at(wanted, str(copy))
        flags = _OVERLAY_ALONE if path.suffix == OVERLAY else _WHOLE
        options = {libvirt.VIR_DOMAIN_BLOCK_COPY_BANDWIDTH: bytes_per_s}
        domain.blockCopy(device, as_text(wanted), options, flags)


def _go_one_way(folder: Path, domain: Domain) -> bool:
    """Forward once any disk has gone, and else back. True for forward."""
    disks = open_disks(domain)
    behind = [device for device, path in disks.items() if path.parent != folder]
    copying = [device for device in behind if domain.blockJobInfo(device)]
    if len(behind) == len(disks):
        for device in copying:
            domain.blockJobAbort(device)
        return False
    if copying != behind:  # A copy failed amid the switch, and only the old disks are all whole.
        destroy(domain)
        return False
    pause_and_pivot(domain, behind)
    return True


def _live_in(folder: Path, domain: Domain) -> None:
    """Its definition, and the discs in its drives."""
    domain.connect().defineXML(in_folder(domain.XMLDesc(AS_STORED), folder))
    if domain.isActive():
        now = domain.XMLDesc()
        wanted = drives(etree.fromstring(in_folder(now, folder)), "cdrom")
        for device, drive in drives(etree.fromstring(now), "cdrom").items():
            if (path := source_of(wanted[device])) != source_of(drive):
                force = libvirt.VIR_DOMAIN_AFFECT_LIVE | libvirt.VIR_DOMAIN_DEVICE_MODIFY_FORCE
                domain.updateDeviceFlags(as_text(load_disc(deepcopy(drive), path)), force)
