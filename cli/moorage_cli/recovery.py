"""`moorage controller backup`."""

from collections.abc import Awaitable
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from moorage_cli import diagnostics
from moorage_cli.calls import with_api
from moorage_cli.hosts import rotate_token as rotate_token
from moorage_cli.lookup import find_datastore
from moorage_cli.output import Json, local_time, print_details, print_result
from moorage_cli.prompts import ask_password
from moorage_cli.recovery_files import Name, choose_backup, print_backups, print_saved, save_backup
from moorage_cli.restoring import rescue, restore, verify
from moorage_core.api.controller import ControllerApi
from moorage_core.contracts import recovery
from moorage_core.contracts.common import Nothing
from moorage_core.errors import NotFound

backup = typer.Typer(help="Back the controller up, and fetch its backups.", no_args_is_help=True)

Source = Annotated[
    str | None, typer.Option("--datastore", help="By default, that of the schedule.")
]


def add_commands(app: typer.Typer) -> None:
    backup.command()(rescue)
    backup.command()(verify)
    diagnostics.controller.add_typer(backup, name="backup")
    diagnostics.controller.command()(restore)


@backup.command()
def create(output: diagnostics.Output = Path(), as_json: Json = False) -> None:
    """Make a backup, and save it. Asks for a passphrase, or reads standard input."""
    request = recovery.MakeBackup(passphrase=ask_password("The passphrase", twice=True))

    async def run(api: ControllerApi) -> Path:
        made = await api.make_controller_backup(request)
        return await save_backup(
            made,
            output,
            lambda at: api.read_controller_backup(recovery.ReadMadeBackup(id=made.id, offset=at)),
        )

    print_saved(with_api(run), as_json)


@backup.command()
def schedule(
    datastore: Annotated[str, typer.Argument(help="Best one that outlasts the controller's host.")],
    every_hours: Annotated[int, typer.Option(help="The hours from one backup to the next.")] = 24,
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
    print_backups(with_api(lambda api: _stored(api, datastore)), as_json)


@backup.command()
def download(
    name: Name = None,
    datastore: Source = None,
    output: diagnostics.Output = Path(),
    as_json: Json = False,
) -> None:
    """Save a backup that is on a datastore."""

    async def run(api: ControllerApi) -> Path:
        found = choose_backup(await _stored(api, datastore), name)

        def read(at: int) -> Awaitable[recovery.Piece]:
            id = found.datastore_id
            return api.read_stored_backup(
                recovery.ReadStoredBackup(datastore_id=id, name=found.name, offset=at)
            )

        return await save_backup(found, output, read)

    print_saved(with_api(run), as_json)


async def _stored(api: ControllerApi, datastore: str | None) -> recovery.StoredBackups:
    id = (await find_datastore(api, datastore)).id if datastore else None
    return await api.list_stored_backups(recovery.ListStoredBackups(datastore_id=id))
