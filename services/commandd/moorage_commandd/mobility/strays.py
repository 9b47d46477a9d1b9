"""Settles the moves that hosts still report and that no task follows."""

import asyncio
import logging

from moorage_commandd import audit
from moorage_commandd.database import Queries
from moorage_commandd.inventory import departures, vms
from moorage_commandd.inventory.sites import Site, Stray, all_sites
from moorage_commandd.links import Brisk, Links
from moorage_commandd.looping import repeat
from moorage_commandd.mobility.journey import SETTLE_S, move_of
from moorage_commandd.mobility.settling import settle, settle_alone
from moorage_commandd.poller import POLL_INTERVAL_S, Poller
from moorage_commandd.tasks.store import unfinished_of_kind
from moorage_core.api.host import HostApi
from moorage_core.contracts.common import MoveId
from moorage_core.failures import as_moorage_error
from moorage_core.journal import log_fields
from moorage_core.public.events import Events
from moorage_core.public.wording import MIGRATE
from moorage_core.service import Unit

log = logging.getLogger(__name__)

_RETRY_S = 3


async def find_strays(queries: Queries, fleet: list[Site]) -> list[Stray]:
    """`fleet` is read before the tasks are, so a move that has just begun is never among them."""
    sites = {site.id: site for site in fleet}
    shown = {
        move.id: Stray(move, site, sites.get(move.peer_id))
        for site in fleet
        if site.answers
        for move in site.moves
    }
    followed = set(map(move_of, await unfinished_of_kind(queries, MIGRATE))) if shown else set()
    return [stray for id, stray in shown.items() if id not in followed]


class Strays:
    def __init__(
        self, unit: Unit, database: Queries, links: Links, poller: Poller, events: Events
    ) -> None:
        self._unit = unit
        self._database = database
        self._links = links
        self._poller = poller
        self._events = events
        self._in_hand: set[MoveId] = set()

    async def keep_settling(self) -> None:
        await repeat("Unsettled moves were not looked for", self._look, POLL_INTERVAL_S)

    async def _look(self) -> None:
        fleet = await all_sites(self._database) if self._any_host_has_a_move() else []
        for stray in await find_strays(self._database, fleet):
            if stray.move.id not in self._in_hand:
                self._in_hand.add(stray.move.id)
                with log_fields(vm=stray.move.vm_id):
                    self._unit.tasks.create_task(self._settle(stray))
        if await departures.tidy(self._database, MIGRATE):
            self._events.inventory_changed()

    def _any_host_has_a_move(self) -> bool:
        watched = filter(None, (self._poller.watched(link.peer.id) for link in self._links))
        return any(w.last and w.last.mobility and w.last.mobility.moves for w in watched)

    async def _settle(self, stray: Stray) -> None:
        move, holder, peer = stray.move, stray.holder, stray.peer
        try:
            if peer is None:
                copies = await vms.copies_of(self._database, move.vm_id)
                elsewhere = any(each.host_id != holder.id for each in copies)
                await settle_alone(move, self._reach(holder), reported_elsewhere=elsewhere)
            else:
                ends = [self._reach(holder), self._reach(peer) if peer.answers else None]
                source, destination = ends if move.role == "source" else reversed(ends)
                await settle(move.id, source, destination)
            asked = [each.id for each in (holder, peer) if each and each.answers]
            seen = (await self._poller.look(asked, _RETRY_S)).get(holder.id)
            report = seen.last.mobility if seen and seen.last else None
            if report and all(each.id != move.id for each in report.moves):
                what = f"Settle the interrupted move of {move.name}, on {holder.name}"
                await audit.record_own(self._database, "vm.settle", "succeeded", what)
        except Exception as raised:
            log.warning("The move of %s was not settled: %s", move.name, as_moorage_error(raised))
        await asyncio.sleep(_RETRY_S)
        self._in_hand.remove(move.id)

    def _reach(self, site: Site) -> HostApi:
        return HostApi(Brisk(self._links, site.id, SETTLE_S * self._unit.config.deadline_scale))
