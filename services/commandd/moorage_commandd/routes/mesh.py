"""The mesh, and the doctor's checks."""

from moorage_commandd.federation.estates import Estates
from moorage_commandd.mesh.paths import Paths
from moorage_commandd.parts import Parts


async def add_mesh_routes(parts: Parts, estates: Estates) -> Paths:
    return Paths()
