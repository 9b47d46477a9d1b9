"""Wires meshd's parts to the operations that they answer."""

import signal
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from uuid import UUID

from moorage_core.api.mesh import MESH, SERVICE, MeshApi
from moorage_core.bus.connection import connect_to_system_bus
from moorage_core.bus.server import BusServer
from moorage_core.contracts.mesh import Echo, MeshFacts, ProbedPaths, ProbePaths
from moorage_core.service import Unit, run_unit
from moorage_meshd.interface import Interface
from moorage_meshd.membership import Membership
from moorage_meshd.probing import probe_paths


@asynccontextmanager
async def serve(unit: Unit) -> AsyncIterator[None]:
    scale = unit.config.deadline_scale
    bus = await connect_to_system_bus(unit.tasks)
    server = BusServer(bus, unit.tasks, MeshApi.operations(), scale)
    membership = Membership(unit.state_dir, Interface(bus, scale), scale)

    async def echo(request: Echo) -> Echo:
        return request

    async def probe(request: ProbePaths) -> ProbedPaths:
        membership.stay()
        return await probe_paths(request, scale)

    async def end_when_unused() -> None:
        await membership.keep_up()
        signal.raise_signal(signal.SIGTERM)

    server.answer(MeshApi.get_tunnel, membership.read)
    server.answer(MeshApi.apply_plan, membership.apply)
    server.answer(MeshApi.leave_mesh, membership.leave)
    server.answer(MeshApi.echo, echo)
    server.answer(MeshApi.probe_paths, probe)
    server.objects(MESH).publish(UUID(int=0), MeshFacts())
    unit.tasks.create_task(end_when_unused())
    await server.start(SERVICE)
    yield


if __name__ == "__main__":
    run_unit("meshd", serve)
