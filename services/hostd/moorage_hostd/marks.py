"""What records a disk's changes since a backup: a dirty bitmap in a qcow2 file, or on the pool a
snapshot of the image. A disk that QEMU has open is changed through QEMU, and any other by qemu-img.
"""

import secrets
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path

import msgspec

from moorage_core.api.operation import Deadline
from moorage_core.contracts.common import VmId
from moorage_hostd import qemu_img
from moorage_hostd.chains import Seen
from moorage_hostd.datastore import Datastore
from moorage_hostd.disk_points import ask_qemu, take_disks_back
from moorage_hostd.hypervisor import Domain
from moorage_hostd.pooled.names import is_pointer, opened_as
from moorage_hostd.repository.points import segment_bytes
from moorage_hostd.vm_record import check_disk

_PREFIX = "moorage-backup-"


class _StoredBitmap(msgspec.Struct):
    name: str
    flags: list[str]


class _Qcow2(msgspec.Struct):
    bitmaps: list[_StoredBitmap] = []


class _Specifics(msgspec.Struct):
    data: _Qcow2 = msgspec.field(default_factory=_Qcow2)


class _Image(msgspec.Struct, rename="kebab"):
    virtual_size: int
    snapshots: list[qemu_img.Point] = []
    format_specific: _Specifics = msgspec.field(default_factory=_Specifics)


class _Bitmap(msgspec.Struct):
    name: str = ""
    recording: bool = False
    inconsistent: bool = False


class Node(msgspec.Struct, rename="kebab"):
    file: str
    node_name: str
    image: _Image
    dirty_bitmaps: list[_Bitmap] = []


class Drive(msgspec.Struct):
    qdev: str = ""
    inserted: Node | None = None


def new_mark() -> str:
    """No name is used twice, so a mark is never taken for another."""
    return _PREFIX + secrets.token_hex(8)


def drives_of(domain: Domain) -> list[tuple[str, Node]]:
    """Each with the path of its device in QEMU."""
    if not domain.isActive():
        return []
    drives = msgspec.convert(ask_qemu(domain, "query-block", {}), list[Drive])
    return [(str(Path("/machine/peripheral", e.qdev)), e.inserted) for e in drives if e.inserted]


def mark_open_disk(domain: Domain, disk: Path, node: Node, name: str) -> None:
    if is_pointer(disk):
        at = {"device": node.node_name, "name": name}
        ask_qemu(domain, "blockdev-snapshot-internal-sync", at)
    else:
        how = {"persistent": True, "granularity": segment_bytes(node.image.virtual_size)}
        ask_qemu(domain, "block-dirty-bitmap-add", {"node": node.node_name, "name": name} | how)


class Marks:
    def __init__(self, home: Datastore, vm: VmId) -> None:
        self._home = home
        self._vm = vm

    async def held(self) -> dict[Path, tuple[str, Node]]:
        drives = await self._home.libvirt.on_vm(self._vm, drives_of, Deadline.LONG)
        folder = self._home.layout.vm_folder(self._vm)
        return {opened_as(node.file, folder): (device, node) for device, node in drives}

    async def look(self, disk: Path, node: Node | None) -> Seen:
        if node:
            image = node.image
            found = {e.name: e.recording and not e.inconsistent for e in node.dirty_bitmaps}
        else:
            await self._home.files.run(partial(check_disk, disk), Deadline.LONG)
            image = await qemu_img.ask("info", disk, _Image)
            found = {e.name: e.flags == ["auto"] for e in image.format_specific.data.bitmaps}
        if is_pointer(disk):
            found = {each.name: True for each in image.snapshots}
        ours = {name: sound for name, sound in found.items() if name.startswith(_PREFIX)}
        return Seen(disk, image.virtual_size, ours)

    async def mark_closed_disk(self, disk: Seen, name: str) -> None:
        if is_pointer(disk.path):
            await qemu_img.change_snapshot("-c", name, disk.path)
        else:
            how = "--add", "-g", str(segment_bytes(disk.size_bytes))
            await qemu_img.run("bitmap", *how, *qemu_img.named(disk.path), name)

    async def drop_bitmaps(self, disks: Iterable[Path]) -> None:
        """QEMU reverts no disk that has one, and resizes none with one that a crash has spoilt."""
        await self.drop([each for each in disks if not is_pointer(each)], lambda name: False)

    async def drop(self, disks: Iterable[Path], is_wanted: Callable[[str], bool]) -> None:
        held = await self.held()
        for disk in disks:
            node = held[disk][1] if disk in held else None
            for name, sound in (await self.look(disk, node)).marks.items():
                if sound and is_wanted(name):
                    continue
                if node:
                    work = partial(_drop_in_qemu, disk=disk, node=node.node_name, name=name)
                    await self._home.libvirt.on_vm(self._vm, work, Deadline.LONG)
                elif is_pointer(disk):
                    await qemu_img.change_snapshot("-d", name, disk)
                else:
                    await qemu_img.run("bitmap", "--remove", *qemu_img.named(disk), name)


def _drop_in_qemu(domain: Domain, disk: Path, node: str, name: str) -> None:
    take_disks_back(domain)
    if is_pointer(disk):
        ask_qemu(domain, "blockdev-snapshot-delete-internal-sync", {"device": node, "name": name})
    else:
        ask_qemu(domain, "block-dirty-bitmap-remove", {"node": node, "name": name})
