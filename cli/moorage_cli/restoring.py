"""What is left to do when a controller is lost: rescue a backup, verify it, and restore it."""

import asyncio
import os
import time
from collections.abc import Awaitable
from contextlib import suppress
from pathlib import Path
from typing import Annotated, BinaryIO

import typer

from moorage_cli import diagnostics
from moorage_cli.connection import Login, saved_client, trusted_login
from moorage_cli.output import Json, local_time, print_result, say
from moorage_cli.prompts import Fingerprint, ask_password
from moorage_cli.recovery_files import (
    Name,
    choose_backup,
    new_secret_file,
    print_backups,
    print_saved,
    save_backup,
)
from moorage_core.api.controller import ControllerApi
from moorage_core.api.host import PairingApi
from moorage_core.backup_cipher import decrypt
from moorage_core.contracts import recovery
from moorage_core.contracts.common import Nothing
from moorage_core.errors import MoorageError, Timeout, TooLarge
from moorage_core.http.files import read_chunks

_RESTART_S = 300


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
                return print_backups(stored, as_json)
            found = choose_backup(stored, name)

            def read(at: int) -> Awaitable[recovery.Piece]:
                return host.read_backup_with_password(
                    recovery.ReadWithPassword(
                        password=password,
                        datastore_id=found.datastore_id,
                        name=found.name,
                        offset=at,
                    )
                )

            return print_saved(await save_backup(found, output, read), as_json)

    asyncio.run(run())


def verify(
    file: Annotated[Path, typer.Argument(help="The backup's file.")],
    decrypt_to: Annotated[
        Path | None, typer.Option(help="Also write the gzip tar, with every secret in it, here.")
    ] = None,
) -> None:
    """Check that a backup is whole, and that you know its passphrase. Needs no controller."""
    with (
        file.open("rb") as source,
        new_secret_file(decrypt_to) if decrypt_to else Path(os.devnull).open("wb") as sink,
    ):
        decrypt(source, sink, ask_password("The passphrase"))
    say(f"{file} is whole, and that is its passphrase.")


def restore(
    address: Annotated[str, typer.Argument(help="A controller that has never had a host.")],
    file: Annotated[Path, typer.Argument(help="The backup's file.")],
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
