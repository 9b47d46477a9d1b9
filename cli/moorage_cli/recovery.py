"""`moorage controller backup` and `controller restore`."""

import asyncio
import os
import time
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import IO, Annotated, BinaryIO

import typer

from moorage_cli import diagnostics
from moorage_cli.calls import with_api
from moorage_cli.connection import Login, saved_client, trusted_login
from moorage_cli.hosts import rotate_token as rotate_token
from moorage_cli.lookup import find_datastore
from moorage_cli.output import (
    Json,
    local_time,
    local_unix_time,
    print_details,
    print_list,
    print_result,
    say,
    show_bytes,
)
from moorage_cli.prompts import Fingerprint, ask_password
from moorage_core.api.controller import ControllerApi
from moorage_core.api.host import PairingApi
from moorage_core.backup_cipher import decrypt
from moorage_core.contracts import recovery
from moorage_core.contracts.common import Nothing
from moorage_core.errors import Conflict, Failed, MoorageError, NotFound, Timeout, TooLarge
from moorage_core.http.files import read_chunks

backup = typer.Typer(help="Back the controller up, and fetch its backups.", no_args_is_help=True)

Name = Annotated[str | None, typer.Argument(help="The backup's file name. By default, the newest.")]
Source = Annotated[
    str | None, typer.Option("--datastore", help="By default, that of the schedule.")
]
_RESTART_S = 300


def add_commands(app: typer.Typer) -> None:
    diagnostics.controller.add_typer(backup, name="backup")
    diagnostics.controller.command()(restore)


@backup.command()
def create(output: diagnostics.Output = Path(), as_json: Json = False) -> None:
    """Make a backup, and save it. Asks for a passphrase, or reads standard input."""
    request = recovery.MakeBackup(passphrase=ask_password("The passphrase", twice=True))

    async def run(api: ControllerApi) -> Path:
        made = await api.make_controller_backup(request)
        return await _save(
            made,
            output,
            lambda at: api.read_controller_backup(recovery.ReadMadeBackup(id=made.id, offset=at)),
        )

    _print_saved(with_api(run), as_json)


@backup.command()
def schedule(
    datastore: Annotated[str, typer.Argument(help="Best one that outlasts the controller's host.")],
    every_hours: int = 24,
    keep: Annotated[int, typer.Option(help="How many of the newest stay.")] = 7,
    same_passphrase: Annotated[
        bool, typer.Option("--same-passphrase", help="Keep the one that is set.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Back up to a datastore at an interval. Asks for a passphrase, or reads standard input."""
    passphrase = None if same_passphrase else ask_password("The passphrase", twice=True)

    async def run(api: ControllerApi) -> recovery.BackupStatus:
        id = (await find_datastore(api, datastore)).id
        return await api.set_backup_schedule(
            recovery.SetBackupSchedule(
                datastore_id=id, every_hours=every_hours, keep=keep, passphrase=passphrase
            )
        )

    print_result(with_api(run), "Backups are scheduled, and the first begins now.", as_json)


@backup.command()
def unschedule(as_json: Json = False) -> None:
    """Stop the scheduled backups. Their files stay."""
    ended = with_api(lambda api: api.end_backup_schedule(Nothing()))
    print_result(ended, "No more backups are scheduled.", as_json)


@backup.command("run")
def run_now(as_json: Json = False) -> None:
    """Make the next scheduled backup now."""
    ran = with_api(lambda api: api.run_backup_schedule(Nothing()))
    print_result(ran, "The backup is on the datastore.", as_json)


@backup.command()
def status(as_json: Json = False) -> None:
    """Show the schedule, and what a restore has left to settle."""

    async def run(api: ControllerApi) -> tuple[recovery.BackupStatus, object]:
        now = await api.get_backup_status(Nothing())
        with suppress(NotFound):
            if now.schedule:
                return now, (await find_datastore(api, str(now.schedule.datastore_id))).name
        return now, now.schedule and now.schedule.datastore_id

    now, datastore = with_api(run)
    details: dict[str, object] = {"Schedule": "none"}
    if plan := now.schedule:
        details = {
            "Schedule": f"every {plan.every_hours} h to {datastore}, keeping {plan.keep}",
            "Last backup": local_time(plan.succeeded_at) if plan.succeeded_at else "none yet",
            "Next due": local_time(plan.due_at),
            "Failure": plan.failure or None,
        }
    details["Restored from"] = now.restored_from and local_time(now.restored_from)
    details["Warnings"] = " ".join(now.warnings) or None
    print_details(now, details, as_json)


@backup.command("list")
def list_backups(datastore: Source = None, as_json: Json = False) -> None:
    """List the backups on a datastore."""
    _print_backups(with_api(lambda api: _stored(api, datastore)), as_json)


@backup.command()
def download(
    name: Name = None,
    datastore: Source = None,
    output: diagnostics.Output = Path(),
    as_json: Json = False,
) -> None:
    """Save a backup that is on a datastore."""

    async def run(api: ControllerApi) -> Path:
        found = _choose(await _stored(api, datastore), name)

        def read(at: int) -> Awaitable[recovery.Piece]:
            id = found.datastore_id
            return api.read_stored_backup(
                recovery.ReadStoredBackup(datastore_id=id, name=found.name, offset=at)
            )

        return await _save(found, output, read)

    _print_saved(with_api(run), as_json)


@backup.command()
def rescue(
    address: Annotated[str, typer.Argument(help="A host that has the datastore.")],
    name: Name = None,
    only_list: Annotated[bool, typer.Option("--list", help="List them, and save none.")] = False,
    fingerprint: Fingerprint = None,
    output: diagnostics.Output = Path(),
    as_json: Json = False,
) -> None:
    """Save a backup straight from a host, with no controller. Asks for its admin password."""
    trusted, password = (
        trusted_login(address, fingerprint),
        ask_password("The host's admin password"),
    )

    async def run() -> None:
        async with saved_client(trusted) as client:
            host = PairingApi(client)
            stored = await host.list_backups_with_password(
                recovery.ListWithPassword(password=password)
            )
            if only_list:
                return _print_backups(stored, as_json)
            found = _choose(stored, name)

            def read(at: int) -> Awaitable[recovery.Piece]:
                return host.read_backup_with_password(
                    recovery.ReadWithPassword(
                        password=password,
                        datastore_id=found.datastore_id,
                        name=found.name,
                        offset=at,
                    )
                )

            return _print_saved(await _save(found, output, read), as_json)

    asyncio.run(run())


@backup.command()
def verify(
    file: Path,
    decrypt_to: Annotated[
        Path | None, typer.Option(help="Also write the gzip tar, with every secret in it, here.")
    ] = None,
) -> None:
    """Check that a backup is whole, and that you know its passphrase. Needs no controller."""
    with (
        file.open("rb") as source,
        _new_file(decrypt_to) if decrypt_to else Path(os.devnull).open("wb") as sink,
    ):
        decrypt(source, sink, ask_password("The passphrase"))
    say(f"{file} is whole, and that is its passphrase.")


def restore(
    address: Annotated[str, typer.Argument(help="A controller that has never had a host.")],
    file: Path,
    fingerprint: Fingerprint = None,
    as_json: Json = False,
) -> None:
    """Restore a backup on a new controller.

    Asks for the appliance's admin password and then the passphrase, or reads standard input.
    """
    if (size := file.stat().st_size) > recovery.MAX_BACKUP_BYTES:
        raise TooLarge(f"{file} is larger than 2 GiB, which no backup of a controller is.")
    trusted = trusted_login(address, fingerprint)
    request = recovery.BeginRestore(
        appliance_password=ask_password("The appliance's admin password"),
        passphrase=ask_password("The backup's passphrase"),
        size_bytes=size,
    )

    async def run(source: BinaryIO) -> recovery.Restored:
        async with saved_client(trusted) as client:
            ticket = await ControllerApi(client).begin_restore(request)
            sent = recovery.SendBackup(token=ticket.token)
            restored = await client.upload(ControllerApi.send_backup, sent, read_chunks(source))
        await _until_restarted(Login(trusted.url, restored.fingerprint, token=""))
        return restored

    with file.open("rb") as source:
        restored = asyncio.run(run(source))
    sentence = (
        f"Restored the backup of {local_time(restored.made_at)}. Sign in as you did then; "
        f"the certificate now has the fingerprint {restored.fingerprint}."
    )
    print_result(restored, sentence, as_json)


async def _until_restarted(restored: Login) -> None:
    give_up = time.monotonic() + _RESTART_S
    while time.monotonic() < give_up:
        await asyncio.sleep(1)
        with suppress(MoorageError):
            async with saved_client(restored) as client:
                await ControllerApi(client).get_welcome(Nothing())
                return
    raise Timeout("The backup was restored, but the controller has not started. See its console.")


async def _stored(api: ControllerApi, datastore: str | None) -> recovery.StoredBackups:
    id = (await find_datastore(api, datastore)).id if datastore else None
    return await api.list_stored_backups(recovery.ListStoredBackups(datastore_id=id))


def _choose(stored: recovery.StoredBackups, name: str | None) -> recovery.StoredBackup:
    for each in stored.items:
        if name in (None, each.name):
            return each
    raise NotFound(f"There is no backup {name}." if name else "No backup was found.")


async def _save(
    backup: recovery.MadeBackup | recovery.StoredBackup,
    output: Path,
    read: Callable[[int], Awaitable[recovery.Piece]],
) -> Path:
    path = output / Path(backup.name).name if await asyncio.to_thread(output.is_dir) else output
    with _new_file(path) as file:
        while file.tell() < backup.size_bytes:
            if not file.write((await read(file.tell())).content):
                raise Failed(f"{backup.name} ended after {file.tell()} bytes.")
    return path


@contextmanager
def _new_file(path: Path) -> Iterator[IO[bytes]]:
    """Only its owner can read it, and it gets its name once it is whole."""
    if path.exists():
        raise Conflict(f"{path} already exists.")
    with NamedTemporaryFile(dir=path.parent, prefix=".moorage-", delete=False) as file:
        try:
            yield file
            file.flush()
            os.fsync(file.fileno())
            Path(file.name).rename(path)
        finally:
            Path(file.name).unlink(missing_ok=True)


def _print_saved(path: Path, as_json: bool) -> None:
    print_result({"path": str(path)}, f"Saved {path} ({show_bytes(path.stat().st_size)}).", as_json)


def _print_backups(stored: recovery.StoredBackups, as_json: bool) -> None:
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
