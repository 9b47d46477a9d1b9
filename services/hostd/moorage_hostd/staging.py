"""Work in progress on a datastore, and the one rule that ends it after any crash.

Whatever is still staged is unwanted: a creation that was not committed, or a deletion that
was. Either way the staged files go, and so does the domain that would use them.
An edit stages only a list of disks, of which those go that the VM's definition does not name.
"""

import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Annotated, NoReturn
from uuid import UUID, uuid5

import libvirt
import msgspec

from moorage_core.api.leases import LeaseApi
from moorage_core.concurrency import Locks
from moorage_core.contracts.common import VmId
from moorage_core.contracts.host import HostVm
from moorage_core.errors import Conflict, MoorageError, NotFound
from moorage_core.state import StateFile
from moorage_hostd.chains import forget_chains
from moorage_hostd.custody.holding import Custody
from moorage_hostd.datastore import Datastore
from moorage_hostd.datastores import Datastores
from moorage_hostd.domain_xml import read_domain
from moorage_hostd.firmware import discard_working_copy
from moorage_hostd.hypervisor import Domain
from moorage_hostd.layout import SHARED_MODE
from moorage_hostd.ownership import is_ours
from moorage_hostd.tending import keep_tending
from moorage_hostd.vm_watch import VmWatch

_SWEEP_INTERVAL_S = 2
_WITH_METADATA = (
    libvirt.VIR_DOMAIN_UNDEFINE_MANAGED_SAVE
    | libvirt.VIR_DOMAIN_UNDEFINE_SNAPSHOTS_METADATA
    | libvirt.VIR_DOMAIN_UNDEFINE_CHECKPOINTS_METADATA
    # A domain that was not defined here may keep these anywhere.
    | libvirt.VIR_DOMAIN_UNDEFINE_KEEP_NVRAM
    | libvirt.VIR_DOMAIN_UNDEFINE_KEEP_TPM
)


class _Doubtful(msgspec.Struct):
    """Files in a VM's folder that an edit is about to add or to erase."""

    vm: VmId
    files: list[Annotated[str, msgspec.Meta(pattern=r"^[^/]+\.(qcow2|hci)$")]]


def _doubtful_file(stage: Path) -> StateFile[_Doubtful]:
    return StateFile(stage / "doubtful-disks.json", _Doubtful, mode=SHARED_MODE)


def has_disk_in(vm: HostVm, folder: Path) -> bool:
    return any(folder in Path(disk.path).parents for disk in vm.disks)


def undefine_stopped(domain: Domain) -> None:
    if domain.isActive():
        raise Conflict("The VM is running.")
    discard_working_copy(id := VmId(UUID(bytes=domain.UUID())))
    forget_chains(id)
    domain.undefineFlags(_WITH_METADATA)


class Staging:
    """Callers hold `locks.of(id)` around all that they do to a VM's or an image's files.

    That keeps out this host's other jobs, and `custody` keeps out other hosts.
    """

    def __init__(
        self, datastores: Datastores, watch: VmWatch, leased: LeaseApi | None = None
    ) -> None:
        self.locks = Locks()
        self.custody = Custody(leased, datastores, watch, self.locks)
        self._datastores = datastores
        self._watch = watch

    @asynccontextmanager
    async def stage(self, datastore: Datastore, id: UUID) -> AsyncIterator[Path]:
        try:
            yield await datastore.files.run(lambda: datastore.layout.open_stage(id))
        except Exception:
            with suppress(MoorageError):  # The sweep tries again.
                await self.settle(datastore, id)
            raise

    @asynccontextmanager
    async def changing_disks(
        self, datastore: Datastore, vm: VmId, added: list[Path], erased: list[Path]
    ) -> AsyncIterator[None]:
        id, doubtful = uuid5(vm, "disks"), _Doubtful(vm, [each.name for each in added + erased])
        async with self.locks.of(id):
            await self.settle(datastore, id)
            for path in added:
                if await datastore.files.run(partial(os.path.lexists, path)):
                    raise Conflict(f"{path} is in the way of a new disk, and is left as it is.")
            async with self.stage(datastore, id) as stage:
                await datastore.files.run(lambda: _doubtful_file(stage).write(doubtful))
                yield
            with suppress(MoorageError):  # The edit stands, and the sweep tries again.
                await self.settle(datastore, id)

    async def settle(self, datastore: Datastore, id: UUID) -> None:
        layout, vm_id = datastore.layout, VmId(id)
        if not await datastore.files.run(layout.stage_of(id).exists):
            return
        if doubtful := await datastore.files.run(_doubtful_file(layout.stage_of(id)).read):
            with suppress(NotFound):
                await _remove_unnamed(datastore, doubtful)

        def undefine_if_it_belongs(domain: Domain) -> None:
            vm = read_domain(domain.XMLDesc(), "unknown", lambda _: None)
            if has_disk_in(vm, layout.vm_folder(vm_id)):
                undefine_stopped(domain)

        with suppress(NotFound):
            await datastore.libvirt.on_vm(vm_id, undefine_if_it_belongs)
        await self._watch.refresh(vm_id)
        await datastore.clear_stage(id)

    async def keep_sweeping(self) -> NoReturn:
        def left() -> list[UUID]:
            return [id for datastore in self._datastores for id in datastore.staged]

        await keep_tending(left, self._sweep, _SWEEP_INTERVAL_S, "The stage {} cannot be cleared")

    async def _sweep(self, id: UUID) -> None:
        for datastore in (each for each in self._datastores if id in each.staged):
            async with datastore.sweeping:
                if not (lock := self.locks.of(id)).locked():
                    async with lock:
                        await self.settle(datastore, id)


async def _remove_unnamed(datastore: Datastore, doubtful: _Doubtful) -> None:
    def named(domain: Domain) -> set[Path]:
        stored = domain.XMLDesc(libvirt.VIR_DOMAIN_XML_INACTIVE)
        vm = read_domain(domain.XMLDesc(), "unknown", lambda _: None, stored)
        disks = [*vm.disks, *vm.detached_disks, *(vm.next_start or vm).disks]
        return {Path(disk.path) for disk in disks}

    folder = datastore.layout.vm_folder(doubtful.vm)
    wanted = await datastore.libvirt.on_vm(doubtful.vm, named)
    # After a failover, this host's definition says nothing of which disks the VM has.
    if any(path.parent == folder for path in wanted) and await is_ours(datastore, doubtful.vm):
        for path in {folder / name for name in doubtful.files} - wanted:
            await datastore.disks.remove(path)
