"""Finds the controller, from the environment or a saved login."""

import asyncio
import os
import ssl
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Any, TypeVar

import msgspec
import typer
from yarl import URL

from moorage_cli.far_estate import FAR
from moorage_cli.far_estate import FarEstate as FarEstate
from moorage_cli.prompts import confirm_fingerprint
from moorage_core.api.controller import ControllerApi
from moorage_core.api.controller_far import recast, twin_of
from moorage_core.api.operation import Deadline, Operation, Rep, Req
from moorage_core.errors import Invalid, Unauthenticated, Unsupported
from moorage_core.http.client import HttpClient
from moorage_core.http.fingerprints import fetch_fingerprint, parse_fingerprint
from moorage_core.http.trust import endpoint, parse_address, pinned, trusting
from moorage_core.state import StateFile

T = TypeVar("T")


# Outwait the controller, so that its account of a slow host is the one that is shown.
DEADLINE_SCALE = 3.0

_SAVED_ADVICE = (
    "If it was replaced on purpose, run `moorage certificate trust`, and compare the fingerprint "
    "with the one on the machine's console."
)
_CA_ADVICE = "Set MOORAGE_CA to a file with that certificate, or with the CA that signed it."


class Login(msgspec.Struct, omit_defaults=True):
    """`authority` is the path of a file of CAs, which are trusted in place of the fingerprint."""

    url: str
    fingerprint: str
    token: str
    authority: str | None = None


class Client(HttpClient):
    """With `--estate`, each call goes to its far twin. One that has none is not made at all."""

    def _locate(self, operation: Operation[Req, Rep], request: Req) -> tuple[URL, dict[str, Any]]:
        estate = FAR.get()
        # The task of a far operation is this controller's.
        if estate is None or operation is ControllerApi.get_task:
            return super()._locate(operation, request)
        if (far := twin_of(operation)) is None:
            raise Unsupported(
                f"That cannot be done from another estate. Do it at {estate.name} itself."
            )
        return super()._locate(far, recast(request, far, estate=estate.id))


def login_file() -> StateFile[Login]:
    return StateFile(Path(typer.get_app_dir("moorage"), "login.json"), Login)


def trusted_login(address: str, fingerprint: str | None) -> Login:
    """With no token yet. Without a `fingerprint`, the one that is served must be confirmed."""
    url = parse_address(address)
    if fingerprint is None:
        seen = asyncio.run(fetch_fingerprint(*endpoint(url), Deadline.CALL.value))
        fingerprint = confirm_fingerprint(str(url), seen)
    return Login(str(url), parse_fingerprint(fingerprint), token="")


def saved_client(login: Login) -> HttpClient:
    return Client(
        parse_address(login.url),
        trusting(Path(login.authority)) if login.authority else pinned(login.fingerprint),
        token=login.token,
        deadline_scale=DEADLINE_SCALE,
        advice=_SAVED_ADVICE if login.token else "",
    )


def open_client() -> HttpClient:
    """The two sources are never mixed, so no token goes to a controller that is not its own."""
    url, token, ca = (os.environ.get(f"MOORAGE_{n}", "").strip() for n in ("URL", "TOKEN", "CA"))
    if not url and not token:
        login = login_file().read()
        if login is None:
            raise Unauthenticated(
                "No controller is known. Run `moorage login ADDRESS`, or set MOORAGE_URL, "
                "MOORAGE_TOKEN and MOORAGE_CA."
            )
        return saved_client(login)
    if not url or not token:
        raise Invalid("MOORAGE_URL and MOORAGE_TOKEN must be set together.")
    if not (token.isascii() and token.isprintable()):
        raise Invalid("MOORAGE_TOKEN holds characters that no token has.")
    trust = trusting(Path(ca)) if ca else ssl.create_default_context()
    return Client(
        parse_address(url), trust, token=token, deadline_scale=DEADLINE_SCALE, advice=_CA_ADVICE
    )


def with_client(work: Callable[[HttpClient], Awaitable[T]]) -> T:
    async def connected() -> T:
        async with open_client() as client:
            return await work(client)

    return asyncio.run(connected())


def with_api(work: Callable[[ControllerApi], Awaitable[T]]) -> T:
    return with_client(lambda client: work(ControllerApi(client)))
