"""Reads a restore point back. It takes no lock, so that a full repository still restores."""

import re
import tarfile
import time
import zlib
from collections import Counter
from collections.abc import Callable
from typing import IO, Any

import nbd

from moorage_core.contracts.common import MIB
from moorage_core.errors import Failed, NotFound
from moorage_hostd.repository import points
from moorage_hostd.repository.exports import connect
from moorage_hostd.repository.orders import FetchDisks
from moorage_hostd.repository.restic import Restic

_PIECE_BYTES = points.SMALLEST_SEGMENT
_ZEROES = bytes(64 * 1024)
_REPORT_EVERY_S = 0.5


def fetch_files(restic: Restic, point_id: str) -> dict[str, bytes]:
    files = {}

    def take(name: str, length: int, file: IO[bytes]) -> None:
        if length > points.MAX_SMALL_FILE_BYTES:
            raise points.damaged(f"{name[:80]!r} is longer than 16 MiB")
        if name in points.SMALL_FILES:
            files[name] = file.read()

    _read_folder(restic, point_id, "vm", 64, take)
    return files


def fetch_disks(
    restic: Restic, work: FetchDisks, descriptors: list[int], report: Callable[[int, str], None]
) -> None:
    """Into empty disks, which are then read back."""
    reported_at = 0.0

    def say(percent: int, message: str) -> None:
        nonlocal reported_at
        if (now := time.monotonic()) - reported_at > _REPORT_EVERY_S:
            reported_at = now
            report(percent, message)

    try:
        servers = {
            e.device: connect(d, e.device) for d, e in zip(descriptors, work.disks, strict=True)
        }
        sums = _fill(restic, work, servers, say)
        for server in servers.values():
            server.flush()
        for done, (device, offset, length, checksum) in enumerate(sums):
            say(80 + 20 * done // len(sums), "Verifying the disks")
            read_back = 0
            for at in range(offset, offset + length, _PIECE_BYTES):
                piece = servers[device].pread(min(_PIECE_BYTES, offset + length - at), at)
                read_back = zlib.crc32(piece, read_back)
            if read_back != checksum:
                raise Failed(f"The restored disk {device} does not read back as it was written.")
    except nbd.Error as error:
        raise Failed(f"The restored disks cannot be written: {error.string}.") from None


def _fill(
    restic: Restic, work: FetchDisks, servers: dict[str, Any], say: Callable[[int, str], None]
) -> list[tuple[str, int, int, int]]:
    sizes = {each.device: each.size_bytes for each in work.disks}
    expected = Counter({each.device: each.segments for each in work.disks})
    total, sums = expected.total(), dict[tuple[str, int], tuple[int, int]]()

    def take(name: str, length: int, file: IO[bytes]) -> None:
        device, offset = points.place_of(name, length, sizes)
        if (device, offset) in sums:
            raise points.damaged(f"it holds {name} twice")
        checksum, at = 0, offset
        while piece := file.read(_PIECE_BYTES):
            say(80 * len(sums) // max(total, len(sums), 1), "Copying the disks")
            _write_sparsely(servers[device], at, piece)
            checksum, at = zlib.crc32(piece, checksum), at + len(piece)
        sums[device, offset] = length, checksum

    _read_folder(restic, work.point_id, "disks", 2 * total + 64, take)
    if Counter(device for device, _ in sums) != expected:
        raise points.damaged("its disks do not have the segments that it lists")
    return [(*place, *found) for place, found in sums.items()]


def _write_sparsely(server: Any, offset: int, data: bytes) -> None:
    start, step = 0, len(_ZEROES)
    for at in range(0, len(data) + step, step):
        if at >= len(data) or data.startswith(_ZEROES[: len(data) - at], at):
            if start < min(at, len(data)):
                server.pwrite(memoryview(data)[start:at], offset + start)
            start = at + step


def _read_folder(
    restic: Restic,
    point_id: str,
    folder: str,
    most: int,
    take: Callable[[str, int, IO[bytes]], None],
) -> None:
    """restic checks each blob against its hash."""
    cut_short = False
    try:
        dump = ("dump", "--no-lock", "--archive=tar", f"{point_id}:/{folder}", "/")
        with restic.running(*dump) as output:
            try:
                with tarfile.open(fileobj=output, mode="r|", bufsize=MIB // 16) as archive:
                    for count, member in enumerate(archive):
                        if count > most or not (member.isdir() or member.isreg()):
                            raise points.damaged(f"{member.name[:80]!r} does not belong in it")
                        if file := archive.extractfile(member):
                            take(member.name, member.size, file)
            except tarfile.TarError:
                cut_short = True  # restic will say why.
    except Failed as error:
        if re.search("failed to find snapshot.*(no such file|does not exist)", str(error)):
            raise NotFound(f"The repository has no restore point {point_id[:8]}.") from None
        raise
    if cut_short:
        raise points.damaged("restic gave no whole archive of it")
