"""Another estate's VM, as its host answers for it."""

from dataclasses import dataclass
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from moorage_commandd.far.holding import require_reach
from moorage_commandd.far.hosts import FarHosts
from moorage_commandd.federation.estates import Estates
from moorage_commandd.fleet.replicas import Replicas
from moorage_core.api.controller_far import recast
from moorage_core.api.operation import Operation, Rep
from moorage_core.api.reach import FarHostApi
from moorage_core.contracts.common import EstateId, HostId, VmId
from moorage_core.contracts.fleet import Vm
from moorage_core.contracts.host import VmRef
from moorage_core.errors import NotFound


@dataclass(frozen=True)
class FarGuests:
    estates: Estates
    hosts: FarHosts
    replicas: Replicas

    async def find(self, estate: EstateId, id: VmId) -> Vm:
        """Its host is asked, however stale the replica: it may answer at its door."""
        require_reach(self.estates.get(estate))
        try:
            return await self._ask_after(estate, id)
        except NotFound:
            await self.replicas.refresh(estate)
            return await self._ask_after(estate, id)

    async def ask(
        self, estate: EstateId, host: HostId, far: Operation[Any, Rep], request: Struct, actor: str
    ) -> Rep:
        return await self.hosts.call(estate, host, far, recast(request, far, actor=actor))

    async def _ask_after(self, estate: EstateId, id: VmId) -> Vm:
        vm = await self.replicas.vm(estate, id)
        now = await self.hosts.call(estate, vm.host_id, FarHostApi.get_vm, VmRef(id=id))
        return replace(vm, state=now.state)
