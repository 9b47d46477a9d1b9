"""`moorage setup`, `login`, `logout`, `password` and `token`."""

import asyncio
import os
import re
import socket
from contextlib import suppress
from typing import Annotated

import typer
from msgspec.structs import replace

from moorage_cli.calls import with_api
from moorage_cli.connection import Login, login_file, saved_client, trusted_login
from moorage_cli.lookup import ClusterOption, NameArgument, cluster_id_of, every, pick
from moorage_cli.output import Json, local_time, print_list, print_result, say
from moorage_cli.prompts import Fingerprint, ask_password
from moorage_core.api.controller import ControllerApi
from moorage_core.contracts.access import (
    ChangePassword,
    CreateToken,
    ExchangePassword,
    NewToken,
    SetUp,
    TokenRef,
)
from moorage_core.contracts.appliance import ADMIN
from moorage_core.contracts.common import Done, Nothing
from moorage_core.contracts.fleet import ListByName
from moorage_core.errors import Forbidden, Invalid, MoorageError, NotFound, Unauthenticated

Address = Annotated[str, typer.Argument(help="A host name or an IP address, with any port.")]
tokens = typer.Typer(no_args_is_help=True)


def setup(address: Address, fingerprint: Fingerprint = None) -> None:
    """Create a new controller's admin account, and sign in.

    Asks for the appliance's admin password and then the account's, or reads standard input.
    """
    saved = trusted_login(address, fingerprint)
    request = SetUp(
        appliance_password=ask_password("The appliance's admin password"),
        new_password=ask_password("The new account's password", twice=True),
    )

    async def set_up() -> None:
        async with saved_client(saved) as client:
            await ControllerApi(client).set_up(request)

    asyncio.run(set_up())
    _sign_in(saved, ADMIN, request.new_password)


def login(
    address: Address,
    username: Annotated[str, typer.Option("--username", "--user", help="Who signs in.")] = ADMIN,
    fingerprint: Fingerprint = None,
) -> None:
    """Sign in, and save a token. Asks for the password, or reads standard input."""
    saved = trusted_login(address, fingerprint)
    _sign_in(saved, username, ask_password("The password"))


def _sign_in(saved: Login, username: str, password: str) -> None:
    name = f"moorage login on {socket.gethostname()}"
    request = ExchangePassword(username=username, password=password, name=name)

    async def exchange(request: ExchangePassword) -> str:
        async with saved_client(saved) as client:
            return (await ControllerApi(client).exchange_password(request)).secret

    try:
        saved.token = asyncio.run(exchange(request))
    except (Unauthenticated, Forbidden) as refusal:
        if "one-time code" not in str(refusal):
            raise
        code = ask_password("The one-time code, or a recovery code")
        saved.token = asyncio.run(exchange(replace(request, code=code)))
    file = login_file()
    file.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    file.write(saved)
    say(f"Signed in to {saved.url} as {username}.")
    if any(os.environ.get(name, "").strip() for name in ("MOORAGE_URL", "MOORAGE_TOKEN")):
        say("MOORAGE_URL or MOORAGE_TOKEN is set, and is used instead of this login. Unset both.")


def logout() -> None:
    """Revoke the saved token, and forget it."""
    file = login_file()
    saved = file.read()
    if saved is None:
        raise NotFound("No login is saved.")

    async def revoke() -> None:
        async with saved_client(saved) as client:
            with suppress(Unauthenticated):
                await ControllerApi(client).sign_out(Nothing())

    file.path.unlink()
    try:
        asyncio.run(revoke())
    except MoorageError as error:
        raise type(error)(
            f"The login was forgotten, but its token is not revoked. {error}"
        ) from None
    say(f"Signed out of {saved.url}.")


def password() -> None:
    """Change your password. From a pipe, it reads the present one and then the new one."""
    request = ChangePassword(
        password=ask_password("The present password"),
        new_password=ask_password("The new password", twice=True),
    )
    with_api(lambda api: api.change_password(request))
    say("The password was changed.")


@tokens.command("list")
def list_tokens(as_json: Json = False) -> None:
    """List your API tokens."""
    print_list(
        with_api(lambda api: every(api.list_tokens, ListByName())),
        {
            "name": lambda token: token.name,
            "access": lambda token: (
                "read-only" if token.read_only else ", ".join(token.capabilities or ["full"])
            ),
            "cluster": lambda token: token.cluster_id,
            "folder": lambda token: token.folder or None,
            "expires": lambda token: token.expires_at and local_time(token.expires_at),
            "created": lambda token: local_time(token.created_at),
            "id": lambda token: token.id,
        },
        "No tokens.",
        as_json,
    )


@tokens.command()
def create(
    name: NameArgument,
    read_only: Annotated[bool, typer.Option("--read-only", help="It can only look.")] = False,
    as_json: Json = False,
    capability: Annotated[
        list[str] | None, typer.Option(help="Limit it to this. Can be repeated.")
    ] = None,
    cluster: ClusterOption = None,
    folder: Annotated[str, typer.Option(help="Limit it to this folder and its subfolders.")] = "",
    expires_in: Annotated[str | None, typer.Option(help="Such as 30m, 12h or 90d.")] = None,
) -> None:
    """Make an API token, and print it this once."""
    lifetime_s = None if expires_in is None else parse_lifetime(expires_in)

    async def make(api: ControllerApi) -> NewToken:
        request = CreateToken(
            name=name,
            read_only=read_only,
            capabilities=capability,
            cluster_id=await cluster_id_of(api, cluster),
            folder=folder,
            expires_in_s=lifetime_s,
        )
        return await api.create_token(request)

    token = with_api(make)
    print_result(token, token.secret, as_json)


def parse_lifetime(typed: str) -> int:
    if found := re.fullmatch(r"([0-9]{1,9})([smhd])", typed):
        return int(found[1]) * {"s": 1, "m": 60, "h": 3600, "d": 86400}[found[2]]
    raise Invalid(f"{typed!r} is not a lifetime, such as 30m, 12h or 90d.")


@tokens.command()
def revoke(
    token: Annotated[str, typer.Argument(help="Its name or id.")], as_json: Json = False
) -> None:
    """Revoke an API token."""

    async def run(api: ControllerApi) -> Done:
        found = pick("token", token, await every(api.list_tokens, ListByName()))
        return await api.revoke_token(TokenRef(id=found.id))

    print_result(with_api(run), f"Revoked the token {token}.", as_json)
