"""A browser's way to the provider and back."""

import asyncio
import hmac
import time
from contextlib import suppress
from uuid import NAMESPACE_URL, uuid5

import msgspec
from aiohttp import web

from moorage_commandd import audit
from moorage_commandd.looping import repeat
from moorage_commandd.parts import Parts
from moorage_commandd.sign_in.admission import remember
from moorage_commandd.sign_in.oidc import Begun, Client, Identity
from moorage_commandd.sign_in.sources import Source, shut_out
from moorage_commandd.sign_in.trial import Trial, some
from moorage_commandd.sign_in.trust import trusting
from moorage_commandd.tasks.store import system_origin
from moorage_core.api.controller import ControllerApi
from moorage_core.contracts.common import Nothing
from moorage_core.contracts.sign_in import (
    RETURN_PATH,
    FinishSingleSignOn,
    Provider,
    ProviderPage,
    SetProvider,
)
from moorage_core.errors import Forbidden, MoorageError, Unauthenticated
from moorage_core.http.server import json_reply, source_of
from moorage_core.passwords import Attempts, network_of
from moorage_core.public.access import signed_in
from moorage_core.public.callers import Origin, User
from moorage_core.public.refusals import Refusals

COOKIE = "__Host-moorage-sign-on"
TIME_TO_RETURN_S = 600
REQUESTS_A_MINUTE = 60
TOKEN_DAYS = 7
_OWNER = uuid5(NAMESPACE_URL, COOKIE)


class SingleSignOn:
    def __init__(self, parts: Parts) -> None:
        self.source = Source(
            parts.database,
            parts.sealer,
            "oidc",
            Provider,
            "client_secret",
            ("issuer", "authorities"),
        )
        self._parts = parts
        self._refusals = Refusals()
        refusal = f"{REQUESTS_A_MINUTE} sign-in requests came from this address. Wait a minute."
        self._requests = Attempts(REQUESTS_A_MINUTE, 60, refusal, time.monotonic)

    async def configure(self, request: SetProvider) -> None:
        await asyncio.to_thread(trusting, request.provider.authorities)
        await self.source.store(request.provider, request.client_secret)
        of_another = "source = 'oidc' AND NOT starts_with(subject, %(issuer)s)"
        await shut_out(self._parts.database, of_another, issuer=f"{request.provider.issuer} ")

    async def examine(self, host: str, trial: Trial) -> None:
        await (await self._client()).examine(_begin(host), trial)

    async def start(self, _: Nothing, http: web.Request) -> web.Response:
        """The browser holds the state, so a crowd of strangers costs no memory here."""
        self._requests.count(network_of(source_of(http)))
        client, begun = await self._client(), _begin(http.host)
        response = json_reply(ProviderPage(url=client.page(await client.discover(), begun)))
        sealed = self._parts.sealer.seal(_OWNER, msgspec.json.encode(begun).decode())
        response.set_cookie(
            COOKIE,
            sealed.hex(),
            max_age=TIME_TO_RETURN_S,
            secure=True,
            httponly=True,
            samesite="Strict",
        )
        return response

    async def finish(self, request: FinishSingleSignOn, http: web.Request) -> web.Response:
        source, action = source_of(http), ControllerApi.finish_single_sign_on.name
        self._requests.count(network_of(source))
        origin, database = Origin("unknown", source), self._parts.database
        try:
            begun, client = self._begun_by(http, request.state), await self._client()
            identity = await client.identify(await client.discover(), begun, request.code)
            origin = Origin(identity.name, source)
            user = await self._admit(identity, client.issuer)
        except MoorageError as error:
            # Strangers cannot use up the entries of those whom the provider vouched for.
            allowance = None if origin.actor == "unknown" else "vouched for"
            if detail := self._refusals.entry(allowance, str(error)):
                await audit.record(database, origin, action, "refused", detail)
            raise
        origin = Origin(user.name, source)
        await remember(database, user, source)
        await audit.record(database, origin, action, "succeeded", "")
        response = await signed_in(self._parts.gate, user, origin)
        response.set_cookie(COOKIE, "", max_age=0, secure=True)
        return response

    async def keep_expiring(self) -> None:
        """A provider cannot be asked about a user who is away, so tokens must not outlive them."""
        away = (
            "source = 'oidc' AND NOT EXISTS (SELECT FROM recent_sign_ins"
            " WHERE user_id = users.id AND at > now() - make_interval(days => %(days)s))"
        )

        async def expire() -> None:
            async with self._parts.database.transaction() as queries:
                if ended := await shut_out(queries, away, days=TOKEN_DAYS):
                    detail = f"{ended} tokens or sessions of users away for {TOKEN_DAYS} days"
                    await audit.record(queries, system_origin(), "end_access", "succeeded", detail)

        await repeat("The tokens of users who are away were not ended", expire, 600)

    async def _client(self) -> Client:
        return Client(*await self.source.unlocked(), self._parts.unit.config.deadline_scale)

    def _begun_by(self, http: web.Request, state: str) -> Begun:
        with suppress(ValueError):
            if text := self._parts.sealer.unseal(
                _OWNER, bytes.fromhex(http.cookies.get(COOKIE, ""))
            ):
                begun = msgspec.json.decode(text, type=Begun)
                if (
                    hmac.compare_digest(begun.state.encode(), state.encode())
                    and time.time() < begun.until
                ):
                    return begun
        raise Unauthenticated(
            "This browser did not begin that sign-in, or it took too long. Try again."
        )

    async def _admit(self, identity: Identity, issuer: str) -> User:
        subject = f"{issuer} {identity.subject}"
        try:
            return await self._parts.accounts.admit_external(
                "oidc", subject, identity.name, identity.groups
            )
        except Forbidden as error:
            await shut_out(self._parts.database, "source = 'oidc' AND subject = %(s)s", s=subject)
            raise Forbidden(
                f"{error} Your groups at the provider: {some(identity.groups)}."
            ) from None


def _begin(host: str) -> Begun:
    return Begun(f"https://{host}{RETURN_PATH}", time.time() + TIME_TO_RETURN_S)
