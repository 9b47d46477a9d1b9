"""Starts the jobs that fall due, and keeps the alarms of backup."""

import asyncio
import time
from datetime import UTC, datetime
from typing import Any, NoReturn

from moorage_commandd.backups import jobs, repositories, running, selection
from moorage_commandd.backups.alarms import Failure, Seen, backup_alarms, selecting_none
from moorage_commandd.backups.selection import Selector, Subject
from moorage_commandd.backups.works import Works
from moorage_commandd.database import Queries
from moorage_commandd.inventory import vms
from moorage_commandd.looping import Loop
from moorage_core.contracts.backup_catalogue import RestoreTest, VmBackupStatus
from moorage_core.contracts.backup_jobs import BackupJob
from moorage_core.contracts.host import VmRef
from moorage_core.contracts.monitoring import Alarm

_LOOK_S = 15
_REST = 20
"""It rests so many times as long as a look took, however many backups end."""
_FAILURES = """SELECT vm_id, repository_id, at, detail FROM backup_failures UNION ALL
    SELECT vm_id, NULL, (test ->> 'at')::timestamptz, test ->> 'detail' FROM vm_backups
    WHERE test -> 'booted' = 'false' ORDER BY at"""


class Watch:
    def __init__(self, works: Works) -> None:
        self._works = works
        self.alarms: list[Alarm] = []

    async def keep_up(self) -> NoReturn:
        async def look_and_rest() -> float:
            began = time.monotonic()
            await self.look()
            await asyncio.sleep(min(_LOOK_S, _REST * (time.monotonic() - began)))
            return _LOOK_S - time.time() % _LOOK_S

        subject = "Backup jobs were not looked at"
        await Loop(subject, look_and_rest, retry_s=_LOOK_S, woken=self._works.news).run()

    async def look(self) -> None:
        database = self._works.database
        on = [each for each in await jobs.all_jobs(database) if each.enabled]
        failures = await database.rows(Failure, _FAILURES)
        sql = "SELECT id, missed_at FROM backup_jobs WHERE missed_at IS NOT NULL"
        seen = Seen(
            datetime.now(UTC),
            on,
            {row["id"]: row["missed_at"] for row in await database.rows(dict[str, Any], sql)},
            await _of_concern(database, on) if on or failures else [],
            failures,
            await repositories.all_repositories(database),
        )
        self.alarms = backup_alarms(seen)
        for job in on:
            await running.start_if_due(self._works, job, test=False)
            await running.start_if_due(self._works, job, test=True)


async def _of_concern(queries: Queries, on: list[BackupJob]) -> list[Subject]:
    """The VMs whose backups are in order are read only to tell whether a failed job has any."""
    found = await selection.in_doubt(queries)
    return await selection.subjects(queries) if selecting_none(on, found) else found


async def vm_status(queries: Queries, request: VmRef) -> VmBackupStatus:
    vm, values = await vms.get_vm(queries, request.id), {"id": request.id}
    subject = await selection.subjects(queries, vm.id)
    taking = [
        job
        for job in await jobs.all_jobs(queries)
        if job.enabled and any(map(Selector([job.selection]).takes, subject))
    ]
    sql = "SELECT detail FROM backup_failures WHERE vm_id = %(id)s ORDER BY at DESC"
    failures = await queries.rows(dict[str, str], sql, values)
    sql = "SELECT test FROM vm_backups WHERE vm_id = %(id)s"
    row = await queries.row(dict[str, RestoreTest | None], sql, values)
    return VmBackupStatus(
        jobs=[job.name for job in taking],
        next_run_at=min(filter(None, (job.next_run_at for job in taking)), default=None),
        failures=[each["detail"] for each in failures],
        test=row["test"] if row else None,
    )
