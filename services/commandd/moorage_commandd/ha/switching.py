"""Shows, checks and changes a cluster's HA. A change returns once it is in force on the hosts."""

import asyncio
import time
from uuid import uuid4

from moorage_commandd.database import Queries
from moorage_commandd.ha import history, observed, overview, own_vm, readiness, settings
from moorage_commandd.ha.briefing import Briefing
from moorage_commandd.ha.readiness import Survey
from moorage_commandd.inventory import clusters, datastores, hosts, vms
from moorage_commandd.links import Links
from moorage_commandd.poller import Poller
from moorage_commandd.scheduling.snapshot import read_estate
from moorage_core.api.leases import LeaseApi
from moorage_core.api.operation import Deadline
from moorage_core.contracts.availability import ClusterHa, Readiness, SetHaSettings
from moorage_core.contracts.common import ClusterId, DatastoreId, HostId, VmId
from moorage_core.contracts.fleet import Cluster
from moorage_core.contracts.leases import ProbeLocking
from moorage_core.errors import Conflict, Invalid, MoorageError, Timeout
from moorage_core.timing import TIMINGS

_LOOK_AGAIN_S = 0.25
# A heartbeat that has just begun is seen to move after its second renewal.
_RENEWALS_TO_SETTLE = 4
_PATIENCE_S = 30


class Switching:
    def __init__(
        self, database: Queries, links: Links, poller: Poller, briefing: Briefing, scale: float
    ) -> None:
        self._database = database
        self._links = links
        self._poller = poller
        self._briefing = briefing
        self._scale = scale

    async def show(self, id: ClusterId) -> ClusterHa:
        cluster, survey = await clusters.get_cluster(self._database, id), await self._survey(id)
        known = {host.id: host for host in await hosts.members_of(self._database, id)}
        counts = await observed.protected_counts(self._database, known)
        return ClusterHa(
            cluster_id=id,
            cluster=cluster.name,
            settings=survey.settings,
            timing=survey.timing,
            controller=(await own_vm.find(self._database, id, survey.settings))[0],
            members=[
                overview.describe(survey, each, known[each.id], counts.get(each.id, 0))
                for each in survey.members
                if each.id in known
            ],
            protected_vms=sum(counts.values()),
            active_failovers=await history.count_active(self._database, id),
        )

    async def check(self, id: ClusterId) -> Readiness:
        survey = await self._survey_afresh(id)
        give_up = time.monotonic() + _RENEWALS_TO_SETTLE * TIMINGS["fast"].renew_s * self._scale
        while survey.shared and readiness.heartbeats(survey).outcome == "fail":
            if time.monotonic() > give_up:
                break
            await asyncio.sleep(_LOOK_AGAIN_S)
            survey = await self._survey_afresh(id)
        answers = await asyncio.gather(*(self._probe(survey, each) for each in survey.shared))
        return await asyncio.to_thread(
            readiness.assess,
            survey,
            dict(zip(survey.shared, answers, strict=True)),
            await read_estate(self._database, id),
            (await own_vm.find(self._database, id, survey.settings))[0],
        )

    async def enable(self, cluster: Cluster) -> None:
        """With HA on already, a dead host is no reason to refuse."""
        if not cluster.ha_enabled:
            checks = (await self.check(cluster.id)).checks
            if failed := [f"{c.title}: {c.detail}" for c in checks if c.outcome == "fail"]:
                raise Conflict(f"{cluster.name} is not ready for HA. {' '.join(failed)}")
        await settings.switch(self._database, cluster.id, enabled=True)

    async def disable(self, cluster: Cluster) -> None:
        await settings.switch(self._database, cluster.id, enabled=False)

    async def change(self, cluster: Cluster, request: SetHaSettings) -> None:
        before = await settings.read(self._database, cluster.id)
        if request.controller_vm_id and request.controller_vm_id != before.controller_vm_id:
            vm = await vms.get_vm(self._database, request.controller_vm_id)
            if vm.cluster_id != cluster.id:
                raise Invalid(f"{vm.name} is not in the cluster {cluster.name}.")
        await settings.store(self._database, cluster, request)

    async def await_hosts(self, cluster: Cluster, *, wholly: bool) -> None:
        """Until those that answer have the settings, and if `wholly`, are armed or disarmed."""
        began = time.monotonic()
        while True:
            configs = await self._briefing.brief()
            survey = await self._survey_afresh(cluster.id)
            pending = []
            for member in survey.present:
                if member.leases and member.id in configs:
                    if member.leases.digest != configs[member.id].digest:
                        pending.append(f"{member.name} has not taken the settings.")
                    elif wholly:
                        pending += overview.shortcomings(survey, member)
            if not pending:
                return
            patience_s = _PATIENCE_S * self._scale + TIMINGS[survey.settings.profile].give_up_s
            if time.monotonic() > began + patience_s:
                now = f"HA is {'on' if survey.settings.enabled else 'off'} for {cluster.name}"
                raise Timeout(f"{now}, but not every host has followed. {' '.join(pending[:8])}")
            await asyncio.sleep(_LOOK_AGAIN_S)

    async def _survey(self, id: ClusterId) -> Survey:
        return Survey(
            await settings.read(self._database, id),
            await observed.members_of(self._database, id),
            {each.id: each.name for each in await datastores.all_datastores(self._database)},
        )

    async def _survey_afresh(self, id: ClusterId) -> Survey:
        members = await observed.members_in_short(self._database, id)
        online = [each.id for each in members if each.liveness == "online"]
        await self._poller.look(online, Deadline.POLL.value * self._scale)
        return await self._survey(id)

    async def _probe(self, survey: Survey, datastore: DatastoreId) -> dict[HostId, HostId | str]:
        request = ProbeLocking(datastore_id=datastore, nonce=VmId(uuid4()))

        async def claim(host: HostId) -> tuple[HostId, HostId | str]:
            try:
                return host, (await LeaseApi(self._links.get(host)).probe_locking(request)).winner
            except MoorageError as error:
                return host, str(error)

        return dict(await asyncio.gather(*(claim(member.id) for member in survey.present)))
