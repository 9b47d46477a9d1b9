"""Shows a host's plan, takes it into maintenance and out, and sees that it stays empty."""

import asyncio
from contextlib import suppress
from functools import partial

from moorage_commandd.database import Queries
from moorage_commandd.inventory import hosts
from moorage_commandd.looping import repeat
from moorage_commandd.poller import POLL_INTERVAL_S, Poller
from moorage_commandd.tasks.host_plans import plan_enter_maintenance
from moorage_commandd.tasks.means import Means
from moorage_commandd.tasks.runner import Runner
from moorage_commandd.tasks.store import persist, system_origin, unfinished_on
from moorage_commandd.upkeep import records
from moorage_commandd.upkeep.evacuation import Evacuation
from moorage_commandd.upkeep.fates import cautions, decide_fates
from moorage_commandd.upkeep.mover import Mover
from moorage_commandd.upkeep.premises import read_premises
from moorage_commandd.upkeep.vetoes import Vetoes
from moorage_core.contracts.common import HostId, VmId
from moorage_core.contracts.fleet import Maintenance
from moorage_core.contracts.tasks import Task, TaskRequest
from moorage_core.contracts.upkeep import EnterMaintenance, MaintenancePlan, PlanMaintenance
from moorage_core.errors import Conflict
from moorage_core.placement.affinity import companions
from moorage_core.public.callers import Origin
from moorage_core.public.events import Events
from moorage_core.public.wording import ENTER_MAINTENANCE


class Caretaking:
    def __init__(
        self, database: Queries, poller: Poller, runner: Runner, mover: Mover, events: Events
    ) -> None:
        self._database = database
        self._poller = poller
        self._runner = runner
        self._mover = mover
        self._events = events

    async def plan(self, terms: PlanMaintenance) -> MaintenancePlan:
        host = await hosts.get_host(self._database, terms.id)
        premises, vetoes = await read_premises(self._database, host), Vetoes()
        work = await unfinished_on(self._database, [host.id])
        guests = premises.estate.guests
        # Until the host is marked, the prechecks let no VM leave one that a rule keeps it with.
        exempt = set(companions(premises.estate.rules, {g.id for g in guests if g.running}))
        exempt |= {each.id for each in guests if each.bound_for}
        tried: set[tuple[VmId, str, HostId]] = set()
        while True:
            estate = vetoes.on(premises.estate)
            fates = decide_fates(estate, premises.vms, terms, premises.controllers)
            moves = {(f.vm_id, f.vm, f.destination_id) for f in fates if f.destination_id}
            untried = {each for each in moves - tried if each[0] not in exempt}
            tried |= untried
            if await self._mover.rehearse(untried, vetoes, reserve=False):
                break
        failures = await records.reserved_failures(self._database, host.cluster_id)
        # It searches the reserve, which on a full cluster would hold up every poll.
        heeded = cautions(estate, premises.vms, fates, terms, failures)
        warnings = await asyncio.to_thread(list, heeded)
        if self._runner.pooling and (wait := await self._runner.pooling.holding.wait_of(host.id)):
            warnings.append(f"It would first wait for {wait}.")
        if host.stale:
            warnings.insert(0, f"{host.name} last reported {host.age_s} s ago.")
        return MaintenancePlan(
            host_id=host.id,
            host=host.name,
            maintenance=host.maintenance,
            task_id=next((each.id for each in work if each.kind == ENTER_MAINTENANCE), None),
            feasible=not host.stale and all(each.fate != "blocked" for each in fates),
            vms=fates,
            warnings=warnings,
        )

    async def enter(self, means: Means, request: PlanMaintenance) -> None:
        """A host that is in maintenance stays so, unless a VM is seen to run there."""
        mark = partial(self._mark, request.id)
        occupied = partial(mark, "entering")
        holding = means.pooling.holding if means.pooling else None
        try:
            # Before the mark, so that a host which waits still takes another's VMs.
            if holding and not holding.is_held(request.id):
                await holding.hold(means, request.id)
            await mark("entering", only_from="no")
            await Evacuation(
                means, request, self._poller, self._runner, self._mover, occupied
            ).run()
            if holding:  # Something may have failed while the VMs moved.
                await holding.hold(means, request.id)
        except Exception:  # Not when the controller stops: the task then goes on at its start.
            await mark("no", only_from="entering")
            await self._release(request.id)
            raise
        await mark("in")

    async def leave(self, host: HostId) -> None:
        await self._mark(host, "no")
        await self._release(host)

    async def send_back(self, vm: VmId, host: HostId, origin: Origin, asked: TaskRequest) -> Task:
        return await self._mover.send(vm, host, "it ran there before the update", origin, asked)

    async def _release(self, host: HostId) -> None:
        if self._runner.pooling:
            await persist(partial(self._runner.pooling.release, host))

    async def keep_empty(self) -> None:
        """A host starts some VMs by itself, as when it boots."""
        await repeat(
            "Hosts in maintenance were not checked",
            self._empty_again,
            POLL_INTERVAL_S,
            pause_first=True,
        )

    async def _empty_again(self) -> None:
        for id in await records.occupied_in_maintenance(self._database):
            request = EnterMaintenance(id=id)
            planner = partial(plan_enter_maintenance, self._database, request)
            with suppress(Conflict):  # It is being emptied, or does not answer.
                await self._runner.submit(request, system_origin(), planner)

    async def _mark(
        self, host: HostId, state: Maintenance, only_from: Maintenance | None = None
    ) -> None:
        async def write() -> None:
            if await records.set_maintenance(self._database, host, state, only_from=only_from):
                self._events.inventory_changed()

        await persist(write)
