"""Keeps each stretched cluster's state up, and tells operators when it changes."""

import asyncio
import logging
import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import NoReturn

from moorage_commandd import audit
from moorage_commandd.database import Queries
from moorage_commandd.inventory import datastores, hosts
from moorage_commandd.liveness import Notice
from moorage_commandd.looping import repeat
from moorage_commandd.poller import POLL_INTERVAL_S, Poller
from moorage_commandd.stretch import overlay, sites
from moorage_commandd.stretch.backend import StorageBackend
from moorage_commandd.stretch.probing import PROBE_S, Prober
from moorage_commandd.stretch.sites import Layout
from moorage_commandd.stretch.states import Observations, Verdict, judge
from moorage_commandd.tasks.store import TaskStore
from moorage_core.concurrency import Locks
from moorage_core.contracts.common import ClusterId
from moorage_core.contracts.monitoring import Alarm, Severity
from moorage_core.errors import Unavailable
from moorage_core.failures import as_moorage_error
from moorage_core.public.alarms import alarm
from moorage_core.public.events import Events

log = logging.getLogger(__name__)

_CURRENT_S = 3 * PROBE_S
_FIRST_LOOK_S = 5
_TITLES = {
    "healthy": "{cluster} is healthy at both sites",
    "degraded": "{cluster} is degraded at {site}",
    "netsplit": "The sites of {cluster} do not reach each other",
    "maintenance": "{cluster} has {site} in maintenance",
    "recovering": "{cluster} is recovering",
    "error": "The sites of {cluster} need attention",
}
_ALARMING = ("degraded", "netsplit", "error")


@dataclass(frozen=True)
class _Pass:
    until: float
    seen: Observations
    verdict: Verdict


class Watch:
    def __init__(
        self,
        database: Queries,
        backends: Mapping[str, StorageBackend],
        prober: Prober,
        poller: Poller,
        tasks: TaskStore,
        events: Events,
        deadline_scale: float,
    ) -> None:
        """`backends` are by the kind of datastore."""
        self._database = database
        self._backends = backends
        self._prober = prober
        self._poller = poller
        self._tasks = tasks
        self._events = events
        self._scale = deadline_scale
        self._passes: dict[ClusterId, _Pass] = {}
        self._turns = Locks()

    async def observe(self, layout: Layout) -> Observations:
        """Waits on no host. The link is as the last pass found it, if that was lately."""
        members = await hosts.members_of(self._database, layout.id)
        used = {id for site in layout.data for id in site.host_ids}
        standings = [
            await self._backends[each.kind].assess(each, layout)
            for each in await datastores.all_datastores(self._database)
            if any(mount.host_id in used for mount in each.mounts)
        ]
        overlay.publish(layout.id, standings, _CURRENT_S * self._scale)
        last = self._current(layout.id)
        return Observations(layout, members, standings, last.seen.linked if last else None)

    def verdict(self, seen: Observations) -> Verdict:
        """What was stored before a restart is never given as the state."""
        if not seen.layout.enabled:
            return Verdict("off", "Its sites are set, and it is not stretched.")
        if self._current(seen.layout.id) is None:
            was = f" It was last found {seen.layout.state}." if seen.layout.state != "off" else ""
            return Verdict("unknown", f"The sites have not been checked lately.{was}")
        return judge(seen)

    async def check(self, cluster: ClusterId) -> None:
        async with self._turns.of(cluster):
            layout = await sites.require(self._database, cluster)
            if self._current(cluster) is None:
                members = [id for site in layout.sites for id in site.host_ids]
                await self._poller.look(members, _FIRST_LOOK_S * self._scale)
            linked = await self._prober.linked(await self.observe(layout))
            # The probes took a while, in which a site may have been found dead.
            seen = replace(await self.observe(layout), linked=linked)
            verdict, before = judge(seen), self._current(cluster)
            self._passes[cluster] = _Pass(
                time.monotonic() + _CURRENT_S * self._scale, seen, verdict
            )
            if verdict.state != "unknown":
                await self._record(layout, verdict)
            if before is None or before.verdict != verdict:
                self._events.inventory_changed()

    async def keep_up(self) -> NoReturn:
        await repeat("Stretched clusters were not read", self._visit_all, POLL_INTERVAL_S)

    def alarms(self) -> Iterator[Alarm]:
        for last in filter(None, map(self._current, self._passes)):
            verdict, layout = last.verdict, last.seen.layout
            if layout.enabled and verdict.state not in ("healthy", "maintenance"):
                whole = all(map(last.seen.answering, layout.data))
                grave = verdict.state in ("netsplit", "error") or (
                    verdict.state == "degraded" and not whole
                )
                severity: Severity = "critical" if grave else "warning"
                yield alarm(f"stretch.{verdict.state}", severity, layout.target, verdict.summary)

    def _current(self, cluster: ClusterId) -> _Pass | None:
        last = self._passes.get(cluster)
        return last if last and time.monotonic() < last.until else None

    async def _visit_all(self) -> None:
        layouts = await sites.all_layouts(self._database)
        ids = {each.id for each in layouts if each.enabled}
        self._passes = {id: each for id, each in self._passes.items() if id in ids}
        await asyncio.gather(*map(self._visit, layouts))

    async def _visit(self, layout: Layout) -> None:
        """Until it is stretched, only a what-if needs the backends' answers."""
        try:
            await (self.check(layout.id) if layout.enabled else self.observe(layout))
        except Exception as raised:
            log.warning(
                "The sites of %s were not checked: %s", layout.name, as_moorage_error(raised)
            )

    async def _record(self, layout: Layout, verdict: Verdict) -> None:
        if await sites.store_state(self._database, layout.id, verdict.state, verdict.site_id):
            site = next((each.name for each in layout.sites if each.id == verdict.site_id), "")
            title = _TITLES[verdict.state].format(cluster=layout.name, site=site)
            problem = Unavailable(verdict.summary).problem() if verdict.state in _ALARMING else None
            await audit.record_own(self._database, "cluster.stretch-state", "succeeded", title)
            await self._tasks.note(Notice("cluster.stretch-state", title, layout.target, problem))
