"""Runs a job: a task that starts one task for each of its VMs, a few at a time."""

import asyncio
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from functools import partial
from uuid import UUID

import msgspec

from moorage_commandd.backups import catalogue, jobs, proving, selection, taking, tending
from moorage_commandd.backups.selection import Selector, Subject, few
from moorage_commandd.backups.timetable import LATE, next_after
from moorage_commandd.backups.works import Works
from moorage_commandd.database import Queries
from moorage_commandd.tasks.delegated import Delegated
from moorage_commandd.tasks.means import Means
from moorage_commandd.tasks.plan import Plan
from moorage_commandd.tasks.steps import Step
from moorage_commandd.tasks.store import persist, system_origin
from moorage_core.concurrency import until_one_ends
from moorage_core.contracts.backup_catalogue import TendRepository
from moorage_core.contracts.backup_jobs import BackupJob, RunBackupJob
from moorage_core.contracts.common import TaskId
from moorage_core.contracts.tasks import TaskRequest
from moorage_core.errors import Busy, Cancelled, Conflict, Failed, MoorageError, NotFound
from moorage_core.public.callers import Origin
from moorage_core.public.wording import THE_CONTROLLER, Heading

WORKER = "backup.job"


class Order(msgspec.Struct, frozen=True):
    id: UUID
    test: bool


async def _under_way(queries: Queries, kind: str, id: UUID) -> bool:
    sql = """SELECT count(*) FROM tasks WHERE finished_at IS NULL AND kind = %(kind)s
        AND steps #>> '{0,request,id}' = %(id)s"""
    return bool(await queries.value(sql, {"kind": kind, "id": str(id)}))


async def plan(queries: Queries, request: RunBackupJob) -> Plan[Step]:
    job = await jobs.get_job(queries, request.id)
    kind, verb = ("backup.job-test", "Test") if request.test else (WORKER, "Run")
    if await _under_way(queries, kind, job.id):
        raise Conflict(f"The last run of {job.name} has not ended.")
    heading = Heading(kind, f"{verb} the backup job {job.name}", THE_CONTROLLER)
    return Plan(heading, [Delegated.to(WORKER, Order(job.id, request.test))])


async def start_if_due(works: Works, job: BackupJob, *, test: bool) -> None:
    """However many runs were missed, one makes up for them, as soon as the last has ended."""
    timetable, due, column = job.schedule, job.next_run_at, "next_run_at"
    if test and job.test_schedule:
        timetable, due, column = job.test_schedule, job.next_test_at, "next_test_at"
    elif test:
        return
    now = datetime.now(UTC)
    upcoming = next_after(timetable, now)
    # One that lies beyond the next was set by a clock that was ahead.
    if due is None or now < due <= upcoming:
        return
    late = due if now - due > LATE and not test else None
    if due <= now:
        request = RunBackupJob(id=job.id, test=test, idempotency_key=f"{job.id} {column} {due}")
        try:
            await works.runner.submit(
                request, system_origin(), partial(plan, works.database, request)
            )
        except Conflict:
            return
    await works.database.execute(
        f"""UPDATE backup_jobs SET {column} = %(upcoming)s,
            missed_at = coalesce(missed_at, %(late)s) WHERE id = %(id)s AND {column} = %(due)s""",
        {"id": job.id, "due": due, "upcoming": upcoming, "late": late},
    )
    works.changed()


async def run(works: Works, means: Means, order: Order) -> None:
    database = works.database
    job = await jobs.get_job(database, order.id)
    members = list(filter(Selector([job.selection]).takes, await selection.subjects(database)))
    batch = _Batch(works, means, job, members, order.test)
    if order.test:
        await batch.work()
        return
    if await means.begins_now():
        sql = "UPDATE backup_jobs SET last_run_at = now(), last_outcome = '' WHERE id = %(id)s"
        await database.execute(sql, {"id": job.id})
        works.changed()
    try:
        await batch.work()
    except MoorageError as error:
        await _conclude(works, job, "cancelled" if isinstance(error, Cancelled) else "failed")
        raise
    await _conclude(works, job, "succeeded")


async def _conclude(works: Works, job: BackupJob, outcome: str) -> None:
    """It prunes after a failure too, since the repository may be full."""
    database = works.database
    sql = "UPDATE backup_jobs SET last_outcome = %(outcome)s, missed_at = NULL WHERE id = %(id)s"
    await database.execute(sql, {"id": job.id, "outcome": outcome})
    works.changed()
    for now in await jobs.all_jobs(database, job.id):
        request = TendRepository(id=now.repository_id)
        pruning = await _under_way(database, "backup.prune", request.id)
        if outcome != "cancelled" and not pruning and await tending.outdated_of(database, now):
            planner = partial(tending.plan, "prune", database, request)
            await works.runner.submit(request, system_origin(), planner)


class _Batch:
    def __init__(
        self, works: Works, means: Means, job: BackupJob, members: list[Subject], test: bool
    ) -> None:
        self._works, self._means, self._job = works, means, job
        self._members, self._test = members, test
        self._at_once = 1 if test else max(1, min(job.at_once, len(members)))
        self._share_kib_s = 1024 * job.cap_mib_s // self._at_once or None
        self._active: set[TaskId] = set()
        self._failures: list[tuple[str, str]] = []
        self._ended = 0

    async def work(self) -> None:
        if not self._members:
            raise Failed(f"{self._job.name} selects no VM.")
        await until_one_ends(self._do_all(), self._watch())
        if self._means.progress.cancel_requested:
            raise Cancelled("It was cancelled. The backups that had ended are kept.")
        if self._failures:
            names, why = [name for name, _ in self._failures], self._failures[0][1]
            raise Failed(f"{len(names)} of {len(self._members)} failed: {few(names)}. {why}")

    async def _do_all(self) -> None:
        waiting = iter(selection.spread(self._members))
        lanes = [asyncio.create_task(self._do_some(waiting)) for _ in range(self._at_once)]
        try:
            await asyncio.gather(*lanes)
        finally:  # Or the others would go on starting backups for a run that has failed.
            for lane in lanes:
                lane.cancel()

    async def _watch(self) -> None:
        while True:
            total = len(self._members)
            await self._means.report(100 * self._ended // total, f"{self._ended} of {total} VMs")
            if self._means.progress.cancel_requested:
                for id in list(self._active):
                    with suppress(MoorageError):  # It has just ended.
                        await self._works.runner.cancel(id)
            await asyncio.sleep(0.5)

    async def _do_some(self, waiting: Iterator[Subject]) -> None:
        for vm in waiting:
            await persist(partial(self._do, vm))
            self._ended += 1

    async def _do(self, vm: Subject) -> None:
        runner, progress = self._works.runner, self._means.progress
        origin = Origin(progress.actor, progress.source, progress.request_id)
        # By this key, a run that resumes finds the tasks that it had started.
        request = TaskRequest(idempotency_key=f"{progress.id} {vm.id}")
        task = await runner.earlier(request, origin)
        while task is None and not progress.cancel_requested:
            try:
                task = await runner.submit(request, origin, partial(self._plan, vm))
            except Busy:
                await asyncio.sleep(5)
            except NotFound as error:
                self._failures.append((vm.name, str(error)))
                return
        if task:
            self._active.add(task.id)
            task = await runner.until_ended(task.id)
            self._active.discard(task.id)
            if task.error and task.state == "failed":
                self._failures.append((vm.name, task.error.detail))

    async def _plan(self, vm: Subject) -> Plan[Step]:
        job, database = self._job, self._works.database
        if not self._test:
            order = taking.Order(vm.id, job.repository_id, job.id, self._share_kib_s)
            return taking.plan(order, vm.name)
        if point := await catalogue.newest(database, vm.id, job.repository_id):
            entry = await catalogue.get_entry(database, point)
            return proving.plan(entry, job.test_timeout_s, self._share_kib_s)
        raise NotFound(f"{vm.name} has no backup to test.")
