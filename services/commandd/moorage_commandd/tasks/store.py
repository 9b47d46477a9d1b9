"""The tasks table. Every change to it is also published."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import Any
from uuid import UUID, uuid4

import msgspec

from moorage_commandd import audit
from moorage_commandd.database import Database, Queries, as_json
from moorage_commandd.liveness import Notice
from moorage_commandd.people.sight import Sight
from moorage_core.contracts.access import Scope
from moorage_core.contracts.common import HostId, TaskId
from moorage_core.contracts.tasks import (
    Event,
    ListTasks,
    Target,
    Task,
    Tasks,
    TaskState,
)
from moorage_core.errors import Conflict, NotFound, Problem, Unavailable
from moorage_core.public.callers import Origin
from moorage_core.public.events import Events
from moorage_core.public.rights import FLEET

KEPT_TASKS = 10_000
TASK_COLUMNS = """id, kind, title, target, actor, state, percent, message, error, warning,
    created_at, finished_at,
    state IN ('queued', 'running') AND NOT cancel_requested AS cancellable"""


class Progress(msgspec.Struct):
    """All that is needed to carry a task on after a crash."""

    id: TaskId
    kind: str
    target: Target
    actor: str
    source: str
    request_id: UUID
    steps: list[dict[str, Any]]
    state: TaskState = "queued"
    percent: int = 0
    message: str = ""
    error: Problem | None = None
    steps_done: int = 0
    memo: dict[str, str] = {}
    cancel_requested: bool = False
    warning: str = ""

    @property
    def origin(self) -> Origin:
        """The tasks that it starts share its request's id, which tells them after a restart too."""
        return Origin(self.actor, self.source, self.request_id)

    def warn(self, sentence: str) -> None:
        """Once, though a step is repeated."""
        if sentence not in self.warning:
            self.warning = f"{self.warning} {sentence}".strip()


@dataclass(frozen=True)
class Key:
    """An idempotency key, with a hash of the request that first used it."""

    text: str
    request_hash: str


def system_origin() -> Origin:
    return Origin("system", "controller")


class TaskStore:
    def __init__(self, database: Database, events: Events) -> None:
        self._database = database
        self._events = events

    async def add(self, progress: Progress, title: str, key: Key | None) -> Task:
        return self._publish(await self._insert(self._database, progress, title, key))

    async def note(self, notice: Notice, origin: Origin | None = None) -> None:
        """Shows something that has already happened, among the tasks."""
        origin = origin or system_origin()
        progress = Progress(TaskId(uuid4()), notice.kind, notice.target, steps=[], **vars(origin))
        progress.state = "failed" if notice.problem else "succeeded"
        progress.percent, progress.error = 100, notice.problem
        async with self._database.transaction() as queries:
            await self._insert(queries, progress, notice.title, None)
            task = await self._update(queries, progress)
        self._publish(task)

    async def save(self, progress: Progress) -> None:
        """A task's end and its audit entry are stored together."""
        if progress.state not in ("succeeded", "failed", "cancelled"):
            self._publish(await self._update(self._database, progress))
            return
        async with self._database.transaction() as queries:
            task = await self._update(queries, progress)
            # They can hold secrets: cloud-init's user data, or a signed URL.
            await queries.execute(
                "UPDATE tasks SET steps = '[]' WHERE id = %(id)s", {"id": task.id}
            )
            remark = task.error.detail if task.error else task.warning
            detail = f"{task.title}: {remark}" if remark else task.title
            await audit.record(queries, progress.origin, task.kind, progress.state, detail)
        self._publish(task)

    async def save_steps(self, progress: Progress) -> None:
        await self._database.execute(
            "UPDATE tasks SET steps = %(steps)s WHERE id = %(id)s", _values(progress)
        )

    async def abandon(self, id: TaskId, problem: Problem) -> None:
        await self._database.execute(
            "UPDATE tasks SET state = 'failed', error = %(error)s, finished_at = now(),"
            " steps = '[]' WHERE id = %(id)s",
            {"id": id, "error": as_json(problem)},
        )

    async def request_cancel(self, id: TaskId) -> Task:
        task = await self._database.row(
            Task,
            "UPDATE tasks SET cancel_requested = true WHERE id = %(id)s AND finished_at IS NULL"
            f" RETURNING {TASK_COLUMNS}",
            {"id": id},
        )
        if task is None:
            raise Conflict(f"The task has already ended: it {(await self.get(id)).state}.")
        return self._publish(task)

    async def unfinished(self) -> list[Progress]:
        sql = "SELECT * FROM tasks WHERE finished_at IS NULL ORDER BY sequence"
        return await self._database.rows(Progress, sql)

    async def find(self, actor: str, key: Key) -> Task | None:
        row = await self._database.row(
            dict[str, Any],
            f"SELECT {TASK_COLUMNS}, request_hash FROM tasks"
            " WHERE actor = %(actor)s AND idempotency_key = %(key)s",
            {"actor": actor, "key": key.text},
        )
        if row and row["request_hash"] != key.request_hash:
            raise Conflict(f"That idempotency key was used for another request: {row['title']}.")
        return msgspec.convert(row, Task) if row else None

    async def get(self, id: TaskId) -> Task:
        sql = f"SELECT {TASK_COLUMNS} FROM tasks WHERE id = %(id)s"
        task = await self._database.row(Task, sql, {"id": id})
        if task is None:
            raise NotFound(f"There is no task {id}.")
        return task

    async def page(self, request: ListTasks, scopes: Sequence[Scope] = (FLEET,)) -> Tasks:
        sight = Sight(list(scopes))
        select = f"SELECT {TASK_COLUMNS} FROM tasks" + sight.where(
            request,
            "cluster_id",
            "folder",
            target_id="target ->> 'id' = %(target_id)s::text",
            active="finished_at IS NULL" if request.active else "true",
        )
        items, total = await self._database.page(
            Task, select, "sequence DESC", request, **sight.parameters
        )
        return Tasks(items=items, total=total)

    async def _insert(
        self, queries: Queries, progress: Progress, title: str, key: Key | None
    ) -> Task:
        # The same statement drops the oldest finished tasks, which bounds the table.
        task = await queries.row(
            Task,
            f"""WITH dropped AS (
                DELETE FROM tasks WHERE finished_at IS NOT NULL
                AND sequence <= (SELECT max(sequence) FROM tasks) - {KEPT_TASKS - 1})
            INSERT INTO tasks (id, kind, title, target, actor, source, request_id, state, steps,
                idempotency_key, request_hash)
            VALUES (%(id)s, %(kind)s, %(title)s, %(target)s, %(actor)s, %(source)s,
                %(request_id)s, %(state)s, %(steps)s, %(key)s, %(hash)s)
            RETURNING {TASK_COLUMNS}""",
            _values(progress)
            | {"title": title, "key": key and key.text, "hash": key and key.request_hash},
        )
        assert task is not None
        return task

    async def _update(self, queries: Queries, progress: Progress) -> Task:
        task = await queries.row(
            Task,
            f"""UPDATE tasks SET state = %(state)s, percent = %(percent)s, message = %(message)s,
                error = %(error)s, steps_done = %(steps_done)s, memo = %(memo)s,
                warning = %(warning)s,
                finished_at = CASE WHEN %(state)s::text IN ('succeeded', 'failed', 'cancelled')
                    THEN now() END
            WHERE id = %(id)s RETURNING {TASK_COLUMNS}""",
            _values(progress),
        )
        assert task is not None
        return task

    def _publish(self, task: Task) -> Task:
        self._events.publish(Event(kind="task", task=task))
        return task


async def persist(write: Callable[[], Awaitable[None]]) -> None:
    """No step is taken before the last is on record, however long the database is away."""
    while True:
        try:
            return await write()
        except Unavailable:
            await asyncio.sleep(1)


def _values(progress: Progress) -> dict[str, object]:
    values = msgspec.structs.asdict(progress)
    return values | {name: as_json(values[name]) for name in ("target", "steps", "memo", "error")}


async def unfinished_of_kind(queries: Queries, kind: str) -> list[TaskId]:
    sql = "SELECT id FROM tasks WHERE finished_at IS NULL AND kind = %(kind)s"
    return [row["id"] for row in await queries.rows(dict[str, Any], sql, {"kind": kind})]


async def is_unfinished(queries: Queries, kind: str, target: UUID) -> bool:
    return bool(
        await queries.value(
            "SELECT count(*) FROM tasks"
            " WHERE finished_at IS NULL AND kind = %(kind)s AND target ->> 'id' = %(id)s",
            {"kind": kind, "id": str(target)},
        )
    )


async def unfinished_on(queries: Queries, hosts: list[HostId]) -> list[Progress]:
    """The tasks with a step on one of these hosts, and the migrations that are bound for one."""
    return await queries.rows(
        Progress,
        """SELECT * FROM tasks WHERE finished_at IS NULL AND EXISTS (
            SELECT FROM jsonb_array_elements(steps) step
            WHERE ARRAY[step ->> 'host', step #>> '{request,host_id}'] && %(hosts)s::text[])
        ORDER BY sequence""",
        {"hosts": [str(each) for each in hosts]},
    )
