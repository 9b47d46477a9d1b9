"""Stores what another estate says. A failure erases nothing, and neither does a missing record."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import pairwise
from typing import Annotated

import msgspec
import psycopg

from moorage_commandd.database import Database, as_json
from moorage_core.contracts.common import EstateId, HostId
from moorage_core.contracts.fleet import Vm
from moorage_core.contracts.replicas import (
    MAX_RECORD_BYTES,
    MAX_RECORDS,
    Activity,
    Entry,
    HostRecord,
    Sighting,
)
from moorage_core.contracts.tasks import MAX_PAGE
from moorage_core.errors import Invalid, NotFound, Problem, TooLarge

_UNSEEN = {"state": "unknown", "guest_agent": "absent", "stale": True, "age_s": 0}
_NOWHERE = {"host": "", "cluster": None, "cluster_id": None}


class _VmRecord(Vm, frozen=True, kw_only=True):
    folder: Annotated[str, msgspec.Meta(max_length=1024)] = ""


def check_page(entries: list[Entry], after: int) -> None:
    """Whatever passes can be listed. A kind that a newer release has added is kept unread."""
    if any(older >= newer for older, newer in pairwise([after, *(e.version for e in entries)])):
        raise Invalid("Its records are not in the order of their versions.")
    for each in entries:
        what = f"Its record of the {each.kind} {each.id}"
        if len(msgspec.json.encode(each.body)) > MAX_RECORD_BYTES:
            raise TooLarge(f"{what} is larger than 1 MiB.")
        try:
            if each.body is not None and each.kind == "vm":
                if msgspec.convert(each.body | _UNSEEN | _NOWHERE, _VmRecord).id != each.id:
                    raise Invalid(f"{what} describes another VM.")
            elif each.body is not None and each.kind == "host":
                msgspec.convert(each.body, HostRecord)
        except msgspec.ValidationError as error:
            raise Invalid(f"{what} is not valid: {str(error)[:200]}.") from None


@dataclass(frozen=True)
class Copy:
    """All that is held of one estate."""

    database: Database
    estate: EstateId
    current_for_s: float

    async def open(self) -> int:
        """Returns the version up to which every record is held."""
        sql = """INSERT INTO replicas (estate) VALUES (%(estate)s)
            ON CONFLICT (estate) DO UPDATE SET head = replicas.head RETURNING head"""
        return int(await self.database.value(sql, self._values()))

    async def store_records(self, entries: list[Entry], after: int) -> None:
        check_page(entries, after)
        values = self._values(entries=as_json(entries), head=entries[-1].version)
        with _storable("records"):
            async with self.database.transaction() as queries:
                await queries.execute(
                    """WITH stored AS (
                        INSERT INTO far_records SELECT DISTINCT ON (kind, id) %(estate)s, e.*
                        FROM jsonb_to_recordset(%(entries)s)
                            e(kind text, id uuid, version bigint, body jsonb)
                        ORDER BY kind, id, version DESC
                        ON CONFLICT (estate, kind, id) DO UPDATE
                        SET version = excluded.version, body = excluded.body
                        WHERE far_records.version < excluded.version RETURNING xmax = 0 AS added)
                    UPDATE replicas SET head = greatest(head, %(head)s),
                        records = records + (SELECT count(*) FROM stored WHERE added)
                    WHERE estate = %(estate)s""",
                    values,
                )
                held = "SELECT records FROM replicas WHERE estate = %(estate)s"
                if await queries.value(held, values) > MAX_RECORDS:
                    raise TooLarge(f"It has more than {MAX_RECORDS:,} records and tombstones.")

    async def store_sighting(self, host: HostId, seen: Sighting) -> None:
        if seen.facts.id != host:
            raise Invalid("Another host answers in its place.")
        values = self._values(
            host=host,
            facts=as_json(seen.facts),
            load=as_json(seen.load),
            vms=as_json(list({vm.id: vm for vm in seen.vms}.values())),
        )
        with _storable("host's reports"):
            async with self.database.transaction() as queries:
                await queries.execute(
                    """INSERT INTO far_host_reports VALUES (%(estate)s, %(host)s, %(facts)s,
                        %(load)s, NULL, now(), now() + make_interval(secs => %(for_s)s))
                    ON CONFLICT (estate, id) DO UPDATE SET facts = excluded.facts, problem = NULL,
                        load = excluded.load, observed_at = now(),
                        current_until = excluded.current_until""",
                    values,
                )
                if seen.complete:
                    await queries.execute(
                        """DELETE FROM far_vm_reports
                        WHERE estate = %(estate)s AND host_id = %(host)s""",
                        values,
                    )
                if seen.vms:
                    await queries.execute(
                        """INSERT INTO far_vm_reports
                        SELECT %(estate)s, id, %(host)s, state, guest_agent, fault
                        FROM jsonb_to_recordset(%(vms)s)
                            v(id uuid, state text, guest_agent text, fault text)
                        ON CONFLICT (estate, id, host_id) DO UPDATE SET state = excluded.state,
                            guest_agent = excluded.guest_agent, fault = excluded.fault""",
                        values,
                    )

    async def store_silence(self, host: HostId, problem: Problem) -> None:
        with _storable("errors"):
            await self.database.execute(
                """INSERT INTO far_host_reports (estate, id, problem)
                VALUES (%(estate)s, %(host)s, %(problem)s) ON CONFLICT (estate, id) DO UPDATE
                SET problem = excluded.problem, current_until = '-infinity'""",
                self._values(host=host, problem=as_json(problem)),
            )

    async def keep_reports_of(self, hosts: list[HostId]) -> None:
        await self.database.execute(
            "DELETE FROM far_host_reports WHERE estate = %(estate)s AND id <> ALL(%(ids)s::uuid[])",
            self._values(ids=hosts),
        )

    async def store_activity(self, activity: Activity) -> bool:
        """Returns whether a task has changed."""
        tasks = {task.id: task for task in activity.tasks}
        values = self._values(
            release=activity.release,
            alarms=as_json(activity.alarms),
            left_out=activity.alarms_left_out,
            tasks=as_json(list(tasks.values())),
            ids=list(tasks),
        )
        with _storable("tasks and alarms"):
            async with self.database.transaction() as queries:
                await queries.execute(
                    """UPDATE replicas SET release = %(release)s, alarms_left_out = %(left_out)s,
                        alarms = coalesce(%(alarms)s, alarms), observed_at = now(),
                        current_until = now() + make_interval(secs => %(for_s)s)
                    WHERE estate = %(estate)s""",
                    values,
                )
                changed = await queries.execute(
                    """INSERT INTO far_tasks
                    SELECT %(estate)s, (t ->> 'id')::uuid, (t ->> 'created_at')::timestamptz, t
                    FROM jsonb_array_elements(%(tasks)s) t ON CONFLICT (estate, id) DO UPDATE
                    SET task = excluded.task WHERE far_tasks.task <> excluded.task""",
                    values,
                )
                # Every task that is under way is named each time.
                changed += await queries.execute(
                    f"""DELETE FROM far_tasks WHERE estate = %(estate)s
                    AND id <> ALL(%(ids)s::uuid[]) AND (task -> 'finished_at' = 'null'
                        OR id IN (SELECT id FROM far_tasks WHERE estate = %(estate)s
                            ORDER BY created_at DESC OFFSET {MAX_PAGE}))""",
                    values,
                )
        return changed > 0

    async def outdate_activity(self) -> None:
        sql = "UPDATE replicas SET current_until = '-infinity' WHERE estate = %(estate)s"
        await self.database.execute(sql, self._values())

    def _values(self, **more: object) -> dict[str, object]:
        return {"estate": self.estate, "for_s": self.current_for_s, **more}


@contextmanager
def _storable(what: str) -> Iterator[None]:
    try:
        yield
    except psycopg.DataError as error:
        raise Invalid(f"Its {what} cannot be stored: {error.diag.message_primary}.") from None
    except psycopg.errors.ForeignKeyViolation:
        raise NotFound("Its replica has been dropped.") from None
