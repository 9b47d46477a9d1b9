"""Accepts tasks and runs them: in order for each object, and a few at a time on each host."""

import asyncio
import hashlib
import logging
from collections import defaultdict
from collections.abc import AsyncIterable, Awaitable, Callable
from contextlib import AsyncExitStack, suppress
from dataclasses import dataclass, field
from functools import partial
from uuid import uuid4

import msgspec

from moorage_commandd.database import Queries
from moorage_commandd.inventory import vms
from moorage_commandd.links import Links
from moorage_commandd.poller import Poller
from moorage_commandd.tasks.delegated import Delegated
from moorage_commandd.tasks.means import (
    Caretaker,
    Means,
    Migrator,
    Pooler,
    Roller,
    Stretcher,
    Worker,
)
from moorage_commandd.tasks.plan import Plan, carry_out
from moorage_commandd.tasks.pool_steps import OnPool
from moorage_commandd.tasks.steps import Evacuate, Migrate, OnVm, Step
from moorage_commandd.tasks.store import Key, Progress, TaskStore, persist
from moorage_commandd.tasks.update_steps import Roll
from moorage_core.api.operation import Req
from moorage_core.concurrency import Locks, until_one_ends
from moorage_core.contracts.common import HostId, TaskId, VmId
from moorage_core.contracts.tasks import Task, TaskRequest
from moorage_core.errors import Busy, Conflict, Failed, Unavailable
from moorage_core.journal import log_fields
from moorage_core.public.callers import Origin
from moorage_core.public.updating import Uploader
from moorage_core.public.wording import REGISTER
from moorage_core.service import Unit

log = logging.getLogger(__name__)

MAX_UNFINISHED = 2000
AT_ONCE_ON_A_HOST = 8
_UNREADABLE = Failed(
    "Another release of the controller began this task, and this one cannot go on with it. "
    "The inventory shows where things stand."
).problem()


@dataclass(frozen=True)
class _Active:
    progress: Progress
    upload: AsyncIterable[bytes] | None = None
    cancelled: asyncio.Event = field(default_factory=asyncio.Event)
    ended: asyncio.Event = field(default_factory=asyncio.Event)


class Runner:
    def __init__(
        self,
        unit: Unit,
        store: TaskStore,
        links: Links,
        poller: Poller,
        forget_host: Callable[[HostId], Awaitable[None]],
        own_appliance: Uploader,
        database: Queries,
        migrate: Migrator,
    ) -> None:
        self._unit = unit
        self._store = store
        self._links = links
        self._poller = poller
        self._forget_host = forget_host
        self._own_appliance = own_appliance
        self._database = database
        self._migrate = migrate
        self.caretaker: Caretaker | None = None
        """Set before `resume`. It submits tasks itself, so it is made after the runner."""
        self.stretcher: Stretcher | None = None
        self.pooling: Pooler | None = None
        self.roller: Roller | None = None
        self._workers: dict[str, Worker] = {}
        self._active: dict[TaskId, _Active] = {}
        self._accepting = asyncio.Lock()
        self._turns = Locks()
        self._slots: dict[HostId | None, asyncio.Semaphore] = defaultdict(
            lambda: asyncio.Semaphore(AT_ONCE_ON_A_HOST)
        )

    def delegate(
        self, worker: str, kind: type[Req], work: Callable[[Means, Req], Awaitable[None]]
    ) -> None:
        """Before `resume`. `work` does the `Delegated` steps, and is called again after a crash."""
        self._workers[worker] = lambda means, request: work(means, msgspec.convert(request, kind))

    async def resume(self) -> None:
        async with self._accepting:
            for progress in await self._store.unfinished():
                if progress.id in self._active:  # The controller's own loops submit tasks too.
                    continue
                try:
                    msgspec.convert(progress.steps, list[Step])
                except msgspec.ValidationError:  # As after a rollback. It must not stop each start.
                    progress.state, progress.error = "failed", _UNREADABLE
                    await self._store.save(progress)
                else:
                    self._launch(_Active(progress))

    async def earlier(self, request: msgspec.Struct, origin: Origin) -> Task | None:
        key = _key_of(request)
        return await self._store.find(origin.actor, key) if key else None

    async def submit(
        self,
        request: msgspec.Struct,
        origin: Origin,
        planner: Callable[[], Awaitable[Plan[Step]]],
        upload: AsyncIterable[bytes] | None = None,
    ) -> Task:
        key = _key_of(request)
        async with self._accepting:
            if earlier := await self.earlier(request, origin):
                return earlier
            if len(self._active) >= MAX_UNFINISHED:
                raise Busy(f"{MAX_UNFINISHED} tasks are unfinished. Try again when some end.")
            plan = await planner()
            for other in [each.progress for each in self._active.values()]:
                if plan.heading.cancels(other.kind, other.target):
                    with suppress(Conflict):
                        await self.cancel(other.id)
            steps = msgspec.to_builtins(plan.steps)
            progress = Progress(
                TaskId(uuid4()), plan.heading.kind, plan.heading.target, steps=steps, **vars(origin)
            )
            try:
                task = await self._store.add(progress, plan.heading.title, key)
            except Unavailable as error:
                # The row may be there all the same, and must not run at the next start.
                abandon = partial(self._store.abandon, progress.id, error.problem())
                self._unit.tasks.create_task(persist(abandon))
                raise
            self._launch(_Active(progress, upload))
        return task

    async def submit_prepared(
        self,
        request: msgspec.Struct,
        origin: Origin,
        prepare: Callable[[], Awaitable[Plan[Step]]],
        recheck: Callable[[Plan[Step]], Awaitable[object]] | None = None,
    ) -> Task:
        """For a plan that waits on hosts. While a planner or `recheck` runs, all others wait."""
        if earlier := await self.earlier(request, origin):
            return earlier
        plan = await prepare()

        async def planner() -> Plan[Step]:
            if recheck:
                await recheck(plan)
            return plan

        return await self.submit(request, origin, planner)

    async def cancel(self, id: TaskId) -> Task:
        task = await self._store.request_cancel(id)
        if active := self._active.get(id):
            active.progress.cancel_requested = True
            active.cancelled.set()
        return task

    async def until_ended(self, id: TaskId) -> Task:
        if active := self._active.get(id):
            await active.ended.wait()
        return await self._store.get(id)

    def _launch(self, active: _Active) -> None:
        progress = active.progress
        self._active[progress.id] = active
        with log_fields(task=progress.id, **{progress.target.kind: progress.target.id}):
            self._unit.tasks.create_task(self._run(active))

    async def _run(self, active: _Active) -> None:
        progress, scale = active.progress, self._unit.config.deadline_scale
        steps = msgspec.convert(progress.steps, list[Step])
        save = partial(persist, partial(self._store.save, progress))
        means = Means(
            progress,
            save,
            self._links,
            self._forget_host,
            scale,
            active.upload,
            self._own_appliance,
            self._database,
            self._migrate,
            self.caretaker,
            self.stretcher,
            self.pooling,
            self.roller,
            self._workers,
        )
        migrates = isinstance(steps[0], Migrate)
        async with AsyncExitStack() as held:

            async def take_turn() -> None:
                lane = steps[0].lane if isinstance(steps[0], Delegated) else ""
                turn = self._turns.of((progress.target.id or progress.id, lane))
                await held.enter_async_context(turn)
                if progress.state == "queued":
                    await persist(partial(self._follow_vm, progress, steps))
                # Migrations that wait for each other must not hold up a host's other tasks.
                if not isinstance(steps[0], Migrate | Evacuate | OnPool | Roll | Delegated):
                    await held.enter_async_context(self._slots[steps[0].host])

            # A queued task that is cancelled takes no step, so it need not wait for its turn.
            if progress.state == "queued":
                await until_one_ends(take_turn(), active.cancelled.wait())
            else:
                await take_turn()
            await carry_out(progress, steps, means, save)
            # Whoever sees the task end also sees what it did.
            hosts = {step.host for step in steps if step.host and not migrates}
            hosts |= {id for step in steps if isinstance(step, OnPool) for id in step.node_ids}
            await asyncio.gather(*map(self._poller.poll_now, hosts))
            await save()
        log.info("%s %s. %s", progress.kind, progress.state, getattr(progress.error, "detail", ""))
        self._active.pop(progress.id).ended.set()

    async def _follow_vm(self, progress: Progress, steps: list[Step]) -> None:
        """A task that waited behind a migration goes to the host that has the VM now."""
        on_a_vm = [step for step in steps if isinstance(step, OnVm)]
        target = progress.target
        if on_a_vm != steps or target.kind != "vm" or not target.id or progress.kind == REGISTER:
            return
        copies = await vms.copies_of(self._database, VmId(target.id))
        if len(copies) == 1 and copies[0].host_id != steps[0].host:
            moved = [msgspec.structs.replace(step, host=copies[0].host_id) for step in on_a_vm]
            progress.steps = msgspec.to_builtins(moved)
            await self._store.save_steps(progress)
            steps[:] = moved


def _key_of(request: msgspec.Struct) -> Key | None:
    if not isinstance(request, TaskRequest) or request.idempotency_key is None:
        return None
    encoded = msgspec.json.encode([type(request).__name__, request])
    return Key(request.idempotency_key, hashlib.sha256(encoded).hexdigest())
