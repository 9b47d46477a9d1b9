"""Turns what was typed into a joined estate."""

from typing import Annotated

import typer

from moorage_cli.lookup import every, pick
from moorage_core.api.controller import ControllerApi
from moorage_core.contracts.estates import Estate
from moorage_core.contracts.tasks import Paged

EstateArgument = Annotated[str, typer.Argument(help="The estate's name or id.")]


async def find_estate(api: ControllerApi, typed: str) -> Estate:
    return pick("joined estate", typed, await every(api.list_estates, Paged()))
