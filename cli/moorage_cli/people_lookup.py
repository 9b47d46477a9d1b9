"""What the commands for users, groups and roles share."""

from typing import Annotated

import typer

from moorage_cli.calls import with_api
from moorage_cli.lookup import every
from moorage_core.contracts import people
from moorage_core.contracts.fleet import ListByName
from moorage_core.errors import NotFound

Name = Annotated[str, typer.Argument(help="Its name or id.")]
Rename = Annotated[str | None, typer.Option("--name", help="A new name.")]


def all_users() -> list[people.Person]:
    return with_api(lambda api: every(api.list_users, ListByName()))


def all_groups() -> list[people.Group]:
    return with_api(lambda api: every(api.list_groups, ListByName()))


def all_roles() -> list[people.AccessRole]:
    return with_api(lambda api: every(api.list_roles, ListByName()))


def changed_list(present: list[str], add: list[str] | None, remove: list[str] | None) -> list[str]:
    if absent := [each for each in remove or [] if each not in present]:
        raise NotFound(f"It does not have {absent[0]}.")
    return sorted({*present, *(add or [])} - set(remove or []))
