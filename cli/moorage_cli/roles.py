"""`moorage role` and `moorage grant`."""

from typing import Annotated

import typer

from moorage_cli.calls import with_api
from moorage_cli.lookup import ClusterOption, NameArgument, cluster_id_of, every, pick
from moorage_cli.output import Json, print_list, print_result
from moorage_cli.people_lookup import Name, Rename, all_groups, all_roles, all_users, changed_list
from moorage_core.contracts import people
from moorage_core.contracts.common import Nothing
from moorage_core.contracts.people import Ref
from moorage_core.errors import Invalid, NotFound

roles = typer.Typer(no_args_is_help=True)
grants = typer.Typer(no_args_is_help=True)

Capabilities = Annotated[list[str] | None, typer.Option(help="A capability. Can be repeated.")]
UserOption = Annotated[str | None, typer.Option(help="A user's name or id.")]
GroupOption = Annotated[str | None, typer.Option(help="A group's name or id.")]
Folder = Annotated[str, typer.Option(help="A folder, with its subfolders.")]


@roles.command("list")
def list_roles(as_json: Json = False) -> None:
    """List roles."""
    print_list(
        all_roles(),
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
def create_role(name: NameArgument, capability: Capabilities = None, as_json: Json = False) -> None:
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
    found = pick("role", role, all_roles())
    wanted = changed_list(found.capabilities, add, remove)
    request = people.EditRole(id=found.id, revision=found.revision, name=name, capabilities=wanted)
    print_result(with_api(lambda api: api.edit_role(request)), f"Changed {role}.", as_json)


@roles.command("delete")
def delete_role(role: Name, as_json: Json = False) -> None:
    """Delete a custom role that nobody has."""
    ref = Ref(id=pick("role", role, all_roles()).id)
    print_result(with_api(lambda api: api.delete_role(ref)), f"Deleted {role}.", as_json)


def _scope_of(grant: people.Grant) -> str:
    named = (("folder", grant.folder), ("cluster", grant.cluster))
    return " in ".join(f"{noun} {name}" for noun, name in named if name) or "the fleet"


@grants.command("list")
def list_grants(user: UserOption = None, as_json: Json = False) -> None:
    """List who has which role, and where. A user's include those of their groups."""
    request = people.ListGrants(user_id=pick("user", user, all_users()).id if user else None)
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
        role_id=pick("role", role, all_roles()).id,
        user_id=None if user is None else pick("user", user, all_users()).id,
        group_id=None if group is None else pick("group", group, all_groups()).id,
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
