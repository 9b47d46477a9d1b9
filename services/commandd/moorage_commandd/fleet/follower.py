"""Follows one other estate: its hosts for state and records, and its controller for the rest."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable, Coroutine, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from typing import NoReturn

from moorage_commandd.far.hosts import FarHosts
from moorage_commandd.federation.estates import Estates, Joined
from moorage_commandd.fleet.copies import Copy
from moorage_core.api.operation import Operation, Rep, Req
from moorage_core.api.replicas import ReplicaHostApi, ReplicaOwnerApi
from moorage_core.contracts.common import HostId
from moorage_core.contracts.host import ReadInventory
from moorage_core.contracts.replicas import (
    ReadActivity,
    ReadRecords,
    RecordPage,
    RelaySighting,
    Sighting,
)
from moorage_core.errors import MoorageError, error_from_code
from moorage_core.failures import as_moorage_error
from moorage_core.public.events import Events

log = logging.getLogger(__name__)

INTERVAL_S = 3
_DETOUR_S = 15
"""How long a host that did not answer us is asked through its controller first."""
_ASK_OWNER_S = 30
"""The hosts that we reach may be just those that their controller does not."""
_MAX_ERROR = 400


@dataclass
class _Host:
    """`head` is that of its copy of the records, while it answers us directly."""

    name: str
    cursor: str = ""
    head: int | None = None
    failure: str = ""
    detour_until: float = 0
    turn: asyncio.Lock = field(default_factory=asyncio.Lock)
    poll: asyncio.Task[None] | None = None


class Follower:
    def __init__(self, copy: Copy, estates: Estates, far_hosts: FarHosts, events: Events) -> None:
        self.read_once = asyncio.Event()
        self.records_failure = ""
        self._activity_failure = ""
        self._copy = copy
        self._estates = estates
        self._far_hosts = far_hosts
        self._events = events
        self._hosts: dict[HostId, _Host] = {}
        self._head: int | None = None
        self._pulling = asyncio.Lock()
        self._owner_due = 0.0
        self._next_activity = ReadActivity()

    @property
    def activity_failure(self) -> str:
        """The exchange of cards notices a silence sooner than a call of ours times out."""
        joined = self._estates.find(self._copy.estate)
        return joined.silent.detail if joined and joined.silent else self._activity_failure

    @property
    def silent_hosts(self) -> list[tuple[str, str]]:
        return sorted((each.name, each.failure) for each in self._hosts.values() if each.failure)

    async def run(self) -> None:
        async with asyncio.TaskGroup() as group:
            while self._head is None:
                try:
                    self._head = await self._copy.open()
                except MoorageError:
                    await asyncio.sleep(INTERVAL_S)
            await self.refresh()
            self.read_once.set()
            self._events.inventory_changed()
            group.create_task(_repeat(partial(self._poll_hosts, group)))
            group.create_task(_repeat(self._pull))
            group.create_task(_repeat(self._read_activity))

    async def refresh(self, host: HostId | None = None) -> None:
        """With a `host`, asks only that one for its VMs' state."""
        with _logged():
            await self._list_hosts()
            if host is None:
                looks = [self._look(id, each) for id, each in self._hosts.items()]
                await asyncio.gather(*looks, self._pull(from_owner=True), self._read_activity())
            elif host in self._hosts:
                await self._look(host, self._hosts[host])
            if self._ahead():
                await self._pull()

    @property
    def _joined(self) -> Joined:
        return self._estates.get(self._copy.estate)

    async def _ask_owner(self, operation: Operation[Req, Rep], request: Req) -> Rep:
        """One that is known to be silent is not waited for."""
        if silent := self._joined.silent:
            raise error_from_code(silent.code, silent.detail)
        return await self._estates.call(self._copy.estate, operation, request)

    async def _list_hosts(self) -> None:
        named = {HostId(n.id): n.name for n in self._joined.card.nodes if n.kind == "host"}
        if named != {id: each.name for id, each in self._hosts.items()}:
            self._hosts = {id: self._hosts.get(id) or _Host(name) for id, name in named.items()}
            for id, name in named.items():
                self._hosts[id].name = name
            await self._copy.keep_reports_of(list(named))

    async def _poll_hosts(self, group: asyncio.TaskGroup) -> None:
        """Each by itself, so that none delays another."""
        await self._list_hosts()
        for id, host in self._hosts.items():
            if host.poll is None or host.poll.done():
                host.poll = group.create_task(self._look(id, host))

    async def _look(self, id: HostId, host: _Host) -> None:
        async with host.turn:
            before = host.cursor, host.failure
            try:
                seen = await self._sight(id, host)
                await self._copy.store_sighting(id, seen)
                host.cursor, host.failure = seen.cursor, ""
            except Exception as raised:
                error = _bounded(raised)
                host.cursor, host.head, host.failure = "", None, str(error)
                with _logged():
                    await self._copy.store_silence(id, error.problem())
            if before != (host.cursor, host.failure):
                self._events.inventory_changed()

    async def _sight(self, id: HostId, host: _Host) -> Sighting:
        relayed = RelaySighting(id=id, since=host.cursor)
        if time.monotonic() < host.detour_until:
            with suppress(MoorageError):
                return await self._ask_owner(ReplicaOwnerApi.relay_sighting, relayed)
        try:
            seen = await self._far_hosts.call(
                self._copy.estate,
                id,
                ReplicaHostApi.read_sighting,
                ReadInventory(since=host.cursor),
            )
        except MoorageError as direct:
            host.head = None
            try:
                seen = await self._ask_owner(ReplicaOwnerApi.relay_sighting, relayed)
            except MoorageError:
                raise direct from None
            host.detour_until = time.monotonic() + _DETOUR_S
        else:
            host.head, host.detour_until = seen.head, 0
        return seen

    def _ahead(self) -> list[HostId]:
        heads = {id: each.head or 0 for id, each in self._hosts.items()}
        ahead = (id for id, head in heads.items() if head > (self._head or 0))
        return sorted(ahead, key=heads.__getitem__, reverse=True)

    async def _pull(self, *, from_owner: bool = False) -> None:
        """Each sighting says how far its host's copy goes, so an unchanged estate costs no call."""
        async with self._pulling:
            estate, before, failure = self._copy.estate, (self._head, self.records_failure), ""
            for id in self._ahead()[:2]:
                try:
                    await self._copy_from(
                        partial(self._far_hosts.call, estate, id, ReplicaHostApi.read_records)
                    )
                    break
                except Exception as raised:
                    failure = str(_bounded(raised))
            served = any(each.head for each in self._hosts.values()) and not self._ahead()
            if from_owner or not served or time.monotonic() > self._owner_due:
                self._owner_due = time.monotonic() + _ASK_OWNER_S
                try:
                    await self._copy_from(partial(self._ask_owner, ReplicaOwnerApi.read_records))
                    served = True
                except Exception as raised:
                    failure = failure or str(_bounded(raised))
            self.records_failure = "" if served else failure
            if before != (self._head, self.records_failure):
                self._events.inventory_changed()

    async def _copy_from(self, read: Callable[[ReadRecords], Awaitable[RecordPage]]) -> None:
        """A holder that is behind us has nothing to say, so no record goes back a version."""
        while (page := await read(ReadRecords(after=self._head or 0))).entries:
            await self._copy.store_records(page.entries, self._head or 0)
            self._head = page.entries[-1].version
            if self._head >= page.head:
                return

    async def _read_activity(self) -> None:
        changed, failure = False, ""
        try:
            activity = await self._ask_owner(ReplicaOwnerApi.read_activity, self._next_activity)
            changed = await self._copy.store_activity(activity) or activity.alarms is not None
            self._next_activity = ReadActivity(
                since=activity.since, alarms_digest=activity.alarms_digest
            )
        except Exception as raised:
            failure = str(_bounded(raised))
            await self._copy.outdate_activity()
        if changed or failure != self._activity_failure:
            self._events.inventory_changed()
        self._activity_failure = failure


def _bounded(raised: Exception) -> MoorageError:
    """The words are another estate's."""
    error = as_moorage_error(raised)
    return type(error)(str(error)[:_MAX_ERROR])


async def _repeat(step: Callable[[], Coroutine[None, None, None]]) -> NoReturn:
    while True:
        await asyncio.sleep(INTERVAL_S)
        with _logged():
            await step()


@contextmanager
def _logged() -> Iterator[None]:
    """For the database's absence, or a detach, in the middle of a look."""
    try:
        yield
    except Exception as raised:
        log.debug("A look at another estate failed: %s", as_moorage_error(raised))
