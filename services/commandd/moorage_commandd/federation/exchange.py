"""Keeps cards going to and fro. Each estate has a loop of its own, so none delays another."""

import asyncio
import logging
from contextlib import suppress
from dataclasses import replace
from itertools import count
from uuid import UUID, uuid4

from aiohttp import web
from msgspec import structs

from moorage_commandd import audit
from moorage_commandd.federation import addresses, tables
from moorage_commandd.federation.estates import Estates, credentials_in
from moorage_commandd.federation.joined import Joined, require_card_of
from moorage_commandd.federation.proofs import demand_proof
from moorage_commandd.federation.views import show_consent
from moorage_commandd.looping import doze
from moorage_commandd.parts import Parts
from moorage_core.api.federation import FederationApi
from moorage_core.concurrency import Locks
from moorage_core.contracts.common import Done, EstateId, Nothing
from moorage_core.contracts.federation import Greeted, Greeting
from moorage_core.errors import MoorageError, Unauthenticated, Unavailable
from moorage_core.failures import as_moorage_error
from moorage_core.http.server import json_reply, read_request
from moorage_core.public.callers import Origin

log = logging.getLogger(__name__)

EXCHANGE_S = 5
_LEAST_PAUSE_S = 0.2


class Exchange:
    def __init__(self, parts: Parts, estates: Estates) -> None:
        self._parts = parts
        self._estates = estates
        self._run, self._numbers = uuid4(), count()
        self._writing = Locks()
        self._latest: dict[EstateId, tuple[UUID, int]] = {}

    async def resume(self) -> None:
        for joined in self._estates.all():
            self.keep_up_with(joined.id)

    def keep_up_with(self, id: EstateId) -> None:
        self._estates.due[id] = due = asyncio.Event()
        self._parts.unit.tasks.create_task(self._keep_up(id, due))

    async def now(self, id: EstateId) -> None:
        """When this returns, each side has the other's card, or the estate is marked silent."""
        estates = self._estates
        if offered := estates.get(id).contact.offered:
            with suppress(MoorageError):
                what = f"Call the estate {estates.get(id).name} at {offered} from now on"
                await self.move(id, offered)
                await audit.record_own(self._parts.database, "estate.move", "succeeded", what)
        try:
            await estates.probe(id)
        except Unavailable:
            return
        try:
            ours, joined = await self._greeting(id), estates.get(id)
        except Exception as raised:
            why = as_moorage_error(raised)
            estates.note_silent(id, Unavailable(f"This controller cannot write its card. {why}"))
            return
        try:
            theirs = (await estates.send(joined, FederationApi.greet, ours)).greeting
            if theirs:
                require_card_of(id, theirs.card)
        except MoorageError as error:
            estates.note_silent(id, error)
            return
        if estates.get(id).token != joined.token:  # It was detached and joined anew meanwhile.
            return
        if theirs is None:
            await self.take_leave(Nothing(), joined)
            return
        await estates.note_heard(id)
        await self._take(theirs)

    async def move(self, id: EstateId, address: str) -> None:
        """Only to where that estate's controller answers."""
        there = addresses.moved(self._estates.get(id).contact, address)
        await demand_proof(id, there, self._parts.unit.config.deadline_scale)
        await self._estates.change(
            id, lambda now: replace(now, contact=addresses.moved(now.contact, address))
        )

    async def answer_greeting(self, http: web.Request) -> web.Response:
        try:
            joined = await self._estates.identify(http)
        except Unauthenticated:
            if await tables.is_buried(self._parts.database, credentials_in(http)[0]):
                return json_reply(Greeted(greeting=None))
            raise
        theirs = await read_request(FederationApi.greet, http)
        require_card_of(joined.id, theirs.card)
        await self._take(theirs)
        now, due = self._estates.get(joined.id), self._estates.due.get(joined.id)
        if due and (now.silent or now.contact.offered != joined.contact.offered):
            due.set()
        return json_reply(Greeted(greeting=await self._greeting(joined.id)))

    async def take_leave(self, _: Nothing, joined: Joined) -> Done:
        """The other side has detached."""
        await self.drop(joined.id)
        await self._record(joined, "estate.detach", f"{joined.name} has detached this estate")
        return Done()

    async def drop(self, id: EstateId) -> list[str]:
        await self._estates.remove(id)
        self._latest.pop(id, None)
        if due := self._estates.due.pop(id, None):
            due.set()
        return await self._estates.tell_watchers(id)

    async def _keep_up(self, id: EstateId, due: asyncio.Event) -> None:
        while self._estates.due.get(id) is due:
            due.clear()
            try:
                await self.now(id)
            except Exception as raised:
                if self._estates.find(id):
                    log.warning("Cards were not exchanged: %s", as_moorage_error(raised))
            await asyncio.sleep(_LEAST_PAUSE_S)
            await doze(due, EXCHANGE_S)

    async def _greeting(self, id: EstateId) -> Greeting:
        own = self._estates.own
        async with self._writing.of(id):
            joined = self._estates.get(id)
            card = await own.card(joined.ours, joined.address)
            for write in self._estates.card_writers:
                card = await write(card, id)
            number = next(self._numbers)
        return Greeting(card=card, run=self._run, number=number, generation=own.identity.generation)

    async def _take(self, greeting: Greeting) -> None:
        card, id = greeting.card, greeting.card.id

        def taken(joined: Joined) -> Joined:
            """A request and a reply can cross, and the older must not undo a withdrawal."""
            run, number = self._latest.get(id, (None, 0))
            overtaken = run == greeting.run and number > greeting.number
            if overtaken or greeting.generation < joined.contact.generation:
                return joined
            self._latest[id] = greeting.run, greeting.number
            offered = addresses.offered_by(card, joined.card, joined.contact)
            contact = structs.replace(
                joined.contact, generation=greeting.generation, offered=offered
            )
            return replace(joined, card=card, contact=contact)

        before, after = await self._estates.change(id, taken)
        if (before.card, before.name) != (after.card, after.name):
            await self._estates.tell_watchers(id)
        if before.card.consent != after.card.consent:
            detail = f"{after.name} now consents to {show_consent(after.card.consent)}"
            await self._record(after, "estate.consent", detail)

    async def _record(self, joined: Joined, action: str, detail: str) -> None:
        origin = Origin(f"estate {joined.name}", joined.address)
        await audit.record(self._parts.database, origin, action, "succeeded", detail)
