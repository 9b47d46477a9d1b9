"""What a step on a pool has to work with: patient calls, jobs, and waits that say what for."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass
from typing import TypeVar
from uuid import uuid5

from msgspec.structs import replace

from moorage_commandd.hci.intent import Pool
from moorage_commandd.hci.nodes import Nodes
from moorage_commandd.hci.observing import now
from moorage_commandd.hci.sight import Sight
from moorage_commandd.tasks.means import PATIENCE_S, Means
from moorage_core.api.ceph import CephApi
from moorage_core.api.operation import Operation, Rep, Req
from moorage_core.contracts.ceph import PoolJob
from moorage_core.contracts.common import ClusterId, HostId, Job, JobId, JobRef, WaitForJob
from moorage_core.errors import (
    Cancelled,
    Failed,
    MoorageError,
    NotFound,
    Timeout,
    Unavailable,
    error_from_code,
)

J = TypeVar("J", bound=PoolJob)
T = TypeVar("T")
Waiting = tuple[int | None, str] | None
"""A percentage and what is waited for; or nothing, when the wait is over."""

_JOB_LIMIT_S, _ATTEMPTS, _SPEAKERS = 1800, 3, 3
CANCELLED = "It was cancelled before it finished."


@dataclass(frozen=True)
class Work:
    nodes: Nodes
    means: Means
    cluster: ClusterId

    @property
    def pool(self) -> Pool:
        return self.nodes.pools.get(self.cluster)

    @property
    def sight(self) -> Sight:
        return self.nodes.sight(self.cluster)

    async def change(self, edit: Callable[[Pool], Pool]) -> None:
        await self.nodes.pools.change(self.cluster, edit)

    async def say(self, message: str, percent: int | None = None) -> None:
        await self.means.report(percent, message)

    def warn(self, sentence: str) -> None:
        self.means.progress.warn(sentence)

    def stop_if_cancelled(self) -> None:
        progress = self.means.progress
        if progress.cancel_requested and progress.state != "undoing":
            raise Cancelled(CANCELLED)

    async def patiently(self, attempt: Callable[[], Awaitable[T]], *also: type[MoorageError]) -> T:
        """Rides out a restart or an election, and these refusals too."""
        give_up = now() + 2 * PATIENCE_S * self.means.deadline_scale
        while True:
            try:
                return await attempt()
            except MoorageError as error:
                if not (error.retryable or isinstance(error, also)) or now() > give_up:
                    raise
                self.stop_if_cancelled()
                await self.say(f"Trying again: {error}")
                await asyncio.sleep(1)

    async def call(self, node: HostId, operation: Operation[Req, Rep], request: Req) -> Rep:
        return await self.patiently(lambda: self.nodes.reach.call(node, operation, request))

    async def ask(
        self, operation: Operation[Req, Rep], request: Req, *also: type[MoorageError]
    ) -> Rep:
        """Of whichever member answers."""

        async def of_anyone() -> Rep:
            failure: MoorageError = Unavailable("No host of the pool answers.")
            for node in self.speakers()[:_SPEAKERS]:
                try:
                    return await self.nodes.reach.call(node, operation, request)
                except MoorageError as error:
                    if not error.retryable:
                        raise
                    failure = error
            raise failure

        return await self.patiently(of_anyone, *also)

    def speakers(self) -> list[HostId]:
        return self.nodes.watch(self.pool).in_order(self.pool)

    async def run_job(
        self,
        node: HostId,
        operation: Operation[J, Job],
        request: J,
        subject: object = "",
        moves_data: bool = False,
    ) -> None:
        """The job's id is the same after a crash, so the node finds the job that it has.

        One that `moves_data` shows its own progress, and ends itself if it takes too long.
        """
        id = JobId(uuid5(self.means.job_id, f"{operation.name} {node} {subject}"))
        give_up = now() + _JOB_LIMIT_S * self.means.deadline_scale
        for _ in range(_ATTEMPTS):
            self.stop_if_cancelled()
            job = await self.call(node, operation, replace(request, job_id=id))
            try:
                while job.state == "running":
                    late = not moves_data and now() > give_up
                    if late or self.means.progress.cancel_requested:
                        await self.call(node, CephApi.cancel_pool_job, JobRef(id=id))
                    if late:
                        raise Timeout(f"{self.pool.name_of(node)} did not finish in time.")
                    if moves_data and job.message:
                        await self.say(job.message, job.percent)
                    job = await self.call(node, CephApi.get_pool_job, WaitForJob(id=id, wait_s=2))
            except NotFound:
                continue
            if job.error:
                detail = f"On {self.pool.name_of(node)}: {job.error.detail}"
                raise error_from_code(job.error.code, detail)
            return
        raise Failed(f"The storage service of {self.pool.name_of(node)} keeps restarting.")

    async def until(
        self, waiting: Callable[[Sight], Waiting], limit_s: float, *nodes: HostId
    ) -> Sight:
        """Judges only reports that were made after this call. These nodes are asked too."""
        give_up = now() + limit_s * self.means.deadline_scale
        while True:
            sight = await self.nodes.look(self.cluster, *nodes)
            still = (None, "the pool to report") if sight.stale else waiting(sight)
            if still is None:
                return sight
            self.stop_if_cancelled()
            if now() > give_up:
                raise Timeout(f"It waited too long for {still[1]}. Look at the pool's health.")
            await self.say(f"Waiting for {still[1]}", still[0])
            await asyncio.sleep(1)

    async def fresh(self, *nodes: HostId) -> Sight:
        return await self.until(lambda _: None, 2 * PATIENCE_S, *nodes)


async def together(work: Iterable[Awaitable[object]]) -> None:
    """All of it ends before a failure is raised, so that nothing goes on behind an undo."""
    outcomes = await asyncio.gather(*work, return_exceptions=True)
    failures = [each for each in outcomes if isinstance(each, BaseException)]
    if failures:
        raise next((each for each in failures if not isinstance(each, MoorageError)), failures[0])
