"""What operators do: invite, join, consent and detach. And the inviter's half of a join."""

import asyncio
import time
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime

from aiohttp import web
from msgspec import structs
from yarl import URL

from moorage_commandd import audit
from moorage_commandd.federation import addresses, invitations, tables, views
from moorage_commandd.federation.addresses import Contact
from moorage_commandd.federation.estates import Estates
from moorage_commandd.federation.exchange import Exchange
from moorage_commandd.federation.joined import Joined, require_card_of
from moorage_commandd.federation.proofs import demand_proof
from moorage_commandd.parts import Parts
from moorage_core.api.federation import FederationApi
from moorage_core.contracts.common import EstateId, Nothing
from moorage_core.contracts.estates import (
    Card,
    Detached,
    EditEstate,
    EditOwnEstate,
    Estate,
    EstateRef,
    Invite,
    JoinEstate,
    NewInvitation,
    OwnEstate,
)
from moorage_core.contracts.federation import Admission, Application
from moorage_core.errors import (
    Conflict,
    Forbidden,
    MoorageError,
    NotFound,
    Unauthenticated,
    Unavailable,
)
from moorage_core.http.client import HttpClient
from moorage_core.http.fingerprints import show_digest
from moorage_core.http.server import json_reply, read_request, source_of
from moorage_core.http.trust import pinned
from moorage_core.passwords import hash_secret, new_secret
from moorage_core.public.callers import Caller, Origin
from moorage_core.public.refusals import Refusals

_READY_WITHIN_S = 20
_SPENT = "That invitation has been used, has expired or was withdrawn. Ask for a new one."


class Joining:
    def __init__(self, parts: Parts, estates: Estates, exchange: Exchange) -> None:
        self._parts = parts
        self._database = parts.database
        self._scale = parts.unit.config.deadline_scale
        self._estates = estates
        self._own = estates.own
        self._exchange = exchange
        self._refusals = Refusals()

    async def invite(self, request: Invite, caller: Caller) -> NewInvitation:
        own, secret = self._own, new_secret("mri")
        address, fingerprint = await own.address_to_give(request.address), own.fingerprint
        made = await invitations.add(self._database, request, address, secret, caller.origin.actor)
        digest, key = bytes.fromhex(fingerprint.replace(":", "")), bytes.fromhex(own.key.public)
        letter = invitations.Letter(self._estates.id, address, digest, key, secret)
        return NewInvitation(
            **structs.asdict(made),
            invitation=invitations.write(letter),
            fingerprint=fingerprint,
            warnings=addresses.exposure(address),
        )

    async def join(self, request: JoinEstate, _: Caller) -> Estate:
        letter = invitations.read(request.secret_invitation)
        self._estates.require_room_for(letter.id)
        application = Application(
            secret=letter.secret,
            card=await self._own.card(request.consent, letter.address),
            address=await self._own.address_to_give(request.address),
            key=self._own.key.public,
            token=new_secret("mre"),
        )
        contact = await self._proven(
            letter.id,
            Contact(
                address=letter.address,
                fingerprint=show_digest(letter.fingerprint),
                key=letter.key.hex(),
            ),
            "This controller cannot reach the inviting one. {} If it has another address, "
            "invite with that.",
        )
        token_hash = hash_secret(application.token)
        self._estates.awaited[token_hash] = stored = asyncio.Event()
        try:
            admission = await self._apply(contact, application)
            require_card_of(letter.id, admission.card)
            await self._estates.add(
                _new(admission.card, application.card, contact, admission.token, token_hash)
            )
        except MoorageError:
            # If the inviter did admit this estate, its first call finds it detached.
            await tables.bury(self._database, token_hash)
            raise
        finally:
            del self._estates.awaited[token_hash]
            stored.set()
        try:
            warnings = await self._estates.tell_watchers(letter.id)
        finally:
            self._exchange.keep_up_with(letter.id)
        return await self._settled(letter.id, warnings, given=True)

    async def admit(self, http: web.Request) -> web.Response:
        """The invitation is spent only if the join succeeds."""
        application = await read_request(FederationApi.apply, http)
        try:
            return json_reply(await self._admit(application, source_of(http)))
        except MoorageError as refusal:
            if detail := self._refusals.entry(None, str(refusal)):
                origin = Origin("unknown", source_of(http))
                await audit.record(self._database, origin, "estate.join", "refused", detail)
            raise

    async def edit(self, request: EditEstate, _: Caller) -> Estate:
        if request.address is not None:
            await self._exchange.move(request.id, addresses.parse(request.address))
        given = {"mesh": request.mesh, "replicas": request.replicas, "reach": request.reach}
        changes = {name: value for name, value in given.items() if value is not None}
        await self._estates.change(
            request.id, lambda now: replace(now, ours=structs.replace(now.ours, **changes))
        )
        warnings = await self._estates.tell_watchers(request.id)
        return await self._settled(request.id, warnings, given=any(changes.values()))

    async def detach(self, ref: EstateRef, _: Caller) -> Detached:
        joined = self._estates.get(ref.id)
        warnings = await self._exchange.drop(ref.id)
        try:
            proof = await demand_proof(ref.id, joined.contact, self._scale)
            contact = structs.replace(joined.contact, fingerprint=proof.fingerprint)
            # It may have found out by itself meanwhile.
            with suppress(Unauthenticated, NotFound):
                await self._estates.send(
                    replace(joined, contact=contact), FederationApi.leave, Nothing()
                )
        except MoorageError as error:
            untold = f"{joined.name} could not be told, and will find out at its next call. {error}"
            return Detached(told=False, warnings=[*warnings, untold])
        return Detached(told=True, warnings=warnings)

    async def show_own(self) -> OwnEstate:
        own = self._own.identity
        address = await self._own.address()
        return OwnEstate(id=own.id, name=own.name, address=address, advertised=own.advertised)

    async def edit_own(self, request: EditOwnEstate, _: Caller) -> OwnEstate:
        name, advertised = request.name, request.advertise
        if advertised:
            advertised = await self._own.proven(advertised, self._scale)
        if name and any(each.name.casefold() == name.casefold() for each in self._estates.all()):
            raise Conflict(f"A joined estate is named {name}.")
        await self._database.execute(
            """UPDATE controller SET estate_name = coalesce(%(name)s, estate_name),
                advertised = coalesce(%(advertised)s, advertised)""",
            {"name": name, "advertised": advertised},
        )
        own = self._own.identity
        own.name = name or own.name
        own.advertised = own.advertised if advertised is None else advertised
        self._estates.announce()
        self._parts.events.inventory_changed()
        return await self.show_own()

    async def _settled(self, id: EstateId, warnings: list[str], *, given: bool) -> Estate:
        """After a consent is `given`, the other controller may go down as soon as this returns."""
        give_up = time.monotonic() + _READY_WITHIN_S * self._scale
        while True:
            await self._exchange.now(id)
            joined = self._estates.get(id)
            checks = self._estates.readiness if given and not joined.silent else []
            lacking = [each for check in checks for each in await check(joined)]
            if not lacking or time.monotonic() > give_up:
                return views.show(self._estates.get(id), [*warnings, *lacking])
            await asyncio.sleep(0.5)

    async def _proven(self, id: EstateId, contact: Contact, otherwise: str) -> Contact:
        try:
            proof = await demand_proof(id, contact, self._scale)
        except MoorageError as error:
            raise Unavailable(otherwise.format(error)) from None
        return structs.replace(contact, fingerprint=proof.fingerprint, generation=proof.generation)

    async def _apply(self, contact: Contact, application: Application) -> Admission:
        url, pin = URL(contact.address), pinned(contact.fingerprint)
        async with HttpClient(url, pin, deadline_scale=self._scale) as client:
            try:
                return await FederationApi(client).apply(application)
            except Unauthenticated as refusal:  # As it is, it would sign our operator out.
                raise Forbidden(str(refusal)) from None

    async def _admit(self, application: Application, source: str) -> Admission:
        invitation = await invitations.find(self._database, application.secret)
        if invitation is None:
            raise Forbidden(_SPENT)
        card, address = application.card, addresses.parse(application.address)
        require_card_of(card.id, card)
        self._estates.require_room_for(card.id)
        contact = await self._proven(
            card.id,
            Contact(address=address, fingerprint=self._own.fingerprint, key=application.key),
            "The inviting controller cannot reach the joining one. {} Join with an address that "
            "it can reach: the invitation is still good.",
        )
        ours, token = await self._own.card(invitation.consent, address), new_secret("mre")
        if not await invitations.spend(self._database, invitation.id):
            raise Forbidden(_SPENT)
        await self._estates.add(_new(card, ours, contact, application.token, hash_secret(token)))
        try:
            name, terms = self._estates.get(card.id).name, views.show_consent(invitation.consent)
            detail = f"{name} joined from {address}, invited by {invitation.made_by} to {terms}"
            origin = Origin(f"estate {name}", source)
            await audit.record(self._database, origin, "estate.join", "succeeded", detail)
            await self._estates.tell_watchers(card.id)
        finally:
            self._exchange.keep_up_with(card.id)
        return Admission(card=ours, token=token)


def _new(theirs: Card, ours: Card, contact: Contact, token: str, token_hash: str) -> Joined:
    now = datetime.now(UTC)
    return Joined(theirs, ours.consent, now, contact=contact, token=token, token_hash=token_hash)
