"""All estates' objects in one list."""

from moorage_commandd.far.hosts import FarHosts
from moorage_commandd.federation.estates import Estates
from moorage_commandd.fleet.replicas import Replicas
from moorage_commandd.parts import Parts


async def add_replica_routes(parts: Parts, estates: Estates, far_hosts: FarHosts) -> Replicas:
    return Replicas()
