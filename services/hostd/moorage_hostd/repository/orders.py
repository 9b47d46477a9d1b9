"""What hostd and the worker say to each other: one order, then lines that end in its result.

An order's disks come before it, as sockets that are connected to their NBD servers.
"""

from pathlib import Path
from typing import Any

import msgspec

from moorage_core.contracts.common import MIB, HostId, VmId
from moorage_core.contracts.restore_points import Point, S3Bucket
from moorage_hostd.repository.points import StoredDisk

SOCKET = Path("/run/moorage-backup.socket")
MAX_LINE_BYTES = 128 * MIB


class _Work(msgspec.Struct, frozen=True, tag=True):
    pass


class Open(_Work, frozen=True):
    create: bool


class List(_Work, frozen=True):
    vm_id: VmId | None


class Forget(_Work, frozen=True):
    point_ids: list[str]
    prune: bool


class Check(_Work, frozen=True):
    read_percent: int


class Source(msgspec.Struct, frozen=True):
    """`stamps`, `changed` and `has_data` have a byte for each segment.

    The NBD server is asked for the last two where they are not given.
    """

    device: str
    size_bytes: int
    stamps: bytes | None = None
    bitmap: str | None = None
    changed: bytes | None = None
    has_data: bytes | None = None


class Store(_Work, frozen=True):
    """`point` lacks its id and its sizes. With a `parent`, each source has its stamps."""

    point: Point
    parent: str | None
    definition: dict[str, Any]
    files: dict[str, bytes]
    sources: list[Source]


class Stored(msgspec.Struct, frozen=True):
    point: Point
    read_bytes: int
    stamps: list[bytes]


class FetchFiles(_Work, frozen=True):
    point_id: str


class FetchDisks(_Work, frozen=True):
    point_id: str
    disks: list[StoredDisk]


Work = Open | List | Forget | Check | Store | FetchFiles | FetchDisks


class Order(msgspec.Struct, frozen=True):
    host_id: HostId
    place: str | S3Bucket
    password: str
    limit_kib_s: int | None
    work: Work

    @property
    def folder(self) -> str | None:
        return self.place if isinstance(self.place, str) else None


class Step(msgspec.Struct, frozen=True, tag=True):
    percent: int
    message: str


class Result(msgspec.Struct, frozen=True, tag=True):
    value: Any


class Failure(msgspec.Struct, frozen=True, tag=True):
    code: str
    detail: str


def reserve_bytes(capacity_bytes: int) -> int:
    """What backups and restores leave free on a datastore, so that its guests can go on writing."""
    return min(max(capacity_bytes // 50, 128 * MIB), 4096 * MIB)
