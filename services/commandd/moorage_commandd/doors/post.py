"""Standing in at one estate's front door: watching its owner, and moving its record."""

import asyncio
import time
from dataclasses import dataclass, field
from datetime import UTC, datetime

from moorage_commandd import audit
from moorage_commandd.database import Database
from moorage_commandd.doors.claims import Move, stand_in_move
from moorage_commandd.doors.probes import Prober
from moorage_commandd.doors.sharing import Offer, People
from moorage_commandd.doors.site import Site
from moorage_core.contracts.common import EstateId
from moorage_core.contracts.doors import OwnerProbes


@dataclass
class Post:
    """`people` are the owner's. `tasks` last as long as it does."""

    own: EstateId
    owner: str
    address: str
    offer: Offer
    site: Site
    prober: Prober
    database: Database
    people: People
    probes: OwnerProbes | None = None
    tasks: list[asyncio.Task[None]] = field(default_factory=list)

    @property
    def ready(self) -> bool:
        until = self.site.valid_until
        return until is not None and datetime.now(UTC) < until

    @property
    def holds(self) -> bool:
        return self.site.record.holder(self.offer.door.timing) == self.own

    @property
    def summary(self) -> object:
        """What a page shows of it."""
        probes = self.probes and (self.probes.direct, self.probes.through_hosts)
        return self.holds, self.ready, probes, self.site.record.addresses, self.site.problem

    async def look(self) -> None:
        record, zone = self.site.record, self.offer.zone
        direct, through = await asyncio.gather(self.prober.direct(), self.prober.through_hosts())
        record.watch = record.watch.probed(now := time.monotonic(), direct, through)
        lasted_s = int(now - record.watch.since)
        self.probes = OwnerProbes(direct=direct, through_hosts=through, for_s=lasted_s)
        await record.read(zone)
        here = record.points_at(self.address)
        move = stand_in_move(record.watch, time.monotonic(), self.offer.door.timing, self.own, here)
        if move == "refresh":
            await record.move(zone, self.address, self.own)
        elif move and (self.ready or move == "hand-back"):
            await self._make(move)

    async def leave(self) -> None:
        """Or else the name would lead to nobody who answers for it, until the claim lapsed."""
        if self.holds:
            await self.site.record.read(self.offer.zone)
        if self.holds:
            await self._make("hand-back")

    async def _make(self, move: Move) -> None:
        address, claimant = self.offer.door.address, None
        what = f"Hand {self.site.name} back to {self.owner}"
        if move == "take":
            address, claimant = self.address, self.own
            what = f"Take over {self.site.name}, as {self.owner} answers neither probe"
        async with audit.attempt(self.database, f"front-door.{move}", what):
            await self.site.record.move(self.offer.zone, address, claimant)
