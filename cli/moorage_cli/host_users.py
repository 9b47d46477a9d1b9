"""`moorage host user`."""

from typing import Annotated

import typer

from moorage_cli.calls import with_api
from moorage_cli.lookup import HostArgument, host_named
from moorage_cli.output import Json, print_list, print_result
from moorage_cli.prompts import Yes, ask_password, confirm
from moorage_core.contracts.appliance import HostUserRef, SetHostUserPassword
from moorage_core.contracts.fleet import HostRef

app = typer.Typer(
    help="Who may sign in at a host's console, and to the host itself while it has no controller.",
    no_args_is_help=True,
)

User = Annotated[str, typer.Argument(help="The user's name.")]


@app.command("list")
def list_users(host: HostArgument, as_json: Json = False) -> None:
    """List a host's local users."""
    request = HostRef(id=host_named(host).id)
    users = with_api(lambda api: api.list_host_users(request)).users
    print_list(users, {"name": lambda user: user.name}, "No users.", as_json)


@app.command()
def add(host: HostArgument, name: User, as_json: Json = False) -> None:
    """Add a local user. All of them have the same rights as admin."""
    request = _with_new_password(host, name)
    print_result(with_api(lambda api: api.add_host_user(request)), f"Added {name}.", as_json)


@app.command()
def password(host: HostArgument, name: User, as_json: Json = False) -> None:
    """Set a local user's password."""
    request = _with_new_password(host, name)
    user = with_api(lambda api: api.set_host_user_password(request))
    print_result(user, f"Set the password of {name}.", as_json)


@app.command()
def remove(host: HostArgument, name: User, yes: Yes = False, as_json: Json = False) -> None:
    """Remove a local user, which ends their sessions and tokens."""
    found = host_named(host)
    confirm(f"Remove the user {name} from {found.name}?", yes)
    done = with_api(lambda api: api.remove_host_user(HostUserRef(id=found.id, name=name)))
    print_result(done, f"Removed {name}.", as_json)


def _with_new_password(host: str, name: str) -> SetHostUserPassword:
    id = host_named(host).id
    return SetHostUserPassword(
        id=id, name=name, password=ask_password("The new password", twice=True)
    )
