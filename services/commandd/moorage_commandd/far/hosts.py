"""Connections to other estates' hosts."""

from uuid import UUID

from moorage_commandd.federation.estates import Estates
from moorage_core.api.operation import Operation, Rep, Req
from moorage_core.contracts.common import EstateId


class FarHosts:
    def __init__(self, estates: Estates, deadline_scale: float) -> None:
        self._estates = estates

    async def call(
        self, estate: EstateId, host: UUID, operation: Operation[Req, Rep], request: Req
    ) -> Rep:
        """Over the mesh, or by the host's door when the mesh does not connect."""
        raise NotImplementedError
