"""Scans, prunes and checks a repository."""

import logging
import time
from collections import defaultdict
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import replace
from datetime import UTC, datetime
from typing import Literal, NoReturn, TypeVar
from uuid import UUID

import msgspec

from moorage_commandd.backups import catalogue, jobs, repositories
from moorage_commandd.backups.alarms import is_verdict
from moorage_commandd.backups.repositories import Opened
from moorage_commandd.backups.retention import Candidate, outdated
from moorage_commandd.backups.timetable import zone_of
from moorage_commandd.backups.works import Works
from moorage_commandd.database import Queries
from moorage_commandd.looping import repeat
from moorage_commandd.tasks.delegated import Delegated
from moorage_commandd.tasks.means import Means
from moorage_commandd.tasks.plan import Plan
from moorage_commandd.tasks.steps import Step
from moorage_core.api.host import HostApi
from moorage_core.api.operation import Operation
from moorage_core.contracts.backup_catalogue import CheckBackups, DeleteBackup, TendRepository
from moorage_core.contracts.backup_jobs import BackupJob
from moorage_core.contracts.common import DatastoreId, HostId, Job, VmId
from moorage_core.contracts.restore_points import (
    MAX_POINTS,
    MAX_POINTS_AT_ONCE,
    CheckRepository,
    ForgetPoints,
    ListPoints,
    RepositoryJob,
)
from moorage_core.errors import Cancelled, MoorageError, TooLarge
from moorage_core.public.wording import THE_CONTROLLER, Heading

log = logging.getLogger(__name__)

WORKER = "backup.tend"
_LOOK_S = 30
_RETRY_S = 900
_VMS_AT_ONCE = 200
_UNREAD = """SELECT r.id, datastore_id FROM backup_repositories r, controller c
    WHERE scanned_at IS NULL OR unread <> ''
    OR scanned_at < greatest(now() - interval '6 hours', c.restored_at)"""
_PRUNABLE = """SELECT p.id, p.vm_id, p.taken_at, p.booted
    FROM restore_points p JOIN backup_jobs j ON j.id = p.job_id, controller c
    WHERE j.id = %(id)s AND p.repository_id = j.repository_id AND p.vm_id = ANY(%(vms)s::uuid[])
    AND (c.restored_at IS NULL OR greatest(j.set_at, p.taken_at) > c.restored_at)"""

J = TypeVar("J", bound=RepositoryJob)
Verb = Literal["scan", "prune", "check", "delete"]


class Order(msgspec.Struct, frozen=True):
    id: UUID
    verb: Verb
    read_percent: int = 0
    point: UUID | None = None


class _Kept(Candidate, frozen=True, kw_only=True):
    vm_id: VmId


class _Unread(msgspec.Struct):
    id: UUID
    datastore_id: DatastoreId | None


async def plan(verb: Verb, queries: Queries, request: TendRepository) -> Plan[Step]:
    name = (await repositories.get_repository(queries, request.id)).name
    percent = request.read_percent if isinstance(request, CheckBackups) else 0
    return _plan(f"{verb.capitalize()} the repository {name}", Order(request.id, verb, percent))


async def plan_delete(queries: Queries, request: DeleteBackup) -> Plan[Step]:
    entry = await catalogue.get_entry(queries, request.id)
    return _plan(f"Delete {entry}", Order(entry.repository_id, "delete", point=entry.id))


def _plan(title: str, order: Order) -> Plan[Step]:
    heading = Heading(f"backup.{order.verb}", title, THE_CONTROLLER)
    return Plan(heading, [Delegated.to(WORKER, order)])


async def tend(works: Works, means: Means, order: Order) -> None:
    turn = works.turns.sharing if order.verb == "scan" else works.turns.alone
    async with turn(means, order.id):
        repository = await works.repositories.open(order.id)
        if order.verb == "check":
            await _check(works, means, repository, order.read_percent)
            return
        if order.point:
            await _forget(works, means, repository, {order.point})
            return
        # Retention counts only on points that are really there.
        await _scan(works, repository)
        if order.verb == "prune":
            doomed: set[UUID] = set()
            for job in await jobs.all_jobs(works.database):
                if job.repository_id == order.id:
                    doomed |= await outdated_of(works.database, job)
            await _forget(works, means, repository, doomed)


async def outdated_of(queries: Queries, job: BackupJob) -> set[UUID]:
    """A job out of a controller's backup drops no point older than the restore: it may be stale."""
    zone, now, doomed = zone_of(job.schedule), datetime.now(UTC), set[UUID]()
    sql = "SELECT ARRAY(SELECT DISTINCT vm_id FROM restore_points WHERE job_id = %(id)s)"
    vms = await queries.value(sql, {"id": job.id})
    for first in range(0, len(vms), _VMS_AT_ONCE):
        values = {"id": job.id, "vms": vms[first : first + _VMS_AT_ONCE]}
        by_vm = defaultdict(list)
        for row in await queries.rows(_Kept, _PRUNABLE, values):
            by_vm[row.vm_id].append(row)
        for points in by_vm.values():
            doomed |= outdated(points, job.retention, zone, now)
    return doomed


async def _scan(works: Works, repository: Opened) -> None:
    database = works.database
    values = {"id": repository.id, "began": await database.value("SELECT now()")}

    async def read(host: HostApi) -> None:
        offset = 0
        while True:
            page = await host.list_points(ListPoints(repository=repository.access, offset=offset))
            if page.total > MAX_POINTS:
                raise TooLarge(f"{repository.name} holds more than {MAX_POINTS:,} restore points.")
            await catalogue.note(database, repository.id, page.items)
            if not page.items or (offset := offset + len(page.items)) >= page.total:
                return

    async with _noting(works, repository.id, "unread"):
        await works.repositories.ask(repository.access, read)
        await database.execute(
            """WITH gone AS (
                DELETE FROM restore_points WHERE repository_id = %(id)s AND seen_at < %(began)s)
            UPDATE backup_repositories SET scanned_at = %(began)s WHERE id = %(id)s""",
            values,
        )
        await catalogue.recount(database)


async def scan_quietly(works: Works, id: UUID) -> None:
    """With no task. A failure shows as the repository's `problem`."""
    try:
        with works.turns.looking(id):
            await _scan(works, await works.repositories.open(id))
    except MoorageError as error:
        log.warning("The backup repository %s was not read: %s", id, error)


async def keep_scanning(works: Works) -> NoReturn:
    tried: dict[UUID, float] = {}

    async def scan_those_due() -> None:
        for each in await works.database.rows(_Unread, _UNREAD):
            if time.monotonic() < tried.get(each.id, -_RETRY_S) + _RETRY_S:
                continue
            # A datastore or a host that is down has an alarm of its own.
            reached = await repositories.hosts_reaching(works.database, each.datastore_id)
            if reached and not works.turns.in_use(each.id):
                tried[each.id] = time.monotonic()
                await scan_quietly(works, each.id)

    await repeat("Backup repositories were not read", scan_those_due, _LOOK_S, pause_first=True)


@asynccontextmanager
async def _noting(
    works: Works, id: UUID, fault: Literal["unread", "unpruned", "damage"]
) -> AsyncIterator[None]:
    sql = f"UPDATE backup_repositories SET {fault} = %(problem)s WHERE id = %(id)s"
    try:
        yield
    except Cancelled:
        raise
    except MoorageError as error:
        if fault != "damage" or is_verdict(error):
            await works.database.execute(sql, {"id": id, "problem": str(error)})
        raise
    else:
        await works.database.execute(sql, {"id": id, "problem": ""})
    finally:
        works.changed()


async def _on_a_host(
    works: Works, means: Means, operation: Operation[J, Job], request: J, part: str = ""
) -> None:
    async def choose() -> HostId:
        found = await repositories.require_hosts(works.database, request.repository.datastore_id)
        return found[0].id

    async def attempt(means: Means, host: HostId) -> None:
        await replace(means, part=f"{means.part} {part}").run_job(host, operation, request)

    await works.persevere(means, choose, attempt, anywhere=True)


async def _forget(works: Works, means: Means, repository: Opened, doomed: set[UUID]) -> None:
    """Room is freed once, after the last batch. A job's id comes of its batch."""
    left = sorted(doomed)
    while True:
        batch, left = left[:MAX_POINTS_AT_ONCE], left[MAX_POINTS_AT_ONCE:]
        sql = "SELECT report ->> 'id' AS id FROM restore_points WHERE id = ANY(%(ids)s::uuid[])"
        rows = await works.database.rows(dict[str, str], sql, {"ids": batch})
        ids = sorted(row["id"] for row in rows)
        request = ForgetPoints(repository=repository.access, point_ids=ids, prune=not left)
        async with _noting(works, repository.id, "unpruned"):
            await _on_a_host(works, means, HostApi.forget_points, request, " ".join(ids))
            await catalogue.drop(works.database, batch)
        if not left:
            return


async def _check(works: Works, means: Means, repository: Opened, percent: int) -> None:
    request = CheckRepository(repository=repository.access, read_percent=percent)
    sql = "UPDATE backup_repositories SET checked_at = now() WHERE id = %(id)s"
    async with _noting(works, repository.id, "damage"):
        await _on_a_host(works, means, HostApi.check_repository, request)
        await works.database.execute(sql, {"id": repository.id})
