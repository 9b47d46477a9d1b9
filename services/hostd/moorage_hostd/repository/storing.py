"""Makes a restore point of disks that QEMU serves."""

import errno
import shutil
import time
from collections.abc import Callable

import msgspec
import nbd
from msgspec.structs import replace

from moorage_core.contracts.common import MIB
from moorage_core.contracts.restore_points import Point, PointId
from moorage_core.errors import Failed, MoorageError
from moorage_core.failures import as_moorage_error
from moorage_hostd.repository import points
from moorage_hostd.repository.confining import POINT
from moorage_hostd.repository.exports import Export
from moorage_hostd.repository.orders import Store, Stored, reserve_bytes
from moorage_hostd.repository.restic import Restic
from moorage_hostd.repository.segments import Segments

_LOOK_EVERY_BYTES, _LOOK_EVERY_S = 16 * MIB, 1
_STEP_PERCENT = 10
# How restic says that it no longer has the parent. One that it lists but cannot read is damage,
# which a full backup would share.
_PARENT_IS_GONE = ("failed to load snapshot", "is not known")


class _Summary(msgspec.Struct):
    snapshot_id: PointId
    data_added_packed: int


class Storing:
    def __init__(
        self, restic: Restic, work: Store, folder: str | None, report: Callable[[int, str], None]
    ) -> None:
        self._restic, self._work, self._folder, self._report = restic, work, folder, report
        self._disks: list[Export] = []
        self._wanted_bytes = self._looked_at_bytes = self._percent = 0
        self._looked_at = 0.0

    def run(self, descriptors: list[int], kernel: int) -> Stored:
        work = self._work
        self._require_room()
        try:
            self._disks = disks = list(map(Export, descriptors, work.sources))
        except nbd.Error as error:
            raise _unreadable(error) from None
        stored = [
            points.StoredDisk(e.device, e.size_bytes, len(e.stamps) - e.stamps.count(points.HOLE))
            for e in disks
        ]
        manifest = points.Manifest(points.FORMAT, work.point.vm_id, stored, work.definition)
        files = work.files | {points.MANIFEST: msgspec.json.format(msgspec.json.encode(manifest))}
        Segments(files, disks, self._on_use, self._on_failure).serve(kernel)
        point = replace(
            work.point,
            capacity_bytes=sum(each.size_bytes for each in disks),
            data_bytes=sum(each.bytes_in(each.stamps) for each in disks),
        )
        try:
            point = self._back_up(point, work.parent)
        except Failed as error:
            if not work.parent or not any(words in str(error) for words in _PARENT_IS_GONE):
                raise
            for disk in disks:
                disk.want_all()
            point = self._back_up(replace(point, full_reason="parent"), None)
        return Stored(point, self._read_bytes(), [each.stamps for each in disks])

    def _back_up(self, point: Point, parent: str | None) -> Point:
        self._wanted_bytes = self._read_bytes() + sum(e.bytes_in(e.wanted) for e in self._disks)
        said = self._restic.run(
            *("backup", "--json", "--quiet", "--no-scan", "--ignore-inode"),
            f"--parent={parent}" if parent else "--force",
            f"--host={point.vm_id}",
            *(f"--tag={tag}" for tag in points.tags_of(point)),
            *("disks", "vm"),
            folder=POINT,
        )
        summary = msgspec.json.decode(said.splitlines()[-1], type=_Summary)
        return replace(point, id=summary.snapshot_id, added_bytes=summary.data_added_packed)

    def _read_bytes(self) -> int:
        return sum(each.read_bytes for each in self._disks)

    def _on_use(self) -> None:
        read, now = self._read_bytes(), time.monotonic()
        if read - self._looked_at_bytes >= _LOOK_EVERY_BYTES:
            self._looked_at_bytes = read
            self._require_room()
        percent = min(99, 100 * read // max(1, self._wanted_bytes))
        # restic may read a small disk within a second, and then send it for minutes.
        if now - self._looked_at >= _LOOK_EVERY_S or percent >= self._percent + _STEP_PERCENT:
            self._looked_at, self._percent = now, percent
            self._report(percent, "Copying the disks")

    def _require_room(self) -> None:
        if self._folder:
            room = shutil.disk_usage(self._folder)
            if room.free < (reserve := reserve_bytes(room.total)):
                raise Failed(
                    f"The repository at {self._folder} is full: "
                    f"the last {reserve // MIB} MiB of its datastore are kept for VMs."
                )

    def _on_failure(self, error: Exception) -> None:
        unreadable = isinstance(error, nbd.Error)
        self._restic.stop(_unreadable(error) if unreadable else as_moorage_error(error))


def _unreadable(error: nbd.Error) -> MoorageError:
    if error.errnum == errno.EINVAL:  # QEMU has given the instant up, and let the guest write.
        return Failed(
            "The VM overwrote more than could be set aside for its backup, because its datastore "
            "is too full or too slow. The VM was not affected."
        )
    return Failed(f"The VM's disks can no longer be read: {error.string}.")
