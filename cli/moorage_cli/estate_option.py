"""`--estate`, which turns a command to another estate's objects."""

import inspect
from collections.abc import Callable
from contextlib import suppress
from functools import wraps
from typing import Annotated, Any

import typer

from moorage_cli.calls import with_api
from moorage_cli.estate_lookup import find_estate
from moorage_cli.far_estate import FAR, FarEstate
from moorage_core.api.controller import ControllerApi
from moorage_core.contracts.common import Nothing
from moorage_core.errors import Forbidden, NotFound

_OPTION = Annotated[
    str | None, typer.Option(help="The name or id of the estate that owns it, if not this one.")
]


def offer_estate(group: typer.Typer) -> None:
    """To the commands that it has by now."""
    for command in group.registered_commands:
        assert command.callback
        command.callback = with_estate(command.callback)
    for inner in group.registered_groups:
        assert inner.typer_instance
        offer_estate(inner.typer_instance)


def with_estate(command: Callable[..., None]) -> Callable[..., None]:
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
