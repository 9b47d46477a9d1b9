"""What differs between disks that are qcow2 files, as here, and those of `pooled/disks.py`."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from moorage_core.api.operation import Deadline
from moorage_core.contracts.storage import ImageFormat
from moorage_core.state import sync_path
from moorage_hostd import qemu_img
from moorage_hostd.lanes import Lane
from moorage_hostd.layout import Layout
from moorage_hostd.pooled.images import Facts

if TYPE_CHECKING:
    from moorage_hostd.hypervisor import Hypervisor


@dataclass(frozen=True)
class Disks:
    files: Lane
    layout: Layout

    async def open_to(self, libvirt: "Hypervisor") -> None:
        """Gives libvirt whatever QEMU needs to open them."""

    async def create(self, disk: Path, size_bytes: int) -> None:
        await qemu_img.create_empty(disk, size_bytes)

    async def copy(
        self, source: Path, format: ImageFormat, disk: Path, report: Callable[[int], None]
    ) -> None:
        """`source` is an image, or a disk of either kind."""
        await qemu_img.copy(source, format, disk, report)

    async def require_unused(self, disk: Path) -> None:
        await qemu_img.describe(disk)

    async def extents(self, disk: Path) -> list[tuple[int, int]]:
        """The offset and length of each part that may hold data."""
        return await qemu_img.extents(disk)

    async def measure(self, disks: list[Path]) -> dict[Path, Facts]:
        """Of those whose own file does not tell."""
        return {}

    def written_at_ns(self, disk: Path) -> int:
        """It blocks, so it runs in a lane."""
        # NFS asks the server when a file is opened. A bare stat may come from its cache.
        with disk.open("rb") as file:
            return os.fstat(file.fileno()).st_mtime_ns

    async def remove(self, disk: Path) -> None:
        await self.files.run(partial(disk.unlink, missing_ok=True), Deadline.LONG)

    async def replace(self, disk: Path, new: Path) -> None:
        """It is safe to repeat for as long as `new` is there."""
        await self.files.run(lambda: sync_path(new.replace(disk).parent), Deadline.LONG)

    async def release(self, folder: Path) -> None:
        """Before a folder is removed: frees what its disks hold outside it."""
