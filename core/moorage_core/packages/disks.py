"""Checks a package's disk, and finds every file of it, so that qemu-img need look for none."""

import re
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import PurePosixPath
from typing import Literal
from uuid import UUID

from moorage_core.contracts.common import MIB
from moorage_core.contracts.imports import DiskFormat
from moorage_core.descriptors.vmx_text import Charset
from moorage_core.errors import Invalid, TooLarge, Unsupported
from moorage_core.image_check import HEAD_BYTES, QCOW2_MAGIC, checked_bytes, within_limits
from moorage_core.packages.files import Files, Member

MAX_EXTENTS = 2048
MAX_SNAPSHOTS = 32
SECTOR = 512
SUFFIXES: dict[str, DiskFormat] = {
    ".qcow2": "qcow2",
    ".vmdk": "vmdk",
    ".vhdx": "vhdx",
    ".raw": "raw",
    ".img": "raw",
}

_NO_PARENT = "ffffffff"
_SPARSE = b"KDMV"
_USUAL_DESCRIPTOR_BYTES = 20 * SECTOR
# From VMware's Virtual Disk Format: capacity, and the descriptor's offset and size, in sectors.
_SPARSE_HEADER = struct.Struct("<12xQ8xQQ")
_SETTING = re.compile(r'^[ \t]*(\w+)[ \t]*=[ \t]*"?([^"\r\n]*)', re.MULTILINE)
_ACCESS = re.compile(r"^[ \t]*(?:RW|RDONLY|NOACCESS)[ \t][^\r\n]*", re.MULTILINE)
_EXTENT = re.compile(r'\s*(?:RW|RDONLY)\s+(\d{1,15})\s+(\w+)\s+"([^"]+)"(?:\s+(\d{1,15}))?\s*')
_FLAT, _THIN = ("FLAT", "VMFS"), ("SPARSE", "VMFSSPARSE", "SESPARSE")
# From MS-VHDX.
_REGIONS_AT, _TABLE_BYTES, _HAS_PARENT = 192 * 1024, 64 * 1024, 2
_METADATA = UUID("8b7ca206-4790-4b9a-b8fe-575f050f886e")
_PARAMETERS = UUID("caa16737-fa36-4d43-b3b6-33f0aa44e76b")
_DISK_SIZE = UUID("2fa54224-cd1b-4876-b211-5dbed83bf4b8")


@dataclass(frozen=True)
class Extent:
    member: Member
    sectors: int
    kind: str
    start: int = 0


@dataclass(frozen=True)
class Image:
    """With `extents`, `member` is only their list. A VMDK snapshot has a `parent`."""

    member: Member
    format: DiskFormat
    capacity: int
    extents: list[Extent] = field(default_factory=list)
    cid: str = _NO_PARENT
    parent_cid: str = _NO_PARENT
    parent: "Image | None" = None


def examine(member: Member, declared: str | None, files: Files) -> Image:
    """Only a disk that is said to be raw is taken as raw, and such a one as nothing else.

    Exporters mislabel the other formats, which are therefore told apart by their headers.
    """
    head = member.read(0, HEAD_BYTES)
    if (declared or SUFFIXES.get(PurePosixPath(member.name).suffix.lower())) == "raw":
        return _plain(member, head, "raw")
    if head.startswith(QCOW2_MAGIC):
        return _plain(member, head, "qcow2")
    if head.startswith(b"vhdxfile"):
        return Image(member, "vhdx", within_limits(_vhdx_capacity(member)))
    if head.startswith(_SPARSE) or (b"createType" in head and b"\0" not in head.rstrip(b"\0")):
        return _vmdk(member, files, MAX_SNAPSHOTS, MAX_EXTENTS)
    raise Unsupported(
        f"{member.name} has no VMDK, qcow2 or VHDX header. If it is a -flat.vmdk, choose the "
        "small .vmdk beside it. If it is a raw disk, give its format as raw."
    )


def in_sectors(size_bytes: int) -> int:
    """Rounded up to whole ones."""
    return size_bytes + -size_bytes % SECTOR


@contextmanager
def _about(member: Member) -> Iterator[None]:
    try:
        yield
    except Invalid as error:
        raise Invalid(f"{member.name} cannot be imported. {error}") from None


def _plain(member: Member, head: bytes, format: Literal["raw", "qcow2"]) -> Image:
    with _about(member):
        return Image(member, format, checked_bytes(head, member.size, format))


def _vmdk(member: Member, files: Files, snapshots: int, most_extents: int) -> Image:
    sectors, at, length = _sparse_header(member) or (0, 0, member.size)
    if length > MIB:
        raise TooLarge(f"{member.name} is larger than 1 MiB, the limit for a VMDK descriptor.")
    content = member.read(at, min(length, _USUAL_DESCRIPTOR_BYTES))
    if b"\0" not in content:  # What follows one is padding.
        content = member.read(at, length)
    content = content.partition(b"\0")[0]
    files.count_text(len(content))
    with _about(member):
        # Nobody can mend one that lies inside its disk, and its extent's name is never used.
        text = Charset(content, "encoding").decode(content, "replace" if sectors else "strict")
    text = text.replace("\r", "\n")
    settings = {key.lower(): value.strip() for key, value in _SETTING.findall(text)}
    lines = _ACCESS.findall(text)
    if "encryption.keysafe" in text.lower():
        raise Unsupported(f"{member.name} is encrypted. Decrypt it in VMware first.")
    if not lines:
        raise Unsupported(f"{member.name} lists no extent. Is it one part of a split disk?")
    if len(lines) > most_extents:
        raise TooLarge(f"{member.name} is of a disk in more than {MAX_EXTENTS:,} files.")
    if sectors and (len(lines) > 1 or "SPARSE" not in lines[0].split()):
        raise Invalid(f"{member.name} holds a disk, and also names extents outside itself.")
    extents = [] if sectors else [_extent(line, member, files) for line in lines]
    capacity = within_limits(SECTOR * (sectors or sum(each.sectors for each in extents)))
    cid, parent_cid = (_cid(settings.get(key, _NO_PARENT), member) for key in ("cid", "parentcid"))
    image = Image(member, "vmdk", capacity, extents, cid, parent_cid)
    if not (hint := settings.get("parentfilenamehint")):
        if image.parent_cid != _NO_PARENT:
            raise Unsupported(f"{member.name} is a snapshot, and does not name its parent disk.")
        return image
    if not snapshots:
        raise TooLarge(f"{member.name} is in a chain of more than {MAX_SNAPSHOTS} snapshots.")
    parent = _vmdk(files.get(hint, member.name), files, snapshots - 1, most_extents - len(lines))
    if parent.cid != image.parent_cid:
        raise Invalid(f"{hint} has changed since its snapshot {member.name} was taken.")
    return replace(image, parent=parent)


def _sparse_header(member: Member) -> tuple[int, int, int] | None:
    """The disk's sectors, and its descriptor's offset and length in bytes."""
    head = member.read(0, SECTOR).ljust(SECTOR, b"\0")
    if not head.startswith(_SPARSE):
        return None
    sectors, at, length = _SPARSE_HEADER.unpack_from(head)
    if not sectors:  # QEMU would then open whatever its descriptor names.
        raise Invalid(f"{member.name} holds no disk, and names extents outside itself.")
    return sectors, at * SECTOR, min(length * SECTOR, MIB)


def _extent(line: str, descriptor: Member, files: Files) -> Extent:
    found = _EXTENT.fullmatch(line)
    if not found or found[2] not in _FLAT + _THIN or not int(found[1]):
        raise Unsupported(
            f"{descriptor.name} has an extent that is not data in a file, as a raw device "
            f"mapping does: {line.strip()[:100]}."
        )
    member = files.get(found[3], descriptor.name)
    extent = Extent(member, int(found[1]), found[2], int(found[4] or 0))
    if extent.kind not in _FLAT:
        _sparse_header(member)
    elif member.size < (extent.start + extent.sectors) * SECTOR:
        raise Invalid(f"{member.name} is shorter than {descriptor.name} says. Was it all copied?")
    return extent


def _cid(text: str, member: Member) -> str:
    if not re.fullmatch("[0-9A-Fa-f]{1,8}", text):
        raise Invalid(f"{member.name} is damaged: {text[:20]!r} is not a content id.")
    return text.lower().zfill(8)


def _vhdx_capacity(member: Member) -> int:
    def entry(table_at: int, header_bytes: int, id: UUID, form: str) -> int:
        table = member.read(table_at, _TABLE_BYTES)
        places = range(header_bytes, len(table), 32)
        at = next((at for at in places if table.startswith(id.bytes_le, at)), len(table))
        return int(struct.unpack_from(form, table, at + 16)[0])

    try:
        metadata = entry(_REGIONS_AT, 16, _METADATA, "<Q")
        parameters, size = (
            member.read(metadata + entry(metadata, 32, id, "<I"), 8)
            for id in (_PARAMETERS, _DISK_SIZE)
        )
        (flags,), (capacity,) = struct.unpack("<4xI", parameters), struct.unpack("<Q", size)
    except struct.error:
        raise Invalid(f"{member.name} is damaged: its VHDX tables are not whole.") from None
    if flags & _HAS_PARENT:
        raise Invalid(f"{member.name} names a parent disk. Merge its checkpoints in Hyper-V first.")
    return int(capacity)
