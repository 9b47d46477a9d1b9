"""Asks every host what has changed. Each has a loop of its own, so none delays another."""

import asyncio
import logging
import time
from collections.abc import Iterable
from dataclasses import dataclass, field

from moorage_commandd.database import Database
from moorage_commandd.inventory import reports
from moorage_commandd.links import Link, Links
from moorage_commandd.liveness import Notice, Verdict, datastore_notices, host_notices, judge
from moorage_commandd.tasks.store import TaskStore
from moorage_core.api.health import HealthApi
from moorage_core.api.host import HostApi
from moorage_core.api.operation import Deadline
from moorage_core.contracts.common import HostId, Nothing, VmId
from moorage_core.contracts.host import HostDatastore, Inventory, ReadInventory, VmState
from moorage_core.contracts.tasks import Target
from moorage_core.failures import as_moorage_error
from moorage_core.journal import log_fields
from moorage_core.public.events import Events
from moorage_core.service import Unit

log = logging.getLogger(__name__)

POLL_INTERVAL_S = 2
_STAGGER_S = 0.01
_TICK_S = 0.1
"""Polls begin together at each tick, so that they share one wake-up."""


@dataclass
class Watched:
    """What was last stored of a host."""

    link: Link
    verdict: Verdict
    datastores: list[HostDatastore] = field(default_factory=list)
    last: Inventory | None = None
    states: dict[VmId, VmState] = field(default_factory=dict)
    asked_at: float = float("-inf")
    """When the last poll that was stored began, on the monotonic clock."""
    unstored: list[Notice] = field(default_factory=list)
    outages: int = 0
    """The database's count, when `last` was stored."""

    def remember(self, inventory: Inventory) -> None:
        self.last, self.datastores = inventory, inventory.datastores
        if inventory.complete:
            self.states = {}
        self.states.update((id, "unknown") for id in inventory.unread)
        self.states.update((vm.id, vm.state) for vm in inventory.vms)


class Poller:
    def __init__(
        self, unit: Unit, database: Database, links: Links, tasks: TaskStore, events: Events
    ) -> None:
        self._unit = unit
        self._database = database
        self._links = links
        self._tasks = tasks
        self._events = events
        self.stirred = asyncio.Event()
        """Set when a host comes or goes, or reports something new of its mobility."""
        self._watched: dict[HostId, Watched] = {}
        self._current_for_s = 2 * POLL_INTERVAL_S + Deadline.POLL.value * unit.config.deadline_scale

    async def watch(self, host: Watched) -> None:
        host.link.terminal = host.verdict.problem if host.verdict.is_terminal else None
        self._watched[host.link.peer.id] = host
        await self._links.add(host.link)
        # At a start, every host's whole report would otherwise be in memory at once.
        wait_s = len(self._watched) * _STAGGER_S % POLL_INTERVAL_S
        with log_fields(host=host.link.peer.id):
            self._unit.tasks.create_task(self._keep_polling(host, wait_s))

    async def forget(self, id: HostId) -> None:
        self._watched.pop(id, None)
        await self._links.remove(id)
        self.stirred.set()

    def watched(self, id: HostId) -> Watched | None:
        return self._watched.get(id)

    async def poll_now(self, id: HostId) -> None:
        """When this returns, the inventory is no older than the call, or is marked stale."""
        if host := self._watched.get(id):
            await self._poll(host)

    async def look(self, ids: Iterable[HostId], within_s: float) -> dict[HostId, Watched]:
        """Polls them at once, and returns those that answered in time. The other polls go on."""
        polls = {
            id: (host, self._unit.tasks.create_task(self._poll(host)))
            for id in ids
            if (host := self._watched.get(id))
        }
        if polls:
            await asyncio.wait([poll for _, poll in polls.values()], timeout=within_s)
        return {
            id: host
            for id, (host, poll) in polls.items()
            if poll.done() and host.last and not host.link.closed
        }

    async def _keep_polling(self, host: Watched, wait_s: float) -> None:
        await asyncio.sleep(wait_s)
        while not host.link.closed:
            await self._poll(host)
            await asyncio.sleep(POLL_INTERVAL_S - time.monotonic() % _TICK_S)

    async def _poll(self, host: Watched) -> None:
        """Callers that wait together share one poll, or a hung host would cost each its own."""
        wanted_at = time.monotonic()
        async with host.link.observing:
            if host.link.closed or not host.verdict.may_connect or host.asked_at > wanted_at:
                return
            asked_at = time.monotonic()
            inventory, verdict = await self._ask(host)
            if host.link.closed:
                return
            try:
                await self._store(host, inventory, verdict)
                host.asked_at = asked_at
            except Exception as raised:
                host.last = None
                log.warning("A poll was not stored: %s", as_moorage_error(raised))

    async def _ask(self, host: Watched) -> tuple[Inventory | None, Verdict]:
        try:
            return await _read(HostApi(host.link), host.last), judge(None, None)
        except Exception as raised:
            failure = as_moorage_error(raised)
        verdict = judge(failure, None)
        if verdict.may_connect and not host.link.closed:
            try:
                await HealthApi(host.link).health(Nothing())
            except Exception as raised:
                verdict = judge(failure, as_moorage_error(raised))
        return None, verdict

    async def _store(self, host: Watched, inventory: Inventory | None, verdict: Verdict) -> None:
        peer = host.link.peer
        target = Target(kind="host", id=peer.id, name=peer.name)
        notices = host_notices(target, host.verdict, verdict)
        changed = verdict != host.verdict
        if inventory:
            stored = host.last if host.outages == self._database.outages else None
            host.outages = self._database.outages
            await reports.store_report(
                self._database, peer.id, inventory, self._current_for_s, stored
            )
            notices += datastore_notices(target, host.datastores, inventory.datastores)
            changed |= host.last is None or host.last.outline() != inventory.outline()
            if host.last is None or host.last.mobility != inventory.mobility:
                self.stirred.set()
            host.remember(inventory)
        else:
            await reports.store_failure(self._database, peer.id, verdict)
            changed |= host.last is not None
            host.last = None
        host.verdict = verdict
        host.link.terminal = verdict.problem if verdict.is_terminal else None
        if changed:
            self._events.inventory_changed()
        for notice in notices:
            log.info("%s. %s", notice.title, notice.problem.detail if notice.problem else "")
        # The verdict has moved on, so no later poll would make these again.
        host.unstored += notices
        while host.unstored:
            await self._tasks.note(host.unstored[0])
            del host.unstored[0]


async def _read(host: HostApi, last: Inventory | None) -> Inventory:
    if last is None:
        return await host.get_inventory(ReadInventory())
    news = await host.get_inventory(ReadInventory(since=last.cursor, leases_mark=last.leases_mark))
    return news.filled_from(last)
