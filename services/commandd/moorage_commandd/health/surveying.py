"""Gathers every alarm that holds now, from the inventory and from the engines."""

import time
from collections import defaultdict
from collections.abc import Iterable, Iterator
from uuid import UUID

from moorage_commandd.database import Queries
from moorage_commandd.ha import history, observed
from moorage_commandd.ha.alarms import ha_alarms
from moorage_commandd.health.clocks import clock_alarms
from moorage_commandd.health.folding import fold
from moorage_commandd.health.networks import NetworkWatch
from moorage_commandd.health.survey import Survey
from moorage_commandd.inventory import datastores, declarations, hosts, vms
from moorage_commandd.inventory.sites import all_sites
from moorage_commandd.mobility.alarms import migration_alarms
from moorage_commandd.mobility.strays import find_strays
from moorage_commandd.notifying.channels import all_channels
from moorage_core.contracts.monitoring import Alarm
from moorage_core.contracts.notifications import Channel
from moorage_core.public.alarms import alarm, inventory_alarms
from moorage_core.public.wording import THE_CONTROLLER

_FAILURES = 3
# While one of these holds, nothing else is known of its object.
_BLINDING = ("hci.silent", "hci.no-quorum", "hci.no-figures", "stretch.unknown")


async def take_survey(
    queries: Queries, networks: NetworkWatch | None, live: Iterable[Alarm]
) -> Survey:
    fleet, now = await hosts.all_hosts(queries), time.time()
    stores, troubled = await datastores.all_datastores(queries), await vms.troubled_vms(queries)
    declared = [
        each.as_observed(fleet, stores) for each in await declarations.all_declared(queries)
    ]
    sites, failovers = await all_sites(queries), await history.unresolved(queries)
    strays, members = await find_strays(queries, sites), await observed.protected_members(queries)
    channels = await all_channels(queries)
    of_networks, unseen = networks.current() if networks else ([], set())
    stale = {host.id for host in fleet if host.stale}
    alarms = [
        *inventory_alarms(fleet, stores, troubled, declared),
        *migration_alarms(sites, strays, now),
        *ha_alarms(members, failovers, {each.id: each.name for each in stores}),
        *clock_alarms(fleet, now),
        *(each for each in of_networks if each.target.id not in stale),
        *_of_channels(channels),
        *live,
    ]

    relies_on: dict[UUID | None, set[UUID]] = defaultdict(set)
    for host in fleet:
        if host.cluster_id:
            relies_on[host.cluster_id].add(host.id)
    for pool in stores:
        if pool.kind == "hci":
            relies_on[pool.id].update(mount.host_id for mount in pool.mounts)
    for vm in troubled:
        relies_on[vm.id].update(disk.datastore_id for disk in vm.disks if disk.datastore_id)
    for failover in failovers:
        relies_on[failover.vm_id].add(failover.source_id)
    for stray in strays:
        relies_on[stray.move.vm_id].add(stray.move.peer_id)

    unseen.update(map(str, stale), (str(each.id) for each in stores if each.stale))
    unseen.update(str(each.target.id) for each in alarms if each.kind in _BLINDING)
    return Survey(now, fleet, stores, channels, fold(alarms, relies_on), unseen)


def _of_channels(channels: list[Channel]) -> Iterator[Alarm]:
    for each in channels:
        if each.enabled and each.failures >= _FAILURES:
            message = f"The channel {each.name} fails. {each.error}"
            yield alarm("notification.failing", "warning", THE_CONTROLLER, message, each.id)
