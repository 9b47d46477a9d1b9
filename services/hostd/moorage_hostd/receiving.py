"""Writes an uploaded image to a datastore, and keeps what has arrived of one that can go on."""

import asyncio
import hashlib
import os
import shutil
import socket
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from moorage_core.api.operation import Deadline
from moorage_core.contracts.common import MIB, UploadId
from moorage_core.contracts.host import StoreImage
from moorage_core.contracts.storage import Upload
from moorage_core.errors import Conflict, Invalid, MoorageError, Timeout
from moorage_core.jobs import Progress
from moorage_core.state import sync_path
from moorage_hostd.datastore import Datastore
from moorage_hostd.layout import Layout, image_disk, plain_size, upload_file

MAX_UNFINISHED = 32
_SENDER_PATIENCE_S = 90
_NOTE_EVERY_S = 10

Arrived = Callable[[int], Awaitable[None]]


async def receive(
    stream: socket.socket, datastore: Datastore, disk: Path, request: StoreImage, progress: Progress
) -> None:
    """Ends with the whole image at `disk`."""
    if request.upload_id:
        await _receive_resumably(stream, datastore, disk, request, request.upload_id, progress)
    elif request.offset:
        raise Invalid("An upload can go on from an `offset` only with its `upload_id`.")
    else:
        await progress.cancellable(_copy(stream, datastore, disk, request, progress, None))
    if request.sha256:
        progress.report(98, "Comparing the checksum")
        hashing = datastore.files.run(partial(_sha256, disk), Deadline.TRANSFER)
        if (found := await progress.cancellable(hashing)) != request.sha256.lower():
            raise Invalid(f"The file has the SHA-256 {found}, and not the one that was given.")


def discard(layout: Layout, id: UploadId) -> None:
    layout.confirm()
    # The data goes first: without its description, nothing would list it.
    image_disk(layout.upload_folder(id)).unlink(missing_ok=True)
    with suppress(FileNotFoundError):
        shutil.rmtree(layout.upload_folder(id))


async def _receive_resumably(
    stream: socket.socket,
    datastore: Datastore,
    disk: Path,
    request: StoreImage,
    id: UploadId,
    progress: Progress,
) -> None:
    files, folder = datastore.files, datastore.layout.upload_folder(id)
    others = [each for each in datastore.status.uploads if each.id != id]
    if len(others) >= MAX_UNFINISHED:
        raise Conflict(f"The datastore holds {MAX_UNFINISHED} unfinished uploads. Discard one.")
    upload = await files.run(partial(_open, folder, id, request))
    noted_at = time.monotonic()

    async def arrived(count: int) -> None:
        nonlocal upload, noted_at
        upload = replace(upload, received_bytes=count)
        if time.monotonic() - noted_at > _NOTE_EVERY_S:
            await files.run(partial(_note, folder, upload), Deadline.LONG)
            noted_at = time.monotonic()

    try:
        copying = _copy(stream, datastore, image_disk(folder), request, progress, arrived)
        await progress.cancellable(copying)
    except MoorageError:
        with suppress(MoorageError):  # The last note stands.
            await files.run(partial(_note, folder, upload), Deadline.LONG)
        await datastore.survey()
        raise
    await files.run(lambda: image_disk(folder).rename(disk))
    await files.run(partial(discard, datastore.layout, id))


def _open(folder: Path, id: UploadId, request: StoreImage) -> Upload:
    upload = Upload(
        id=id,
        name=request.name,
        format=request.format,
        size_bytes=request.size_bytes,
        received_bytes=request.offset,
    )
    if request.offset:
        kept = upload_file(folder).read()
        same = kept and replace(kept, received_bytes=request.offset) == upload
        if kept is None or not same or not image_disk(folder).exists():
            raise Conflict("The datastore has no such unfinished upload. Send it from the start.")
        if kept.received_bytes < request.offset:
            raise Conflict(f"Only {kept.received_bytes} bytes had arrived. Go on from there.")
    folder.mkdir(parents=True, exist_ok=True)
    upload_file(folder).write(upload)
    return upload


def _note(folder: Path, upload: Upload) -> None:
    sync_path(image_disk(folder))
    upload_file(folder).write(upload)


async def _copy(
    stream: socket.socket,
    datastore: Datastore,
    disk: Path,
    request: StoreImage,
    progress: Progress,
    arrived: Arrived | None,
) -> None:
    async def report(count: int) -> None:
        progress.report(98 * count // request.size_bytes, "Receiving the image")
        if arrived:
            await arrived(count)

    await receive_file(stream, datastore, disk, request.offset, request.size_bytes, report)


async def receive_file(
    stream: socket.socket,
    datastore: Datastore,
    disk: Path,
    received: int,
    size: int,
    arrived: Arrived,
) -> None:
    loop = asyncio.get_running_loop()
    stream.setblocking(False)
    await datastore.files.run(partial(_make_holes, disk, received, size), Deadline.LONG)
    while True:
        try:
            chunk = await asyncio.wait_for(loop.sock_recv(stream, MIB), _SENDER_PATIENCE_S)
        except TimeoutError:
            raise Timeout(f"The upload stalled after {received} of {size} bytes.") from None
        if not chunk:
            break
        if received + len(chunk) > size:
            raise Invalid(f"The upload is longer than the {size} bytes that were announced.")
        if chunk != bytes(len(chunk)):  # Zeroes stay a hole.
            await datastore.files.run(partial(_write_at, disk, received, chunk))
        received += len(chunk)
        await arrived(received)
    if received < size:
        raise Invalid(f"The upload ended after {received} of {size} bytes.")


def _make_holes(disk: Path, start: int, end: int) -> None:
    if not start:
        disk.touch()
    plain_size(disk)
    os.truncate(disk, start)
    os.truncate(disk, end)


def _write_at(disk: Path, offset: int, chunk: bytes) -> None:
    """Opens the file each time: a descriptor kept between calls would have no safe closer."""
    with disk.open("r+b") as file:
        file.seek(offset)
        file.write(chunk)


def _sha256(disk: Path) -> str:
    with disk.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
