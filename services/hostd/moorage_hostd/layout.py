"""The files of a datastore. Any of these calls can block, so each runs in a lane.

    moorage-datastore.json      the marker: id, name and kind
    vms/<vm>/                   vm.json and a VM's own disks; and those that it has of UEFI
                                variables, TPM state, a cloud-init seed, the guest tools,
                                saved memory, snapshots/<snapshot>/ and a restore: see restored.py
    images/<image>/             image.json and disk
    uploads/<upload>/           upload.json and disk, for an image that has not all arrived
    staging/<host>/<id>/        what one host is making or removing
    backups/<folder>/           a restic repository of VMs' backups
    controller-backups/         the controller's scheduled backups, encrypted
    leases/<datastore>/         if it is shared: leased's heartbeats and ownership records

On HCI a disk's file is only a pointer: see `pooled/disks.py`.

Things enter and leave `vms` and `images` by a rename, so each is whole or absent.
"""

import errno
import os
import shutil
import stat
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar
from uuid import UUID, uuid4

import msgspec
from msgspec.structs import replace

from moorage_core.contracts.common import MIB, DatastoreId, HostId, ImageId, Label, VmId
from moorage_core.contracts.host import AttachDatastore, Image, Space
from moorage_core.contracts.storage import DatastoreKind, Upload
from moorage_core.errors import Conflict, Failed, Invalid
from moorage_core.state import StateFile, sync_path
from moorage_hostd.pooled.names import disk_suffix, named_for

Named = TypeVar("Named", Image, Upload)

SHARED_MODE = 0o660
FIRST_DISK = "disk-0.qcow2"
RECORD = "vm.json"
OVERLAY = ".overlay"
GUEST_TOOLS = "guest-tools.iso"
OWN_FOLDERS = frozenset({"vms", "uploads", "staging", "backups", "controller-backups", "leases"})
"""They hold other VMs' disks, or the controller's secrets. `images` is for everyone."""


class Marker(msgspec.Struct, frozen=True):
    id: DatastoreId
    name: Label
    kind: DatastoreKind


@dataclass(frozen=True)
class Survey:
    name: str
    space: Space
    images: list[Image]
    uploads: list[Upload]
    staged: list[UUID]


def claim(root: Path, request: AttachDatastore) -> Marker:
    """Reads a directory's marker, writing one if it has none."""
    if not root.is_dir():
        raise Invalid(f"{root} is not a directory on this host.")
    if not os.access(root, os.W_OK | os.X_OK):
        raise Invalid(f"{root} must be writable by the group {os.getgid()}.")
    if request.nfs and not root.stat().st_mode & stat.S_IXOTH:
        # libvirt looks at each disk as root, whom a server takes for nobody.
        raise Invalid("The export must be searchable by others, as with the mode 2771.")
    file = _marker_file(root)
    if request.kind == "hci" and request.expected_id and file.read() is None:
        if not os.path.ismount(root):
            raise Conflict("The pool's folders are not mounted on this host.")
        file.write(Marker(request.expected_id, request.name, "hci"))  # Any host writes the same.
    if request.expected_id is None and file.read() is None:
        with suppress(FileExistsError):  # Another host was first; its marker counts.
            file.write(Marker(DatastoreId(uuid4()), request.name, request.kind), replace=False)
    marker = file.read()
    if marker is None or request.expected_id not in (None, marker.id):
        raise Conflict(
            f"{root} on this host is not the directory of the datastore that was expected. "
            "Check what is mounted there."
        )
    if marker.kind != request.kind:
        raise Conflict(f"{root} already is a datastore of the kind {marker.kind}.")
    return marker


@dataclass(frozen=True)
class Layout:
    root: Path
    datastore_id: DatastoreId
    host_id: HostId

    def vm_folder(self, id: VmId) -> Path:
        return self.root / "vms" / str(id)

    def vm_ids(self) -> list[VmId]:
        self.confirm()
        return sorted(map(VmId, _ids_in(self.root / "vms")))

    def image_folder(self, id: ImageId) -> Path:
        return self.root / "images" / str(id)

    def upload_folder(self, id: UUID) -> Path:
        return self.root / "uploads" / str(id)

    def stage_of(self, id: UUID) -> Path:
        return self._staging / str(id)

    @property
    def _staging(self) -> Path:
        return self.root / "staging" / str(self.host_id)

    def confirm(self) -> Marker:
        """Keeps writes out of a bare mount point, and out of some other export."""
        marker = _marker_file(self.root).read()
        if marker is None:
            raise Failed(f"{self.root} has no datastore marker. Is its storage mounted?")
        if marker.id != self.datastore_id:
            raise Failed(f"{self.root} now holds another datastore, {marker.name}.")
        return marker

    def make_room_for_leases(self) -> None:
        self.confirm()
        (self.root / "leases" / str(self.datastore_id)).mkdir(parents=True, exist_ok=True)
        self._staging.mkdir(parents=True, exist_ok=True)  # A deletion needs it, even when full.
        for folder in (self.root / "leases", self.root):
            sync_path(folder)

    def rename(self, name: str) -> None:
        _marker_file(self.root).write(replace(self.confirm(), name=name))

    def survey(self) -> Survey:
        usage = shutil.disk_usage(self.root)
        return Survey(
            self.confirm().name,
            Space(capacity_mib=(usage.used + usage.free) // MIB, free_mib=usage.free // MIB),
            _described_in(self.root / "images", image_file),
            _described_in(self.root / "uploads", upload_file),
            _ids_in(self._staging),
        )

    def open_stage(self, id: UUID) -> Path:
        self.confirm()
        self.stage_of(id).mkdir(parents=True)
        return self.stage_of(id)

    def commit(self, id: UUID, folder: Path) -> None:
        """A rename onto a folder with files fails, so this never takes another's place."""
        stage = self.stage_of(id)
        for path in [*stage.iterdir(), stage]:
            sync_path(path)
        folder.parent.mkdir(exist_ok=True)
        try:
            stage.rename(folder)
        except OSError as error:
            if error.errno in (errno.ENOTEMPTY, errno.EEXIST):
                raise Conflict(f"{folder} already holds files.") from None
            raise
        sync_path(folder.parent)

    def retire(self, id: UUID, folder: Path) -> None:
        self.confirm()
        self._staging.mkdir(parents=True, exist_ok=True)
        with suppress(FileNotFoundError):
            folder.rename(self.stage_of(id))
            sync_path(folder.parent)

    def clear_stage(self, id: UUID) -> None:
        with suppress(FileNotFoundError):
            shutil.rmtree(self.stage_of(id))

    def clear_other_hosts_stages(self) -> None:
        """For a datastore of one host alone, where the others are its earlier installations."""
        self.confirm()
        for id in _ids_in(self._staging.parent):
            folder = self._staging.with_name(str(id))
            if id != self.host_id and folder.resolve() == folder:
                shutil.rmtree(folder)


def vm_disk(folder: Path, device: str | None = None) -> Path:
    """With no device, the first."""
    return named_for(folder, f"disk-{device}.qcow2" if device else FIRST_DISK)


def disks_in(folder: Path) -> list[Path]:
    """Unlike `glob`, this does not take a folder that cannot be read for an empty one."""
    with suppress(FileNotFoundError, NotADirectoryError):
        return sorted(each for each in folder.iterdir() if each.suffix == disk_suffix(folder))
    return []


def working_firmware(id: VmId) -> Path:
    """On the host's own disk: see `firmware.py`."""
    return Path("/var/lib/moorage/firmware", str(id))


def vm_variables(folder: Path) -> Path:
    return folder / "uefi-variables"


def vm_tpm(folder: Path, id: VmId) -> Path:
    """Named after the VM's AppArmor profile, which is how that profile alone may open it."""
    return folder / f"libvirt-{id}.tpm"


def vm_seed(folder: Path) -> Path:
    return folder / "seed.iso"


def vm_memory(folder: Path) -> Path:
    return folder / "memory"


def image_file(folder: Path) -> StateFile[Image]:
    return StateFile(folder / "image.json", Image, mode=SHARED_MODE)


def upload_file(folder: Path) -> StateFile[Upload]:
    return StateFile(folder / "upload.json", Upload, mode=SHARED_MODE)


def image_disk(folder: Path) -> Path:
    return folder / "disk"


def plain_size(path: Path) -> int:
    """Others can write to a datastore, and a link could lead QEMU to any file of the host."""
    try:
        found = path.lstat()
    except FileNotFoundError:
        raise Failed(f"{path} is missing.") from None
    if not stat.S_ISREG(found.st_mode) or path.resolve() != path:
        raise Failed(f"{path} is not a plain file, or lies behind a link.")
    return found.st_size


def _marker_file(root: Path) -> StateFile[Marker]:
    return StateFile(root / "moorage-datastore.json", Marker, mode=SHARED_MODE)


def _described_in(folder: Path, file: Callable[[Path], StateFile[Named]]) -> list[Named]:
    found = []
    for id in _ids_in(folder):
        with suppress(Failed, OSError):  # One that is damaged must not take the datastore with it.
            found.append(file(folder / str(id)).read())
    return sorted(filter(None, found), key=lambda each: (each.name, each.id))


def _ids_in(folder: Path) -> list[UUID]:
    ids = []
    with suppress(FileNotFoundError):
        for entry in folder.iterdir():
            with suppress(ValueError):
                ids.append(UUID(entry.name))
    return ids
