"""The work of each phase of a host's turn, done by the tasks that an operator could start."""

import asyncio
from collections.abc import AsyncIterable, Awaitable, Callable
from contextlib import suppress
from functools import partial
from itertools import count

import msgspec

from moorage_commandd.inventory import hosts, vms
from moorage_commandd.parts import Parts
from moorage_commandd.rollouts.course import MEMO, WORKING, Before, Leg
from moorage_commandd.rollouts.precheck import obstacles, silence_of
from moorage_commandd.rollouts.shelf import Shelf
from moorage_commandd.rollouts.survey import Survey
from moorage_commandd.tasks.host_plans import plan_enter_maintenance, plan_exit_maintenance
from moorage_commandd.tasks.means import Means
from moorage_commandd.tasks.plan import Plan
from moorage_commandd.tasks.steps import Step
from moorage_commandd.tasks.update_steps import Roll, StageRelease, SwitchRelease
from moorage_commandd.upkeep import records
from moorage_commandd.upkeep.mover import REFUSALS
from moorage_core.contracts.common import VmId
from moorage_core.contracts.fleet import Host
from moorage_core.contracts.host import AT_REST
from moorage_core.contracts.tasks import Target, Task, TaskRequest
from moorage_core.contracts.upkeep import EnterMaintenance, ExitMaintenance
from moorage_core.errors import Busy, Cancelled, Conflict, Failed, NotFound, Unavailable
from moorage_core.listing import some_of
from moorage_core.public import wording
from moorage_core.public.releases import destination

FITNESS_PATIENCE_S = 120
HEALTH_PATIENCE_S = 300
_PAUSE_S = 0.5
# A host that has just started may refuse a VM that it takes a moment later.
_ROUNDS, _BETWEEN_ROUNDS_S = 4, 2

Planner = Callable[[], Awaitable[Plan[Step]]]


class Phases:
    def __init__(
        self, parts: Parts, survey: Survey, shelf: Shelf, means: Means, step: Roll, legs: list[Leg]
    ) -> None:
        self._parts, self._survey, self._shelf = parts, survey, shelf
        self._means, self._step, self._legs = means, step, legs
        self._database, self._runner = parts.database, parts.runner
        self._origin = means.progress.origin

    @property
    def cancelled(self) -> bool:
        return self._means.progress.cancel_requested

    async def do(self, leg: Leg) -> None:
        work = (self._stage, self._evacuate, self._reboot, self._check, self._return)
        while True:
            # These are the controller's own troubles. A host's come as another error.
            with suppress(Unavailable, Busy):
                return await work[WORKING.index(leg.phase)](leg)
            await asyncio.sleep(1)

    async def save(self) -> None:
        progress, legs = self._means.progress, self._legs
        progress.memo[MEMO] = msgspec.json.encode(legs).decode()
        done = sum(leg.phase == "done" for leg in legs) * len(WORKING)
        for number, leg in enumerate(legs, 1):
            if leg.phase in WORKING:
                done += WORKING.index(leg.phase)
                words = f"{leg.phase.capitalize()} {leg.host} ({number} of {len(legs)})"
                progress.message = ": ".join(filter(None, (words, leg.detail)))
        progress.percent = 100 * done // (len(legs) * len(WORKING))
        await self._means.save()
        self._parts.events.inventory_changed()

    async def _stage(self, leg: Leg) -> None:
        if self._step.direction == "rollback":
            return
        cluster = self._step.cluster_id

        async def prepare() -> Planner:
            size = await self._shelf.size_of(cluster, leg.to_version)
            await self._until_fit(leg)
            heading = wording.upload_update(_target(leg))
            return Plan[Step](heading, [StageRelease(leg.host_id, size)]).as_it_is

        await self._delegate(leg, prepare, self._shelf.chunks(cluster))

    async def _evacuate(self, leg: Leg) -> None:
        async def prepare() -> Planner:
            host = await self._until_fit(leg)
            if leg.before is None:
                report = await self._survey.report_of(host.id)
                stores = report.datastores if report else []
                own = await records.vms_on(self._database, host.id)
                leg.before = Before(
                    in_service=host.maintenance == "no",
                    running=[vm.id for vm in own if vm.state not in AT_REST],
                    datastores=[each.id for each in stores if each.state == "ready"],
                )
                await self.save()
            return partial(plan_enter_maintenance, self._database, EnterMaintenance(id=host.id))

        await self._delegate(leg, prepare)

    async def _reboot(self, leg: Leg) -> None:
        direction = self._step.direction

        async def doubts() -> list[str]:
            member = await self._survey.member(await self._host(leg))
            if member.status is None:
                return [member.silence]
            if member.host.maintenance != "in":
                raise Conflict(f"{leg.host} was taken out of maintenance meanwhile.")
            destination(leg.host, member.status, direction, leg.to_version)
            return list(obstacles(member))

        async def prepare() -> Planner:
            await self._until_none(leg, doubts, FITNESS_PATIENCE_S)
            heading = wording.change_release(_target(leg), direction, leg.to_version)
            step = SwitchRelease(leg.host_id, direction, leg.to_version, stop_vms=False)
            return Plan[Step](heading, [step]).as_it_is

        await self._delegate(leg, prepare)

    async def _check(self, leg: Leg) -> None:
        assert leg.before
        version = leg.to_version if leg.rebooted else leg.from_version
        ailments = partial(self._survey.ailments, leg.host_id, version, leg.before.datastores)
        try:
            await self._until_none(leg, ailments, HEALTH_PATIENCE_S)
        except Failed as error:
            raise Failed(f"{error} {leg.host} is left in maintenance.") from None

    async def _return(self, leg: Leg) -> None:
        if leg.before is None or not leg.before.in_service:
            return

        async def prepare() -> Planner:
            return partial(plan_exit_maintenance, self._database, ExitMaintenance(id=leg.host_id))

        await self._delegate(leg, prepare)
        if self._step.move_back and (left := await self._move_back(leg, leg.before.running)):
            self._means.progress.warn(f"Not moved back to {leg.host}: {some_of(left)}.")

    async def _move_back(self, leg: Leg, ids: list[VmId]) -> list[str]:
        """Returns those that stay away, each with the reason."""
        moves: dict[VmId, Task] = {}
        refused: dict[VmId, str] = {}
        for _ in range(_ROUNDS):
            if refused:
                await asyncio.sleep(_BETWEEN_ROUNDS_S * self._means.deadline_scale)
            refused = {}
            for id in [each for each in ids if each not in moves]:
                try:
                    if task := await self._send_back(leg, id):
                        moves[id] = task
                except REFUSALS as refusal:
                    refused[id] = str(refusal)
            if not refused:
                break
        for done, (id, task) in enumerate(moves.items()):
            await self._say(leg, f"VMs to move back: {len(moves) - done}")
            if error := (await self._runner.until_ended(task.id)).error:
                refused[id] = f"{task.target.name}: {error.detail}"
        return [reason.removesuffix(".") for reason in refused.values()]

    async def _send_back(self, leg: Leg, id: VmId) -> Task | None:
        asked = TaskRequest(idempotency_key=f"{self._means.progress.id}:{leg.host_id}:{id}")
        if earlier := await self._runner.earlier(asked, self._origin):
            return earlier
        try:
            vm = await vms.get_vm(self._database, id)
        except NotFound:
            return None
        if vm.host_id == leg.host_id or vm.cluster_id != self._step.cluster_id:
            return None
        assert self._means.caretaker
        return await self._means.caretaker.send_back(id, leg.host_id, self._origin, asked)

    async def _until_fit(self, leg: Leg) -> Host:
        """No host is taken away while another is missing that should be at work."""

        async def hindrances() -> list[str]:
            members = await hosts.members_of(self._database, self._step.cluster_id)
            at_work = [h for h in members if h.maintenance != "in" or h.id == leg.host_id]
            if silent := list(filter(None, map(silence_of, at_work))):
                return silent
            member = await self._survey.with_plan(await self._host(leg))
            return [member.silence] if member.silence else list(obstacles(member))

        await self._until_none(leg, hindrances, FITNESS_PATIENCE_S)
        return await self._host(leg)

    async def _until_none(
        self, leg: Leg, find: Callable[[], Awaitable[list[str]]], patience_s: float
    ) -> None:
        clock, patience_s = asyncio.get_running_loop().time, patience_s * self._means.deadline_scale
        give_up = clock() + patience_s
        while True:
            if self._calls_off(leg):
                raise Cancelled("It was cancelled before the reboot.")
            if not (found := await find()):
                return
            if clock() > give_up:
                raise Failed(f"It waited {patience_s:g} s in vain. {' '.join(found)}")
            await self._say(leg, f"Waiting. {found[0]}")
            await asyncio.sleep(self._means.deadline_scale)

    async def _delegate(
        self,
        leg: Leg,
        prepare: Callable[[], Awaitable[Planner]],
        upload: AsyncIterable[bytes] | None = None,
    ) -> None:
        """Runs the phase's task. One that a restart may have spoilt gets another attempt."""
        spoilt: Task | None = None
        for attempt in count():
            key = f"{self._means.progress.id}:{leg.host_id}:{leg.phase}:{attempt}"
            request = TaskRequest(idempotency_key=key)
            earlier = await self._runner.earlier(request, self._origin)
            try:
                task = earlier or await self._runner.submit(
                    request, self._origin, await prepare(), upload
                )
            except Conflict:
                if spoilt is None:
                    raise
                task = spoilt  # It cannot be repeated, as after a fall-back, so its outcome stands.
            task = await self._follow(leg, task)
            if task.error is None:
                return
            if task.state == "cancelled":
                raise Cancelled(f"{task.title}: {task.error.detail}")
            if earlier is None:
                raise Failed(task.error.detail)
            spoilt = task

    async def _follow(self, leg: Leg, task: Task) -> Task:
        while task.finished_at is None:
            await self._say(leg, task.message)
            if task.cancellable and self._calls_off(leg):
                with suppress(Conflict):  # It has just ended.
                    await self._runner.cancel(task.id)
            with suppress(TimeoutError):
                async with asyncio.timeout(_PAUSE_S):
                    await self._runner.until_ended(task.id)
            task = await self._parts.tasks.get(task.id)
        return task

    def _calls_off(self, leg: Leg) -> bool:
        """From its reboot on, a host's turn is seen through."""
        return self.cancelled and leg.phase in ("staging", "evacuating")

    async def _say(self, leg: Leg, detail: str) -> None:
        if detail != leg.detail:
            leg.detail = detail
            await self.save()

    async def _host(self, leg: Leg) -> Host:
        host = await hosts.get_host(self._database, leg.host_id)
        if host.cluster_id != self._step.cluster_id:
            raise Conflict(f"{host.name} has left the cluster.")
        return host


def _target(leg: Leg) -> Target:
    return Target(kind="host", id=leg.host_id, name=leg.host)
