"""Backups of a running VM, against restic alone on the same image file.

The disk is full of random bytes, on which restic is quickest and so hardest to keep up with. The
change is 1% of it: runs of 1 MiB that the guest writes at random whole MiB.
"""

import random
import time
from collections.abc import Callable
from functools import partial

from moorage_core.contracts.backup_catalogue import AddRepository, ListBackups, TakeBackup
from moorage_core.contracts.common import VmId
from moorage_core.contracts.fleet import CreateVm, DeleteVm, ListDatastores, StartVm
from moorage_core.contracts.hardware import NewDisk, NewHardware
from moorage_core.contracts.host import DatastoreRef, RunInGuest
from moorage_core.errors import Failed
from moorage_lab.bench.figure import Figure
from moorage_lab.bench.machine import HOST, run_task, with_api
from moorage_lab.lab import Lab

_LOCAL = "/var/lib/moorage/datastores/local"
_RESTIC = ("env", "RESTIC_PASSWORD=bench", "restic", "--no-cache", f"--repo={_LOCAL}/baseline")
_PATIENCE_S = 3600
_FILL = """
import nbd, os, sys
disk = nbd.NBD()
disk.connect_systemd_socket_activation(["qemu-nbd", "--cache=none", "-f", "qcow2", sys.argv[1]])
for offset in range(0, disk.get_size(), 1 << 24):
    disk.pwrite(os.urandom(1 << 24), offset)
disk.flush()
disk.shutdown()
"""
_CHANGE = "for at; do dd if=/dev/urandom of=/dev/vdb bs=1M count=1 seek=$at iflag=fullblock; done"


def measure_backup(lab: Lab, size_gib: int = 8) -> list[Figure]:
    """Ours is the whole task. Neither finds the image in the page cache."""
    id, add = _make_vm(lab, size_gib * 1024)
    image = f"{_LOCAL}/vms/{id}/disk-vdb.qcow2"
    _run(lab, "python3", "-c", _FILL, image)
    repository = with_api(lab, lambda api: api.add_repository(add)).repository.id
    run_task(lab, lambda api: api.start_vm(StartVm(id=id)))
    _in_guest(lab, id, "true")
    request = TakeBackup(id=id, repository_id=repository)
    back_up = partial(run_task, lab, lambda api: api.take_backup(request))

    _run(lab, *_RESTIC, "init")
    baseline = _time(lab, lambda: _run(lab, *_RESTIC, "backup", "--quiet", image))
    _run(lab, "rm", "-r", f"{_LOCAL}/baseline")
    full = _time(lab, back_up)
    places = random.Random(0).sample(range(size_gib * 1024), round(size_gib * 10.24))
    _in_guest(lab, id, f"{_CHANGE}; sync", *map(str, places))
    incremental = _time(lab, back_up)
    newest, first = with_api(lab, lambda api: api.list_backups(ListBackups(vm_id=id))).items
    if newest.why_full or newest.added_bytes < first.added_bytes // 110:
        raise Failed(f"The second backup did not hold the changes alone: {newest}.")
    run_task(lab, lambda api: api.delete_vm(DeleteVm(id=id, force=True)))
    _run(lab, "rm", "-r", f"{_LOCAL}/backups/{add.folder}")
    return [
        Figure("backup_full", "s", full, baseline, "restic on the same image"),
        Figure("backup_incremental", "s", incremental, full, "the full backup"),
    ]


def _make_vm(lab: Lab, size_mib: int) -> tuple[VmId, AddRepository]:
    stores = with_api(lab, lambda api: api.list_datastores(ListDatastores())).items
    (local,) = (each for each in stores if each.name == "local" and each.mounts[0].host == HOST)
    (shared,) = (DatastoreRef(id=each.id) for each in stores if each.name == "shared")
    images = with_api(lab, lambda api: api.get_datastore(shared)).images
    create = CreateVm(
        name="bench-backup",
        host_id=local.mounts[0].host_id,
        datastore_id=local.id,
        image_id=next(each.id for each in images if each.name == "demo"),
        memory_mib=256,
        hardware=NewHardware(add_disks=[NewDisk(size_mib=size_mib)]),
    )
    made = run_task(lab, lambda api: api.create_vm(create)).target.id
    assert made
    return VmId(made), AddRepository(name="bench", datastore_id=local.id, folder="bench")


def _time(lab: Lab, work: Callable[[], object]) -> float:
    _run(lab, "sync")
    began = time.monotonic()
    work()
    return round(time.monotonic() - began, 2)


def _in_guest(lab: Lab, id: VmId, script: str, *words: str) -> None:
    request = RunInGuest(id=id, argv=["sh", "-ec", script, "sh", *words], timeout_s=450)
    if (result := with_api(lab, lambda api: api.run_in_guest(request))).exit_status:
        raise Failed(f"The guest failed: {result.stderr[-200:]!r}.")


def _run(lab: Lab, *argv: str) -> None:
    result = lab.exec(HOST, argv, timeout=_PATIENCE_S)
    if result.returncode:
        raise Failed(f"{argv[0]} failed on {HOST}: {result.stderr.strip()}")
