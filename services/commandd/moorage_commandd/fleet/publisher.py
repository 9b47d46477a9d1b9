"""Keeps this estate's records on its hosts, for as long as another estate may read them."""

import asyncio
import logging
import time
from contextlib import nullcontext, suppress
from dataclasses import dataclass
from typing import Any, NoReturn

from moorage_commandd.federation.estates import Estates
from moorage_commandd.fleet.ledger import Ledger
from moorage_commandd.links import Link
from moorage_commandd.looping import Loop
from moorage_commandd.parts import Parts
from moorage_core.api.operation import Deadline
from moorage_core.api.replicas import ShelfApi
from moorage_core.contracts.common import EstateId, HostId
from moorage_core.contracts.replicas import ReadRecords, ShelveRecords
from moorage_core.errors import NotFound
from moorage_core.failures import as_moorage_error

log = logging.getLogger(__name__)

_PAGES_AT_ONCE, _FEW_RECORDS = 8, 20
_SWEEP_S = 2
_RETRY_S = 10
_CHECK_S = 60
"""A host that was reinstalled, or lost its copy, is found out this soon."""


@dataclass
class _Holder:
    """`settled` once it has answered since this controller started: its copy is accounted for."""

    given: tuple[list[EstateId], int] | None = None
    due: float = 0
    failure: str = ""
    settled: bool = False
    work: asyncio.Task[None] | None = None

    def needs(self, wanted: tuple[list[EstateId], int]) -> bool:
        if self.work and not self.work.done():
            return False
        return time.monotonic() >= self.due or (self.given != wanted and not self.failure)


class Publisher:
    def __init__(self, parts: Parts, estates: Estates, ledger: Ledger) -> None:
        self._parts = parts
        self._database = parts.database
        self._estates = estates
        self._ledger = ledger
        self._holders: dict[HostId, _Holder] = {}
        self._wanted = asyncio.Event()
        # A page of records takes megabytes, and at first every host lacks them all.
        self._few_pages = asyncio.Semaphore(_PAGES_AT_ONCE)

    async def sweep(self) -> None:
        cursors: dict[HostId, str | None] = {}
        for link in self._parts.links:
            id = link.peer.id
            watched, holder = self._parts.poller.watched(id), self._holders.get(id)
            last = watched.last if watched and holder and holder.settled else None
            cursors[id] = last.cursor if last else None
        await self._ledger.sweep(cursors)

    async def follow_consents(self) -> None:
        """Waits a little for the hosts to learn who may read. The loop tells the others."""
        self._wanted.set()
        patience_s = Deadline.POLL.value * self._parts.unit.config.deadline_scale
        if work := await self._round():
            await asyncio.wait(work, timeout=patience_s)

    async def keep_up(self) -> NoReturn:
        async def publish() -> float | None:
            return None if await self._round() is None else _SWEEP_S

        subject = "The records were not published"
        await Loop(subject, publish, retry_s=_SWEEP_S, woken=self._wanted).run()

    def _readers(self) -> list[EstateId]:
        return sorted(each.id for each in self._estates.all() if each.agreed.replicas)

    async def _round(self) -> list[asyncio.Task[None]] | None:
        """The work that is under way, or None when nobody reads and no host has a copy."""
        links = list(self._parts.links)
        if readers := self._readers():
            await self.sweep()
        else:
            rows = await self._database.rows(dict[str, Any], "SELECT host_id FROM record_holders")
            holding = {row["host_id"] for row in rows}
            if not (links := [each for each in links if each.peer.id in holding]):
                self._holders = {}
                return None
        wanted = readers, await self._ledger.head()
        self._holders = {e.peer.id: self._holders.get(e.peer.id) or _Holder() for e in links}
        for link in links:
            holder, watched = self._holders[link.peer.id], self._parts.poller.watched(link.peer.id)
            if watched is None or watched.last is None:
                holder.due = 0
            elif holder.needs(wanted):
                holder.work = self._parts.unit.tasks.create_task(self._serve(link, holder))
        return [each.work for each in self._holders.values() if each.work]

    async def _serve(self, link: Link, holder: _Holder) -> None:
        try:
            while (given := await self._give(link)) is None:
                pass
            holder.given, holder.failure, holder.settled = given, "", True
        except Exception as raised:
            error = as_moorage_error(raised)
            holder.settled |= not error.retryable  # A host of an older release holds no copy.
            if holder.failure != str(error):
                log.warning("%s was not given the records: %s", link.peer.name, error)
            holder.failure = str(error)
        holder.due = time.monotonic() + (_RETRY_S if holder.failure else _CHECK_S)

    async def _give(self, link: Link) -> tuple[list[EstateId], int] | None:
        """One step. Once the host lacks nothing, returns who may read there, and what."""
        host = {"host": link.peer.id}
        if not self._readers():
            with suppress(NotFound):  # A host of an older release holds no copy.
                await ShelfApi(link).shelve_records(ShelveRecords(readers=[], after=0, entries=[]))
            await self._database.execute(
                "DELETE FROM record_holders WHERE host_id = %(host)s", host
            )
            return [], 0
        after = await self._database.value(
            """INSERT INTO record_holders VALUES (%(host)s, 0)
            ON CONFLICT (host_id) DO UPDATE SET head = record_holders.head RETURNING head""",
            host,
        )
        far_behind = await self._ledger.has_more_than(_FEW_RECORDS, after)
        async with self._few_pages if far_behind else nullcontext():
            return await self._give_page(link, after)

    async def _give_page(self, link: Link, after: int) -> tuple[list[EstateId], int] | None:
        page = await self._ledger.page(after)
        shelf, readers = ShelfApi(link), self._readers()
        if not readers:  # The last consent was withdrawn meanwhile.
            return None
        shelved = await shelf.shelve_records(
            ShelveRecords(readers=readers, after=after, entries=page.entries)
        )
        head = shelved.head
        if not shelved.taken and head > after:
            theirs = await shelf.read_shelf(ReadRecords(after=after))
            if theirs.entries:
                await self._ledger.take_back(theirs.entries, after)
                head = theirs.entries[-1].version
        await self._database.execute(
            "UPDATE record_holders SET head = %(head)s WHERE host_id = %(host)s",
            {"host": link.peer.id, "head": head},
        )
        done = shelved.taken and head >= page.head and readers == self._readers()
        return (readers, head) if done else None
