"""The front doors that other estates offer, and a post at each that the operator agreed to."""

import asyncio
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from uuid import UUID

import msgspec
from msgspec.structs import replace

from moorage_commandd.dns.records import parse_ip, parse_name
from moorage_commandd.doors.certifying import Certifier, valid_until
from moorage_commandd.doors.claims import pause_s
from moorage_commandd.doors.post import Post
from moorage_commandd.doors.probes import Prober
from moorage_commandd.doors.sharing import OFFER, AskPeople, Offer, People, StandInApi
from moorage_commandd.doors.site import Site, Sites
from moorage_commandd.far.hosts import FarHosts
from moorage_commandd.far.reach import Reach
from moorage_commandd.federation.estates import Estates
from moorage_commandd.looping import Loop
from moorage_commandd.parts import Parts
from moorage_core.concurrency import Locks
from moorage_core.contracts.common import EstateId
from moorage_core.contracts.doors import OfferedDoor, StandIn
from moorage_core.errors import Conflict, MoorageError, NotFound
from moorage_core.tls.door_key import DoorKey, erase

_TICK_S = 2


class _Row(msgspec.Struct):
    id: EstateId
    name: str
    address: str


class StandingIn:
    def __init__(
        self,
        parts: Parts,
        estates: Estates,
        hosts: FarHosts,
        reach: Reach,
        certifier: Certifier,
        sites: Sites,
    ) -> None:
        self._parts = parts
        self._database = parts.database
        self._estates = estates
        self._hosts = hosts
        self._reach = reach
        self._certifier = certifier
        self._sites = sites
        self._changing = Locks()
        self.posts: dict[EstateId, Post] = {}
        self.loop = Loop("Standing in", self._follow_offers)

    def shown(self) -> Iterator[OfferedDoor]:
        for joined in self._estates.all():
            if (offer := self._offer(joined.id)) is None:
                continue
            name, timing = offer.door.name, offer.door.timing
            door = OfferedDoor(
                id=joined.id, estate=joined.name, name=name, state="offered", timing=timing
            )
            if post := self.posts.get(joined.id):
                door = replace(
                    door,
                    state="standing-in" if post.holds else "ready" if post.ready else "preparing",
                    address=post.address,
                    probes=post.probes,
                    pointing=post.site.record.shown(timing, self._estates),
                    valid_until=post.site.valid_until,
                    problem=post.site.problem,
                )
            yield door

    async def agree(self, request: StandIn) -> None:
        """To that name alone, so that no owner can have this controller answer for another."""
        id, joined, address = request.id, self._estates.get(request.id), parse_ip(request.address)
        async with self._changing.of(id):
            offer = self._offer(id)
            if offer is None or offer.door.name != parse_name(request.name):
                raise Conflict(f"{joined.name} has shared no front door {request.name}.")
            name, post = offer.door.name, self.posts.get(id)
            if self._sites.named(name) not in (None, post and post.site):
                raise Conflict(f"This controller already answers for {name}.")
            if post is None or post.site.name != name:
                await self._leave(id)
                key = await DoorKey.load(self._sites.folder / str(id))
                if not valid_until(key.served, name):
                    await self._certifier.order(offer.zone, name, key)
            await self._database.execute(
                """INSERT INTO standing_in VALUES (%(id)s, %(name)s, %(address)s)
                ON CONFLICT (id) DO UPDATE SET name = %(name)s, address = %(address)s""",
                {"id": id, "name": name, "address": address},
            )
        await self._follow(id)
        self.loop.wake()

    async def stand_down(self, id: EstateId) -> None:
        if not await self._database.execute("DELETE FROM standing_in WHERE id=%(id)s", {"id": id}):
            raise NotFound("This controller does not stand in for that estate.")
        await self._follow(id)

    def _offer(self, id: EstateId) -> Offer | None:
        with suppress(KeyError, MoorageError, msgspec.DecodeError, RecursionError):
            offer = msgspec.json.decode(self._reach.shared_by(id)[OFFER], type=Offer)
            door = offer.door
            plain = (parse_name(door.name), parse_ip(door.address)) == (door.name, door.address)
            if plain and self._estates.get(id).card.doors.offers:
                return offer
        return None

    async def _follow_offers(self) -> float | None:
        agreed = {each.id for each in await self._database.rows(_Row, "TABLE standing_in")}
        # A crash can leave the key of an estate that was detached.
        keyed = {EstateId(UUID(each.name)) for each in self._sites.folder.glob("*-*")}
        await asyncio.gather(*map(self._follow, agreed | keyed | self.posts.keys()))
        return _TICK_S if agreed else None

    async def _follow(self, id: EstateId) -> None:
        """An agreement outlasts its offer, and counts again if the same name is offered again."""
        async with self._changing.of(id):
            sql = "SELECT id, name, address FROM standing_in WHERE id = %(id)s"
            row, offer = await self._database.row(_Row, sql, {"id": id}), self._offer(id)
            if not (row and offer and offer.door.name == row.name):
                await self._leave(id)
            elif post := self.posts.get(id):
                post.offer, post.address = offer, row.address
            else:
                await self._take_up(row, offer)

    async def _take_up(self, row: _Row, offer: Offer) -> None:
        id, unit = row.id, self._parts.unit
        sql = "SELECT sealed_people FROM standing_in WHERE id = %(id)s"
        sealed = await self._database.value(sql, {"id": id})
        kept = sealed and self._parts.sealer.unseal(id, sealed)
        site = Site(row.name, await DoorKey.load(self._sites.folder / str(id)))
        self.posts[id] = post = Post(
            self._estates.id,
            self._estates.get(id).name,
            row.address,
            offer,
            site,
            Prober(self._estates, self._hosts, id, unit.config.deadline_scale),
            self._database,
            msgspec.json.decode(kept, type=People) if kept else People(),
        )
        self._sites.by_owner[id] = site
        # Apart, so that an order holds up no refresh of the claim.
        for work in (
            partial(self._look, id, post),
            lambda: site.renew(self._certifier, post.offer.zone),
        ):
            post.tasks.append(unit.tasks.create_task(Loop(row.name, work).run()))
        self._estates.announce()

    async def _leave(self, id: EstateId) -> None:
        if post := self.posts.pop(id, None):
            del self._sites.by_owner[id]
            for task in post.tasks:
                task.cancel()
            await asyncio.wait(post.tasks)
            self._changed()
            self._estates.announce()
            with suppress(MoorageError):  # The claim lapses by itself.
                await post.leave()
        if (folder := self._sites.folder / str(id)).exists():
            await self._keep_people(id, None)
            await erase(folder)

    async def _look(self, id: EstateId, post: Post) -> float:
        before = post.summary
        try:
            try:
                await post.look()
            finally:
                if post.probes and post.probes.direct:
                    await self._read_people(id, post)
            post.site.failure = ""
        except MoorageError as error:
            post.site.failure = str(error)
        if before != post.summary:
            self._changed()
        return pause_s(post.offer.door.timing)

    async def _read_people(self, id: EstateId, post: Post) -> None:
        """Silence erases nobody. A refusal, or a reply that cannot be read, erases all."""
        asked = AskPeople(held=post.people.digest)
        try:
            people = (await self._estates.call(id, StandInApi.read_people, asked)).people
        except MoorageError as error:
            if not error.retryable:
                post.people = People()
                await self._keep_people(id, None)
            raise
        if people is not None:
            await self._keep_people(id, people)
            post.people = people
            self._parts.gate.access_changed()

    async def _keep_people(self, id: EstateId, people: People | None) -> None:
        sealed = people and self._parts.sealer.seal(id, msgspec.json.encode(people).decode())
        await self._database.execute(
            "UPDATE standing_in SET sealed_people = %(sealed)s WHERE id = %(id)s",
            {"id": id, "sealed": sealed},
        )

    def _changed(self) -> None:
        self._parts.gate.access_changed()
        self._parts.events.inventory_changed()
