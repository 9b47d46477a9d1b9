"""Looks for alarms, for each reader and in the background, and keeps what became of them."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable
from dataclasses import replace as revise
from datetime import UTC, datetime
from typing import Literal

from msgspec.structs import replace

from moorage_commandd.database import Database, Queries, as_json
from moorage_commandd.health.cases import Case, Step, advance
from moorage_commandd.health.survey import Survey
from moorage_commandd.notifying import outbox
from moorage_core.contracts.monitoring import Alarm, AlarmMark
from moorage_core.errors import NotFound
from moorage_core.public.events import Events

log = logging.getLogger(__name__)

PAST_KEPT = 1000


def no_alarm(id: str) -> NotFound:
    return NotFound(f"There is no alarm {id}. It may have cleared.")


async def past_alarms(queries: Queries) -> list[Alarm]:
    sql = "SELECT alarm FROM past_alarms ORDER BY sequence DESC"
    return [row["alarm"] for row in await queries.rows(dict[str, Alarm], sql)]


class Centre:
    def __init__(
        self, database: Database, events: Events, survey: Callable[[], Awaitable[Survey]]
    ) -> None:
        self._database = database
        self._events = events
        self._survey = survey
        self._started = time.monotonic()
        self._lock = asyncio.Lock()
        self._cases: dict[str, Case] | None = None
        self._last: tuple[float, Survey] | None = None

    async def look(self, within_s: float = 0) -> Survey:
        """Begun at most `within_s` before the call. Those who ask during a look share the next."""
        asked = time.monotonic() - within_s
        async with self._lock:
            if self._last is None or self._last[0] < asked:
                self._last = time.monotonic(), await self._look()
            return self._last[1]

    async def mark(
        self, id: str, field: Literal["acknowledged", "silenced"], mark: AlarmMark | None
    ) -> Alarm:
        async with self._lock:
            cases = await self._known()
            if id not in cases:
                raise no_alarm(id)
            alarm = replace(cases[id].alarm, **{field: mark})
            await self._store(cases, Step(cases | {id: replace(cases[id], alarm=alarm)}))
            return alarm

    async def _look(self) -> Survey:
        cases, survey = await self._known(), await self._survey()
        uptime_s = time.monotonic() - self._started
        step = advance(cases, survey.alarms, survey.unseen, datetime.now(UTC), uptime_s)
        await self._store(cases, step)
        if self._last and {a.id for a in self._last[1].alarms} != {a.id for a in survey.alarms}:
            self._events.inventory_changed()
        return revise(survey, alarms=[step.cases[each.id].alarm for each in survey.alarms])

    async def _known(self) -> dict[str, Case]:
        if self._cases is None:
            rows = await self._database.rows(dict[str, Case], "SELECT record FROM alarm_cases")
            stored = (replace(row["record"], settles_from=0, seen=0) for row in rows)
            self._cases = {case.alarm.id: case for case in stored}
        return self._cases

    async def _store(self, before: dict[str, Case], step: Step) -> None:
        """With its news in one transaction, so that a crash neither loses nor repeats any."""
        gone = list(before.keys() - step.cases.keys())
        changed = [
            case
            for id, case in step.cases.items()
            if id not in before or case.outline() != before[id].outline()
        ]
        if gone or changed:
            async with self._database.transaction() as queries:
                await _write(queries, gone, changed, step.past)
                await outbox.put(queries, step.news)
            self._events.inventory_changed()
        self._cases = step.cases
        for each in step.news:
            log.warning("Alarm %s (%s): %s", each.event, each.alarm.severity, each.alarm.message)


async def _write(queries: Queries, gone: list[str], changed: list[Case], past: list[Alarm]) -> None:
    values = {"gone": gone, "changed": as_json(changed), "past": as_json(past), "kept": PAST_KEPT}
    for sql in (
        "DELETE FROM alarm_cases WHERE id = ANY(%(gone)s::text[])",
        """INSERT INTO alarm_cases
        SELECT record -> 'alarm' ->> 'id', record FROM jsonb_array_elements(%(changed)s) record
        ON CONFLICT (id) DO UPDATE SET record = excluded.record""",
        "INSERT INTO past_alarms (alarm) SELECT jsonb_array_elements(%(past)s)",
        """DELETE FROM past_alarms WHERE sequence <=
        (SELECT sequence FROM past_alarms ORDER BY sequence DESC OFFSET %(kept)s LIMIT 1)""",
    ):
        await queries.execute(sql, values)
