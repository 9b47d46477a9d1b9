"""`moorage vm guest` and `vm exec`."""

import sys
from typing import Annotated

import typer

from moorage_cli.calls import with_api
from moorage_cli.lookup import VmArgument, find_vm
from moorage_cli.output import Json, print_details, print_json, say
from moorage_core.api.controller import ControllerApi
from moorage_core.contracts.guest import GuestFileSystem, GuestInfo
from moorage_core.contracts.host import GuestResult, RunInGuest, VmRef
from moorage_core.sizes import show_mib

_UNSAID = "not reported"


def guest(vm: VmArgument, as_json: Json = False) -> None:
    """Show what a guest says of itself: its system, addresses and file systems."""

    async def ask(api: ControllerApi) -> GuestInfo:
        return await api.get_guest(VmRef(id=(await find_vm(api, vm)).id))

    said = with_api(ask)
    details = {
        "Host name": said.hostname or _UNSAID,
        "System": said.os or _UNSAID,
        "Kernel": said.kernel or _UNSAID,
        "Agent": said.agent_version,
        "Interfaces": _UNSAID if said.interfaces is None else None,
        **{
            f"Interface {i.name}": ", ".join(i.addresses) or "no address"
            for i in said.interfaces or []
        },
        "File systems": _UNSAID if said.file_systems is None else None,
        **{f"File system {each.mount_point}": _usage(each) for each in said.file_systems or []},
    }
    print_details(said, details, as_json)


def run_in_guest(
    vm: VmArgument,
    command: Annotated[list[str], typer.Argument(help="After --, a program and its arguments.")],
    timeout: Annotated[int, typer.Option(help="Seconds to wait for it.")] = 60,
    as_json: Json = False,
) -> None:
    """Run a program through the guest agent, and pass on its output and exit status."""

    async def run(api: ControllerApi) -> GuestResult:
        id = (await find_vm(api, vm)).id
        return await api.run_in_guest(RunInGuest(id=id, argv=command, timeout_s=timeout))

    result = with_api(run)
    if as_json:
        print_json(result)
    else:
        sys.stdout.buffer.write(result.stdout)
        sys.stderr.buffer.write(result.stderr)
    if result.truncated:
        say("The guest agent cut the output short.")
    # A Windows guest's status can be a multiple of 256, which would read as success.
    raise typer.Exit(result.exit_status if 0 <= result.exit_status <= 255 else 255)


def _usage(found: GuestFileSystem) -> str:
    if found.used_mib is None or found.capacity_mib is None:
        return found.type
    return f"{found.type}, {show_mib(found.used_mib)} of {show_mib(found.capacity_mib)} used"
