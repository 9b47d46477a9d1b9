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
        """A move can end only while the host has both."""
        moves = self._records.all.values()
        return [(id, each.name) for each in moves for id in (each.datastore_id, each.target_id)]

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
        means, record = self._means, self._records.all[id]
        old, new = map(means.datastores.get, (record.datastore_id, record.target_id))
        vm_id, folder = record.vm_id, new.layout.vm_folder(record.vm_id)
        custody = means.staging.custody
        if not await custody.take_if_ours(vm_id, old):  # A failover has taken it.
            await NewFolder(new.files, new.layout, vm_id).discard()
            return await self._records.drop(id)
        if not await custody.take_if_ours(vm_id, new):
            await steps.erase_folder(old, vm_id)
            return await self._records.drop(id)
        if record.verdict is None:
            went = await old.libvirt.on_vm(vm_id, partial(_go_one_way, folder), Deadline.LONG)
            record = await self._records.keep(replace(record, verdict="left" if went else "stayed"))
        home = new if record.verdict == "left" else old
        await home.libvirt.on_vm(vm_id, partial(_live_in, home.layout.vm_folder(vm_id)))
        if home is new and (is_shared(old) or is_shared(new)):
            await custody.square_or_fail(vm_id)  # A failover must find it where it writes next.
        if home is new and record.resume and not means.watch.get(vm_id).snapshots:
            await home.libvirt.on_vm(vm_id, steps.resume_if_it_was_held, Deadline.LONG)
        await means.watch.refresh(vm_id)
        if home is new:
            kept = record_of(vm := means.watch.get(vm_id), new.layout.host_id)
            await new.files.run(partial(keep_record, folder, kept))
            await means.firmware.sync(vm)
        await steps.go_on(home, vm_id, record.resume)
        await means.watch.refresh(vm_id)
        if home is new:
            await steps.erase_folder(old, vm_id)
        else:
            await NewFolder(new.files, new.layout, vm_id).discard()
        return await self._records.drop(id)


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
