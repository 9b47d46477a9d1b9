"""One host's way into maintenance. It goes by what it sees, so a restart loses nothing."""

import asyncio
import time
from collections import Counter
from collections.abc import Awaitable, Callable
from contextlib import suppress

from moorage_commandd.inventory import hosts
from moorage_commandd.inventory.sites import get_settings
from moorage_commandd.poller import Poller
from moorage_commandd.tasks.means import PATIENCE_S, Means
from moorage_commandd.tasks.runner import Runner
from moorage_commandd.tasks.store import Progress, persist, unfinished_on
from moorage_commandd.tasks.vm_plans import plan_stop
from moorage_commandd.upkeep import records
from moorage_commandd.upkeep.fates import decide_fates
from moorage_commandd.upkeep.mover import REFUSALS, Mover
from moorage_commandd.upkeep.premises import read_premises
from moorage_commandd.upkeep.vetoes import Vetoes
from moorage_core.contracts.common import TaskId, VmId
from moorage_core.contracts.fleet import Host, StopVm
from moorage_core.contracts.host import AT_REST
from moorage_core.contracts.migration import MigrationSettings
from moorage_core.contracts.upkeep import PlanMaintenance, VmFate
from moorage_core.errors import Busy, Cancelled, Conflict, Unavailable, Unreachable

_PAUSE_S = 0.25
_LOOK_S = 5
# A refusal may pass, as when the controller has just started. So all are tried again a few times.
_ROUNDS, _BETWEEN_ROUNDS_S = 3, 1
_MIGRATIONS_OF_A_VM = 2
_PASSING = ("stopping", "suspending", "unknown")
_NAMED = 50


class Evacuation:
    def __init__(
        self,
        means: Means,
        terms: PlanMaintenance,
        poller: Poller,
        runner: Runner,
        mover: Mover,
        on_occupied: Callable[[], Awaitable[None]],
    ) -> None:
        self._means, self._database, self._terms = means, means.database, terms
        self._poller, self._runner, self._mover = poller, runner, mover
        self._on_occupied = on_occupied
        self._origin, self._name = means.progress.origin, means.progress.target.name
        self._vetoes = Vetoes()
        self._moves: dict[TaskId, VmFate] = {}
        self._stops: dict[TaskId, VmFate] = {}
        self._failures: Counter[VmId] = Counter()
        self._spared: set[VmId] = set()
        self._rounds = 1
        self._most = 1
        self._doubted_since: float | None = None

    async def run(self) -> None:
        """Returns once the host has reported that nothing runs there."""
        while not self._means.progress.cancel_requested:
            with suppress(Unavailable, Busy):
                if await self._advance():
                    return
            await asyncio.sleep(_PAUSE_S)
        await persist(self._call_off)
        raise Cancelled("It was cancelled. The VMs that have moved stay where they are.")

    async def _advance(self) -> bool:
        # Tasks first: one that has ended has left its mark on the reports that are read next.
        work = await self._work()
        await self._take_stock({each.id for each in work})
        host = await hosts.get_host(self._database, self._terms.id)
        settings = MigrationSettings()
        if host.cluster_id:
            settings = (await get_settings(self._database, host.cluster_id)).settings
        places = settings.at_once - sum(map(self._is_own, work))
        if places <= 0:
            return False
        if not work and (doubt := await self._doubt(host)):
            return await self._bear(doubt)
        self._doubted_since = None
        premises = await read_premises(self._database, host)
        if any(vm.state not in AT_REST for vm in premises.vms):
            await self._on_occupied()
        spared = self._spared | premises.controllers
        fates = decide_fates(self._vetoes.on(premises.estate), premises.vms, self._terms, spared)
        await self._report([each for each in fates if each.fate != "stay"], work)
        busy = {each.target.id for each in work}
        moves = [each for each in fates if each.fate == "move" and each.vm_id not in busy]
        for each in moves[:places]:
            if not await self._send(each):
                break  # The rest of the plan counted on this move.
        if work or moves:
            # Planning again is of use only once something has changed.
            await self._until_change(work if not moves else [])
            return False
        return await self._conclude(fates)

    async def _work(self) -> list[Progress]:
        tasks = await unfinished_on(self._database, [self._terms.id])
        return [each for each in tasks if each.target.kind == "vm"]

    def _is_own(self, task: Progress) -> bool:
        return task.request_id == self._origin.request_id

    async def _until_change(self, work: list[Progress]) -> None:
        ids = {each.id for each in work}
        while ids and not self._means.progress.cancel_requested:
            await asyncio.sleep(_PAUSE_S)
            if ids != {each.id for each in await self._work()}:
                return

    async def _take_stock(self, unfinished: set[TaskId]) -> None:
        for id in (self._moves.keys() | self._stops.keys()) - unfinished:
            task = await self._runner.until_ended(id)
            moved = id in self._moves
            vm = (self._moves if moved else self._stops).pop(id)
            if task.error is None:
                continue
            self._failures[vm.vm_id] += 1
            detail = task.error.detail.removesuffix(".")
            if not moved:
                self._spared.add(vm.vm_id)
                self._vetoes.ties[vm.vm_id] = f"no move is open, and it did not stop ({detail})"
            elif task.state == "cancelled":
                self._spared.add(vm.vm_id)
                self._vetoes.ties[vm.vm_id] = "its migration was cancelled"
            elif self._failures[vm.vm_id] >= _MIGRATIONS_OF_A_VM:
                self._vetoes.ties[vm.vm_id] = f"its migration failed again ({detail})"
            elif vm.destination_id:
                self._vetoes.bars[vm.vm_id, vm.destination_id] = f"it failed to move ({detail})"

    async def _doubt(self, host: Host) -> str | None:
        """Polls the host, and says why that does not yet show what runs there."""
        within_s = _LOOK_S * self._means.deadline_scale
        seen = (await self._poller.look([host.id], within_s)).get(host.id)
        if seen is None or seen.last is None:
            return f"{host.name} does not answer"
        if any(state in _PASSING for state in seen.states.values()):
            return f"a VM on {host.name} is stopping, or its state is not known"
        running = {id for id, state in seen.states.items() if state not in AT_REST}
        if running - {each.id for each in await records.vms_on(self._database, host.id)}:
            return f"{host.name} runs a VM that the inventory has on another host"
        if seen.last.mobility and seen.last.mobility.moves:
            return f"a move to or from {host.name} is not settled"
        if host.id in await records.failover_destinations(self._database, host.cluster_id):
            return f"a failover is starting a VM on {host.name}"
        return None

    async def _bear(self, doubt: str) -> bool:
        now = time.monotonic()
        self._doubted_since = self._doubted_since or now
        if now - self._doubted_since > PATIENCE_S * self._means.deadline_scale:
            raise Unreachable(f"{self._name} is not in maintenance, since {doubt}.")
        await self._means.report(None, f"Waiting, since {doubt}")
        await asyncio.sleep(1)
        return False

    async def _report(self, left: list[VmFate], work: list[Progress]) -> None:
        self._most = max(self._most, len(left))
        percent = max(self._means.progress.percent, 100 - 100 * len(left) // self._most)
        others = [each.target.name for each in work if not self._is_own(each)]
        message = f"Waiting for a task on {others[0]}" if others else f"VMs left: {len(left)}"
        await self._means.report(min(percent, 99), message)

    async def _send(self, vm: VmFate) -> bool:
        assert vm.destination_id
        reason = f"{self._name} is entering maintenance"
        try:
            task = await self._mover.send(vm.vm_id, vm.destination_id, reason, self._origin)
        except REFUSALS as refusal:
            self._vetoes.refuse(vm.vm_id, vm.vm, vm.destination_id, refusal)
            return False
        self._moves[task.id] = vm
        return True

    async def _conclude(self, fates: list[VmFate]) -> bool:
        """Nothing is under way, and nothing more can move."""
        running = [each for each in fates if each.fate != "stay"]
        if not running:
            if self._terms.move_stopped and fates:
                self._means.progress.warning = f"Some VMs stay. {_reasons(fates)}"
            return True
        if self._rounds < _ROUNDS:
            self._rounds += 1
            self._vetoes.bars.clear()
            await asyncio.sleep(_BETWEEN_ROUNDS_S * self._means.deadline_scale)
        elif any(each.fate == "blocked" for each in running):
            # No guest is shut down for a maintenance that cannot begin.
            names = ", ".join(each.vm for each in running)
            raise Conflict(
                f"{self._name} is not in maintenance, since it still runs {names}. "
                + _reasons(running)
            )
        else:
            for each in running:
                await self._shut_down(each)
        return False

    async def _shut_down(self, vm: VmFate) -> None:
        request = StopVm(id=vm.vm_id)
        task = await self._runner.submit(
            request, self._origin, lambda: plan_stop(self._database, request)
        )
        self._stops[task.id] = vm

    async def _call_off(self) -> None:
        own = [each.id for each in await self._work() if self._is_own(each)]
        for id in own:
            with suppress(Conflict):  # It has just ended.
                await self._runner.cancel(id)
        for id in own:
            await self._runner.until_ended(id)


def _reasons(fates: list[VmFate]) -> str:
    return " ".join([reason for each in fates for reason in each.reasons][:_NAMED])
