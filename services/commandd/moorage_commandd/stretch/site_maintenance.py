"""Takes a whole site into maintenance and out, by each host's own task."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial

from moorage_commandd.database import Queries
from moorage_commandd.inventory import hosts
from moorage_commandd.stretch.sites import SiteRecord
from moorage_commandd.tasks.host_plans import plan_enter_maintenance, plan_exit_maintenance
from moorage_commandd.tasks.means import Means
from moorage_commandd.tasks.plan import Plan
from moorage_commandd.tasks.runner import Runner
from moorage_commandd.tasks.steps import Step
from moorage_commandd.tasks.store import persist
from moorage_commandd.upkeep import records
from moorage_core.contracts.common import HostId
from moorage_core.contracts.fleet import Host
from moorage_core.contracts.tasks import Task, TaskRequest
from moorage_core.contracts.upkeep import EnterMaintenance, ExitMaintenance
from moorage_core.errors import Cancelled, Conflict, MoorageError
from moorage_core.public.events import Events

_PAUSE_S = 0.25
_WAS_OPEN = "open"


class SiteMaintenance:
    def __init__(self, means: Means, site: SiteRecord, runner: Runner, events: Events) -> None:
        self._means, self._site, self._runner, self._events = means, site, runner, events
        self._database: Queries = means.database
        self._origin = means.progress.origin

    async def enter(self) -> None:
        """All or nothing, but that the VMs that have moved stay where they are."""
        members, memo = await self._hosts(), self._means.progress.memo
        if not memo:
            memo |= {str(h.id): _WAS_OPEN if h.maintenance == "no" else "" for h in members}
            await self._means.save()
        wanted = [host for host in members if memo.get(str(host.id), _WAS_OPEN)]
        try:
            await self._empty(wanted)
        except Exception:  # Not when the controller stops: the task then goes on at its start.
            await self._open(wanted)
            raise

    async def leave(self) -> None:
        for task in await self._open(await self._hosts()):
            if task.error:
                raise Conflict(f"The site {self._site.name} is not back. {task.error.detail}")

    async def _empty(self, wanted: list[Host]) -> None:
        failures, warnings = [], []
        for done, host in enumerate(wanted):
            if self._means.progress.cancel_requested:
                break
            # A host that is closed takes no VM, so none moves within the site.
            for each in wanted:
                await persist(partial(self._close, each.id))
            await self._means.report(100 * done // len(wanted), f"Emptying {host.name}")
            request = EnterMaintenance(
                id=host.id, move_stopped=True, idempotency_key=self._key("in", host)
            )
            try:
                task = await self._run(
                    request, partial(plan_enter_maintenance, self._database, request)
                )
            except MoorageError as error:
                failures.append(str(error))
            else:
                failures += [task.error.detail] if task.error else []
                warnings += [task.warning] if task.warning else []
        if self._means.progress.cancel_requested:
            raise Cancelled("It was cancelled. The VMs that have moved stay where they are.")
        failures = failures or [
            f"{host.name} was taken out of maintenance meanwhile."
            for host in await self._hosts()
            if host.maintenance != "in"
        ]
        if failures:
            raise Conflict(
                f"The site {self._site.name} is not in maintenance. {' '.join(failures)}"
            )
        self._means.progress.warning = " ".join(warnings)

    async def _open(self, members: list[Host]) -> list[Task]:
        tasks = []
        for host in members:
            request = ExitMaintenance(id=host.id, idempotency_key=self._key("out", host))
            planner = partial(plan_exit_maintenance, self._database, request)
            tasks.append(await self._runner.submit(request, self._origin, planner))
        return [await self._runner.until_ended(task.id) for task in tasks]

    async def _run(
        self, request: TaskRequest, planner: Callable[[], Awaitable[Plan[Step]]]
    ) -> Task:
        task = await self._runner.submit(request, self._origin, planner)
        while not self._means.progress.cancel_requested:
            with suppress(TimeoutError):
                async with asyncio.timeout(_PAUSE_S):
                    return await self._runner.until_ended(task.id)
        with suppress(Conflict):  # It has just ended.
            await self._runner.cancel(task.id)
        return await self._runner.until_ended(task.id)

    def _key(self, way: str, host: Host) -> str:
        """After a restart, it finds the task that was submitted before."""
        return f"{self._means.progress.id}:{way}:{host.id}"

    async def _close(self, host: HostId) -> None:
        if await records.set_maintenance(self._database, host, "entering", only_from="no"):
            self._events.inventory_changed()

    async def _hosts(self) -> list[Host]:
        return [h for h in await hosts.all_hosts(self._database) if h.id in self._site.host_ids]
