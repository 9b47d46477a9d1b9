"""`moorage session`."""

from typing import Annotated
from uuid import UUID

import typer

from moorage_cli.calls import with_api
from moorage_cli.lookup import every
from moorage_cli.output import Json, local_time, print_list, print_result
from moorage_core.contracts import people
from moorage_core.contracts.people import Ref

sessions = typer.Typer(no_args_is_help=True)

Everybody = Annotated[bool, typer.Option("--all", help="Among everybody's, and not only yours.")]


@sessions.command("list")
def list_sessions(everybody: Everybody = False, as_json: Json = False) -> None:
    """List the browser sessions and API tokens that work now."""
    request = people.ListLogins()
    print_list(
        with_api(
            lambda api: every(api.list_sessions if everybody else api.list_own_sessions, request)
        ),
        {
            "user": lambda each: each.username,
            "kind": lambda each: each.kind + (" (this one)" if each.current else ""),
            "name": lambda each: each.name or None,
            "last used": lambda each: local_time(each.used_at) if each.used_at else "not recorded",
            "from": lambda each: each.used_from or None,
            "expires": lambda each: each.expires_at and local_time(each.expires_at),
            "id": lambda each: each.id,
        },
        "No sessions.",
        as_json,
    )


@sessions.command()
def revoke(
    id: Annotated[UUID, typer.Argument(help="As `session list` shows it.")],
    everybody: Everybody = False,
    as_json: Json = False,
) -> None:
    """End a session or a token, with its open consoles and streams."""
    done = with_api(lambda api: (api.end_session if everybody else api.end_own_session)(Ref(id=id)))
    print_result(done, f"Ended {id}.", as_json)
