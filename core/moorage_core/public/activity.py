"""Tasks and the event stream."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import suppress
from typing import Protocol

import msgspec
from aiohttp import web
from msgspec.structs import replace

from moorage_core.api.capabilities import READ
from moorage_core.api.controller import ControllerApi
from moorage_core.concurrency import until_one_ends
from moorage_core.contracts.access import Scope
from moorage_core.contracts.common import Nothing, TaskId
from moorage_core.contracts.tasks import (
    MAX_PAGE,
    Event,
    ListTasks,
    Task,
    Tasks,
    WaitForTask,
    page_of,
)
from moorage_core.http.relay import pump
from moorage_core.public.callers import Caller
from moorage_core.public.events import Events, Listener
from moorage_core.public.gate import Gate

_PING_INTERVAL_S = 4


class TaskList(Protocol):
    async def get(self, id: TaskId) -> Task: ...
    async def page(self, request: ListTasks, scopes: Sequence[Scope] = ...) -> Tasks: ...


def add_activity_routes(
    gate: Gate, tasks: TaskList, cancel: Callable[[TaskId], Awaitable[Task]], events: Events
) -> None:
    async def get_task(request: WaitForTask, _: Caller) -> Task:
        with events.listen() as listener:
            task = await tasks.get(request.id)
            if task.finished_at or not request.wait_s:
                return task
            with suppress(TimeoutError):
                async with asyncio.timeout(request.wait_s):
                    while event := await listener.get():
                        if event.task and event.task.id == task.id:
                            return event.task
        return await tasks.get(request.id)

    async def watch_events(_: Nothing, caller: Caller, http: web.Request) -> web.StreamResponse:
        response = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
        with events.listen() as listener:
            await response.prepare(http)
            lines = _lines(listener, gate, caller)
            await until_one_ends(pump(lines, response.write), gate.until_ended(caller))
        return response

    async def list_tasks(request: ListTasks, caller: Caller) -> Tasks:
        if caller.user.visit is None:
            return await tasks.page(request, caller.rights.scopes(READ))
        newest = await tasks.page(replace(request, offset=0, limit=MAX_PAGE))
        own = [each for each in newest.items if caller.began_as_visitor(each.actor, each.target)]
        return Tasks(items=page_of(own, request), total=len(own))

    gate.answer(ControllerApi.list_tasks, list_tasks)
    gate.answer(ControllerApi.get_task, get_task)
    gate.answer(ControllerApi.cancel_task, lambda request, _: cancel(request.id))
    gate.respond(ControllerApi.watch_events, watch_events)


async def _lines(listener: Listener, gate: Gate, caller: Caller) -> AsyncIterator[bytes]:
    clock = asyncio.get_running_loop().time
    in_sight: dict[TaskId, bool] = {}  # A task never changes its place.

    async def may_see(task: Task) -> bool:
        if caller.user.visit:
            return caller.began_as_visitor(task.actor, task.target)
        if task.id not in in_sight:
            in_sight[task.id] = bool(await gate.only(caller, [task], lambda each: each.id))
        return in_sight.pop(task.id) if task.finished_at else in_sight[task.id]

    event: Event | None = Event(kind="ping")
    ping_at = clock()
    while event:
        if not event.task or await may_see(event.task):
            yield b"data: " + msgspec.json.encode(event) + b"\n\n"
            ping_at = clock() + _PING_INTERVAL_S
        try:
            async with asyncio.timeout_at(ping_at):
                event = await listener.get()
        except TimeoutError:
            event = Event(kind="ping")
