"""Wires bridged: the agent API, calls between hosts, and the public API of a host alone."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from uuid import UUID

from moorage_bridged.agent import add_agent_routes, add_certificate_routes
from moorage_bridged.door import Door
from moorage_bridged.far.routes import add_far_routes
from moorage_bridged.far.witness import add_witness
from moorage_bridged.peers.calls import Calls
from moorage_bridged.peers.roll import Roll
from moorage_bridged.peers.routes import add_peer_routes
from moorage_bridged.replicas import Records
from moorage_bridged.standalone.routes import add_standalone_routes
from moorage_core.api.health import HealthApi
from moorage_core.api.peers import PEER, SERVICE, PeerApi
from moorage_core.bus.client import BusClient
from moorage_core.bus.connection import connect_to_system_bus
from moorage_core.bus.server import BusServer
from moorage_core.certificates import server_context
from moorage_core.contracts.common import Health
from moorage_core.http import server
from moorage_core.pairing_record import PAIRING
from moorage_core.public.web_ui import add_web_ui
from moorage_core.service import Unit, run_unit
from moorage_core.tls.keyring import Keyring

# Give up on the bus before the caller gives up on us, so that it learns the cause.
_SHARE_OF_DEADLINE = 0.8


@asynccontextmanager
async def serve(unit: Unit) -> AsyncIterator[None]:
    scale = unit.config.deadline_scale
    connection = await connect_to_system_bus(unit.tasks)
    bus = BusClient(connection, scale * _SHARE_OF_DEADLINE)
    context = server_context(unit.state_dir)
    keyring = Keyring(unit.state_dir, context, "host")
    app = server.new_app()
    add_standalone_routes(app, unit, bus, keyring.served.fingerprint, keyring)
    add_agent_routes(app, bus, scale)
    add_certificate_routes(app, keyring)
    roll = Roll(unit.state_dir, PAIRING, bus)
    add_peer_routes(app, roll, bus)
    entrance = add_far_routes(app, unit, bus)
    Records(unit.state_dir, bus).add_routes(app, entrance)
    add_witness(app, entrance)
    door = Door(unit.state_dir, bus, entrance.door_app)
    door.add_routes(app)
    server.add_fixed_reply(app, HealthApi.health.path, Health(service="bridged"))
    add_web_ui(app)

    calls = Calls(roll, scale * _SHARE_OF_DEADLINE)
    on_bus = BusServer(connection, unit.tasks, PeerApi.operations(), scale)
    on_bus.answer(PeerApi.ask_promise, calls.ask_promise)
    on_bus.answer(PeerApi.survey_peers, calls.survey)
    on_bus.answer(PeerApi.get_membership, roll.describe)
    on_bus.objects(PEER).publish(UUID(int=0), Health(service="bridged"))
    await on_bus.start(SERVICE)
    unit.tasks.create_task(roll.end_with_the_pairing())
    unit.tasks.create_task(roll.keep_clusterd_told())
    unit.tasks.create_task(door.keep_up())
    async with server.listening(app, context):
        yield


if __name__ == "__main__":
    run_unit("bridged", serve)
