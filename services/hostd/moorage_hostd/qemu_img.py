"""Makes and checks disks with qemu-img, which is always told the format.

If it guessed, a raw disk could pose as a qcow2 file that names a backing file on the host.
"""

import asyncio
import logging
import os
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO, TypeVar

import msgspec

from moorage_core import pool
from moorage_core.contracts.storage import ImageFormat
from moorage_core.errors import Failed, Invalid, Timeout
from moorage_hostd.pooled.images import client_environment
from moorage_hostd.pooled.names import PART, image_of, is_pointer

log = logging.getLogger(__name__)
T = TypeVar("T")

# qemu-img reports every percent, and a percent of a large disk on slow storage takes long.
_SILENCE_LIMIT_S = 3600
_MOST_OUTPUT = 256 * 1024
_ONLY_LEAKED_CLUSTERS = 3
_INTO_EMPTY = ("-n", "--target-is-zero", "-O", "raw")
_PROGRESS = re.compile(rb"\s*\((\d+)\.\d+/100%\)")


class Point(msgspec.Struct):
    name: str


class Description(msgspec.Struct):
    """The part of QEMU's `ImageInfo` that is used."""

    snapshots: list[Point] = []
    virtual_size: int = msgspec.field(default=0, name="virtual-size")


class _Extent(msgspec.Struct):
    start: int
    length: int
    zero: bool


async def describe(disk: Path, format: ImageFormat = "qcow2") -> Description:
    """Fails for a disk that a QEMU has locked for writing."""
    return await ask("info", disk, Description, format)


async def size_of(disk: Path, format: ImageFormat = "qcow2") -> int:
    return (await describe(disk, format)).virtual_size


async def extents(disk: Path) -> list[tuple[int, int]]:
    found = await ask("map", disk, list[_Extent], most=sys.maxsize)
    return [(each.start, each.length) for each in found if not each.zero]


async def ask(
    command: str,
    disk: Path,
    answer: type[T],
    format: ImageFormat = "qcow2",
    most: int = _MOST_OUTPUT,
) -> T:
    said = await run(command, "--output=json", *named(disk, format), most=most)
    try:
        return msgspec.json.decode(said, type=answer)
    except (msgspec.DecodeError, UnicodeError):
        raise Failed(f"qemu-img gave no clear account of {disk}.") from None


async def change_snapshot(action: str, name: str, disk: Path) -> None:
    layers = layers_of(disk)
    below = (f"file.{key}={value.replace(',', ',,')}" for key, value in layers["file"].items())
    options = ",".join([f"driver={layers['driver']}", *below])
    await run("snapshot", action, name, "--image-opts", options)


async def create_empty(disk: Path, size_bytes: int) -> None:
    await run("create", "-q", "-f", "qcow2", str(disk), str(size_bytes))


async def merge(overlay: Path, disk: Path) -> None:
    """The overlay names no backing file, and is left as it is."""
    both = layers_of(overlay) | {"backing": layers_of(disk)}
    await run("commit", "-p", "-d", as_name(both))


async def copy(
    source: Path, format: ImageFormat, disk: Path, report: Callable[[int], None]
) -> None:
    await run("convert", "-p", "-O", "qcow2", *named(source, format), str(disk), report=report)


async def fill(
    source: Path, format: ImageFormat, disk: Path, report: Callable[[int], None]
) -> None:
    """Into an empty disk on the pool."""
    how = ("-p", "-W", "-t", "none", *_INTO_EMPTY)
    await run("convert", *how, *named(source, format), as_name(layers_of(disk)), report=report)


async def pack(disk: Path, file: Path, report: Callable[[int], None]) -> None:
    """As the compressed kind of VMDK that an OVA holds."""
    how = ("-p", "-O", "vmdk", "-o", "subformat=streamOptimized,adapter_type=lsilogic")
    await run("convert", *how, *named(disk), str(file), report=report)


async def read(disk: Path, offset: int, size: int) -> bytes:
    """What a guest would see there."""
    with _in_memory() as (file, path):
        file.truncate(size)
        window = _window(disk, offset, size)
        await run("convert", *_INTO_EMPTY, "-f", "raw", window, path, passing=file)
        return file.read()


async def write(disk: Path, offset: int, data: bytes) -> None:
    """To a part of the disk that is empty. Zeroes stay a hole."""
    with _in_memory() as (file, path):
        file.write(data)
        file.flush()
        how = ("-W", "-t", "none") if is_pointer(disk) else ("-t", "writeback")
        window = _window(disk, offset, len(data))
        await run("convert", *how, *_INTO_EMPTY, "-f", "raw", path, window, passing=file)


async def grow(disk: Path, size_mib: int) -> None:
    await run("resize", "-q", *named(disk), f"{size_mib}M")


async def check_qcow2(image: Path) -> None:
    try:
        await run("check", "-q", "-f", "qcow2", str(image), tolerate=_ONLY_LEAKED_CLUSTERS)
    except Failed as error:
        raise Invalid(f"The image is damaged or incomplete. {error}") from None


def layers_of(disk: Path) -> dict[str, Any]:
    if not is_pointer(disk):
        return {"driver": "qcow2", "file": {"driver": "file", "filename": str(disk)}}
    image = {"pool": PART, "image": image_of(disk), "user": PART, "conf": str(pool.CONF)}
    return {"driver": "raw", "file": {"driver": "rbd", **image}}


def named(disk: Path, format: ImageFormat = "qcow2") -> tuple[str, ...]:
    return (
        ("-f", "raw", as_name(layers_of(disk))) if is_pointer(disk) else ("-f", format, str(disk))
    )


def _window(disk: Path, offset: int, size: int) -> str:
    return as_name({"driver": "raw", "offset": offset, "size": size, "file": layers_of(disk)})


def as_name(layers: object) -> str:
    """What QEMU's programs take in the place of a file's name."""
    return "json:" + msgspec.json.encode(layers).decode()


@contextmanager
def _in_memory() -> Iterator[tuple[BinaryIO, str]]:
    with os.fdopen(os.memfd_create("window"), "r+b") as file:
        yield file, f"/proc/self/fd/{file.fileno()}"


async def run(
    *arguments: str,
    report: Callable[[int], None] | None = None,
    tolerate: int = 0,
    passing: BinaryIO | None = None,
    most: int = _MOST_OUTPUT,
) -> bytes:
    pooled = any(str(pool.CONF) in each for each in arguments)
    process = await asyncio.create_subprocess_exec(
        "qemu-img",
        *arguments,
        stdout=asyncio.subprocess.PIPE,
        stderr=asyncio.subprocess.STDOUT,
        pass_fds=[passing.fileno()] if passing else [],
        env=client_environment() if pooled else None,
    )
    assert process.stdout is not None
    said = bytearray()
    try:
        while output := await asyncio.wait_for(process.stdout.read(4096), _SILENCE_LIMIT_S):
            said += _PROGRESS.sub(b"", output).strip(b"\r")[: most - len(said)]
            if report and (percents := _PROGRESS.findall(output)):
                report(int(percents[-1]))
        status = await process.wait()
    except TimeoutError:
        raise Timeout(f"qemu-img {arguments[0]} made no progress for an hour.") from None
    finally:
        with suppress(ProcessLookupError):
            process.kill()
    if status not in (0, tolerate):
        reason = " ".join(said[:300].decode(errors="replace").split()).rstrip(".")
        if pooled:  # Only the cause, which comes last, is in an operator's terms.
            log.warning("qemu-img failed on the pool: %s", said[-1000:].decode(errors="replace"))
            reason = said.decode(errors="replace").rpartition(": ")[2].strip()[:300]
        raise Failed(f"qemu-img {arguments[0]} failed: {reason or f'status {status}'}.")
    return bytes(said)
