"""Copies of the records that other estates own."""

from moorage_core.contracts.common import EstateId, VmId
from moorage_core.contracts.fleet import Vm


class Replicas:
    async def vm(self, estate: EstateId, id: VmId) -> Vm:
        """Its record, with the state and the host that its estate's hosts last reported."""
        raise NotImplementedError

    async def refresh(self, estate: EstateId) -> None:
        """When this returns, what is held is no older than the call, or is marked stale."""
