"""One VM's move between two hosts, from the first word to either until it is settled."""

import asyncio
import secrets
import time
from contextlib import suppress
from dataclasses import dataclass
from uuid import uuid5

import msgspec

from moorage_commandd.inventory import departures
from moorage_commandd.links import Brisk
from moorage_commandd.mobility.outcome import Parties, outcome
from moorage_commandd.mobility.settling import Sending, Sight, Sights, conclude
from moorage_commandd.mobility.traffic import Passage
from moorage_commandd.poller import Poller, Watched
from moorage_commandd.tasks.means import JOB_LIMIT_S, PATIENCE_S, Means
from moorage_core.api.host import HostApi
from moorage_core.contracts.common import DatastoreId, JobRef, MoveId, TaskId, WaitForJob
from moorage_core.contracts.moves import ExpectVm, NetworkMapping, SendVm
from moorage_core.errors import (
    Cancelled,
    Failed,
    MoorageError,
    NotFound,
    Timeout,
    Unavailable,
    error_from_code,
)
from moorage_core.failures import as_moorage_error

SETTLE_S = 20
_LOOK_S = 5
# Giving up on a silent source ends a copy that may be going well, so it gets a while.
_SILENCE_S = 20
_FIRST_REPORT_S = 3


class Itinerary(msgspec.Struct, frozen=True):
    """Stored before either host is told. After a restart, it is all that a task goes by."""

    passage: Passage
    who: Parties


@dataclass(frozen=True)
class Terms:
    datastore_id: DatastoreId
    copy: bool
    networks: list[NetworkMapping]
    encrypt: bool
    bandwidth_mib: int
    deadline_s: int


def move_of(task: TaskId) -> MoveId:
    return MoveId(uuid5(task, "move"))


class Journey:
    def __init__(self, means: Means, poller: Poller, itinerary: Itinerary) -> None:
        self._means = means
        self._poller = poller
        self._passage, self._who = itinerary.passage, itinerary.who
        self._id = move_of(means.progress.id)
        self._scale = means.deadline_scale
        self._source = HostApi(Brisk(means.links, self._passage.source, SETTLE_S * self._scale))
        self._destination = HostApi(
            Brisk(means.links, self._passage.destination, SETTLE_S * self._scale)
        )
        self._sending: Sending = "perhaps"

    async def make(self, terms: Terms | None) -> None:
        """With no `terms` it began before a restart, and is followed but never sent again."""
        error = None
        try:
            if terms:
                await self._send(terms)
            await self._follow()
        except Exception as raised:
            error = as_moorage_error(raised)
        # libvirt's migration can raise after the VM has moved, so both ends are always asked.
        await self._end(error)

    async def _send(self, terms: Terms) -> None:
        passage, ticket = self._passage, secrets.token_urlsafe(32)
        self._sending = "stayed"
        await departures.announce(
            self._means.database, passage.vm_id, passage.source, passage.destination
        )
        await self._destination.expect_vm(
            ExpectVm(
                move_id=self._id,
                vm_id=passage.vm_id,
                name=self._who.vm,
                source_id=passage.source,
                ticket=ticket,
                datastore_id=terms.datastore_id,
                copy=terms.copy,
                networks=terms.networks,
            )
        )
        if self._means.progress.cancel_requested:
            raise Cancelled("It was cancelled before it began.")
        order = SendVm(
            id=passage.vm_id,
            job_id=self._means.job_id,
            move_id=self._id,
            destination_id=passage.destination,
            ticket=ticket,
            encrypt=terms.encrypt,
            bandwidth_mib=terms.bandwidth_mib,
            deadline_s=terms.deadline_s,
        )
        self._sending = "perhaps"
        try:
            await self._source.send_vm(order)
            self._sending = "begun"
        except MoorageError as error:
            if not error.retryable:  # Or else only the reply may be lost, and the job is there.
                raise

    async def _follow(self) -> None:
        means, began = self._means, time.monotonic()
        source = HostApi(Brisk(means.links, self._passage.source, 1 + _LOOK_S * self._scale))
        heard = began
        while time.monotonic() < began + JOB_LIMIT_S:
            try:
                if means.progress.cancel_requested:
                    await source.cancel_job(JobRef(id=means.job_id))
                job = await source.get_job(WaitForJob(id=means.job_id, wait_s=1))
            except NotFound:
                raise Failed(
                    f"The migration was interrupted: {self._who.source} has no record of the work."
                ) from None
            except MoorageError as error:
                silent_s = time.monotonic() - heard
                if not error.retryable or not await self._is_worth_waiting(silent_s):
                    raise
                await means.report(None, f"Waiting for {self._who.source} to answer")
                await asyncio.sleep(1)
                continue
            heard, self._sending = time.monotonic(), "begun"
            if job.state == "running":
                await means.report(job.percent, job.message)
                continue
            self._sending = "stayed" if job.error else "left"
            if job.error:
                raise error_from_code(job.error.code, job.error.detail)
            return
        raise Timeout("The host's job has not ended in 24 hours.")

    async def _is_worth_waiting(self, silent_s: float) -> bool:
        if self._means.progress.cancel_requested or silent_s > _SILENCE_S * self._scale:
            return False
        id = self._passage.destination
        sight = self._sight((await self._poller.look([id], _LOOK_S * self._scale)).get(id))
        return sight is None or (sight.move is not None and sight.state is None)

    async def _end(self, error: MoorageError | None) -> None:
        means, passage, began = self._means, self._passage, time.monotonic()
        while True:
            place, sights = await conclude(
                self._id, self._sending, self._source, self._destination, self._look
            )
            waited_s = (time.monotonic() - began) / self._scale
            if place == "destination":
                self._sending = "left"
                there = sights.destination
                if not there or there.state == self._who.state or waited_s > _FIRST_REPORT_S:
                    break
                await asyncio.sleep(0.1)
            elif place == "source" or waited_s > PATIENCE_S or means.progress.cancel_requested:
                break
            else:
                await means.report(None, "Waiting for a host to say where the VM is")
                await asyncio.sleep(1)
        with suppress(Unavailable):
            if place == "source":
                await departures.announce(means.database, passage.vm_id, passage.source, None)
            elif sights.source is None and sights.destination and sights.destination.state:
                await departures.strike(means.database, passage.vm_id, passage.source)
        means.progress.warning = outcome(self._who, place, sights, error)

    async def _look(self) -> Sights:
        passage = self._passage
        seen = await self._poller.look(passage.ends, _LOOK_S * self._scale)
        return Sights(
            self._sight(seen.get(passage.source)), self._sight(seen.get(passage.destination))
        )

    def _sight(self, host: Watched | None) -> Sight | None:
        if host is None or host.last is None:
            return None
        moves = host.last.mobility.moves if host.last.mobility else []
        move = next((each for each in moves if each.id == self._id), None)
        return Sight(host.states.get(self._passage.vm_id), move)
