"""What the tasks of backup share."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from dataclasses import replace
from typing import TypeVar
from uuid import UUID

from moorage_commandd.backups.catalogue import Entry
from moorage_commandd.backups.repositories import Repositories, if_up_to_date
from moorage_commandd.backups.turns import Turns, pause
from moorage_commandd.database import as_json
from moorage_commandd.inventory import hosts
from moorage_commandd.parts import Parts
from moorage_commandd.tasks.means import Means
from moorage_core.contracts.common import HostId
from moorage_core.contracts.restore_points import PointContents, PointRef
from moorage_core.errors import Busy, Conflict, MoorageError

T = TypeVar("T")

_ATTEMPTS = 20
_LONGEST_PAUSE_S = 30
_COME_BACK_S = 300


class Works:
    def __init__(self, parts: Parts) -> None:
        self.database = parts.database
        self.runner = parts.runner
        self.poller = parts.poller
        self.repositories = Repositories(parts.database, parts.sealer, parts.links)
        self.turns = Turns()
        self.news = asyncio.Event()
        self._events = parts.events
        self._started = time.monotonic()

    def changed(self) -> None:
        self.news.set()
        self._events.inventory_changed()

    async def contents(self, entry: Entry) -> PointContents:
        """A point never changes, so it is read once."""
        if entry.contents:
            return entry.contents
        access = (await self.repositories.open(entry.repository_id)).access
        point = PointRef(repository=access, point_id=entry.report.id)
        found = await self.repositories.ask(access, lambda host: host.describe_point(point))
        sql = "UPDATE restore_points SET contents = %(found)s WHERE id = %(id)s"
        await self.database.execute(sql, {"id": entry.id, "found": as_json(found)})
        return found

    async def persevere(
        self,
        means: Means,
        choose: Callable[[], Awaitable[HostId]],
        attempt: Callable[[Means, HostId], Awaitable[T]],
        *,
        anywhere: bool = False,
    ) -> T:
        """Tries again if the work is refused as busy, its host is lost, or its VM has moved on.

        After a restart, it first looks for its job on the host where it was.
        """
        memo = means.progress.memo
        host = HostId(UUID(memo["host"])) if "host" in memo else await self._await(means, choose)
        while True:
            tries, memo["host"] = int(memo.get("tries", 1)), str(host)
            await means.save()
            try:
                # A host that was only out of touch still has the job, and must not get a second.
                part = f"{host} {memo.get('busy')}"
                with if_up_to_date(means.links, host):
                    return await attempt(replace(means, part=part), host)
            except MoorageError as error:
                if means.progress.cancel_requested or tries >= _ATTEMPTS:
                    raise
                memo["tries"] = str(tries + 1)
                await self.poller.poll_now(host)
                lost = (await hosts.get_host(self.database, host)).problem
                if isinstance(error, Busy):
                    memo["busy"] = memo["tries"]
                    await pause(means, min(tries, _LONGEST_PAUSE_S), f"To be tried again. {error}")
                elif anywhere and not lost:
                    raise
                before, host = host, await self._await(means, choose)
                if host == before and not (lost or isinstance(error, Busy)):
                    raise

    async def _await(self, means: Means, choose: Callable[[], Awaitable[HostId]]) -> HostId:
        """A host that has just gone silent gets time to return, or its VMs to fail over."""
        while True:
            host = await hosts.get_host(self.database, await choose())
            if not (host.stale or host.problem):
                return host.id
            silent_s = min(host.age_s, time.monotonic() - self._started)
            if silent_s > _COME_BACK_S * means.deadline_scale:
                raise Conflict(f"{host.name} is {host.liveness}.")
            await pause(means, 1, f"Waiting for {host.name} to answer, or for a failover")
