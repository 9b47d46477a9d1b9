"""Lists, chooses and saves the files of a controller's backups."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Annotated, BinaryIO

import typer

from moorage_cli.output import local_unix_time, print_list, print_result, show_bytes
from moorage_cli.transfers import whole_file
from moorage_core.contracts import recovery
from moorage_core.errors import Conflict, Failed, NotFound

Name = Annotated[str | None, typer.Argument(help="The backup's file name. By default, the newest.")]


def choose_backup(stored: recovery.StoredBackups, name: str | None) -> recovery.StoredBackup:
    for each in stored.items:
        if name in (None, each.name):
            return each
    raise NotFound(f"There is no backup {name}." if name else "No backup was found.")


async def save_backup(
    backup: recovery.MadeBackup | recovery.StoredBackup,
    output: Path,
    read: Callable[[int], Awaitable[recovery.Piece]],
) -> Path:
    path = output / Path(backup.name).name if await asyncio.to_thread(output.is_dir) else output
    with new_secret_file(path) as file:
        while file.tell() < backup.size_bytes:
            if not file.write((await read(file.tell())).content):
                raise Failed(f"{backup.name} ended after {file.tell()} bytes.")
    return path


def print_saved(path: Path, as_json: bool) -> None:
    print_result({"path": str(path)}, f"Saved {path} ({show_bytes(path.stat().st_size)}).", as_json)


def print_backups(stored: recovery.StoredBackups, as_json: bool) -> None:
    print_list(
        stored.items,
        {
            "name": lambda each: each.name,
            "datastore": lambda each: each.datastore,
            "written": lambda each: local_unix_time(each.modified_at),
            "size": lambda each: show_bytes(each.size_bytes),
        },
        "No backups.",
        as_json,
    )


def new_secret_file(path: Path) -> AbstractContextManager[BinaryIO]:
    if path.exists():
        raise Conflict(f"{path} already exists.")
    return whole_file(path, 0o600)
