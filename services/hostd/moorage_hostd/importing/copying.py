"""Copies a package's disks, while its digests are checked beside that."""

import asyncio
import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from moorage_core.api.operation import Deadline
from moorage_core.contracts.common import MIB
from moorage_core.contracts.descriptors import SourceDisk, SourceFile
from moorage_core.errors import Cancelled, MoorageError
from moorage_core.jobs import Progress
from moorage_core.packages import disks, manifest
from moorage_core.packages.files import Files, Member
from moorage_core.packages.package import Package, capacity_of
from moorage_hostd.datastore import Datastore
from moorage_hostd.image_check import check_image_file
from moorage_hostd.importing import sandbox
from moorage_hostd.importing.scratch import in_steps
from moorage_hostd.lanes import Lane
from moorage_hostd.vm_record import check_disk

_MAX_DISC_BYTES = 64 * 1024 * MIB
_END_PERCENT = 95


@dataclass
class Copying:
    """`shelf` is the lane of the package's datastore. The job is at `begun` percent."""

    package: Package
    shelf: Lane
    target: Datastore
    scratch: Path
    progress: Progress
    begun: int
    disks: int
    _copied: int = 0
    _verifying: asyncio.Task[None] = field(init=False)

    @asynccontextmanager
    async def verifying(self) -> AsyncIterator[None]:
        self._verifying = asyncio.create_task(self._verify())
        try:
            yield
        except MoorageError as error:
            if not isinstance(error, Cancelled):  # A wrong digest tells best why a disk is bad.
                await self.progress.cancellable(self._verifying)
            raise
        finally:
            self._verifying.cancel()
            await asyncio.gather(self._verifying, return_exceptions=True)

    async def finish(self) -> None:
        """Raises unless what was copied is what the package was meant to hold."""
        self.progress.report(_END_PERCENT, "Checking the manifest")
        await asyncio.shield(self._verifying)
        await self.shelf.run(self._require_unchanged, Deadline.LONG)

    async def disk(self, source: SourceDisk, disk: Path) -> int:
        """Returns its capacity in MiB."""
        if self._verifying.done():
            self._verifying.result()
        image, lane = await self.shelf.run(partial(self.package.image, source)), self.shelf
        unpacked = self.scratch / "unpacked"
        if source.file and image is None:
            await self._unpack(source.file, source.capacity_bytes, unpacked)
            lane = self.target.files  # It was not surveyed, so it may name no other file.
            member = await lane.run(partial(Member.at, unpacked, source.file.path))
            image = await lane.run(partial(disks.examine, member, source.format, Files()))
        capacity = capacity_of(source, image) if image else source.capacity_bytes or MIB
        await self.target.disks.create(disk, disks.in_sectors(capacity))
        if image:
            report = partial(self._report, f"Converting {image.member.name}")
            report(0)
            await sandbox.convert(image, lane, self.target, disk, report)
        await self.target.files.run(partial(unpacked.unlink, missing_ok=True), Deadline.LONG)
        self._copied += 1
        # The sandbox wrote it, so it is trusted no more than an upload.
        return await self.target.files.run(partial(check_disk, disk), Deadline.LONG)

    async def disc(self, file: SourceFile, path: Path) -> None:
        await self._unpack(file, _MAX_DISC_BYTES, path)
        await self.target.files.run(partial(check_image_file, path, "raw"))

    async def _unpack(self, file: SourceFile, capacity: int | None, path: Path) -> None:
        self._report(f"Unpacking {file.path}", 0)
        await self.target.files.run(path.touch)
        async for chunk in in_steps(self.shelf, self.package.unpacked(file, capacity)):
            await self.target.files.run(partial(_append, path, chunk), Deadline.LONG)

    async def _verify(self) -> None:
        for digest, parts in self.package.digests:
            async for _ in in_steps(self.shelf, manifest.verify(digest, parts)):
                pass

    def _require_unchanged(self) -> None:
        for member in self.package.files.used.values():
            os.close(member.open())

    def _report(self, message: str, percent: int) -> None:
        done = (100 * self._copied + percent) / (100 * max(1, self.disks))
        self.progress.report(self.begun + int(min(1, done) * (_END_PERCENT - self.begun)), message)


def _append(path: Path, chunk: bytes) -> None:
    with path.open("r+b") as file:
        end = file.seek(0, os.SEEK_END)
        if chunk == bytes(len(chunk)):
            file.truncate(end + len(chunk))
        else:
            file.write(chunk)
