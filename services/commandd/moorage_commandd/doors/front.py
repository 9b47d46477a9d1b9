"""Our own front door: its name, its certificate, and the estates that may stand in at it."""

import asyncio
import time

import msgspec
from msgspec.structs import asdict, replace

from moorage_commandd import audit
from moorage_commandd.database import as_json
from moorage_commandd.dns.records import parse_ip, parse_name
from moorage_commandd.dns.zones import Zone, Zones
from moorage_commandd.doors.certifying import Certifier, valid_until
from moorage_commandd.doors.claims import owner_move, pause_s
from moorage_commandd.doors.sharing import OFFER, Offer
from moorage_commandd.doors.site import Site, Sites
from moorage_commandd.far.reach import Reach
from moorage_commandd.federation.estates import Estates
from moorage_commandd.looping import Loop
from moorage_commandd.parts import Parts
from moorage_core.contracts.common import EstateId
from moorage_core.contracts.doors import (
    FrontDoor,
    FrontDoorSettings,
    FrontDoorShare,
    ShareFrontDoor,
)
from moorage_core.errors import Conflict, MoorageError, NotFound
from moorage_core.tls.door_key import DoorKey, erase

OWN = "own"
_UNSHARE = "DELETE FROM front_door_shares WHERE id = %(id)s"


class Front:
    def __init__(
        self,
        parts: Parts,
        estates: Estates,
        reach: Reach,
        zones: Zones,
        certifier: Certifier,
        sites: Sites,
    ) -> None:
        self._database = parts.database
        self._events = parts.events
        self._estates = estates
        self._reach = reach
        self._zones = zones
        self._certifier = certifier
        self._sites = sites
        self.settings: FrontDoorSettings | None = None
        self._changing, self._moving = asyncio.Lock(), asyncio.Lock()
        self.loops = Loop("The front door", self._look), Loop("Its certificate", self._renew)

    @property
    def site(self) -> Site | None:
        return self._sites.by_owner.get(OWN)

    async def load(self) -> None:
        if stored := await self._database.value("SELECT settings FROM front_door"):
            self.settings = msgspec.convert(stored, FrontDoorSettings)
            key = await DoorKey.load(self._sites.folder / OWN)
            self._sites.by_owner[OWN] = Site(self.settings.name, key)

    async def shown(self) -> FrontDoor | None:
        shares = await self._shares()
        if not (self.settings and self.site):
            return None
        return FrontDoor(
            settings=self.settings,
            pointing=self.site.record.shown(self.settings.timing, self._estates),
            valid_until=self.site.valid_until,
            shares=[
                FrontDoorShare(
                    id=each.id,
                    estate=each.name,
                    verifiers=shares[each.id],
                    ready=each.agreed.reach and each.card.doors.stands_in,
                )
                for each in self._estates.all()
                if each.id in shares
            ],
            problem=self.site.problem,
        )

    async def set(self, wanted: FrontDoorSettings) -> None:
        """Nothing is stored unless it has a certificate."""
        name = parse_name(wanted.name)
        wanted = replace(wanted, name=name, address=parse_ip(wanted.address))
        zone = await self._zones.of(name)
        async with self._changing:
            if self._sites.named(name) not in (None, self.site):
                raise Conflict(
                    f"{name} is the front door of an estate that this one stands in for."
                )
            key = self.site.key if self.site else await DoorKey.load(self._sites.folder / OWN)
            if not valid_until(key.served, name):
                await self._certifier.order(zone, name, key)
            await self._database.execute(
                """INSERT INTO front_door (settings) VALUES (%(settings)s)
                ON CONFLICT (only_one) DO UPDATE SET settings = %(settings)s""",
                {"settings": as_json(wanted)},
            )
            if not self.site or self.site.name != name:
                self._sites.by_owner[OWN] = Site(name, key)
            self.settings = wanted
        await self._look()
        await self.reshare()
        for loop in self.loops:
            loop.wake()

    async def remove(self) -> None:
        """Its address record is left, as people may still go by that name."""
        async with self._changing:
            shared = await self._shares()
            if not await self._database.execute(
                "WITH also AS (DELETE FROM front_door_shares) DELETE FROM front_door"
            ):
                raise NotFound("This controller has no front door.")
            self.settings = None
            self._sites.by_owner.pop(OWN, None)
            await erase(self._sites.folder / OWN)
        await asyncio.gather(*map(self._tell, shared))

    async def share(self, request: ShareFrontDoor) -> None:
        joined = self._estates.get(request.id)
        if not joined.agreed.reach:
            raise Conflict(f"A stand-in needs reach. Manage together with {joined.name} first.")
        if not await self._database.execute(
            """INSERT INTO front_door_shares SELECT %(id)s, %(verifiers)s FROM front_door
            ON CONFLICT (id) DO UPDATE SET verifiers = %(verifiers)s""",
            asdict(request),
        ):
            raise Conflict("This controller has no front door. Give it one first.")
        await self._tell(request.id)

    async def unshare(self, id: EstateId) -> None:
        if not await self._database.execute(_UNSHARE, {"id": id}):
            raise NotFound("The front door is not shared with that estate.")
        await self._tell(id)

    async def end_share_with_reach(self, id: EstateId) -> None:
        """Or managing together again would hand the secrets out with nobody's say."""
        if self.settings and not any(e.id == id and e.agreed.reach for e in self._estates.all()):
            await self._database.execute(_UNSHARE, {"id": id})

    async def reshare(self) -> None:
        await asyncio.gather(*map(self._reach.reshare, await self._shares()))

    async def shares_verifiers(self, id: EstateId) -> bool | None:
        """None, if nothing is shared with it."""
        return (await self._shares()).get(id)

    async def offer_to(self, id: EstateId) -> dict[str, str]:
        if (door := self.settings) is None or await self.shares_verifiers(id) is None:
            return {}
        offer = Offer(door=door, zone=await self._zones.of(door.name))
        return {OFFER: msgspec.json.encode(offer).decode()}

    async def _tell(self, id: EstateId) -> None:
        await self._reach.reshare(id)
        self._estates.announce()

    async def _shares(self) -> dict[EstateId, bool]:
        rows = await self._database.rows(ShareFrontDoor, "SELECT * FROM front_door_shares")
        return {each.id: each.verifiers for each in rows}

    async def _look(self) -> float | None:
        async with self._moving:
            settings, site = self.settings, self.site
            if not (settings and site):
                return None
            before = site.record.addresses, site.record.holder(settings.timing), site.failure
            try:
                await self._restore(settings, site, await self._zones.of(site.name))
                site.failure = ""
            except MoorageError as error:
                site.failure = str(error)
            if before != (site.record.addresses, site.record.holder(settings.timing), site.failure):
                self._events.inventory_changed()
            return pause_s(settings.timing)

    async def _restore(self, settings: FrontDoorSettings, site: Site, zone: Zone) -> None:
        await site.record.read(zone)
        here = site.record.points_at(settings.address)
        if owner_move(site.record.watch, time.monotonic(), settings.timing, here):
            what = f"Point {site.name} at this controller, {settings.address}"
            async with audit.attempt(self._database, "front-door.restore", what):
                await site.record.move(zone, settings.address, None)

    async def _renew(self) -> float | None:
        async with self._changing:
            if (site := self.site) is None:
                return None
            return await site.renew(self._certifier, await self._zones.of(site.name))
