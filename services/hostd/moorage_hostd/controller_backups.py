"""Keeps the controller's backups on a datastore. The host cannot read what is in them."""

import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

import msgspec

from moorage_core.api.host import HostApi
from moorage_core.api.operation import Deadline
from moorage_core.bus.server import BusServer
from moorage_core.contracts import recovery
from moorage_core.contracts.common import DatastoreId, Done
from moorage_core.errors import Conflict, Failed, NotFound
from moorage_core.state import sync_path
from moorage_hostd.datastores import Datastores
from moorage_hostd.layout import SHARED_MODE, Layout, plain_size

T = TypeVar("T")


def answer_controller_backups(server: BusServer, datastores: Datastores) -> None:
    async def on(
        id: DatastoreId, work: Callable[[Layout], T], limit: Deadline = Deadline.CALL
    ) -> T:
        datastore = datastores.get(id)
        await datastore.require_ready()
        return await datastore.files.run(lambda: work(datastore.layout), limit)

    async def find(request: recovery.ListStoredBackups) -> recovery.StoredBackups:
        ready = [each.attachment.id for each in datastores if each.status.state == "ready"]
        ids = [request.datastore_id] if request.datastore_id else ready
        found = [each for id in ids for each in await on(id, list_backups)]
        found.sort(key=lambda each: (each.modified_at, each.name), reverse=True)
        return recovery.StoredBackups(items=found)

    server.answer(HostApi.list_controller_backups, find)
    server.answer(
        HostApi.read_controller_backup,
        lambda request: on(request.datastore_id, lambda layout: read_piece(layout, request)),
    )
    server.answer(
        HostApi.write_controller_backup,
        lambda request: on(
            request.datastore_id, lambda layout: write_piece(layout, request), Deadline.LONG
        ),
    )
    server.answer(
        HostApi.delete_controller_backup,
        lambda request: on(request.datastore_id, lambda layout: _delete(layout, request.name)),
    )


def list_backups(layout: Layout) -> list[recovery.StoredBackup]:
    found, datastore = [], layout.confirm().name
    for path in _folder(layout).glob("*.backup"):
        with suppress(msgspec.ValidationError, Failed, FileNotFoundError):
            backup = recovery.StoredBackup(
                name=msgspec.convert(path.name, recovery.BackupName),
                datastore_id=layout.datastore_id,
                datastore=datastore,
                size_bytes=plain_size(path),
                modified_at=int(path.stat().st_mtime),
            )
            found.append(backup)
    return found


def read_piece(layout: Layout, request: recovery.ReadStoredBackup) -> recovery.Piece:
    path = _folder(layout) / request.name
    if not path.exists():
        raise NotFound(f"The datastore has no backup {request.name}.")
    plain_size(path)
    with path.open("rb") as file:
        file.seek(request.offset)
        return recovery.Piece(content=file.read(recovery.READ_BYTES))


def write_piece(layout: Layout, request: recovery.WriteStoredBackup) -> Done:
    folder = _folder(layout)
    draft = folder / f".{request.name}"
    if not request.offset:
        folder.mkdir(exist_ok=True)
        for unfinished in folder.glob(f".{request.name.rpartition('-')[0]}-*"):
            unfinished.unlink(missing_ok=True)
        draft.touch(SHARED_MODE, exist_ok=False)
    end = request.offset + len(request.content)
    if plain_size(draft) != request.offset or end > request.size_bytes:
        raise Conflict(f"That piece is not the next of {request.name}.")
    try:
        with draft.open("r+b") as file:
            file.seek(request.offset)
            file.write(request.content)
            file.flush()
            os.fsync(file.fileno())
    except OSError:
        draft.unlink(missing_ok=True)  # Or it would keep a datastore full until the next backup.
        raise
    if end == request.size_bytes:
        draft.rename(folder / request.name)
        for each in (folder, layout.root):
            sync_path(each)
    return Done()


def _delete(layout: Layout, name: str) -> Done:
    (_folder(layout) / name).unlink(missing_ok=True)
    return Done()


def _folder(layout: Layout) -> Path:
    layout.confirm()
    folder = layout.root / "controller-backups"
    if folder.is_symlink():
        raise Failed(f"{folder} is a link.")
    return folder
