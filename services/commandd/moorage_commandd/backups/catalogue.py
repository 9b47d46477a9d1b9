"""The restore points that the repositories were seen to hold, and who may see each."""

from collections.abc import Collection
from contextlib import suppress
from datetime import UTC, datetime
from uuid import UUID, uuid5

import msgspec

from moorage_commandd.database import Queries, as_json, where
from moorage_commandd.people.sight import Sight
from moorage_core.api.capabilities import BACK_UP_VMS, MANAGE_BACKUPS
from moorage_core.contracts.access import Scope
from moorage_core.contracts.backup_catalogue import Backup, Backups, ListBackups
from moorage_core.contracts.common import ClusterId, VmId
from moorage_core.contracts.restore_points import WHY_FULL, Point, PointContents
from moorage_core.errors import NotFound
from moorage_core.public.rights import Rights

_LAST_SECOND = int(datetime(9000, 1, 1, tzinfo=UTC).timestamp())
_SELECT = """SELECT p.*, r.name AS repository, j.name AS job FROM restore_points p
    JOIN backup_repositories r ON r.id = p.repository_id
    LEFT JOIN backup_jobs j ON j.id = p.job_id"""


class Entry(msgspec.Struct, frozen=True):
    """With no `folder`, its VM has never been seen in this estate."""

    id: UUID
    repository_id: UUID
    repository: str
    job_id: UUID | None
    job: str | None
    taken_at: datetime
    report: Point
    contents: PointContents | None
    booted: bool | None
    cluster_id: ClusterId | None = None
    folder: str | None = None
    vm_exists: bool = False

    @property
    def place(self) -> Scope:
        folder = self.report.folder if self.folder is None else self.folder
        return Scope(cluster_id=self.cluster_id, folder=folder)

    @property
    def when(self) -> str:
        return f"{self.taken_at:%Y-%m-%d %H:%M} UTC"

    def __str__(self) -> str:
        return f"the backup of {self.report.vm_name} from {self.when}"

    def shown(self) -> Backup:
        point = self.report
        return Backup(
            id=self.id,
            snapshot=point.id,
            repository_id=self.repository_id,
            repository=self.repository,
            vm_id=point.vm_id,
            vm=point.vm_name,
            job_id=self.job_id,
            job=self.job,
            taken_at=self.taken_at,
            quiesced=point.quiesced,
            why_full=WHY_FULL[point.full_reason] if point.full_reason else "",
            capacity_bytes=point.capacity_bytes,
            data_bytes=point.data_bytes,
            added_bytes=point.added_bytes,
            booted=self.booted,
        )


def label(task: UUID, job: UUID | None) -> str:
    """It is kept in the point, so that a scan finds again which job's retention applies."""
    return f"task={task} job={job}" if job else f"task={task}"


def _from_label(label: str, name: str) -> UUID | None:
    for word in label.split():
        if word.startswith(f"{name}="):
            with suppress(ValueError):
                return UUID(word.removeprefix(f"{name}="))
    return None


async def list_backups(queries: Queries, request: ListBackups, rights: Rights) -> Backups:
    sight = Sight(rights.scopes(BACK_UP_VMS))
    asked = where(
        request,
        id="p.id = %(id)s",
        vm_id="p.vm_id = %(vm_id)s",
        repository_id="p.repository_id = %(repository_id)s",
        task_id="p.task_id = %(task_id)s",
        search="strpos(lower((p.report ->> 'vm_name') COLLATE by_label),"
        " lower(%(search)s COLLATE by_label)) > 0",
    )
    if not rights.allow(MANAGE_BACKUPS):
        asked += f""" {"AND" if asked else "WHERE"} p.vm_id IN (SELECT vm_id FROM backup_places
            WHERE folder IS NOT NULL AND {sight.of_place("cluster_id", "folder")})"""
    order = "p.taken_at DESC, p.seen_at DESC, p.id"
    rows, total = await queries.page(Entry, _SELECT + asked, order, request, **sight.parameters)
    return Backups(items=[each.shown() for each in rows], total=total)


async def get_entry(queries: Queries, id: UUID, rights: Rights | None = None) -> Entry:
    """One that the `rights` do not reach does not exist."""
    sql = f"SELECT * FROM ({_SELECT} WHERE p.id = %(id)s) e JOIN backup_places USING (vm_id)"
    entry = await queries.row(Entry, sql, {"id": id})
    if entry and (rights is None or rights.allow(MANAGE_BACKUPS)):
        return entry
    if entry and rights and entry.folder is not None and rights.allow(BACK_UP_VMS, entry.place):
        return entry
    raise NotFound(f"There is no backup {id}.")


async def newest(queries: Queries, vm: VmId, repository: UUID) -> UUID | None:
    id: UUID | None = await queries.value(
        """SELECT id FROM restore_points WHERE vm_id = %(vm)s AND repository_id = %(repository)s
        ORDER BY taken_at DESC, seen_at DESC LIMIT 1""",
        {"vm": vm, "repository": repository},
    )
    return id


async def note(queries: Queries, repository: UUID, points: list[Point]) -> None:
    rows = [
        {
            "id": uuid5(repository, point.id),
            "vm_id": point.vm_id,
            "task_id": _from_label(point.label, "task"),
            "job_id": _from_label(point.label, "job"),
            "taken_at": datetime.fromtimestamp(min(max(point.taken_at, 0), _LAST_SECOND), UTC),
            "report": point,
        }
        for point in {each.id: each for each in points}.values()
    ]
    await queries.execute(
        """WITH noted AS (
            INSERT INTO restore_points (id, repository_id, vm_id, task_id, job_id, taken_at, report)
            SELECT id, %(repository)s, vm_id, task_id, job_id, taken_at, report
            FROM jsonb_populate_recordset(NULL::restore_points, %(rows)s)
            ON CONFLICT (id) DO UPDATE SET seen_at = now() RETURNING vm_id, taken_at)
        INSERT INTO vm_backups AS b (vm_id, backed_up_at)
        SELECT vm_id, max(taken_at) FROM noted GROUP BY vm_id ORDER BY vm_id ON CONFLICT (vm_id)
        DO UPDATE SET backed_up_at = greatest(b.backed_up_at, excluded.backed_up_at)""",
        {"repository": repository, "rows": as_json(rows)},
    )


async def drop(queries: Queries, ids: Collection[UUID]) -> None:
    sql = "DELETE FROM restore_points WHERE id = ANY(%(ids)s::uuid[])"
    await queries.execute(sql, {"ids": list(ids)})
    await recount(queries)


async def recount(queries: Queries) -> None:
    """After points have gone. A VM that is gone too is forgotten, with its screenshot."""
    newest = "(SELECT max(taken_at) FROM restore_points WHERE vm_id = b.vm_id)"
    await queries.execute(
        f"UPDATE vm_backups b SET backed_up_at = {newest}"
        f" WHERE backed_up_at IS DISTINCT FROM {newest}"
    )
    gone = "NOT EXISTS (SELECT FROM vm_reports WHERE id = vm_id)"
    await queries.execute(f"DELETE FROM vm_backups WHERE backed_up_at IS NULL AND {gone}")
    await queries.execute(f"DELETE FROM backup_failures WHERE {gone}")
