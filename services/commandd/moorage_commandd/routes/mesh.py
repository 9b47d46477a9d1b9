"""The mesh, and the doctor's checks."""

from functools import partial

from moorage_commandd.federation.estates import Estates
from moorage_commandd.mesh import settings, views
from moorage_commandd.mesh.doctor import Doctor
from moorage_commandd.mesh.paths import Paths
from moorage_commandd.mesh.planning import Mesh
from moorage_commandd.parts import Parts
from moorage_core.api.controller import ControllerApi
from moorage_core.contracts.common import Nothing
from moorage_core.contracts.mesh import EnableMesh, MeshStatus
from moorage_core.public.callers import Caller


async def add_mesh_routes(parts: Parts, estates: Estates) -> Paths:
    gate, mesh = parts.gate, Mesh(parts, estates)
    doctor = Doctor(parts, estates, mesh)
    await mesh.load()
    estates.card_writers.append(mesh.write_card)
    estates.watchers.append(mesh.follow)
    parts.loops.append(mesh.keep_up)
    parts.alarms.append(partial(views.alarms_of, mesh, parts.unit.config.deadline_scale))

    async def show(_: Nothing, __: Caller) -> MeshStatus:
        return views.status_of(mesh)

    async def enable(request: EnableMesh, _: Caller) -> MeshStatus:
        return await settings.enable(mesh, request, [link.peer.address for link in parts.links])

    gate.answer(ControllerApi.get_mesh, show)
    gate.answer(ControllerApi.enable_mesh, enable)
    gate.answer(ControllerApi.disable_mesh, lambda *_: settings.disable(mesh))
    gate.answer(
        ControllerApi.set_mesh_endpoint, lambda asked, _: settings.set_endpoint(mesh, asked)
    )
    gate.answer(ControllerApi.run_doctor, lambda *_: doctor.examine())
    return mesh.paths
