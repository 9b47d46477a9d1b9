"""The table of backup jobs."""

from datetime import UTC, datetime
from typing import Any
from uuid import UUID, uuid4

import msgspec
from msgspec.structs import asdict, replace
from psycopg.errors import ForeignKeyViolation, UniqueViolation

from moorage_commandd.backups import repositories
from moorage_commandd.backups.timetable import next_after
from moorage_commandd.database import Queries, as_json
from moorage_core.contracts.backup_jobs import (
    BackupJob,
    BackupJobRef,
    BackupJobs,
    CreateBackupJob,
    EditBackupJob,
    Timetable,
    VmSelection,
)
from moorage_core.contracts.common import Done
from moorage_core.contracts.tasks import Paged, page_of
from moorage_core.errors import Conflict, Invalid, NotFound

MAX_JOBS = 500
_FIELDS = CreateBackupJob.__struct_fields__
_TERMS = [each for each in _FIELDS if each not in ("name", "repository_id")]


async def all_jobs(queries: Queries, id: UUID | None = None) -> list[BackupJob]:
    rows = await queries.rows(
        dict[str, Any],
        """SELECT j.*, r.name AS repository
        FROM backup_jobs j JOIN backup_repositories r ON r.id = j.repository_id
        WHERE j.id = coalesce(%(id)s, j.id) ORDER BY j.name""",
        {"id": id},
    )
    return [msgspec.convert(row["terms"] | row, BackupJob) for row in rows]


async def list_jobs(queries: Queries, request: Paged) -> BackupJobs:
    found = await all_jobs(queries)
    return BackupJobs(items=page_of(found, request), total=len(found))


async def get_job(queries: Queries, id: UUID) -> BackupJob:
    for found in await all_jobs(queries, id):
        return found
    raise NotFound(f"There is no backup job {id}.")


async def create_job(queries: Queries, request: CreateBackupJob) -> BackupJob:
    if await queries.value("SELECT count(*) FROM backup_jobs") >= MAX_JOBS:
        raise Conflict(f"There can be at most {MAX_JOBS} backup jobs.")
    repository = request.repository_id or await repositories.default_id(queries)
    return await _store(
        queries,
        """INSERT INTO backup_jobs (id, name, repository_id, terms, next_run_at, next_test_at)
        VALUES (%(id)s, %(name)s, %(repository_id)s, %(terms)s, %(run)s, %(test)s)""",
        replace(request, repository_id=repository),
        None,
    )


async def edit_job(queries: Queries, request: EditBackupJob) -> BackupJob:
    job = await get_job(queries, request.id)
    given = {name: value for name, value in asdict(request).items() if value is not None}
    fields: dict[str, Any] = asdict(job) | given
    fields |= {"test_schedule": None} if request.no_tests else {}
    return await _store(
        queries,
        """UPDATE backup_jobs SET name = %(name)s, repository_id = %(repository_id)s,
            terms = %(terms)s, set_at = now(), revision = revision + 1,
            next_run_at = CASE WHEN %(same_run)s THEN next_run_at ELSE %(run)s END,
            next_test_at = CASE WHEN %(same_test)s THEN next_test_at ELSE %(test)s END
        WHERE id = %(id)s AND revision = %(revision)s""",
        CreateBackupJob(**{name: fields[name] for name in _FIELDS}),
        replace(job, revision=request.revision),
    )


async def delete_job(queries: Queries, request: BackupJobRef) -> Done:
    job = await get_job(queries, request.id)
    await queries.execute("DELETE FROM backup_jobs WHERE id = %(id)s", {"id": job.id})
    return Done()


async def _store(
    queries: Queries, sql: str, wanted: CreateBackupJob, before: BackupJob | None
) -> BackupJob:
    await _check(queries, wanted.selection, before)

    def first(timetable: Timetable | None) -> datetime | None:
        due = next_after(timetable, datetime.now(UTC)) if timetable else None
        return due if wanted.enabled else None

    # An edit of anything else must not lose a run that is overdue.
    same = before if before and before.enabled == wanted.enabled else None
    id = before.id if before else uuid4()
    values = asdict(wanted) | {
        "id": id,
        "revision": before and before.revision,
        "terms": as_json({name: getattr(wanted, name) for name in _TERMS}),
        "run": first(wanted.schedule),
        "test": first(wanted.test_schedule),
        "same_run": bool(same and same.schedule == wanted.schedule),
        "same_test": bool(same and same.test_schedule == wanted.test_schedule),
    }
    try:
        if not await queries.execute(sql, values):
            raise Conflict(f"Someone else changed {wanted.name} meanwhile. Look again, then retry.")
    except UniqueViolation:
        raise Conflict(f"There already is a backup job named {wanted.name}.") from None
    except ForeignKeyViolation:
        raise NotFound(f"There is no backup repository {wanted.repository_id}.") from None
    return await get_job(queries, id)


async def _check(queries: Queries, selection: VmSelection, before: BackupJob | None) -> None:
    if selection == VmSelection():
        raise Invalid("`selection` must name some VMs, folders or tags, or be of all VMs.")
    added = set(selection.vm_ids).difference(before.selection.vm_ids if before else ())
    sql = "SELECT unnest(%(ids)s::uuid[]) EXCEPT SELECT id FROM vm_reports"
    if unknown := await queries.value(sql, {"ids": list(added)}):
        raise NotFound(f"There is no VM {unknown}.")
