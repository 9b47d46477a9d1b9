"""Looking into an appliance that has no shell: `moorage host logs` and its like."""

from pathlib import Path
from typing import Annotated, Any

import typer

from moorage_cli.calls import with_api
from moorage_cli.lookup import HostArgument, host_to_examine
from moorage_cli.output import (
    Json,
    print_json,
    print_list,
    print_log_entry,
    print_result,
    printable,
)
from moorage_core.contracts.appliance import (
    InspectHostBus,
    Logs,
    ReadHostLogs,
    ReadLogs,
    SupportBundle,
)
from moorage_core.contracts.common import HostId, Nothing
from moorage_core.contracts.fleet import HostRef
from moorage_core.errors import Conflict, Failed
from moorage_core.state import write_atomically

host = typer.Typer()
controller = typer.Typer(no_args_is_help=True)

Unit = Annotated[str | None, typer.Option("--unit", "-u", help="Such as moorage-hostd.")]
Lines = Annotated[int, typer.Option("--lines", "-n", help="How many of the newest, up to 5000.")]
Search = Annotated[str | None, typer.Option(help="Only entries with this text.")]
# The controller checks these words, and names the ones that it takes.
Priority = Annotated[
    Any,
    typer.Option(
        "--priority", "-p", parser=str.lower, metavar="LEVEL", help="err, warning, info, debug..."
    ),
]
Output = Annotated[Path, typer.Option("--output", "-o", help="A new file, or a folder.")]


@host.command("logs")
def host_logs(
    host: HostArgument,
    unit: Unit = None,
    lines: Lines = 200,
    priority: Priority = "info",
    search: Search = None,
    as_json: Json = False,
) -> None:
    """Show a host's journal."""
    request = ReadHostLogs(
        id=_id_of(host), unit=unit, lines=lines, priority=priority, search=search
    )
    _print_logs(with_api(lambda api: api.read_host_logs(request)), as_json)


@controller.command("logs")
def controller_logs(
    unit: Unit = None,
    lines: Lines = 200,
    priority: Priority = "info",
    search: Search = None,
    as_json: Json = False,
) -> None:
    """Show the controller's journal."""
    request = ReadLogs(unit=unit, lines=lines, priority=priority, search=search)
    _print_logs(with_api(lambda api: api.read_controller_logs(request)), as_json)


@host.command()
def units(host: HostArgument, as_json: Json = False) -> None:
    """List a host's services and sockets, failed ones first."""
    request = HostRef(id=_id_of(host))
    print_list(
        with_api(lambda api: api.list_host_units(request)).units,
        {
            "unit": lambda unit: unit.name,
            "state": lambda unit: f"{unit.state} ({unit.detail})",
            "description": lambda unit: unit.description,
        },
        "No units.",
        as_json,
    )


@host.command()
def busctl(
    host: HostArgument,
    verb: Annotated[
        Any,
        typer.Argument(parser=str, metavar="list|tree|introspect|get-property", help="What to do."),
    ],
    service: Annotated[str | None, typer.Argument(help="Such as io.moorage.Host1.")] = None,
    path: Annotated[str | None, typer.Argument(help="Such as /io/moorage/Host1.")] = None,
    interface: Annotated[
        str | None, typer.Argument(help="For get-property, or to narrow introspect.")
    ] = None,
    property: Annotated[str | None, typer.Argument(help="For get-property.")] = None,
    as_json: Json = False,
) -> None:
    """Look at a host's system bus, as busctl would. It calls no method."""
    request = InspectHostBus(
        id=_id_of(host),
        verb=verb,
        service=service,
        path=path,
        interface=interface,
        property=property,
    )
    reply = with_api(lambda api: api.inspect_host_bus(request))
    if as_json:
        print_json(reply)
    else:
        print(printable(reply.text, keep_lines=True), end="")


@host.command()
def network_check(host: HostArgument, as_json: Json = False) -> None:
    """Check a host's link, gateway, DNS, time and way to the controller. Fails if one does."""
    request = HostRef(id=_id_of(host))
    checks = with_api(lambda api: api.check_host_network(request)).checks
    print_list(
        checks,
        {"check": lambda c: c.name, "outcome": lambda c: c.outcome, "detail": lambda c: c.detail},
        "No checks.",
        as_json,
    )
    if failed := [check.name for check in checks if check.outcome == "failed"]:
        raise Failed(f"These checks failed: {', '.join(failed)}.")


@host.command("support-bundle")
def host_bundle(host: HostArgument, output: Output = Path(), as_json: Json = False) -> None:
    """Save a host's logs and state, without secrets."""
    request = HostRef(id=_id_of(host))
    _save(with_api(lambda api: api.make_host_bundle(request)), output, as_json)


@controller.command("support-bundle")
def controller_bundle(output: Output = Path(), as_json: Json = False) -> None:
    """Save the controller's logs and state, without secrets."""
    _save(with_api(lambda api: api.make_controller_bundle(Nothing())), output, as_json)


def _id_of(host: str) -> HostId:
    return with_api(lambda api: host_to_examine(api, host))


def _print_logs(logs: Logs, as_json: bool) -> None:
    if as_json:
        print_json(logs.entries)
        return
    for entry in logs.entries:
        print_log_entry(entry.unix_time_us, entry.source, entry.message)


def _save(bundle: SupportBundle, output: Path, as_json: bool) -> None:
    path = output / Path(bundle.file_name).name if output.is_dir() else output
    try:
        write_atomically(path, bundle.content, replace=False)
    except FileExistsError:
        raise Conflict(f"{path} already exists.") from None
    print_result({"path": str(path)}, f"Saved {path}.", as_json)
