"""A host's drives: which could join the pool, and marking and blanking those that do."""

import asyncio
import os
import re
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from uuid import UUID

from moorage_core.api.operation import Deadline
from moorage_core.blank_disks import contents, signatures, unfit
from moorage_core.contracts.ceph import PoolDiskId, Remains
from moorage_core.contracts.common import MIB, DatastoreId
from moorage_core.drives import Drive, read_drives
from moorage_core.errors import Failed, Timeout

MIN_DISK_MIB = 2048
# BlueStore's label begins with a line of its own, and then the disk's UUID as text.
_LABEL_BYTES, _OWN_ID_BYTES = 4096, 64
_ID = rb"([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})"
_LABEL = re.compile(rb"bluestore block device\n%b\n.*ceph_fsid.{4}%b" % (_ID, _ID), re.DOTALL)


class Drives:
    def __init__(self, root: Path, deadline_scale: float) -> None:
        self.by_id = root / "dev/disk/by-id"
        self._root = root
        self._limit_s = Deadline.CALL.value * deadline_scale / 2
        self._overdue: dict[Path, Future[bytes]] = {}

    async def list_all(self) -> list[Drive]:
        return await asyncio.to_thread(read_drives, self._root)

    async def find(self, disk_id: str) -> Drive | None:
        return next((each for each in await self.list_all() if disk_id in each.ids), None)

    async def refusal(self, drive: Drive) -> str:
        if reason := unfit(drive, MIN_DISK_MIB):
            return reason
        if not drive.serial:
            return "It has no serial number, to confirm it by."
        try:
            with suppress(Failed):  # What follows says why.
                await self._touch(drive, None)
            async with asyncio.timeout(self._limit_s):
                return await contents(drive, await signatures(drive.node))
        except (Timeout, TimeoutError):
            return "It does not answer."
        except (Failed, OSError) as error:
            return f"It cannot be read: {error}"

    async def carries(self, drive: Drive, id: PoolDiskId) -> bool:
        return str(id).encode() in (await self._touch(drive, None))[:_OWN_ID_BYTES]

    async def remains(self, drive: Drive) -> Remains | None:
        with suppress(Failed, Timeout):
            if not unfit(drive, MIN_DISK_MIB) and not drive.partitioned:
                return read_label(await self._touch(drive, None))
        return None

    async def mark(self, drive: Drive, id: PoolDiskId) -> None:
        """From now on mountd finds it not blank, and a later attempt knows it as half made."""
        await self._touch(drive, f"Moorage HCI {id}\n".encode())

    async def blank(self, drive: Drive) -> None:
        await self._touch(drive, b"")

    async def _touch(self, drive: Drive, label: bytes | None) -> bytes:
        """A disk that hangs keeps its own thread, and is not asked again until that returns."""
        silent = Timeout(f"The disk {drive.serial} does not answer.")
        if (earlier := self._overdue.get(drive.node)) and not earlier.done():
            raise silent
        running = ThreadPoolExecutor(1).submit(_swap_label, drive, label)
        try:
            async with asyncio.timeout(self._limit_s):
                return await asyncio.wrap_future(running)
        except TimeoutError:
            self._overdue[drive.node] = running
            raise silent from None
        except OSError as error:
            raise Failed(f"Cannot use the disk {drive.serial}: {error.strerror}.") from None


def read_label(label: bytes) -> Remains | None:
    if not (found := _LABEL.match(label)):
        return None
    disk, pool = (UUID(each.decode()) for each in found.groups())
    return Remains(pool_id=DatastoreId(pool), id=PoolDiskId(disk))


def _swap_label(drive: Drive, label: bytes | None) -> bytes:
    """Returns the old label. A new one zeroes both ends, the label's own last."""
    # The kernel refuses an exclusive open of a disk that anything has claimed.
    flags = os.O_RDONLY if label is None else os.O_RDWR | os.O_EXCL | os.O_SYNC
    descriptor = os.open(drive.node, flags)
    try:
        old = os.pread(descriptor, _LABEL_BYTES, 0)
        if label is not None:
            os.pwrite(descriptor, bytes(MIB), drive.size_bytes - MIB)
            os.pwrite(descriptor, label.ljust(MIB, b"\0"), 0)
        return old
    finally:
        os.close(descriptor)
