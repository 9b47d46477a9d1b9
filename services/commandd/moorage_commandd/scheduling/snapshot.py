"""Reads a cluster as placement sees it: what hosts report, and what unfinished work will add."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from typing import Any

import msgspec

from moorage_commandd.database import Queries
from moorage_commandd.inventory import hosts
from moorage_commandd.inventory.sites import Site, all_sites
from moorage_commandd.scheduling import guests, residents, rules
from moorage_commandd.scheduling.guests import Claim
from moorage_commandd.stretch import overlay
from moorage_commandd.tasks.steps import Step
from moorage_commandd.tasks.store import unfinished_on
from moorage_core.contracts.common import ClusterId, HostId, VmId
from moorage_core.contracts.fleet import Host
from moorage_core.contracts.host import HostVm
from moorage_core.contracts.moves import HostCpu
from moorage_core.placement import Estate, Guest, Node

# What a host keeps for itself: so much, or that share of its memory if it is more.
_OWN_MIB, _OWN_SHARE = 512, 32


class _Failover(msgspec.Struct):
    vm_id: VmId
    destination_id: HostId


@dataclass(frozen=True)
class Reading:
    """`observed` has only what hosts report. `sites` include those that VMs are coming from.

    `reports` are those of the visitors and of the claims' subjects.
    """

    observed: Estate
    claims: list[Claim]
    failovers: list[_Failover]
    reports: dict[VmId, HostVm]
    sites: dict[HostId, Site]

    def estate(self) -> Estate:
        estate = self.observed.having(*self.changes(self.observed, self.claims))
        restarting = [
            replace(guest, running=True, bound_for=each.destination_id)
            for each in self.failovers
            if (guest := estate.guest(each.vm_id)) and guest.host_id != each.destination_id
        ]
        return estate.having(*restarting)

    def changes(self, estate: Estate, claims: Iterable[Claim]) -> list[Guest]:
        """The VMs that these steps would make different."""
        before = {guest.id: guest for guest in estate.guests}
        after: dict[VmId, Guest] = {}
        for claim in claims:
            if id := guests.subject(claim):
                now = after.get(id) or before.get(id)
                then = guests.claimed(claim, now, self.reports.get(id), self.sites)
                # A clone that its host already reports is as reported.
                if then and (then.id == id or then.id not in before):
                    after[then.id] = then
        return [guest for guest in after.values() if guest != before.get(guest.id)]


async def read_estate(queries: Queries, cluster_id: ClusterId) -> Estate:
    return (await read(queries, cluster_id)).estate()


async def read(queries: Queries, cluster_id: ClusterId, visitors: Collection[VmId] = ()) -> Reading:
    """`visitors` are read even if they are in another cluster."""
    members = await hosts.members_of(queries, cluster_id)
    ids = [host.id for host in members]
    # Work first: it ends only after its result is reported, so nothing falls between the two.
    claims = await unfinished_claims(queries, ids)
    failovers = await queries.rows(
        _Failover,
        """SELECT vm_id, record ->> 'destination_id' AS destination_id FROM failovers
        WHERE cluster_id = %(id)s AND finished_at IS NULL AND record ->> 'state' = 'starting'
        AND record ->> 'destination_id' IS NOT NULL""",
        {"id": cluster_id},
    )
    subjects = {*visitors, *filter(None, map(guests.subject, claims))}
    found = await residents.read(queries, cluster_id, ids, subjects)
    wanted = {*ids, *(each.host_id for each in found)}
    sites = {site.id: site for site in await all_sites(queries, wanted) if site.id in wanted}
    found = [each for each in found if each.host_id in sites]
    cpus = await _cpus(queries, ids)
    observed = Estate(
        tuple(
            _node(host, sites[host.id], cpus.get(host.id)) for host in members if host.id in sites
        ),
        tuple(g for each in found for g in each.guests(sites[each.host_id])),
        tuple(each.rule() for each in await rules.stored(queries, cluster_id)),
        {each.id: each.name for site in sites.values() for each in site.datastores},
    )
    observed = await overlay.if_stretched(queries, cluster_id, observed)
    homes = {guest.host_id for guest in observed.guests if guest.id in subjects}
    unpacked = (vm for each in found if each.host_id in homes for vm in each.unpacked())
    reports = {vm.id: vm for vm in unpacked if vm.id in subjects}
    return Reading(observed, claims, failovers, reports, sites)


async def unfinished_claims(queries: Queries, on: list[HostId]) -> list[Claim]:
    tasks = await unfinished_on(queries, on)
    return guests.claims_in(s for task in tasks for s in msgspec.convert(task.steps, list[Step]))


async def _cpus(queries: Queries, ids: list[HostId]) -> dict[HostId, HostCpu]:
    rows = await queries.rows(
        dict[str, Any],
        """SELECT host_id, cpu FROM host_reports
        WHERE host_id = ANY(%(ids)s::uuid[]) AND cpu IS NOT NULL""",
        {"ids": ids},
    )
    return {row["host_id"]: msgspec.convert(row["cpu"], HostCpu) for row in rows}


def _node(host: Host, site: Site, cpu: HostCpu | None) -> Node:
    total_mib = host.facts.memory_mib
    return Node(
        host.id,
        host.name,
        max(0, total_mib - max(_OWN_MIB, total_mib // _OWN_SHARE) - host.facts.reserved_mib),
        host.facts.cpus,
        frozenset(each.id for each in site.datastores if each.state == "ready"),
        tuple(host.networks),
        host.liveness,
        host.stale,
        host.maintenance != "no",
        host.quarantined,
        host.facts.accelerator,
        cpu,
        host.load.cpu_percent if host.load else None,
    )
