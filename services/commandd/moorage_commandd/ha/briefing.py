"""Keeps each host's HA configuration current, and hears of what it has done by itself."""

import asyncio
import hashlib
import time
from functools import partial

import msgspec
from msgspec.structs import replace

from moorage_commandd import audit
from moorage_commandd.database import Queries
from moorage_commandd.ha import own_vm, settings
from moorage_commandd.ha.restarts import Restarts
from moorage_commandd.links import Link
from moorage_commandd.looping import repeat
from moorage_commandd.poller import POLL_INTERVAL_S, Poller
from moorage_commandd.quorum.rounds import Rounds
from moorage_core.api.leases import LeaseApi
from moorage_core.contracts.availability import HaSettings
from moorage_core.contracts.common import ClusterId, HostId
from moorage_core.contracts.host import Inventory
from moorage_core.contracts.leases import MAX_MEMBERS, HaConfig, KeptController
from moorage_core.service import Unit

_RETRY_S = 2
_FIND_AGAIN_S = 10


class _Membership(msgspec.Struct):
    id: HostId
    cluster_id: ClusterId | None


def config_of(
    chosen: HaSettings, members: list[HostId], controller: KeptController | None
) -> HaConfig:
    """Off is what a new host has, so one that never had HA is never called."""
    if not chosen.enabled:
        return HaConfig()
    config = HaConfig(
        enabled=True,
        profile=chosen.profile,
        members=sorted(members)[:MAX_MEMBERS],
        controller=controller,
    )
    return replace(config, digest=hashlib.sha256(msgspec.json.encode(config)).hexdigest()[:32])


class Briefing:
    def __init__(self, unit: Unit, database: Queries, poller: Poller, restarts: Restarts) -> None:
        self._database = database
        self._poller = poller
        self._restarts = restarts
        self._rounds = Rounds(unit.tasks, "The HA configuration", _RETRY_S)
        self._controllers: dict[ClusterId, tuple[int, float, KeptController | None]] = {}
        self._turn = asyncio.Lock()
        self._measures: dict[HostId, set[tuple[str, str]]] = {}

    async def keep_up(self) -> None:
        await repeat("Hosts were not told of HA", self.brief, POLL_INTERVAL_S)

    async def brief(self) -> dict[HostId, HaConfig]:
        """Begins to tell those that differ, and returns what each is to have."""
        async with self._turn:
            hosts = await self._database.rows(_Membership, "SELECT id, cluster_id FROM hosts")
            configs = dict.fromkeys((host.id for host in hosts), HaConfig())
            for cluster in await settings.all_enabled(self._database):
                members = [host.id for host in hosts if host.cluster_id == cluster.id]
                config = config_of(cluster, members, await self._controller(cluster))
                configs |= dict.fromkeys(members, config)
            seen = [(host, self._poller.watched(host.id)) for host in hosts]
            for host, watched in seen:
                config = configs[host.id]
                status = watched.last.leases if watched and watched.last else None
                if watched and status and status.digest != config.digest:
                    tell = partial(self._tell, watched.link, config)
                    self._rounds.visit_if_due(watched.link, config.digest, tell)
            for host, watched in seen:
                if watched and watched.last and host.cluster_id:
                    name, restarts = watched.link.peer.name, watched.last.restarts
                    await self._restarts.record(host.id, name, host.cluster_id, restarts)
                    await self._record_measures(host.id, name, watched.last)
            return configs

    async def _record_measures(self, host: HostId, name: str, report: Inventory) -> None:
        """Each once, and once more if it outlasts this controller's run."""
        if (status := report.leases) is None:
            return
        lost = {d.datastore_id for d in status.datastores if d.state in ("fencing", "lapsed")}
        measures = {
            ("host.fence", f"{name} gave up its lease on {each.name}, and its VMs there")
            for each in report.datastores
            if status.enabled and each.id in lost
        }
        if status.quarantined:
            measures.add(("host.quarantine", f"{name} was reset too often, and is quarantined"))
        for action, what in measures - self._measures.get(host, set()):
            await audit.record_own(self._database, action, "succeeded", what)
        self._measures[host] = measures

    async def _controller(self, cluster: settings.ClusterSettings) -> KeptController | None:
        """Finding it by its MAC reads every VM."""
        revision, at, kept = self._controllers.get(cluster.id, (0, 0.0, None))
        if revision != cluster.revision or time.monotonic() > at + _FIND_AGAIN_S:
            _, kept = await own_vm.find(self._database, cluster.id, cluster)
            self._controllers[cluster.id] = cluster.revision, time.monotonic(), kept
        return kept

    async def _tell(self, link: Link, config: HaConfig) -> float:
        told = f"on, among {len(config.members)} hosts" if config.enabled else "off"
        what = f"Tell {link.peer.name} that HA is {told}"
        async with audit.attempt(self._database, "host.ha", what):
            await LeaseApi(link).configure_ha(config)
        await self._poller.poll_now(link.peer.id)
        return _RETRY_S
