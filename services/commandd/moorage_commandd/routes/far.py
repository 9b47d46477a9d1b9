"""Operations on another estate's objects."""

from moorage_commandd.far.hosts import FarHosts
from moorage_commandd.far.reach import Reach
from moorage_commandd.federation.estates import Estates
from moorage_commandd.fleet.replicas import Replicas
from moorage_commandd.mobility.authority import load_authority
from moorage_commandd.parts import Parts


async def add_far_routes(
    parts: Parts, estates: Estates, far_hosts: FarHosts, replicas: Replicas
) -> Reach:
    reach = Reach(parts, estates, far_hosts, await load_authority(parts.database, parts.sealer))
    await reach.begin()
    return reach
