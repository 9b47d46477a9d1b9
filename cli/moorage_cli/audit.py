"""`moorage audit`: listing, exporting and verifying the audit record."""

import re
import sys
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Annotated, BinaryIO
from uuid import UUID

import typer

from moorage_cli.activity import Limit, Offset, print_audit
from moorage_cli.calls import with_api, with_client
from moorage_cli.output import Json, print_json, printable, say
from moorage_cli.transfers import whole_file
from moorage_core.api.controller import ControllerApi
from moorage_core.contracts.audit import ExportAudit, ExportFormat, ListAudit, VerifyAudit
from moorage_core.contracts.tasks import AuditOutcome
from moorage_core.errors import Failed, Invalid

app = typer.Typer()

Actor = Annotated[str | None, typer.Option(help="A user's name, or system.")]
Action = Annotated[str | None, typer.Option(help="Such as create_vm or vm.failover.")]
Outcome = Annotated[AuditOutcome | None, typer.Option(help="Only those that ended so.")]
Since = Annotated[str | None, typer.Option(help="Such as 2030-01-31, '2030-01-31 08:00', or 2h.")]
Until = Annotated[str | None, typer.Option(help="Up to just before this time.")]
Search = Annotated[str | None, typer.Option(help="Text in the actor, source, action or detail.")]
RequestId = Annotated[UUID | None, typer.Option(help="The entries of one request.")]

_SECONDS = {"s": 1, "m": 60, "min": 60, "h": 3600, "d": 86400, "w": 7 * 86400}


def add_commands(root: typer.Typer) -> None:
    root.add_typer(app, name="audit")


def parse_time(text: str | None) -> datetime | None:
    """A time with no zone is this machine's."""
    if text is None:
        return None
    with suppress(ValueError, OverflowError):
        if span := re.fullmatch(rf"([0-9]{{1,9}}) *({'|'.join(_SECONDS)})", text.strip().lower()):
            return datetime.now(UTC) - timedelta(seconds=int(span[1]) * _SECONDS[span[2]])
        return datetime.fromisoformat(text.strip().upper()).astimezone(UTC)
    raise Invalid(
        f"{text!r} is not a time. Give 2030-01-31, 2030-01-31 08:00, 2030-01-31T08:00Z, "
        "or how long ago: 30m, 2h, 7d."
    )


@app.callback(invoke_without_command=True)
def entries(
    context: typer.Context,
    limit: Limit = 30,
    offset: Offset = 0,
    actor: Actor = None,
    action: Action = None,
    outcome: Outcome = None,
    since: Since = None,
    until: Until = None,
    search: Search = None,
    request: RequestId = None,
    as_json: Json = False,
) -> None:
    """List the audit record, newest first; or export or verify it."""
    wanted = ListAudit(
        limit=limit,
        offset=offset,
        actor=actor,
        action=action,
        outcome=outcome,
        since=parse_time(since),
        until=parse_time(until),
        search=search,
        request_id=request,
    )
    if context.invoked_subcommand is None:
        print_audit(wanted, as_json)
    elif as_json or wanted != ListAudit(limit=30):
        raise Invalid(f"Put the options after `{context.invoked_subcommand}`.")


@app.command()
def export(
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="By default, standard output.")
    ] = None,
    format: Annotated[
        ExportFormat | None, typer.Option(help="By default, csv for a .csv file, or else json.")
    ] = None,
    actor: Actor = None,
    action: Action = None,
    outcome: Outcome = None,
    since: Since = None,
    until: Until = None,
    search: Search = None,
    request: RequestId = None,
) -> None:
    """Write every matching entry, oldest first."""
    wanted = ExportAudit(
        format=format or ("csv" if output and output.suffix.lower() == ".csv" else "json"),
        actor=actor,
        action=action,
        outcome=outcome,
        since=parse_time(since),
        until=parse_time(until),
        search=search,
        request_id=request,
    )

    def download(file: BinaryIO) -> None:
        with_client(lambda client: client.download(ControllerApi.export_audit, wanted, file.write))

    if output is None:
        download(sys.stdout.buffer)
        return
    with whole_file(output) as file:
        download(file)
    say(f"Wrote {output}.")


@app.command()
def verify(
    head: Annotated[
        str | None, typer.Option(help="The head that an earlier run printed. It must be there.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Check the hash chain, and fail if an entry was changed, removed or moved."""
    verdict = with_api(lambda api: api.verify_audit(VerifyAudit(head=head and head.strip())))
    if as_json:
        print_json(verdict)
    elif verdict.intact:
        print(f"The chain of {verdict.entries:,} entries is intact.")
        print(printable(f"Head: {verdict.head}"))
        say("Keep the head elsewhere. With it, --head later shows that nothing up to it is gone.")
    if not verdict.intact:
        count = f"{verdict.fault_count} fault{'s' * (verdict.fault_count > 1)}"
        raise Failed("\n".join([f"The audit record has {count}.", *verdict.faults]))
