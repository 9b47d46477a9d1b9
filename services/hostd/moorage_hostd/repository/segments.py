"""The file system that restic backs up: `vm/` with small files, and `disks/` in segments."""

import asyncio
import errno
import os
import stat
import threading
import time
from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import pyfuse3
import pyfuse3.asyncio

from moorage_hostd.repository import points
from moorage_hostd.repository.exports import Export

_STAMPS_FROM_NS = 10**18
_FOR_EVER_S = 10**6
# An inode's number is its kind, its disk and its place. So it is the same in every backup.
_ROOT, _VM, _DISKS = 1, 2, 3
_FILE, _DISK, _FOLDER, _SEGMENT = range(1, 5)


class _Node(NamedTuple):
    kind: int
    disk: int
    place: int

    @property
    def number(self) -> int:
        return self.kind << 48 | self.disk << 32 | self.place


def _node(number: int) -> _Node:
    return _Node(number >> 48, number >> 32 & 0xFFFF, number & 0xFFFFFFFF)


class Segments(pyfuse3.Operations):  # type: ignore[misc]
    """`on_use` is called now and then while restic works. Any failure goes to `on_failure`."""

    supports_dot_lookup = False

    def __init__(
        self,
        files: dict[str, bytes],
        disks: list[Export],
        on_use: Callable[[], None],
        on_failure: Callable[[Exception], None],
    ) -> None:
        super().__init__()
        self._files, self._disks = list(files.items()), disks
        self._on_use, self._on_failure = on_use, on_failure
        self._began_ns = time.time_ns()
        self._owner = os.getuid(), os.getgid()
        self._listing = cache(self._list)

    def serve(self, kernel: int) -> None:
        pyfuse3.asyncio.enable()
        pyfuse3.init(self, f"/dev/fd/{kernel}", set())
        threading.Thread(target=lambda: asyncio.run(pyfuse3.main(1, 1)), daemon=True).start()

    async def lookup(self, folder: int, name: bytes, caller: Any) -> Any:
        if number := dict(self._listing(folder)).get(name):
            return self._attributes(number)
        raise pyfuse3.FUSEError(errno.ENOENT)

    async def getattr(self, number: int, caller: Any) -> Any:
        return self._attributes(number)

    async def opendir(self, number: int, caller: Any) -> int:
        self._guarded(self._on_use)
        return number

    async def readdir(self, folder: int, start: int, token: Any) -> None:
        for following, (name, number) in enumerate(self._listing(folder)[start:], start + 1):
            if not pyfuse3.readdir_reply(token, name, self._attributes(number), following):
                return

    async def open(self, number: int, flags: int, caller: Any) -> Any:
        self._guarded(self._on_use)
        return pyfuse3.FileInfo(fh=number, direct_io=True)

    async def read(self, number: int, offset: int, length: int) -> Any:
        kind, which, place = _node(number)
        if kind == _FILE:
            return self._files[place][1][offset : offset + length]
        disk = self._disks[which]
        start, size = points.segment_span(disk.size_bytes, place)
        if offset >= size:
            return b""
        return self._guarded(lambda: disk.read(start + offset, min(length, size - offset)))

    async def release(self, number: int) -> None:
        pass

    releasedir = release

    def _guarded(self, work: Callable[[], Any]) -> Any:
        try:
            return work()
        except Exception as error:
            self._on_failure(error)
            raise pyfuse3.FUSEError(errno.EIO) from None

    def _list(self, folder: int) -> list[tuple[bytes, int]]:
        if folder == _ROOT:
            return [(b"disks", _DISKS), (b"vm", _VM)]
        if folder == _VM:
            named = [(name, _Node(_FILE, 0, n)) for n, (name, _) in enumerate(self._files)]
        elif folder == _DISKS:
            named = [(disk.device, _Node(_DISK, n, 0)) for n, disk in enumerate(self._disks)]
        else:
            kind, which, first = _node(folder)
            disk, step = self._disks[which], points.SEGMENTS_PER_FOLDER
            if kind == _DISK:
                starts = range(0, len(disk.stamps), step)
                nodes = [_Node(_FOLDER, which, n) for n in starts if any(disk.stamps[n : n + step])]
            else:
                stamps = enumerate(disk.stamps[first : first + step], first)
                nodes = [_Node(_SEGMENT, which, n) for n, stamp in stamps if stamp]
            whole = points.segment_bytes(disk.size_bytes)
            named = [(points.segment_name(node.place * whole), node) for node in nodes]
        return [(name.encode(), node.number) for name, node in named]

    def _attributes(self, number: int) -> Any:
        kind, which, place = _node(number)
        found, at_ns = pyfuse3.EntryAttributes(), _STAMPS_FROM_NS
        found.st_mode = stat.S_IFREG | 0o600 if kind in (_FILE, _SEGMENT) else stat.S_IFDIR | 0o700
        if kind == _FILE:
            found.st_size, at_ns = len(self._files[place][1]), self._began_ns
        elif kind == _SEGMENT:
            disk = self._disks[which]
            found.st_size = points.segment_span(disk.size_bytes, place)[1]
            at_ns += disk.stamps[place] * 10**9
        found.st_ino = number
        found.st_uid, found.st_gid = self._owner
        found.st_atime_ns = found.st_mtime_ns = found.st_ctime_ns = at_ns
        found.entry_timeout = found.attr_timeout = _FOR_EVER_S
        return found
