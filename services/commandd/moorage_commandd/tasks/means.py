"""What a step has to work with: patient calls to hosts, and their jobs."""

import asyncio
from collections.abc import AsyncIterable, Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Protocol, TypeVar
from uuid import uuid5

from msgspec.structs import replace

from moorage_commandd.database import Queries
from moorage_commandd.links import Link, Links
from moorage_commandd.tasks.store import Progress
from moorage_core.api.host import HostApi
from moorage_core.api.operation import Operation, Rep, Req
from moorage_core.contracts.ceph import SiteId
from moorage_core.contracts.common import (
    ClusterId,
    HostId,
    Job,
    JobId,
    JobRef,
    JobRequest,
    VmId,
    WaitForJob,
)
from moorage_core.contracts.migration import MigrateVm
from moorage_core.contracts.tasks import Task, TaskRequest
from moorage_core.contracts.upkeep import MaintenancePlan, PlanMaintenance
from moorage_core.errors import Cancelled, Failed, MoorageError, NotFound, Timeout, error_from_code
from moorage_core.public.callers import Origin
from moorage_core.public.updating import Uploader

J = TypeVar("J", bound=JobRequest)

PATIENCE_S = 60
JOB_LIMIT_S = 24 * 3600
_ATTEMPTS = 3


@dataclass(frozen=True)
class Means:
    """`upload` is the body of the request that made the task. It does not survive a restart."""

    progress: Progress
    save: Callable[[], Awaitable[None]]
    links: Links
    forget_host: Callable[[HostId], Awaitable[None]]
    deadline_scale: float
    upload: AsyncIterable[bytes] | None
    own_appliance: Uploader
    database: Queries
    migrate: "Migrator | None" = None
    caretaker: "Caretaker | None" = None
    stretcher: "Stretcher | None" = None
    pooling: "Pooler | None" = None
    roller: "Roller | None" = None
    workers: Mapping[str, "Worker"] = field(default_factory=dict)
    part: str = ""
    """Tells apart the jobs of a step that has several."""

    @property
    def job_id(self) -> JobId:
        """The same after a crash, so the host finds the job that it already has."""
        return JobId(uuid5(self.progress.id, f"{self.progress.steps_done}{self.part}"))

    async def call(self, host: HostId, operation: Operation[Req, Rep], request: Req) -> Rep:
        return await self._patiently(host, lambda link: link.call(operation, request))

    async def run_job(self, host: HostId, operation: Operation[J, Job], request: J) -> None:
        async def begin(link: Link) -> Job:
            if not self.progress.cancel_requested:
                numbered = replace(request, job_id=self.job_id)
                return await self._unless_cancelled(link.call(operation, numbered))
            # Once cancelled, the work is never sent again. It is only looked for.
            try:
                return await link.call(HostApi.get_job, WaitForJob(id=self.job_id))
            except NotFound:
                raise Cancelled(
                    f"It was cancelled, and {link.peer.name} has no record of the work. "
                    "The inventory shows where things stand."
                ) from None

        for _ in range(_ATTEMPTS):
            if await self.follow(host, await self._patiently(host, begin)):
                return
        raise Failed(f"The host's service restarted {_ATTEMPTS} times during the work.")

    async def run_job_once(self, host: HostId, operation: Operation[J, Job], request: J) -> None:
        """For work that destroys what a guest has written since. A host forgets its old jobs."""
        if await self.begins_now():
            await self.run_job(host, operation, request)
        elif not await self.follow_earlier(host):
            raise Failed(
                "A restart interrupted the task, and the host has no record of the work, "
                "so it was not repeated. The inventory shows where things stand."
            )

    async def begins_now(self) -> bool:
        """False if this step was here before a restart."""
        mark = f"began {self.progress.steps_done}{self.part}"
        if mark in self.progress.memo:
            return False
        self.progress.memo[mark] = ""
        await self.save()
        return True

    async def follow_earlier(self, host: HostId) -> bool:
        """False if the host does not have this step's job."""
        try:
            job = await self.call(host, HostApi.get_job, WaitForJob(id=self.job_id))
        except NotFound:
            return False
        return await self.follow(host, job)

    async def follow(self, host: HostId, job: Job) -> bool:
        """False if the host lost the job, by a restart."""
        clock = asyncio.get_running_loop().time
        give_up = clock() + JOB_LIMIT_S
        while job.state == "running":
            if clock() > give_up:
                raise Timeout("The host's job has not ended in 24 hours.")
            try:
                if self.progress.cancel_requested:
                    await self.call(host, HostApi.cancel_job, JobRef(id=job.id))
                job = await self.call(host, HostApi.get_job, WaitForJob(id=job.id, wait_s=1))
            except NotFound:
                return False
            if job.state == "running":
                await self.report(job.percent, job.message)
        if job.error:
            raise error_from_code(job.error.code, job.error.detail)
        return True

    async def report(self, step_percent: int | None, message: str) -> None:
        progress = self.progress
        percent = progress.percent
        if step_percent is not None:
            percent = (100 * progress.steps_done + step_percent) // len(progress.steps)
        if (percent, message) != (progress.percent, progress.message):
            progress.percent, progress.message = percent, message
            await self.save()

    async def _unless_cancelled(self, call: Awaitable[Job]) -> Job:
        """Or a call that still waits for its connection would be sent when the host comes back."""
        sending = asyncio.ensure_future(call)
        try:
            while True:
                # A host that is there gets a moment to say that it has begun.
                last_wait = self.progress.cancel_requested
                await asyncio.wait([sending], timeout=self.deadline_scale)
                if sending.done():
                    return sending.result()
                if last_wait:
                    raise Timeout("The host had not answered when the task was cancelled.")
        finally:
            sending.cancel()

    async def _patiently(self, host: HostId, attempt: Callable[[Link], Awaitable[Rep]]) -> Rep:
        """Rides out a restart or a short outage."""
        clock = asyncio.get_running_loop().time
        give_up = clock() + PATIENCE_S * self.deadline_scale
        while True:
            link = self.links.get(host)
            try:
                return await attempt(link)
            except MoorageError as error:
                if not error.retryable:
                    raise
                if clock() > give_up:
                    raise type(error)(
                        f"{error} Whether {link.peer.name} did the work is not known; "
                        "the inventory will show it once the host answers."
                    ) from None
                await self.report(None, f"Waiting for {link.peer.name} to answer")
                await asyncio.sleep(1)


Migrator = Callable[[Means, MigrateVm, HostId, float], Awaitable[None]]
Stretcher = Callable[[Means, str, ClusterId, SiteId | None], Awaitable[None]]
Worker = Callable[[Means, dict[str, Any]], Awaitable[None]]
Roller = Callable[[Means, Any], Awaitable[None]]
"""It is given a `Roll`. Steps are built on this module, so it cannot name one."""


class Holder(Protocol):
    def is_held(self, host: HostId) -> bool: ...

    async def hold(self, means: Means, host: HostId, unless_silent: bool = False) -> None: ...

    async def wait_of(self, host: HostId) -> str | None: ...


class Pooler(Protocol):
    """HCI, as tasks use it. `step` is an `OnPool`."""

    @property
    def holding(self) -> Holder: ...

    async def do(self, means: Means, step: Any) -> None: ...

    async def undo(self, means: Means, step: Any) -> str | None: ...

    async def release(self, host: HostId) -> None: ...


class Caretaker(Protocol):
    async def plan(self, terms: PlanMaintenance) -> MaintenancePlan: ...

    async def enter(self, means: Means, request: PlanMaintenance) -> None: ...

    async def leave(self, host: HostId) -> None: ...

    async def send_back(
        self, vm: VmId, host: HostId, origin: Origin, asked: TaskRequest
    ) -> Task: ...
