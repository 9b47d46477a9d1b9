"""What a restore point is made of. docs/backup-format.md says the same to people."""

import re
from collections.abc import Iterable
from typing import Annotated, Any
from urllib.parse import unquote

import msgspec
from msgspec import Meta

from moorage_core.contracts.common import MAX_DISK_MIB, MIB, VmId
from moorage_core.contracts.hardware import MAX_DISKS
from moorage_core.contracts.restore_points import Point
from moorage_core.errors import Failed

FORMAT = 1
OURS = "moorage"
MANIFEST = "point.json"
VARIABLES, TPM, SEED, CLOUD_INIT = "uefi-variables", "tpm-state", "seed.iso", "cloud-init.json"
SMALL_FILES = (MANIFEST, VARIABLES, TPM, SEED, CLOUD_INIT)
MAX_SMALL_FILE_BYTES = 16 * MIB

SMALLEST_SEGMENT = 2 * MIB
MAX_SEGMENTS = 2**17
SEGMENTS_PER_FOLDER = 128
HOLE = 0

_SEGMENT_PATH = re.compile(r"([a-z]{3})/[0-9]{8}/([0-9]{8})")
_TAGGED = ("vm_id", "vm_name", "folder", "label", "full_reason", "capacity_bytes", "data_bytes")


class StoredDisk(msgspec.Struct, frozen=True):
    """`segments` counts its files, so that a lost one is not taken for a hole."""

    device: Annotated[str, Meta(pattern=r"^[a-z]{3}\Z")]
    size_bytes: Annotated[int, Meta(gt=0, le=MAX_DISK_MIB * MIB, multiple_of=512)]
    segments: Annotated[int, Meta(ge=0, le=MAX_SEGMENTS)]


class Manifest(msgspec.Struct, frozen=True):
    """`definition` is the VM's `vm.json`."""

    format: int
    vm_id: VmId
    disks: Annotated[list[StoredDisk], Meta(min_length=1, max_length=MAX_DISKS)]
    definition: dict[str, Any]


class _Versioned(msgspec.Struct):
    format: int


def read_manifest(data: bytes) -> Manifest:
    try:
        if (format := msgspec.json.decode(data, type=_Versioned).format) != FORMAT:
            raise Failed(f"The restore point has format {format}, and this release reads {FORMAT}.")
        return msgspec.json.decode(data, type=Manifest)
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise damaged(f"its {MANIFEST} cannot be read ({error})") from None


def damaged(how: str) -> Failed:
    return Failed(f"The restore point is damaged: {how}.")


def segment_bytes(size_bytes: int) -> int:
    """Doubled for a large disk, since restic looks at every file of every backup."""
    return max(SMALLEST_SEGMENT, 1 << (-(-size_bytes // MAX_SEGMENTS) - 1).bit_length())


def segment_count(size_bytes: int) -> int:
    return -(-size_bytes // segment_bytes(size_bytes))


def segment_span(size_bytes: int, number: int) -> tuple[int, int]:
    """Its offset and its length."""
    whole = segment_bytes(size_bytes)
    return number * whole, min(whole, size_bytes - number * whole)


def segment_name(offset: int) -> str:
    return f"{offset // MIB:08}"


def place_of(path: str, length: int, sizes: dict[str, int]) -> tuple[str, int]:
    """The disk and the offset at which a file of a point belongs."""
    if (found := _SEGMENT_PATH.fullmatch(path)) and (size := sizes.get(found[1])):
        offset = int(found[2]) * MIB
        if offset < size and (offset, length) == segment_span(size, offset // segment_bytes(size)):
            return found[1], offset
    raise damaged(f"{path[:80]!r} is no segment of its disks")


def touched(size_bytes: int, extents: Iterable[tuple[int, int]]) -> bytes:
    """For each segment, 1 if an extent reaches into it."""
    whole, flags = segment_bytes(size_bytes), bytearray(segment_count(size_bytes))
    for offset, length in extents:
        first, end = offset // whole, min(len(flags), -(-(offset + length) // whole))
        if length and first < end:
            flags[first:end] = b"\1" * (end - first)
    return bytes(flags)


def next_stamps(before: bytes, changed: bytes, has_data: bytes) -> bytes:
    """A segment's stamp is its file's time. restic reads a file whose time is not its parent's."""
    return bytes(
        (old % 255 + 1 if data else HOLE) if new else old
        for old, new, data in zip(before, changed, has_data, strict=True)
    )


def tags_of(point: Point) -> list[str]:
    """All that a list shows, so that it opens no point."""
    pairs = [(name, getattr(point, name)) for name in (*_TAGGED, "taken_at", "quiesced")]
    pairs += [("tag", tag) for tag in point.tags]
    # restic splits a tag at commas, and trims it.
    escape = re.compile(r"[%,]|\s$").sub
    return [OURS] + [
        name + "=" + escape(lambda c: "".join(f"%{b:02X}" for b in c[0].encode()), str(value))
        for name, value in pairs
        if value not in (None, "")
    ]


def point_of(id: str, tags: list[str], added_bytes: int) -> Point | None:
    """`None` for a snapshot that Moorage did not make."""
    pairs = [(name, unquote(value)) for name, _, value in (tag.partition("=") for tag in tags)]
    own = {"id": id, "added_bytes": added_bytes, "tags": [v for n, v in pairs if n == "tag"]}
    try:
        return msgspec.convert(dict(pairs) | own, Point, strict=False) if OURS in tags else None
    except msgspec.ValidationError:
        return None
