"""DNS providers, node doors and the front door."""

from moorage_commandd.far.hosts import FarHosts
from moorage_commandd.far.reach import Reach
from moorage_commandd.federation.estates import Estates
from moorage_commandd.fleet.replicas import Replicas
from moorage_commandd.parts import Parts


async def add_door_routes(
    parts: Parts, estates: Estates, far_hosts: FarHosts, replicas: Replicas, reach: Reach
) -> None:
    pass
