"""The one way in: who is calling, whether they may, and the audit record of it."""

import asyncio
import hmac
import re
from collections.abc import Awaitable, Callable, Iterable
from contextlib import suppress
from dataclasses import replace
from typing import Any, TypeVar
from uuid import UUID

import msgspec
from aiohttp import web

from moorage_core import __version__
from moorage_core.api.capabilities import MANAGE_PEOPLE, PERSONAL, READ
from moorage_core.api.controller import ControllerApi
from moorage_core.api.operation import PUBLIC, Operation, Rep, Req
from moorage_core.contracts.access import CSRF_HEADER, Session, SignIn, Welcome
from moorage_core.contracts.appliance import ADMIN, Role
from moorage_core.contracts.sign_in import CODE_NEEDED
from moorage_core.contracts.tasks import AuditOutcome, Task, Tasks
from moorage_core.errors import (
    Busy,
    Forbidden,
    MoorageError,
    NotFound,
    Unauthenticated,
    Unavailable,
)
from moorage_core.failures import as_moorage_error
from moorage_core.http.server import add_route, bearer_token, json_reply, read_request, source_of
from moorage_core.public.callers import Accounts, Arrival, Caller, Credential, Origin, User
from moorage_core.public.refusals import Refusals
from moorage_core.public.rights import Rights

COOKIE = "__Host-moorage"
SIGNED_IN_AS = "signed_in_as"
"""The key under which a reply to a password carries the account's name, for the record."""
_RECHECK_S = 5

Recorder = Callable[[Origin, str, AuditOutcome, str], Awaitable[None]]
Responder = Callable[[Req, Caller, web.Request], Awaitable[web.StreamResponse]]

_PRIVATE = ("notes", "cloud_init", "properties", "data")
_SECRET = re.compile("password|passphrase|secret|private_key|token|code")
T = TypeVar("T")


def describe(request: msgspec.Struct) -> str:
    """The request without its secrets. Arguments, notes, files and queries often hold one."""
    fields = _for_the_record("", msgspec.to_builtins(request))
    return msgspec.json.encode(fields).decode() if fields else ""


def _for_the_record(name: str, value: Any) -> object:
    if name in _PRIVATE:
        return "[left out]"
    if name == "argv":
        return value[:1]
    if name == "url":
        return re.sub("//[^/]*@", "//", re.split("[?#]", value)[0])
    if isinstance(value, list | tuple):
        return [_for_the_record("", each) for each in value]
    if isinstance(value, dict):
        return {
            key: _for_the_record(key, each)
            for key, each in value.items()
            if each is not None and not _SECRET.search(key)
        }
    return value


class Gate:
    """`offered` are the capabilities that exist on this kind of appliance."""

    def __init__(
        self,
        app: web.Application,
        role: Role,
        offered: frozenset[str],
        accounts: Accounts,
        record: Recorder,
    ) -> None:
        self.role: Role = role
        self.accounts = accounts
        self._app = app
        self._offered = offered
        self._record = record
        self._refusals = Refusals()
        self._changed = asyncio.Event()
        self.check_password: Callable[[SignIn, str], Awaitable[User]] = accounts.check_password
        """What signing in asks, with the source address. A directory may take its place."""
        self.check_arrival: Callable[[SignIn, Arrival], Awaitable[User]] = lambda request, at: (
            self.check_password(request, at.source)
        )
        """At another estate's front door, its people sign in instead."""

    def caller(self, user: User, credential: Credential, origin: Origin) -> Caller:
        rights = user.limit(self._rights_of(user))
        return Caller(user, credential, origin, rights.capabilities, rights)

    def session(self, caller: Caller) -> Session:
        rights = caller.rights
        return Session(
            username=caller.user.name,
            role=self.role,
            capabilities=sorted(caller.capabilities),
            csrf_token=caller.credential.csrf_token,
            version=__version__,
            scopes={
                each: sorted(rights.scopes(each), key=repr)
                for each in sorted(caller.capabilities)
                if not rights.allow(each)
            },
        )

    async def only(
        self, caller: Caller, items: Iterable[T], id: Callable[[T], UUID | None], may: str = READ
    ) -> list[T]:
        """Those items about an object on which the caller holds the capability."""
        return list(items) if caller.rights.allow(may) else []

    def access_changed(self) -> None:
        """Has every open stream checked now."""
        self._changed.set()
        self._changed = asyncio.Event()

    async def until_ended(
        self, caller: Caller, doing: tuple[Operation[Req, Any], Req] | None = None
    ) -> None:
        """For streams, which outlive the check that opened them.

        One ends when what it is `doing` is no longer allowed, or else at any change of rights.
        """
        changed = self._changed
        with suppress(MoorageError):
            while True:
                with suppress(TimeoutError):
                    await asyncio.wait_for(changed.wait(), _RECHECK_S)
                changed = self._changed
                user = await self.accounts.identify(caller.credential)
                now = self.caller(user, caller.credential, caller.origin)
                if doing:
                    self.require_capability(doing[0], now)
                    await self._require_scope(*doing, now)
                elif now.rights != caller.rights:
                    return

    def welcome(self, read: Callable[[], Awaitable[Welcome]]) -> None:
        async def public(_: web.Request) -> web.Response:
            return json_reply(await read())

        add_route(self._app, ControllerApi.get_welcome, public)

    def answer(
        self, operation: Operation[Req, Rep], handler: Callable[[Req, Caller], Awaitable[Rep]]
    ) -> None:
        async def respond(request: Req, caller: Caller, _: web.Request) -> web.StreamResponse:
            return json_reply(await handler(request, caller))

        self.respond(operation, respond)

    def respond(self, operation: Operation[Req, Any], handler: Responder[Req]) -> None:
        assert operation.permission in self._offered

        async def guarded(http: web.Request) -> web.StreamResponse:
            try:
                caller = await self._identify(http)
            except Unauthenticated as refusal:
                if operation is not ControllerApi.get_session:  # A browser asks that first.
                    stranger = Origin("unknown", source_of(http))
                    await self._note_refusal(operation, stranger, None, refusal)
                raise

            async def admitted() -> Req:
                self.require_capability(operation, caller)
                _require_own_page(operation, caller, http)
                request = await read_request(operation, http)
                await self._require_scope(operation, request, caller)
                return request

            if operation.changes_something:
                return await self._on_record(operation, caller, admitted, handler, http)
            try:
                request = await admitted()
            except (Forbidden, NotFound) as refusal:
                await self._note_refusal(operation, caller.origin, caller.user.name, refusal)
                raise
            return await handler(request, caller, http)

        add_route(self._app, operation, guarded)

    def redeem(
        self,
        operation: Operation[Req, Any],
        handler: Callable[[Req, web.Request], Awaitable[web.StreamResponse]],
    ) -> None:
        """For a route that takes a ticket. Anyone can send a bad one, so that leaves no record."""
        assert operation.permission == PUBLIC

        async def public(http: web.Request) -> web.StreamResponse:
            return await handler(await read_request(operation, http), http)

        add_route(self._app, operation, public)

    async def act_for(
        self,
        credential: Credential,
        operation: Operation[Req, Any],
        request: Req,
        handler: Responder[Req],
        http: web.Request,
    ) -> web.StreamResponse:
        """Carries out a ticket's request, if whoever asked for the ticket still may."""
        caller = await self._caller_with(credential, http)

        async def admitted() -> Req:
            self.require_capability(operation, caller)
            await self._require_scope(operation, request, caller)
            return request

        return await self._on_record(operation, caller, admitted, handler, http)

    def admit(
        self,
        operation: Operation[Req, Any],
        handler: Callable[[Req, Arrival], Awaitable[web.StreamResponse]],
    ) -> None:
        """For the routes that take a password."""
        assert operation.permission == PUBLIC

        async def public(http: web.Request) -> web.StreamResponse:
            _require_same_origin(http)
            request: Any = await read_request(operation, http)
            origin = Arrival(getattr(request, "username", ADMIN), source_of(http), site=http.host)
            try:
                response = await handler(request, origin)
            except (Unauthenticated, Busy, Forbidden) as refusal:
                # A name that no account has is often a password in the wrong field.
                name = origin.actor.lower()
                origin = replace(origin, actor=name if await self._is_account(name) else "unknown")
                if str(refusal) == CODE_NEEDED:
                    await self._note_refusal(operation, origin, name, refusal)
                elif isinstance(refusal, Unauthenticated):  # The rate of wrong guesses is limited.
                    await self._record_failure(operation, origin, refusal)
                else:
                    await self._note_refusal(operation, origin, None, refusal)
                raise
            origin = replace(origin, actor=response.get(SIGNED_IN_AS, origin.actor))
            await self._record(origin, operation.name, "succeeded", "")
            return response

        add_route(self._app, operation, public)

    def require_exactly(self, operations: list[Operation[Any, Any]]) -> None:
        """Refuses to start with a route that is undeclared, or a declaration with no route."""
        routes = {
            f"{route.method} {route.resource.canonical if route.resource else None}"
            for route in self._app.router.routes()
        }
        if strays := routes ^ {f"{each.method} {each.path}" for each in operations}:
            raise LookupError(f"Routes and declarations differ: {strays}")

    def _rights_of(self, user: User) -> Rights:
        """A host's local users can all do everything."""
        return Rights.of(self._offered)

    def require_capability(self, operation: Operation[Any, Any], caller: Caller) -> None:
        if operation.permission not in caller.capabilities:
            raise Forbidden(f"This needs the capability {operation.permission}.")

    async def _require_scope(
        self, operation: Operation[Req, Any], request: Req, caller: Caller
    ) -> None:
        """Only a controller has scopes."""

    async def _is_account(self, name: str) -> bool:
        return name == ADMIN

    async def _note_refusal(
        self, operation: Operation[Any, Any], origin: Origin, user: str | None, why: MoorageError
    ) -> None:
        """Within the allowance of the `user`, if the caller has shown that they are one."""
        if detail := self._refusals.entry(user, str(why)):
            await self._record_outcome(operation, origin, "refused", detail)

    async def _identify(self, http: web.Request) -> Caller:
        if token := bearer_token(http):
            credential = Credential(token, from_cookie=False)
        elif COOKIE in http.cookies:
            credential = Credential(http.cookies[COOKIE], from_cookie=True)
        else:
            raise Unauthenticated("Sign in, or send an API token as `Authorization: Bearer`.")
        return await self._caller_with(credential, http)

    async def _caller_with(self, credential: Credential, http: web.Request) -> Caller:
        user = await self.accounts.identify(credential, source_of(http))
        return self.caller(user, credential, Origin(user.name, source_of(http)))

    async def _on_record(
        self,
        operation: Operation[Req, Any],
        caller: Caller,
        admitted: Callable[[], Awaitable[Req]],
        handler: Responder[Req],
        http: web.Request,
    ) -> web.StreamResponse:
        try:
            request = await admitted()
            # A change that cannot be put on record is not made.
            await self._record(caller.origin, operation.name, "requested", describe(request))
            response = await handler(request, caller, http)
        except Exception as raised:
            raise await self._record_failure(operation, caller.origin, raised) from None
        if operation.permission in (*PERSONAL, MANAGE_PEOPLE):
            self.access_changed()
        outcome: AuditOutcome = "accepted" if operation.reply in (Task, Tasks) else "succeeded"
        await self._record_outcome(operation, caller.origin, outcome, "")
        return response

    async def _record_failure(
        self, operation: Operation[Any, Any], origin: Origin, raised: Exception
    ) -> Exception:
        error = as_moorage_error(raised)
        outcome: AuditOutcome = "refused" if error.status < 500 else "failed"
        await self._record_outcome(operation, origin, outcome, str(error))
        return error

    async def _record_outcome(
        self, operation: Operation[Any, Any], origin: Origin, outcome: AuditOutcome, detail: str
    ) -> None:
        with suppress(Unavailable):  # The caller must still learn what happened.
            await self._record(origin, operation.name, outcome, detail)


def _require_own_page(operation: Operation[Any, Any], caller: Caller, http: web.Request) -> None:
    expected = caller.credential.csrf_token
    if expected is None or not operation.changes_something:
        return
    _require_same_origin(http)
    if operation.stream == "socket":
        # A browser cannot add a header to a WebSocket, but always names its origin.
        if "Origin" not in http.headers:
            raise Forbidden("A console that is opened with a cookie must name its origin.")
    elif not hmac.compare_digest(
        http.headers.get(CSRF_HEADER, "").encode(errors="replace"), expected.encode()
    ):
        raise Forbidden(f"The {CSRF_HEADER} header is missing or wrong. Reload the page.")


def _require_same_origin(http: web.Request) -> None:
    if http.headers.get("Origin") not in (None, f"https://{http.host}"):
        raise Forbidden("The request came from another site.")
