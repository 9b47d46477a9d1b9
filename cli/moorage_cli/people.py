"""`moorage user`, `group`, `role`, `grant` and `session`."""

from typing import Annotated
from uuid import UUID

import typer

from moorage_cli.calls import with_api
from moorage_cli.lookup import ClusterOption, cluster_id_of, every, pick
from moorage_cli.output import Json, local_time, print_list, print_result
from moorage_cli.prompts import Yes, ask_password, confirm
from moorage_core.contracts import people
from moorage_core.contracts.common import Nothing
from moorage_core.contracts.fleet import ListByName
from moorage_core.contracts.people import Ref
from moorage_core.errors import Invalid, NotFound

users = typer.Typer(no_args_is_help=True)
groups = typer.Typer(no_args_is_help=True)
roles = typer.Typer(no_args_is_help=True)
grants = typer.Typer(no_args_is_help=True)
sessions = typer.Typer(no_args_is_help=True)

Name = Annotated[str, typer.Argument(help="Its name or id.")]
Rename = Annotated[str | None, typer.Option("--name", help="A new name.")]
Users = Annotated[list[str] | None, typer.Option(help="A user. Can be repeated.")]
External = Annotated[
    list[str] | None, typer.Option(help="A directory's or provider's group. Can be repeated.")
]
Capabilities = Annotated[list[str] | None, typer.Option(help="A capability. Can be repeated.")]
UserOption = Annotated[str | None, typer.Option(help="A user's name or id.")]
GroupOption = Annotated[str | None, typer.Option(help="A group's name or id.")]
Folder = Annotated[str, typer.Option(help="A folder, with its subfolders.")]
Everybody = Annotated[bool, typer.Option("--all", help="Among everybody's, and not only yours.")]


def add_commands(app: typer.Typer) -> None:
    named = {"user": users, "group": groups, "role": roles, "grant": grants, "session": sessions}
    for name, commands in named.items():
        app.add_typer(commands, name=name)


def _users() -> list[people.Person]:
    return with_api(lambda api: every(api.list_users, ListByName()))


def _groups() -> list[people.Group]:
    return with_api(lambda api: every(api.list_groups, ListByName()))


def _roles() -> list[people.AccessRole]:
    return with_api(lambda api: every(api.list_roles, ListByName()))


def _user_ids(typed: list[str] | None) -> set[UUID]:
    known = _users()
    return {pick("user", each, known).id for each in typed or []}


@users.command("list")
def list_users(as_json: Json = False) -> None:
    """List users. One from a directory or a provider appears at their first sign-in."""
    print_list(
        _users(),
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
def create_user(name: str, as_json: Json = False) -> None:
    """Create a local user, who has no role yet. Asks for the password, or reads standard input."""
    request = people.CreateUser(name=name, password=ask_password("Their password", twice=True))
    print_result(with_api(lambda api: api.create_user(request)), f"Created {name}.", as_json)


@users.command()
def disable(user: Name, as_json: Json = False) -> None:
    """End a user's sessions, and refuse their password and tokens."""
    request = people.EditUser(id=pick("user", user, _users()).id, disabled=True)
    print_result(with_api(lambda api: api.edit_user(request)), f"Disabled {user}.", as_json)


@users.command()
def enable(user: Name, as_json: Json = False) -> None:
    """Let a disabled user in again."""
    request = people.EditUser(id=pick("user", user, _users()).id, disabled=False)
    print_result(with_api(lambda api: api.edit_user(request)), f"Enabled {user}.", as_json)


@users.command()
def reset_password(user: Name, as_json: Json = False) -> None:
    """Give a user a new password, and end their sessions and tokens."""
    id = pick("user", user, _users()).id
    request = people.EditUser(id=id, password=ask_password("The new password", twice=True))
    edited = with_api(lambda api: api.edit_user(request))
    print_result(edited, f"Reset the password of {user}.", as_json)


@users.command("delete")
def delete_user(user: Name, yes: Yes = False, as_json: Json = False) -> None:
    """Delete a user."""
    ref = Ref(id=pick("user", user, _users()).id)
    confirm(f"Delete {user}, with their grants, sessions and tokens?", yes)
    print_result(with_api(lambda api: api.delete_user(ref)), f"Deleted {user}.", as_json)


@groups.command("list")
def list_groups(as_json: Json = False) -> None:
    """List groups."""
    print_list(
        _groups(),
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
    name: str, member: Users = None, external: External = None, as_json: Json = False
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
    add: Users = None,
    remove: Users = None,
    add_external: External = None,
    remove_external: External = None,
    as_json: Json = False,
) -> None:
    """Rename a group, or change who is in it."""
    found = pick("group", group, _groups())
    members = {each.id for each in found.members if not each.mapped}
    dropped = _user_ids(remove)
    if mapped := [each.name for each in found.members if each.mapped and each.id in dropped]:
        raise Invalid(f"{mapped[0]} is a member through an external group. Remove them from that.")
    request = people.EditGroup(
        id=found.id,
        revision=found.revision,
        name=name,
        member_ids=list((members | _user_ids(add)) - dropped),
        external_groups=_changed(found.external_groups, add_external, remove_external),
    )
    print_result(with_api(lambda api: api.edit_group(request)), f"Changed {group}.", as_json)


def _changed(present: list[str], add: list[str] | None, remove: list[str] | None) -> list[str]:
    if absent := [each for each in remove or [] if each not in present]:
        raise NotFound(f"It does not have {absent[0]}.")
    return sorted({*present, *(add or [])} - set(remove or []))


@groups.command("delete")
def delete_group(group: Name, yes: Yes = False, as_json: Json = False) -> None:
    """Delete a group."""
    ref = Ref(id=pick("group", group, _groups()).id)
    confirm(f"Delete the group {group}? Its members lose what it is granted.", yes)
    print_result(with_api(lambda api: api.delete_group(ref)), f"Deleted {group}.", as_json)


@roles.command("list")
def list_roles(as_json: Json = False) -> None:
    """List roles."""
    print_list(
        _roles(),
        {
            "name": lambda role: role.name,
            "kind": lambda role: "built in" if role.built_in else "custom",
            "capabilities": lambda role: ", ".join(role.capabilities),
        },
        "No roles.",
        as_json,
    )


@roles.command()
def capabilities(as_json: Json = False) -> None:
    """List what roles and tokens are made of."""
    print_list(
        with_api(lambda api: api.list_capabilities(Nothing())).items,
        {
            "name": lambda each: each.name,
            "held on": lambda each: "any scope" if each.scoped else "the fleet",
            "meaning": lambda each: each.meaning,
        },
        "No capabilities.",
        as_json,
    )


@roles.command("create")
def create_role(name: str, capability: Capabilities = None, as_json: Json = False) -> None:
    """Create a role. It also has inventory.read."""
    request = people.CreateRole(name=name, capabilities=capability or [])
    print_result(with_api(lambda api: api.create_role(request)), f"Created {name}.", as_json)


@roles.command("edit")
def edit_role(
    role: Name,
    name: Rename = None,
    add: Capabilities = None,
    remove: Capabilities = None,
    as_json: Json = False,
) -> None:
    """Change a custom role, for all who have it."""
    found = pick("role", role, _roles())
    wanted = _changed(found.capabilities, add, remove)
    request = people.EditRole(id=found.id, revision=found.revision, name=name, capabilities=wanted)
    print_result(with_api(lambda api: api.edit_role(request)), f"Changed {role}.", as_json)


@roles.command("delete")
def delete_role(role: Name, as_json: Json = False) -> None:
    """Delete a custom role that nobody has."""
    ref = Ref(id=pick("role", role, _roles()).id)
    print_result(with_api(lambda api: api.delete_role(ref)), f"Deleted {role}.", as_json)


def _scope_of(grant: people.Grant) -> str:
    named = (("folder", grant.folder), ("cluster", grant.cluster))
    return " in ".join(f"{noun} {name}" for noun, name in named if name) or "the fleet"


@grants.command("list")
def list_grants(user: UserOption = None, as_json: Json = False) -> None:
    """List who has which role, and where. A user's include those of their groups."""
    request = people.ListGrants(user_id=pick("user", user, _users()).id if user else None)
    print_list(
        with_api(lambda api: every(api.list_grants, request)),
        {
            "who": lambda grant: f"group {grant.holder}" if grant.group_id else grant.holder,
            "role": lambda grant: grant.role,
            "on": _scope_of,
        },
        "No grants.",
        as_json,
    )


def _grant(
    role: str, user: str | None, group: str | None, cluster: str | None, folder: str
) -> people.CreateGrant:
    if (user is None) == (group is None):
        raise Invalid("Give one of --user and --group.")
    return people.CreateGrant(
        role_id=pick("role", role, _roles()).id,
        user_id=None if user is None else pick("user", user, _users()).id,
        group_id=None if group is None else pick("group", group, _groups()).id,
        cluster_id=with_api(lambda api: cluster_id_of(api, cluster)),
        folder=folder,
    )


@grants.command("add")
def add_grant(
    role: Name,
    user: UserOption = None,
    group: GroupOption = None,
    cluster: ClusterOption = None,
    folder: Folder = "",
    as_json: Json = False,
) -> None:
    """Grant a role. With neither --cluster nor --folder, it is on the whole fleet."""
    request = _grant(role, user, group, cluster, folder)
    grant = with_api(lambda api: api.create_grant(request))
    print_result(grant, f"{grant.holder} has {grant.role} on {_scope_of(grant)}.", as_json)


@grants.command("remove")
def remove_grant(
    role: Name,
    user: UserOption = None,
    group: GroupOption = None,
    cluster: ClusterOption = None,
    folder: Folder = "",
    as_json: Json = False,
) -> None:
    """Withdraw a grant, named as it was added."""
    wanted = _grant(role, user, group, cluster, folder)
    known = with_api(lambda api: every(api.list_grants, people.ListGrants()))
    for grant in known:
        if all(getattr(grant, each) == getattr(wanted, each) for each in wanted.__struct_fields__):
            break
    else:
        raise NotFound("There is no such grant. See `moorage grant list`.")
    done = with_api(lambda api: api.delete_grant(Ref(id=grant.id)))
    print_result(done, f"Withdrew {grant.role} on {_scope_of(grant)} from {grant.holder}.", as_json)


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
def revoke(id: UUID, everybody: Everybody = False, as_json: Json = False) -> None:
    """End a session or a token, with its open consoles and streams."""
    done = with_api(lambda api: (api.end_session if everybody else api.end_own_session)(Ref(id=id)))
    print_result(done, f"Ended {id}.", as_json)
