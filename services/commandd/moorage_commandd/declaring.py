"""Gives a cluster's datastores to its members: when declared, when a host joins, and on request.

A member gets one task for each, whatever its outcome. Nothing here unmounts.
"""

import asyncio
import logging

from moorage_commandd.database import Database
from moorage_commandd.inventory import clusters, datastores, declarations, hosts
from moorage_commandd.inventory.declarations import Declared
from moorage_commandd.links import Links
from moorage_commandd.poller import Poller
from moorage_commandd.tasks.plan import Plan
from moorage_commandd.tasks.runner import Runner
from moorage_commandd.tasks.steps import GiveDeclared, Step
from moorage_core.api.host import HostApi
from moorage_core.contracts.common import Nothing
from moorage_core.contracts.declarations import DeclarationRef, Declarations, DeclareDatastore
from moorage_core.contracts.fleet import Cluster, ClusterRef, Host
from moorage_core.contracts.host import AttachDatastore, HostDatastore
from moorage_core.contracts.storage import DatastoreKind
from moorage_core.contracts.tasks import Tasks
from moorage_core.errors import Busy, Conflict, Invalid, Unavailable
from moorage_core.public import wording
from moorage_core.public.callers import Caller, Origin
from moorage_core.public.datastores import is_working
from moorage_core.public.storage_requests import shared_named

log = logging.getLogger(__name__)


class Declaring:
    def __init__(self, database: Database, links: Links, poller: Poller, runner: Runner) -> None:
        self._database = database
        self._links = links
        self._poller = poller
        self._runner = runner
        self._serving = asyncio.Lock()

    async def show(self, request: ClusterRef, _: Caller) -> Declarations:
        cluster = await clusters.get_cluster(self._database, request.id)
        members = await hosts.members_of(self._database, cluster.id)
        known = await datastores.all_datastores(self._database)
        items = [
            each.as_observed(members, known)
            for each in await declarations.declared_on(self._database, cluster.id)
        ]
        return Declarations(items=items, total=len(items))

    async def declare(self, request: DeclareDatastore, caller: Caller) -> Tasks:
        if (request.path is None) == (request.nfs is None):
            raise Invalid("Give either `path`, for a shared directory, or `nfs`.")
        cluster = await clusters.get_cluster(self._database, request.id)
        kind: DatastoreKind = "nfs" if request.nfs else "shared-directory"
        added = await self._add_to_one_member(cluster, request, kind)
        declared = Declared(cluster.id, added.id, added.name, kind, request.path, request.nfs)
        async with self._serving:
            await declarations.store(self._database, declared)
            return await self._give_to_unserved(declared, caller.origin)

    async def apply(self, request: DeclarationRef, caller: Caller) -> Tasks:
        cluster = await clusters.get_cluster(self._database, request.id)
        declared = await declarations.get_declared(self._database, cluster.id, request.datastore_id)
        members = await hosts.members_of(self._database, cluster.id)
        sightings = await datastores.sightings_of(self._database, declared.datastore_id)
        having = {each.host_id for each in sightings}
        lacking = [each for each in members if each.id not in having]
        return await self._give(declared, lacking, caller.origin)

    async def serve_newcomers(self, origin: Origin) -> None:
        """After membership has changed, which stands whatever happens here; and after a start."""
        try:
            async with self._serving:
                await declarations.forget_former_members(self._database)
                for declared in await declarations.all_declared(self._database):
                    await self._give_to_unserved(declared, origin)
        except (Busy, Unavailable) as error:
            log.warning("Some hosts were not given their cluster's datastores: %s", error)

    async def _add_to_one_member(
        self, cluster: Cluster, request: DeclareDatastore, kind: DatastoreKind
    ) -> HostDatastore:
        """Only a host can read the marker that holds a datastore's id."""
        members = await hosts.members_of(self._database, cluster.id)
        online = [each for each in members if each.liveness == "online" and not each.stale]
        if not online:
            raise Conflict(
                f"The cluster {cluster.name} has no host that is online, "
                "and one is needed to identify the datastore."
            )
        known = await datastores.all_datastores(self._database)
        same = shared_named(request.name, known)
        # Elsewhere the path may be a bare mount point, which must not become a new datastore.
        proven = {
            mount.host_id
            for each in known
            for mount in each.mounts
            if is_working(mount) and (each is same or mount.path == request.path)
        }
        first = next((each for each in online if each.id in proven), online[0])
        attach = AttachDatastore(
            name=request.name,
            kind=kind,
            path=request.path,
            nfs=request.nfs,
            expected_id=same.id if same else None,
        )
        added = await HostApi(self._links.get(first.id)).add_datastore(attach)
        await self._poller.poll_now(first.id)
        return added

    async def _give_to_unserved(self, declared: Declared, origin: Origin) -> Tasks:
        unserved = await declarations.unserved(self._database, declared)
        members = await hosts.members_of(self._database, declared.cluster_id)
        return await self._give(declared, [each for each in members if each.id in unserved], origin)

    async def _give(self, declared: Declared, members: list[Host], origin: Origin) -> Tasks:
        tasks = []
        for host in members:
            step = GiveDeclared(host.id, declared.cluster_id, declared.datastore_id)
            plan = Plan[Step](wording.give_datastore(declared.name, host), [step])
            # A crash between these two repeats the task, which then changes nothing.
            tasks.append(await self._runner.submit(Nothing(), origin, plan.as_it_is))
            await declarations.mark_served(self._database, declared, host.id)
        return Tasks(items=tasks, total=len(tasks))
