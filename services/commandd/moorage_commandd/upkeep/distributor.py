"""Measures each cluster that is balanced, recommends moves, and makes them if it may."""

import asyncio
import logging
import time
from collections import defaultdict
from collections.abc import Iterator

from moorage_commandd import audit
from moorage_commandd.database import Queries
from moorage_commandd.inventory import hosts
from moorage_commandd.links import Brisk, Links
from moorage_commandd.looping import repeat
from moorage_commandd.scheduling.snapshot import read_estate
from moorage_commandd.tasks.store import system_origin
from moorage_commandd.upkeep import records
from moorage_commandd.upkeep.gauges import Gauges, cores_used, interval_s, read_samples
from moorage_commandd.upkeep.mover import Mover
from moorage_commandd.upkeep.records import Policy
from moorage_commandd.upkeep.vetoes import Vetoes
from moorage_core.api.operation import Deadline
from moorage_core.contracts.common import ClusterId, HostId, VmId
from moorage_core.contracts.fleet import Host
from moorage_core.contracts.tasks import Task
from moorage_core.contracts.upkeep import (
    ApplyRecommendation,
    Balance,
    MemberLoad,
    Recommendation,
)
from moorage_core.errors import Conflict, MoorageError
from moorage_core.failures import as_moorage_error
from moorage_core.placement import Estate
from moorage_core.placement.balancing import Advice, Pressure, loads, plan_balance, unmeasured
from moorage_core.public.callers import Origin

log = logging.getLogger(__name__)

_TICK_S = 1
_REPLANS = 8
_IDLE = ("paused", "sleeping", "crashed")


class Distributor:
    def __init__(self, database: Queries, links: Links, mover: Mover, scale: float) -> None:
        self._database = database
        self._links = links
        self._mover = mover
        self._within_s = Deadline.POLL.value * scale
        self._gauges: dict[ClusterId, Gauges] = defaultdict(Gauges)

    async def show(self, id: ClusterId) -> Balance:
        policy = await records.get_policy(self._database, id)
        settings, estate = policy.settings, await read_estate(self._database, id)
        members = await hosts.members_of(self._database, id)
        gauges = self._gauges[id]
        current = settings.mode != "off" and gauges.are_current(time.monotonic(), settings)
        gauges = gauges if current else Gauges()
        pressure = Pressure(
            gauges.cores(),
            gauges.sustained(settings),
            await records.resting(self._database, settings.rest_s),
            await records.recent_departures(self._database, settings.rest_s),
        )
        waiting = list(_hindrances(members))
        if await records.failover_destinations(self._database, id):
            waiting.append("A failover is under way.")
        if settings.mode == "off":
            waiting = ["Balancing is off."]
        elif not current:
            waiting.append("The load has not been measured lately.")
        advice = Advice([], []) if waiting else await self._advise(estate, pressure, policy)
        return Balance(
            revision=policy.revision,
            settings=settings,
            hosts=list(_member_loads(members, estate, pressure)),
            recommendations=advice.moves,
            waiting=waiting,
            notes=advice.notes,
        )

    async def apply(self, request: ApplyRecommendation, origin: Origin) -> Task:
        now = await self.show(request.id)
        for move in now.recommendations:
            if (move.vm_id, move.destination_id) == (request.vm_id, request.destination_id):
                return await self._make(move, origin, request)
        raise Conflict(" ".join(["That move is not recommended now.", *now.waiting]))

    async def keep_balancing(self) -> None:
        await repeat("No cluster was balanced", self._pass_all, _TICK_S, pause_first=True)

    async def _pass_all(self) -> None:
        policies = await records.active_policies(self._database)
        for id in self._gauges.keys() - {each.id for each in policies}:
            del self._gauges[id]
        await asyncio.gather(*map(self._pass, policies))

    async def _pass(self, policy: Policy) -> None:
        gauges, settings = self._gauges[policy.id], policy.settings
        if gauges.read_at and time.monotonic() - gauges.read_at < interval_s(settings):
            return
        try:
            estate = await read_estate(self._database, policy.id)
            cores: dict[VmId, float] = {}
            answering = [node.id for node in estate.nodes if node.answers]
            for found in await asyncio.gather(*(self._measure(h, policy) for h in answering)):
                cores |= found
            gauges.add(time.monotonic(), estate, cores, settings)
            # One move at a time, each on a new reading, so none waits while its reason fades.
            if settings.mode == "automatic" and not any(g.bound_for for g in estate.guests):
                now = await self.show(policy.id)
                if now.recommendations and now.settings.mode == "automatic":
                    await self._make_unasked(now.recommendations[0])
        except Exception as raised:
            log.warning("A cluster was not balanced: %s", as_moorage_error(raised))

    async def _make_unasked(self, move: Recommendation) -> None:
        try:
            await self._make(move, system_origin())
        except MoorageError as error:
            refusal = f"Move {move.vm}: {error}"
            await audit.record_own(self._database, "cluster.balance", "refused", refusal)
            raise

    async def _measure(self, host: HostId, policy: Policy) -> dict[VmId, float]:
        present = await records.vms_on(self._database, host)
        cores = {vm.id: 0.0 for vm in present if vm.state in _IDLE}
        running = {vm.id: vm.vcpus for vm in present if vm.state == "running"}
        samples = await read_samples(Brisk(self._links, host, self._within_s), running)
        for id, each in samples.items():
            if (used := cores_used(each, running[id], interval_s(policy.settings))) is not None:
                cores[id] = used
        return cores

    async def _advise(self, estate: Estate, pressure: Pressure, policy: Policy) -> Advice:
        """Only moves that would be accepted now are recommended."""
        vetoes = Vetoes()
        tried: set[tuple[VmId, str, HostId]] = set()
        for _ in range(_REPLANS):
            advice = await asyncio.to_thread(
                plan_balance, vetoes.on(estate), pressure, policy.settings
            )
            untried = {(m.vm_id, m.vm, m.destination_id) for m in advice.moves} - tried
            tried |= untried
            if await self._mover.rehearse(untried, vetoes):
                return advice
        passed = [m for m in advice.moves if (m.vm_id, m.destination_id) not in vetoes.bars]
        return Advice(passed, [*advice.notes, "The migration prechecks refuse other moves."])

    async def _make(
        self, move: Recommendation, origin: Origin, asked: ApplyRecommendation | None = None
    ) -> Task:
        task = await self._mover.send(move.vm_id, move.destination_id, move.reason, origin, asked)
        await records.note_departure(self._database, move.vm_id, move.source_id)
        return task


def _hindrances(members: list[Host]) -> Iterator[str]:
    for host in members:
        if host.maintenance == "entering":
            yield f"{host.name} is entering maintenance."
        elif host.maintenance == "no" and (host.stale or host.liveness != "online"):
            yield f"{host.name} has not reported lately."


def _member_loads(members: list[Host], estate: Estate, pressure: Pressure) -> Iterator[MemberLoad]:
    still = estate.settled(arrived=False)
    found, unknown = loads(still, pressure.cores), unmeasured(still, pressure.cores)
    for host in members:
        load = None if host.stale else found.get(host.id)
        yield MemberLoad(
            host_id=host.id,
            host=host.name,
            maintenance=host.maintenance,
            stale=host.stale,
            running_vms=host.running_vm_count,
            cpu_percent=round(load["cpu"], 1) if load and host.id not in unknown else None,
            memory_percent=round(load["memory"], 1) if load else None,
            overloaded=[each for each in load or () if (host.id, each) in pressure.sustained],
        )
