"""Starts the jobs that fall due, and keeps the alarms of backup."""

import asyncio
import logging
import time
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any, NoReturn

from moorage_commandd.backups import jobs, repositories, running, selection
from moorage_commandd.backups.alarms import Failure, Seen, backup_alarms
from moorage_commandd.backups.selection import Selector
from moorage_commandd.backups.works import Works
from moorage_commandd.database import Queries
from moorage_commandd.inventory import vms
from moorage_core.contracts.backup_catalogue import RestoreTest, VmBackupStatus
from moorage_core.contracts.host import VmRef
from moorage_core.contracts.monitoring import Alarm
from moorage_core.failures import as_moorage_error

log = logging.getLogger(__name__)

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
        failure = ""
        while True:
            began = time.monotonic()
            self._works.news.clear()
            try:
                await self.look()
                failure = ""
            except Exception as raised:
                if failure != (failure := str(as_moorage_error(raised))):
                    log.warning("Backup jobs were not looked at: %s", failure)
            await asyncio.sleep(min(_LOOK_S, _REST * (time.monotonic() - began)))
            with suppress(TimeoutError):
                await asyncio.wait_for(self._works.news.wait(), _LOOK_S - time.time() % _LOOK_S)

    async def look(self) -> None:
        database = self._works.database
        on = [each for each in await jobs.all_jobs(database) if each.enabled]
        failures = await database.rows(Failure, _FAILURES)
        sql = "SELECT id, missed_at FROM backup_jobs WHERE missed_at IS NOT NULL"
        seen = Seen(
            datetime.now(UTC),
            on,
            {row["id"]: row["missed_at"] for row in await database.rows(dict[str, Any], sql)},
            await selection.subjects(database) if on or failures else [],
            failures,
            await repositories.all_repositories(database),
        )
        self.alarms = backup_alarms(seen)
        for job in on:
            await running.start_if_due(self._works, job, test=False)
            await running.start_if_due(self._works, job, test=True)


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
