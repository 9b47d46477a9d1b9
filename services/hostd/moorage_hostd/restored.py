"""Puts restored files in the place of a VM's own.

They enter its folder, whole and verified, by one rename, and that decides the restore. Whoever
next defines the VM or takes a turn at its disks finishes it, from any point.
"""

import shutil
from contextlib import suppress
from functools import partial
from pathlib import Path
from uuid import UUID, uuid5

from msgspec.structs import replace

from moorage_core.api.operation import Deadline
from moorage_core.contracts.common import VmId
from moorage_core.state import write_atomically
from moorage_hostd.datastore import Datastore
from moorage_hostd.layout import SHARED_MODE, disks_in, vm_disk, vm_seed, vm_tpm, vm_variables
from moorage_hostd.repository import points
from moorage_hostd.vm_record import VmRecord, keep_record, read_record, read_small_file


def stage_id(vm: VmId) -> UUID:
    """Also the folder's name, from which the names of its images on a pool follow."""
    return uuid5(vm, "restore")


def waiting_folder(home: Datastore, vm: VmId) -> Path:
    return home.layout.vm_folder(vm) / str(stage_id(vm))


def small_files(folder: Path, vm: VmId) -> dict[str, Path]:
    """By their names in a restore point."""
    return {
        points.VARIABLES: vm_variables(folder),
        points.TPM: vm_tpm(folder, vm),
        points.SEED: vm_seed(folder),
        points.CLOUD_INIT: folder / "cloud-init.json",
    }


def disk_paths(folder: Path, record: VmRecord) -> dict[str, Path]:
    return {e.device: vm_disk(folder, e.device if n else None) for n, e in enumerate(record.disks)}


async def waiting_record(home: Datastore, vm: VmId) -> VmRecord | None:
    folder = waiting_folder(home, vm)
    return await home.files.run(lambda: read_record(folder) if folder.exists() else None)


async def swap_in(home: Datastore, vm: VmId) -> VmRecord | None:
    """Returns the restored definition, if there is a restore to finish."""
    if (record := await waiting_record(home, vm)) is None:
        return None
    folder, new = home.layout.vm_folder(vm), waiting_folder(home, vm)
    record = replace(record, host_id=home.layout.host_id)
    for disk in await home.files.run(partial(disks_in, new)):
        await home.disks.replace(folder / disk.name, disk)
    await home.files.run(partial(_swap_the_rest, vm, new, folder, record), Deadline.LONG)
    for disk in await home.files.run(partial(disks_in, folder)):
        if disk not in disk_paths(folder, record).values():
            await home.disks.remove(disk)
    return record


async def end_swap(home: Datastore, vm: VmId) -> None:
    if await home.files.run((folder := waiting_folder(home, vm)).exists):
        await home.files.run(partial(home.layout.retire, stage_id(vm), folder))
        await home.clear_stage(stage_id(vm))


def _swap_the_rest(vm: VmId, new: Path, folder: Path, record: VmRecord) -> None:
    for name, path in small_files(folder, vm).items():
        if (data := read_small_file(small_files(new, vm)[name])) is None:
            path.unlink(missing_ok=True)
        else:
            write_atomically(path, data, mode=SHARED_MODE)
    keep_record(folder, record)
    with suppress(FileNotFoundError):
        shutil.rmtree(folder / "snapshots")
