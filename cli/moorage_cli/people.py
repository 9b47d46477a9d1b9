"""`moorage user` and `moorage group`."""

from typing import Annotated
from uuid import UUID

import typer

from moorage_cli.calls import with_api
from moorage_cli.lookup import NameArgument, pick
from moorage_cli.output import Json, print_list, print_result
from moorage_cli.people_lookup import Name, Rename, all_groups, all_users, changed_list
from moorage_cli.prompts import Yes, ask_password, confirm
from moorage_cli.roles import (
    Capabilities,
    Folder,
    GroupOption,
    UserOption,
    add_grant,
    capabilities,
    create_role,
    delete_role,
    edit_role,
    grants,
    list_grants,
    list_roles,
    remove_grant,
    roles,
)
from moorage_cli.sessions import Everybody, list_sessions, revoke, sessions
from moorage_core.contracts import people
from moorage_core.contracts.people import Ref
from moorage_core.errors import Invalid

# Programs import these from here.
__all__ = [
    "Capabilities",
    "Everybody",
    "Folder",
    "GroupOption",
    "UserOption",
    "add_grant",
    "capabilities",
    "create_role",
    "delete_role",
    "edit_role",
    "list_grants",
    "list_roles",
    "list_sessions",
    "remove_grant",
    "revoke",
]

users = typer.Typer(no_args_is_help=True)
groups = typer.Typer(no_args_is_help=True)

Users = Annotated[
    list[str] | None, typer.Option("--member", "--user", help="A user. Can be repeated.")
]
External = Annotated[
    list[str] | None, typer.Option(help="A directory's or provider's group. Can be repeated.")
]


def add_commands(app: typer.Typer) -> None:
    named = {"user": users, "group": groups, "role": roles, "grant": grants, "session": sessions}
    for name, commands in named.items():
        app.add_typer(commands, name=name)


def _user_ids(typed: list[str] | None) -> set[UUID]:
    known = all_users()
    return {pick("user", each, known).id for each in typed or []}


@users.command("list")
def list_users(as_json: Json = False) -> None:
    """List users. One from a directory or a provider appears at their first sign-in."""
    print_list(
        all_users(),
        {
            "name": lambda user: user.name,
            "source": lambda user: user.source,
            "state": lambda user: "disabled" if user.disabled else "enabled",
            "groups": lambda user: ", ".join(user.groups) or None,
        },
        "No users.",
        as_json,
    )


@users.command("create")
def create_user(
    name: Annotated[str, typer.Argument(help="What they sign in as.")], as_json: Json = False
) -> None:
    """Create a local user, who has no role yet. Asks for the password, or reads standard input."""
    request = people.CreateUser(name=name, password=ask_password("Their password", twice=True))
    print_result(with_api(lambda api: api.create_user(request)), f"Created {name}.", as_json)


@users.command()
def disable(user: Name, as_json: Json = False) -> None:
    """End a user's sessions, and refuse their password and tokens."""
    request = people.EditUser(id=pick("user", user, all_users()).id, disabled=True)
    print_result(with_api(lambda api: api.edit_user(request)), f"Disabled {user}.", as_json)


@users.command()
def enable(user: Name, as_json: Json = False) -> None:
    """Let a disabled user in again."""
    request = people.EditUser(id=pick("user", user, all_users()).id, disabled=False)
    print_result(with_api(lambda api: api.edit_user(request)), f"Enabled {user}.", as_json)


@users.command()
def reset_password(user: Name, as_json: Json = False) -> None:
    """Give a user a new password, and end their sessions and tokens."""
    id = pick("user", user, all_users()).id
    request = people.EditUser(id=id, password=ask_password("The new password", twice=True))
    edited = with_api(lambda api: api.edit_user(request))
    print_result(edited, f"Reset the password of {user}.", as_json)


@users.command("delete")
def delete_user(user: Name, yes: Yes = False, as_json: Json = False) -> None:
    """Delete a user."""
    ref = Ref(id=pick("user", user, all_users()).id)
    confirm(f"Delete {user}, with their grants, sessions and tokens?", yes)
    print_result(with_api(lambda api: api.delete_user(ref)), f"Deleted {user}.", as_json)


@groups.command("list")
def list_groups(as_json: Json = False) -> None:
    """List groups."""
    print_list(
        all_groups(),
        {
            "name": lambda group: group.name,
            "members": lambda group: ", ".join(each.name for each in group.members) or None,
            "external groups": lambda group: "; ".join(group.external_groups) or None,
        },
        "No groups.",
        as_json,
    )


@groups.command("create")
def create_group(
    name: NameArgument, member: Users = None, external: External = None, as_json: Json = False
) -> None:
    """Create a group. Members of an external group join it as they sign in."""
    request = people.CreateGroup(
        name=name, member_ids=list(_user_ids(member)), external_groups=external or []
    )
    print_result(with_api(lambda api: api.create_group(request)), f"Created {name}.", as_json)


@groups.command("edit")
def edit_group(
    group: Name,
    name: Rename = None,
    add: Annotated[list[str] | None, typer.Option(help="A user to add. Can be repeated.")] = None,
    remove: Annotated[list[str] | None, typer.Option(help="A user to take out.")] = None,
    add_external: External = None,
    remove_external: External = None,
    as_json: Json = False,
) -> None:
    """Rename a group, or change who is in it."""
    found = pick("group", group, all_groups())
    members = {each.id for each in found.members if not each.mapped}
    dropped = _user_ids(remove)
    if mapped := [each.name for each in found.members if each.mapped and each.id in dropped]:
        raise Invalid(f"{mapped[0]} is a member through an external group. Remove them from that.")
    request = people.EditGroup(
        id=found.id,
        revision=found.revision,
        name=name,
        member_ids=list((members | _user_ids(add)) - dropped),
        external_groups=changed_list(found.external_groups, add_external, remove_external),
    )
    print_result(with_api(lambda api: api.edit_group(request)), f"Changed {group}.", as_json)


@groups.command("delete")
def delete_group(group: Name, yes: Yes = False, as_json: Json = False) -> None:
    """Delete a group."""
    ref = Ref(id=pick("group", group, all_groups()).id)
    confirm(f"Delete the group {group}? Its members lose what it is granted.", yes)
    print_result(with_api(lambda api: api.delete_group(ref)), f"Deleted {group}.", as_json)
