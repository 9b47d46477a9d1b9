"""Wires federation's stages, each of which stands on those before it."""

from functools import partial

from moorage_commandd.far.hosts import FarHosts
from moorage_commandd.far.readiness import what_lacks
from moorage_commandd.federation.estates import Estates
from moorage_commandd.parts import Parts
from moorage_commandd.routes.doors import add_door_routes
from moorage_commandd.routes.estates import add_estate_routes
from moorage_commandd.routes.far import add_far_routes
from moorage_commandd.routes.mesh import add_mesh_routes
from moorage_commandd.routes.replicas import add_replica_routes


async def add_federation_routes(parts: Parts) -> Estates:
    estates = await add_estate_routes(parts)
    paths = await add_mesh_routes(parts, estates)
    far_hosts = FarHosts(parts, estates, paths)
    estates.readiness.append(partial(what_lacks, far_hosts, parts.unit.config.deadline_scale))
    replicas = await add_replica_routes(parts, estates, far_hosts)
    reach = await add_far_routes(parts, estates, far_hosts, replicas)
    await add_door_routes(parts, estates, far_hosts, replicas, reach)
    return estates
