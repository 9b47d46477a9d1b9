"""What HCI needs to know of the inventory."""

from dataclasses import dataclass
from uuid import UUID

from moorage_commandd.database import Queries
from moorage_commandd.ha import own_vm, settings
from moorage_commandd.inventory import clusters, datastores, hosts, vms
from moorage_commandd.stretch import sites
from moorage_commandd.tasks.store import unfinished_on
from moorage_core.contracts.ceph import SiteId
from moorage_core.contracts.common import ClusterId, DatastoreId, HostId, TaskId
from moorage_core.contracts.fleet import Cluster, Datastore, Host
from moorage_core.routing import own_address


@dataclass(frozen=True)
class Fleet:
    queries: Queries

    async def cluster(self, id: ClusterId) -> Cluster:
        return await clusters.get_cluster(self.queries, id)

    async def members(self, id: ClusterId) -> list[Host]:
        return await hosts.members_of(self.queries, id)

    async def host(self, id: HostId) -> Host:
        return await hosts.get_host(self.queries, id)

    async def datastores(self) -> list[Datastore]:
        return await datastores.all_datastores(self.queries)

    async def site_of(self, host: HostId) -> SiteId | None:
        return await sites.site_of(self.queries, host)

    async def is_stretched(self, id: ClusterId) -> bool:
        layout = await sites.read(self.queries, id)
        return layout is not None and layout.enabled

    async def users(self, datastore: DatastoreId, host: HostId | None = None) -> list[str]:
        """The names of its VMs. An old report of one that another host has now does not count."""
        using = await vms.vms_among_or_using(self.queries, [], datastore)
        current = {each.id for each in using if not each.stale}
        live = [each for each in using if not (each.stale and each.id in current)]
        return sorted({each.name for each in live if host in (None, each.host_id)})

    async def controllers_host(self, id: ClusterId) -> HostId | None:
        own, _ = await own_vm.find(self.queries, id, await settings.read(self.queries, id))
        return (await vms.get_vm(self.queries, own.vm_id)).host_id if own else None

    def own_address(self, towards: str) -> str | None:
        return own_address(towards)

    async def is_at_work(self, host: HostId) -> bool:
        """It is not in maintenance, and no task is taking it away."""
        away = await unfinished_on(self.queries, [host])
        if any(each.target.id == host for each in away):
            return False
        return (await self.host(host)).maintenance == "no"

    async def task_on(self, id: ClusterId) -> tuple[TaskId, str] | None:
        """The id and title of the change to its pool that is under way."""
        row = await self.queries.value(
            """SELECT ARRAY[id::text, title] FROM tasks WHERE finished_at IS NULL
            AND target ->> 'id' = %(id)s AND kind ~ '^hci[.]|stretch' ORDER BY sequence LIMIT 1""",
            {"id": str(id)},
        )
        return (TaskId(UUID(row[0])), row[1]) if row else None
