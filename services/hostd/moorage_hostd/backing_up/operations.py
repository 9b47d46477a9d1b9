"""Wires backup and restore to their operations."""

import asyncio
import hashlib
from collections.abc import Awaitable, Callable
from typing import TypeVar

import msgspec

from moorage_core.api.host import HostApi
from moorage_core.api.operation import Operation
from moorage_core.contracts import restore_points as points
from moorage_core.contracts.common import Job, JobId
from moorage_core.errors import NotFound
from moorage_core.jobs import KEEP_FINISHED_S, Progress
from moorage_core.journal import log_fields
from moorage_hostd.backing_up.backups import Backups
from moorage_hostd.backing_up.booting import Booting
from moorage_hostd.backing_up.leftovers import Leftovers
from moorage_hostd.backing_up.repositories import Repository
from moorage_hostd.backing_up.restoring import Restoring, fetch_contents
from moorage_hostd.backing_up.serving import prepare_exports
from moorage_hostd.parts import Parts
from moorage_hostd.repository import orders

R = TypeVar("R", bound=points.RepositoryJob)
Work = Callable[
    [R, Repository, Progress], Awaitable[points.BackupOutcome | points.BootOutcome | None]
]


def answer_backups(parts: Parts) -> None:
    prepare_exports()
    outcomes: dict[JobId, points.Outcome] = {}
    listings: dict[bytes, list[points.Point]] = {}
    leftovers = Leftovers(parts)
    restoring = Restoring(parts, leftovers)

    def answer_with_job(operation: Operation[R, Job], work: Work[R]) -> None:
        async def start(request: R) -> Job:
            repository = Repository(parts.datastores, request.repository, request.limit_kib_s)

            async def run(progress: Progress) -> None:
                if found := await work(request, repository, progress):
                    keep(progress.job.id, found)

            with log_fields(**({"vm": id} if (id := getattr(request, "id", None)) else {})):
                return parts.jobs.start(request.job_id, operation.name, run)

        parts.server.answer(operation, start)

    def keep(job: JobId, found: points.BackupOutcome | points.BootOutcome) -> None:
        if isinstance(found, points.BackupOutcome):
            outcomes[job] = points.Outcome(backup=found)
        else:
            outcomes[job] = points.Outcome(boot=found)
        asyncio.get_running_loop().call_later(KEEP_FINISHED_S, outcomes.pop, job, None)

    async def get_outcome(request: points.OutcomeRef) -> points.Outcome:
        if request.job_id not in outcomes:
            raise NotFound(f"This host has no result of a job {request.job_id}.")
        return outcomes[request.job_id]

    async def open_repository(request: points.OpenRepository) -> points.OpenedRepository:
        repository = Repository(parts.datastores, request.repository)
        return await repository.do(orders.Open(request.create), points.OpenedRepository)

    async def list_points(request: points.ListPoints) -> points.Points:
        """restic reads every point to list any, so later pages come of the first one's reading."""
        asked = hashlib.sha256(msgspec.json.encode([request.repository, request.vm_id])).digest()
        if not request.offset or (found := listings.get(asked)) is None:
            repository = Repository(parts.datastores, request.repository)
            found = await repository.do(orders.List(request.vm_id), list[points.Point])
            listings.clear()
            if len(found) > points.MAX_POINTS_AT_ONCE:
                listings[asked] = found
                asyncio.get_running_loop().call_later(KEEP_FINISHED_S, listings.pop, asked, None)
        page = found[request.offset : request.offset + points.MAX_POINTS_AT_ONCE]
        return points.Points(items=page, total=len(found))

    async def describe_point(request: points.PointRef) -> points.PointContents:
        repository = Repository(parts.datastores, request.repository)
        return (await fetch_contents(repository, request.point_id)).describe()

    parts.server.answer(HostApi.open_repository, open_repository)
    parts.server.answer(HostApi.list_points, list_points)
    parts.server.answer(HostApi.describe_point, describe_point)
    parts.server.answer(HostApi.get_backup_outcome, get_outcome)
    answer_with_job(HostApi.back_up_vm, Backups(parts, leftovers).back_up)
    answer_with_job(HostApi.forget_points, _forget)
    answer_with_job(HostApi.check_repository, _check)
    answer_with_job(HostApi.restore_as_vm, restoring.as_vm)
    answer_with_job(HostApi.restore_in_place, restoring.in_place)
    answer_with_job(HostApi.boot_point, Booting(parts, leftovers, restoring).boot)
    parts.unit.tasks.create_task(leftovers.keep_mending())


async def _forget(request: points.ForgetPoints, repository: Repository, progress: Progress) -> None:
    progress.report(10, "Removing restore points")
    work = orders.Forget(request.point_ids, request.prune)
    await progress.cancellable(repository.do(work, type(None)))


async def _check(
    request: points.CheckRepository, repository: Repository, progress: Progress
) -> None:
    progress.report(10, "Checking the repository")
    await progress.cancellable(repository.do(orders.Check(request.read_percent), type(None)))
