"""This estate, those that it has joined, and the calls between their controllers."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

from aiohttp import web
from msgspec import structs
from yarl import URL

from moorage_commandd import audit
from moorage_commandd.federation import tables
from moorage_commandd.federation.joined import Joined, label_for
from moorage_commandd.federation.own import Own
from moorage_commandd.federation.proofs import demand_proof
from moorage_commandd.parts import Parts
from moorage_core.api.operation import Operation, Rep, Req
from moorage_core.contracts.common import EstateId
from moorage_core.contracts.estates import MAX_ESTATES, Card
from moorage_core.errors import (
    Conflict,
    Forbidden,
    MoorageError,
    NotFound,
    Timeout,
    TlsPin,
    Unauthenticated,
    Unavailable,
    Unreachable,
)
from moorage_core.failures import as_moorage_error
from moorage_core.http import server
from moorage_core.http.client import HttpClient
from moorage_core.http.trust import pinned
from moorage_core.passwords import Attempts, hash_secret

__all__ = ["Estates", "Joined"]
log = logging.getLogger(__name__)

_LONGEST_EXCUSE = 500
# With the mesh down, an estate asks after each of up to 1,000 hosts every 3 s.
_MOST_CALLS = 4000
_TOO_MANY = f"An estate may make at most {_MOST_CALLS} calls to another in 10 s."


class Estates:
    def __init__(self, parts: Parts, own: Own, joined: list[Joined]) -> None:
        self.own = own
        self.id = own.identity.id
        self.card_writers: list[Callable[[Card, EstateId], Awaitable[Card]]] = []
        """Each adds its part to the card that goes to that estate."""
        self.watchers: list[Callable[[EstateId], Awaitable[None]]] = []
        """Awaited, within the request, when an estate joins, is detached, or its card or a
        consent changes. A watcher bounds its own time, and must not call that estate."""
        self.readiness: list[Callable[[Joined], Awaitable[list[str]]]] = []
        """Each says what a consent has yet to bring about. Giving one waits for that."""
        self.due: dict[EstateId, asyncio.Event] = {}
        """Set to have that estate's cards exchanged now."""
        self.awaited: dict[str, asyncio.Event] = {}
        """By the hash of its token: an inviter, which may call before its reply has been stored."""
        self.routes: dict[Operation[Any, Any], server.Handler] = {}
        self._parts = parts
        self._scale = parts.unit.config.deadline_scale
        self._joined = {each.id: each for each in joined}
        self._editing = asyncio.Lock()
        self._calls = Attempts(_MOST_CALLS, 10, _TOO_MANY, time.monotonic)

    @property
    def name(self) -> str:
        return self.own.identity.name

    def all(self) -> list[Joined]:
        return list(self._joined.values())

    def find(self, id: EstateId) -> Joined | None:
        return self._joined.get(id)

    def get(self, id: EstateId) -> Joined:
        if id not in self._joined:
            raise NotFound("That estate is not joined with this one.")
        return self._joined[id]

    def add_routes(self) -> None:
        """Those given to `answer`. They are not the public API's, so they follow its check."""
        for operation, handler in self.routes.items():
            server.add_route(self._parts.app, operation, handler)

    def announce(self) -> None:
        """Has the cards exchanged soon, since ours has changed."""
        for each in self.due.values():
            each.set()

    async def call(self, id: EstateId, operation: Operation[Req, Rep], request: Req) -> Rep:
        """Asks its controller. A silent one is `Unavailable`, in a sentence that names it."""
        if self.get(id).silent:  # It may be back. If not, this finds out sooner.
            await self.probe(id)
        joined = self.get(id)
        try:
            try:
                return await self.send(joined, operation, request)
            except TlsPin:  # Nothing has been sent.
                await self.probe(id)
                return await self.send(self.get(id), operation, request)
        # Passed on as it is, a refusal of our token would sign our operator out.
        except (Unreachable, Timeout, TlsPin, Unauthenticated) as error:
            raise self._silence(joined, error) from None

    async def send(self, joined: Joined, operation: Operation[Req, Rep], request: Req) -> Rep:
        async with HttpClient(
            URL(joined.address),
            pinned(joined.contact.fingerprint),
            token=f"{joined.token}.{self.own.identity.generation}",
            deadline_scale=self._scale,
        ) as client:
            return await client.call(operation, request)

    async def probe(self, id: EstateId) -> None:
        """Raises `Unavailable` unless its controller proves itself. The pin follows the proof."""
        joined = self.get(id)
        try:
            proof = await demand_proof(id, joined.contact, self._scale)
        except MoorageError as error:
            raise self._silence(joined, error) from None
        if proof.fingerprint != joined.contact.fingerprint:
            what = f"Trust the new certificate of the estate {joined.name}: {proof.fingerprint}"
            async with audit.attempt(self._parts.database, "estate.pin", what):
                await self.change(
                    id,
                    lambda now: replace(
                        now, contact=structs.replace(now.contact, fingerprint=proof.fingerprint)
                    ),
                )

    def answer(
        self, operation: Operation[Req, Rep], handler: Callable[[Req, Joined], Awaitable[Rep]]
    ) -> None:
        """Serves an operation under /api/v1/federation to joined estates' controllers alone."""

        async def guarded(http: web.Request) -> web.Response:
            id = (await self.identify(http)).id
            request = await server.read_request(operation, http)
            return server.json_reply(await handler(request, self.get(id)))

        self.routes[operation] = guarded

    async def identify(self, http: web.Request) -> Joined:
        token_hash, generation = credentials_in(http)
        if stored := self.awaited.get(token_hash):
            await stored.wait()
        joined = next((each for each in self.all() if each.token_hash == token_hash), None)
        if joined is None:
            raise Unauthenticated(
                "It does not know these credentials. If it was restored from a backup that is "
                "older than the join, detach it and join again."
            )
        self._calls.count(joined.id)
        if generation < joined.contact.generation:
            raise Forbidden(
                "It now knows this estate by a controller that was restored from a backup of this "
                "one. Use that controller, and shut this one down."
            )
        return joined

    def require_room_for(self, id: EstateId) -> None:
        if id == self.id:
            raise Conflict(
                "Both controllers are one estate: they are the same, or one was restored from the "
                "other's backup. Only a controller that was set up anew is another estate."
            )
        if joined := self.find(id):
            raise Conflict(
                f"{self.name} has already joined that estate, or a restored copy of it, as "
                f"{joined.name}. To join anew, detach it first."
            )
        if len(self._joined) >= MAX_ESTATES:
            raise Conflict(f"{self.name} has joined {MAX_ESTATES} estates, which is the most.")

    async def add(self, joined: Joined) -> None:
        async with self._editing:
            self.require_room_for(joined.id)
            joined = self._labelled(joined)
            await tables.save(self._parts.database, self._parts.sealer, joined)
            self._joined[joined.id] = joined
        self._parts.events.inventory_changed()

    async def change(self, id: EstateId, edit: Callable[[Joined], Joined]) -> tuple[Joined, Joined]:
        """Returns it as it was, and as it is."""
        async with self._editing:
            before = self.get(id)
            after = self._labelled(edit(before))
            if after != before:
                await tables.save(self._parts.database, self._parts.sealer, after)
                seen = self._joined[id]
                self._joined[id] = replace(after, silent=seen.silent, heard_at=seen.heard_at)
                self._parts.events.inventory_changed()
        return before, after

    async def remove(self, id: EstateId) -> Joined:
        async with self._editing:
            await tables.bury(self._parts.database, self.get(id).token_hash)
            gone = self._joined.pop(id)
        self._parts.events.inventory_changed()
        return gone

    async def tell_watchers(self, id: EstateId) -> list[str]:
        """Returns what went wrong. One's failure must not keep another from withdrawing."""
        failures = []
        for watcher in self.watchers:
            try:
                await watcher(id)
            except Exception as raised:
                failures.append(str(as_moorage_error(raised)))
                log.warning("After a change of the estate %s: %s", id, failures[-1])
        return failures

    async def note_heard(self, id: EstateId) -> None:
        joined, now = self.get(id), datetime.now(UTC)
        self._joined[id] = replace(joined, silent=None, heard_at=now)
        if joined.silent:
            log.info("The estate %s answers", joined.name)
            self._parts.events.inventory_changed()
        await tables.note_heard(self._parts.database, id, now)

    def note_silent(self, id: EstateId, why: MoorageError) -> None:
        problem = type(why)(str(why)[:_LONGEST_EXCUSE]).problem()
        if (joined := self.find(id)) and joined.silent != problem:
            self._joined[id] = replace(joined, silent=problem)
            log.warning("The estate %s is silent: %s", joined.name, problem.detail)
            self._parts.events.inventory_changed()

    def _silence(self, joined: Joined, why: MoorageError) -> Unavailable:
        self.note_silent(joined.id, why)
        excuse = str(why)[:_LONGEST_EXCUSE]
        return Unavailable(f"The controller of {joined.name} is silent. {excuse}")

    def _labelled(self, joined: Joined) -> Joined:
        taken = [self.name, *(each.name for each in self.all() if each.id != joined.id)]
        return replace(joined, label=label_for(joined.card, taken))


def credentials_in(http: web.Request) -> tuple[str, int]:
    """The token's hash, and the sender's generation: a restored copy has the same token."""
    token, _, generation = (server.bearer_token(http) or "").partition(".")
    return hash_secret(token), int(generation[:19]) if generation.isdecimal() else 0
