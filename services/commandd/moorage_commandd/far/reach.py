"""The credentials by which estates manage each other's guests: those given, and those held."""

import asyncio
import logging
import time

from moorage_commandd.far.bundles import RENEWAL
from moorage_commandd.far.granting import Granting
from moorage_commandd.far.hosts import FarHosts
from moorage_commandd.far.minting import Minting
from moorage_commandd.federation.estates import Estates
from moorage_commandd.looping import Loop
from moorage_commandd.mobility.authority import Authority
from moorage_commandd.parts import Parts
from moorage_core.contracts.common import EstateId
from moorage_core.contracts.reach import HeldReach, ReachHolder, ReachReport
from moorage_core.failures import as_moorage_error

log = logging.getLogger(__name__)

_LOOK_S, _REVIEW_S = 1, 10


class Reach:
    def __init__(
        self, parts: Parts, estates: Estates, far_hosts: FarHosts, authority: Authority
    ) -> None:
        self._parts = parts
        self._estates = estates
        self._far_hosts = far_hosts
        self._holding = far_hosts.holding
        self._minting = Minting(parts.database, parts.sealer, estates, authority)
        self._granting = Granting(parts.unit, parts.database, parts.links, self._minting)
        self._loop = Loop("Reach was not looked after", self._look, retry_s=_LOOK_S)
        self._review_at, self._reviewed = 0.0, False
        self._fetching: asyncio.Task[None] | None = None
        self.sharers = self._minting.sharers
        """Each adds to an estate's bundle what a switch shares. The keys are shown to people."""

    async def begin(self) -> None:
        await self._holding.load()
        await self._granting.load()
        self._estates.card_writers.append(self._minting.write_card)
        # First, so that no other watcher's wait delays a withdrawal.
        self._estates.watchers.insert(0, self._follow)
        self._parts.loops.append(self._loop.run)

    def shared_by(self, estate: EstateId) -> dict[str, str]:
        held = self._holding.bundles.get(estate)
        return held.shared if held else {}

    async def reshare(self, _: EstateId) -> None:
        """When this returns, the hosts that answer serve what the sharers give now."""
        try:
            await self._minting.bring_up_to_date()
        finally:
            self._loop.wake()
            await self._granting.tell_all()

    async def report(self) -> ReachReport:
        minted, holders, held = await self._minting.stored(), [], []
        for estate in sorted(self._estates.all(), key=lambda each: each.name):
            id, name = estate.id, estate.name
            if id in minted and id in self._minting.grants:
                holder = ReachHolder(
                    id=id,
                    name=name,
                    minted_at=minted[id].minted_at,
                    renews_at=minted[id].minted_at + RENEWAL,
                    last_used_at=minted[id].last_used_at,
                    shared=self._minting.shared_with(id),
                    hosts_behind=self._granting.behind(id),
                )
                holders.append(holder)
            if estate.agreed.reach:
                bundle = self._holding.bundles.get(id)
                why = self._holding.problems.get(id, "None of its hosts has been asked yet.")
                ours = HeldReach(
                    id=id,
                    name=name,
                    expires_at=bundle.expires_at if bundle else None,
                    shared=sorted(self.shared_by(id)),
                    problem="" if bundle else why,
                )
                held.append(ours)
        return ReachReport(holders=holders, held=held, hosts_to_drop=self._granting.yet_to_drop())

    async def _follow(self, estate: EstateId) -> None:
        self._parts.gate.access_changed()  # Which ends the consoles that lead there.
        try:
            await self.reshare(estate)
        finally:
            await self._holding.drop_the_withdrawn()
            await self._far_hosts.forget_the_departed()

    async def _look(self) -> float | None:
        if time.monotonic() >= self._review_at:
            try:
                await self._minting.bring_up_to_date()
                self._reviewed = True
            except Exception as raised:
                log.warning("Reach was not reviewed: %s", as_moorage_error(raised))
            self._review_at = time.monotonic() + _REVIEW_S
        if self._reviewed:  # Until then, no grant is known, and hosts would be told to drop theirs.
            self._granting.visit_those_due()
        if self._fetching is None or self._fetching.done():
            self._fetching = self._parts.unit.tasks.create_task(self._holding.catch_up())
        in_use = any(each.agreed.reach for each in self._estates.all())
        return _LOOK_S if in_use or not self._reviewed or self._granting.concerned() else None
