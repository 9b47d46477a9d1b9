"""`moorage vm copy-in` and `copy-out`."""

import os
from pathlib import Path, PureWindowsPath
from typing import Annotated, BinaryIO

import typer

from moorage_cli.calls import with_api
from moorage_cli.lookup import VmArgument, vm_named
from moorage_cli.output import Json, print_result, printable, show_bytes
from moorage_cli.transfers import whole_file
from moorage_cli.waiting import progress_bar
from moorage_core.api.controller import ControllerApi
from moorage_core.contracts.common import VmId
from moorage_core.contracts.guest import (
    FILE_PART_BYTES,
    MAX_FILE_BYTES,
    ReadGuestFile,
    WriteGuestFile,
)
from moorage_core.errors import Failed, Invalid, MoorageError, TooLarge

app = typer.Typer()

GuestPath = Annotated[str, typer.Argument(help="The file's absolute path in the guest.")]


@app.command()
def copy_in(
    vm: VmArgument,
    file: Annotated[
        Path, typer.Argument(exists=True, dir_okay=False, help="A file on this machine.")
    ],
    guest_path: GuestPath,
    as_json: Json = False,
) -> None:
    """Copy a file of up to 1 GiB into a guest. After a final slash, it keeps its name."""
    if guest_path.endswith(("/", "\\")):
        guest_path += file.name
    size = file.stat().st_size
    _refuse_beyond_limit(str(file), size)
    found = vm_named(vm)
    with file.open("rb") as source:
        sent = with_api(lambda api: _send(api, found.id, guest_path, source, size))
    sentence = f"Copied {show_bytes(sent)} to {guest_path} in {found.name}."
    print_result({"path": guest_path, "size_bytes": sent}, sentence, as_json)


@app.command()
def copy_out(
    vm: VmArgument,
    guest_path: GuestPath,
    file: Annotated[Path, typer.Argument(help="A file to write or replace, or a directory.")],
    as_json: Json = False,
) -> None:
    """Copy a file of up to 1 GiB out of a guest. It appears whole, or not at all."""
    if file.is_dir():
        file /= PureWindowsPath(guest_path).name  # Which splits at both kinds of slash.
    if file.exists() and not file.is_file():
        raise Invalid(f"{file} is not a regular file, so it cannot be replaced.")
    target = file.resolve()
    if not os.access(target.parent, os.W_OK) or not target.parent.is_dir():
        raise Invalid(f"{target.parent} is not a directory that you can write to.")
    found = vm_named(vm)
    with whole_file(target) as sink:
        size = with_api(lambda api: _fetch(api, found.id, guest_path, sink))
    sentence = f"Copied {show_bytes(size)} to {file}."
    print_result({"path": str(file), "size_bytes": size}, sentence, as_json)


async def _send(api: ControllerApi, id: VmId, path: str, source: BinaryIO, size: int) -> int:
    sent = 0
    with progress_bar() as bar:
        row = bar.add_task(printable(f"Copy to {path}"), total=size or None)
        # The first part goes even if it is empty: it creates the file.
        while (part := source.read(FILE_PART_BYTES)) or not sent:
            try:
                _refuse_beyond_limit(source.name, sent + len(part))
                await api.write_guest_file(WriteGuestFile(id=id, path=path, offset=sent, data=part))
            except MoorageError as error:
                if not sent:
                    raise
                raise type(error)(f"{error} {path} in the guest is incomplete.") from None
            if not part:
                break
            sent += len(part)
            bar.update(row, completed=sent)
    return sent


async def _fetch(api: ControllerApi, id: VmId, path: str, sink: BinaryIO) -> int:
    size = 0
    with progress_bar() as bar:
        row = bar.add_task("", total=None)
        while True:
            part = await api.read_guest_file(ReadGuestFile(id=id, path=path, offset=size))
            size += len(part.data)
            _refuse_beyond_limit(path, size)
            sink.write(part.data)
            if part.end:
                return size
            if not part.data:
                raise Failed(f"The guest stopped giving {path} after {size} bytes.")
            bar.update(row, description=printable(f"Copy {path}: {show_bytes(size)}"))


def _refuse_beyond_limit(name: str, size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise TooLarge(f"{name} is larger than 1 GiB, the most that goes through the guest agent.")
