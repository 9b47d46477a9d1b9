"""Looks at a cluster's hosts, as a rolling update needs to know them."""

import asyncio
from collections.abc import Iterator
from dataclasses import replace

from moorage_commandd.hci import away
from moorage_commandd.inventory import hosts
from moorage_commandd.links import Brisk
from moorage_commandd.parts import Parts
from moorage_commandd.rollouts.precheck import Member, silence_of, unsettled_release
from moorage_commandd.tasks.store import unfinished_on
from moorage_core.api.appliance import ApplianceApi
from moorage_core.contracts.common import ClusterId, DatastoreId, HostId, Nothing
from moorage_core.contracts.fleet import Host
from moorage_core.contracts.host import Inventory
from moorage_core.contracts.upkeep import PlanMaintenance
from moorage_core.errors import MoorageError

_CALL_S = 10
# Each plan holds a reading of the whole cluster.
_PLANS_AT_ONCE = 4


class Survey:
    def __init__(self, parts: Parts) -> None:
        self._parts = parts
        self._database = parts.database
        self._call_s = _CALL_S * parts.unit.config.deadline_scale
        self._planning = asyncio.Semaphore(_PLANS_AT_ONCE)

    async def members(self, cluster: ClusterId, *, plans: bool = True) -> list[Member]:
        look = self.with_plan if plans else self.member
        return await asyncio.gather(*map(look, await hosts.members_of(self._database, cluster)))

    async def member(self, host: Host) -> Member:
        member = Member(host, held=self._parts.pooling.holding.is_held(host.id))
        if silence := silence_of(host):
            return replace(member, silence=silence)
        try:
            api = ApplianceApi(Brisk(self._parts.links, host.id, self._call_s))
            status = await api.get_update_status(Nothing())
        except MoorageError as error:
            return replace(member, silence=f"{host.name} does not tell its releases. {error}")
        work = await unfinished_on(self._database, [host.id])
        updates = [each.id for each in work if each.kind.startswith("update.")]
        titles = [(await self._parts.tasks.get(id)).title for id in updates]
        return replace(member, status=status, tasks=titles)

    async def with_plan(self, host: Host) -> Member:
        member, caretaker = await self.member(host), self._parts.runner.caretaker
        assert caretaker
        if member.silence:
            return member
        async with self._planning:
            return replace(member, plan=await caretaker.plan(PlanMaintenance(id=host.id)))

    async def report_of(self, id: HostId) -> Inventory | None:
        """One that is no older than the call."""
        seen = (await self._parts.poller.look([id], self._call_s)).get(id)
        return seen.last if seen else None

    async def ailments(self, id: HostId, version: str, datastores: list[DatastoreId]) -> list[str]:
        """What a host's own trial cannot judge: whether it is fit for its cluster."""
        report = await self.report_of(id)
        member = await self.member(await hosts.get_host(self._database, id))
        name = member.host.name
        if member.status is None or report is None:
            return [member.silence or f"{name} does not answer."]
        if unsettled := unsettled_release(name, member.status):
            return [unsettled]
        if member.status.version != version:
            return [f"{name} runs {member.status.version}, not {version}."]
        found = [
            f"The datastore {each.name} is {each.state} on {name}."
            for each in report.datastores
            if each.id in datastores and each.state != "ready"
        ]
        if report.leases is None:
            found.append(f"{name} does not report its leases.")
        if member.host.quarantined:
            found.append(f"{name} is quarantined.")
        return [*found, *self._pool_ailments(id, name)]

    def _pool_ailments(self, id: HostId, name: str) -> Iterator[str]:
        nodes = self._parts.pooling.nodes
        pool = nodes.pools.having(id)
        if pool and pool.state == "on" and (node := pool.node(id)):
            sight = nodes.sight(pool.cluster_id)
            if sight.stale:
                yield "The HCI pool does not report."
            elif away.matters(sight, node) and sight.is_down(node):
                yield f"{name} has not come back to the HCI pool."
