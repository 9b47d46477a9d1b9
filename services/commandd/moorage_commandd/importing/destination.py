"""Where in the fleet one caller's import can go."""

from dataclasses import dataclass

from msgspec.structs import replace

from moorage_commandd.inventory import datastores, hosts, vms
from moorage_commandd.parts import Parts
from moorage_commandd.people import creating
from moorage_commandd.tasks import steps
from moorage_core.api.capabilities import MANAGE_STORAGE, MANAGE_VMS, READ
from moorage_core.api.host import HostApi
from moorage_core.contracts.access import Scope
from moorage_core.contracts.fleet import CreateVm, Host
from moorage_core.contracts.imports import ImportVms, PackageSurvey
from moorage_core.errors import Conflict, Forbidden
from moorage_core.placement.creation import MAX_REASONS, Placement
from moorage_core.public.callers import Caller
from moorage_core.public.datastores import is_working, working_mount


@dataclass(frozen=True)
class FleetDestination:
    parts: Parts
    caller: Caller

    async def hosts(self) -> list[Host]:
        allow, fleet = self.caller.rights.allow, await hosts.all_hosts(self.parts.database)
        places = ((host, Scope(cluster_id=host.cluster_id)) for host in fleet)
        seen = [host for host, at in places if allow(READ, at) or allow(MANAGE_VMS, at)]
        if not seen and not allow(MANAGE_VMS):
            raise Forbidden(f"An import needs {READ} on a cluster that has a host.")
        return seen

    async def survey(self, request: ImportVms) -> PackageSurvey:
        id = request.source.datastore_id
        assert id
        # Whoever imports a file can read all of it.
        await self.parts.gate.require(self.caller, MANAGE_STORAGE, id)
        mount = working_mount(await datastores.get_datastore(self.parts.database, id))
        return await HostApi(self.parts.links.get(mount.host_id)).survey_package(request.source)

    async def owner_of(self, mac: str) -> str | None:
        found = await vms.vms_with(self.parts.database, {"nics": [{"mac": mac}]})
        seen = await self.parts.gate.only(self.caller, found, lambda vm: vm.id)
        return seen[0].name if seen else "another VM" if found else None

    async def place(self, request: ImportVms, like: CreateVm) -> Placement:
        database = self.parts.database
        for id in filter(None, (like.host_id, like.datastore_id)):
            if not await self.parts.gate.only(self.caller, [id], lambda each: each):
                await self.parts.gate.require(self.caller, MANAGE_VMS, id)
        if request.source.datastore_id is None:
            return await self._place(like)
        source = await datastores.get_datastore(database, request.source.datastore_id)
        readers = [mount.host_id for mount in source.mounts if is_working(mount)]
        if (best := await self._place(like)).host.id in readers:
            return best
        refusals = [f"{best.host.name} cannot read the datastore {source.name}."]
        for host in [] if like.host_id else readers[:MAX_REASONS]:
            try:
                return await self._place(replace(like, host_id=host))
            except (Conflict, Forbidden) as refusal:
                refusals.append(str(refusal))
        raise Conflict(" ".join(refusals))

    async def _place(self, like: CreateVm) -> Placement:
        """Where such a VM would be created."""
        database = self.parts.database
        step = (await creating.plan_create(database, like, self.caller.rights)).steps[0]
        assert isinstance(step, steps.CreateVm)
        datastore = await datastores.get_datastore(database, step.request.datastore_id)
        return Placement(await hosts.get_host(database, step.host), datastore)
