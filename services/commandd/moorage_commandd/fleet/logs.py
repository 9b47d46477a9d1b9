"""Searches many machines' journals at once, and says which it could not."""

import asyncio
import heapq
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from msgspec.structs import asdict, replace

from moorage_commandd.federation.estates import Estates
from moorage_commandd.fleet.replicas import Replicas
from moorage_commandd.fleet.viewpoint import Seen, estates_seen
from moorage_commandd.inventory import hosts
from moorage_commandd.parts import Parts
from moorage_core.api.appliance import ApplianceApi
from moorage_core.api.capabilities import DIAGNOSE_CONTROLLER, DIAGNOSE_HOSTS
from moorage_core.api.operation import Deadline, Transport
from moorage_core.api.replicas import ReplicaOwnerApi
from moorage_core.contracts import merged
from moorage_core.contracts.access import Scope
from moorage_core.contracts.appliance import ReadLogs
from moorage_core.contracts.replicas import NodeLogEntry, NodeLogs
from moorage_core.contracts.tasks import MAX_PAGE
from moorage_core.errors import MoorageError
from moorage_core.public.callers import Caller
from moorage_core.public.rights import Rights

_MAX_GAPS = 200


@dataclass(frozen=True)
class LogSearch:
    parts: Parts
    estates: Estates
    replicas: Replicas

    async def everywhere(self, request: merged.SearchFleetLogs, caller: Caller) -> merged.FleetLogs:
        seen = estates_seen(self.estates, self.replicas, caller, request.estate_id, DIAGNOSE_HOSTS)
        searched = [each for each in seen.values() if each.whole or not each.far]
        asked = replace(request, lines=min(request.offset + request.lines, MAX_PAGE))
        found = await asyncio.gather(*(self._in(each, asked, caller) for each in searched))
        items, gaps = list[merged.FleetLogEntry](), list[merged.Gap]()
        for estate, logs in zip(searched, found, strict=True):
            gaps += map(estate.gap, logs.gaps[:_MAX_GAPS])
            items += (
                merged.FleetLogEntry(**asdict(each), estate=estate.name, estate_id=estate.id)
                for each in logs.entries
            )
        newest = heapq.nlargest(asked.lines, items, key=lambda each: each.unix_time_us)
        return merged.FleetLogs(items=newest[request.offset :], gaps=gaps)

    async def here(self, request: merged.SearchLogs, rights: Rights) -> NodeLogs:
        asked, entries, gaps = ReadLogs(**_fields(request)), list[NodeLogEntry](), list[str]()
        # Half of a call's time, so that an estate that asks hears which machines were slow.
        patience_s = Deadline.CALL.value * self.parts.unit.config.deadline_scale / 2

        async def search(id: UUID, name: str, machine: Transport) -> None:
            try:
                async with asyncio.timeout(patience_s):
                    logs = await ApplianceApi(machine).read_logs(asked)
            except (MoorageError, TimeoutError) as error:
                why = str(error) or f"It did not answer in {patience_s:g} s."
                gaps.append(f"{name} was not searched. {why}")
                return
            found = (NodeLogEntry(**asdict(e), node=name, node_id=id) for e in logs.entries[::-1])
            entries[:] = heapq.nlargest(
                request.lines, [*entries, *found], key=lambda each: each.unix_time_us
            )

        machines: list[tuple[UUID, str, Transport]] = []
        if rights.allow(DIAGNOSE_CONTROLLER):
            machines.append((self.estates.id, "controller", self.parts.own_appliance))
        for host in await hosts.all_hosts(self.parts.database):
            if not rights.allow(DIAGNOSE_HOSTS, Scope(cluster_id=host.cluster_id)):
                continue
            if host.liveness == "unreachable":
                gaps.append(f"{host.name} was not searched. It is unreachable.")
            else:
                machines.append((host.id, host.name, self.parts.links.get(host.id)))
        await asyncio.gather(*(search(*each) for each in machines))
        return NodeLogs(entries=entries, gaps=sorted(gaps))

    async def _in(self, estate: Seen, request: merged.SearchLogs, caller: Caller) -> NodeLogs:
        if not estate.far:
            return await self.here(request, caller.rights)
        if estate.follower is None:
            return NodeLogs(entries=[], gaps=[each.detail for each in estate.gaps()])
        try:
            if silent := self.estates.get(estate.id).silent:
                return NodeLogs(entries=[], gaps=[f"It was not searched. {silent.detail}"])
            controller = caller.rights_in(estate.id).allow(DIAGNOSE_CONTROLLER)
            asked = merged.SearchFarLogs(**_fields(request), controller=controller)
            return await self.estates.call(estate.id, ReplicaOwnerApi.search_logs, asked)
        except MoorageError as error:
            return NodeLogs(entries=[], gaps=[f"It was not searched. {error}"])


def _fields(request: ReadLogs) -> dict[str, Any]:
    return {name: getattr(request, name) for name in ReadLogs.__struct_fields__}
