"""`--estate`, which turns a command to another estate's objects; and `moorage estate reach`."""

import inspect
from collections.abc import Callable
from contextlib import suppress
from functools import wraps
from typing import Annotated, Any

import typer

from moorage_cli import affinity, backup_jobs, estates, vms
from moorage_cli.connection import FAR, FarEstate, with_api
from moorage_cli.estate_lookup import find_estate
from moorage_cli.output import Json, local_time, print_json, print_list, printable, say
from moorage_core.api.controller import ControllerApi
from moorage_core.contracts.common import Nothing
from moorage_core.errors import Forbidden, NotFound

_OPTION = Annotated[
    str | None, typer.Option(help="The name or id of the estate that owns it, if not this one.")
]


def add_commands(_: typer.Typer) -> None:
    """Last, so that it finds every command."""
    estates.app.command()(reach)
    for group in (vms.app, affinity.app, backup_jobs.app):
        _offer_estate(group)


def reach(as_json: Json = False) -> None:
    """List the estates that may power and enter our guests, and those whose guests we may."""
    report = with_api(lambda api: api.get_reach(Nothing()))
    if as_json:
        print_json(report)
        return
    print_list(
        report.holders,
        {
            "holds reach here": lambda each: each.name,
            "minted": lambda each: local_time(each.minted_at),
            "renews": lambda each: local_time(each.renews_at),
            "last used": lambda each: each.last_used_at and local_time(each.last_used_at),
            "also shared": lambda each: ", ".join(each.shared) or None,
            "hosts not yet told": lambda each: ", ".join(each.hosts_behind) or None,
        },
        "No estate holds reach into this one.",
        as_json,
    )
    for held in report.held:
        until = held.expires_at and f"credentials until {local_time(held.expires_at)}."
        print(printable(f"Our reach into {held.name}: {until or f'none yet. {held.problem}'}"))
    if report.hosts_to_drop:
        hosts = ", ".join(report.hosts_to_drop)
        say(f"Warning: {hosts} may hold withdrawn credentials until they answer again.")


def _offer_estate(group: typer.Typer) -> None:
    for command in group.registered_commands:
        assert command.callback
        command.callback = _with_estate(command.callback)
    for inner in group.registered_groups:
        assert inner.typer_instance
        _offer_estate(inner.typer_instance)


def _with_estate(command: Callable[..., None]) -> Callable[..., None]:
    @wraps(command)
    def run(*, estate: str | None = None, **arguments: Any) -> None:
        chosen = FAR.set(None if estate is None else with_api(lambda api: _find(api, estate)))
        try:
            command(**arguments)
        finally:
            FAR.reset(chosen)

    signature = inspect.signature(command)
    option = inspect.Parameter(
        "estate", inspect.Parameter.KEYWORD_ONLY, default=None, annotation=_OPTION
    )
    run.__signature__ = signature.replace(parameters=[*signature.parameters.values(), option])  # type: ignore[attr-defined]
    run.__annotations__ = {**command.__annotations__, "estate": _OPTION}
    return run


async def _find(api: ControllerApi, typed: str) -> FarEstate | None:
    """None for this estate, so that a script can pass on any row of `fleet vm list`."""
    try:
        found = await find_estate(api, typed)
    except NotFound:
        with suppress(Forbidden):
            own = await api.get_own_estate(Nothing())
            if typed == own.name or typed.lower() == str(own.id):
                return None
        raise
    return FarEstate(found.id, found.name)
