"""The controller names a host's peers. They may ask it for a promise, or for a sign of life."""

from typing import Any

from aiohttp import web

from moorage_bridged.pairing import answer_controller
from moorage_bridged.peers.roll import Roll
from moorage_core.api.leases import LeaseApi
from moorage_core.api.members import BetweenHostsApi, MembersApi
from moorage_core.api.operation import Operation, Transport
from moorage_core.contracts.common import Done
from moorage_core.contracts.leases import PeerRef
from moorage_core.errors import NotFound
from moorage_core.http import server


def add_peer_routes(app: web.Application, roll: Roll, bus: Transport) -> None:
    async def caller_of(operation: Operation[PeerRef, Any], http: web.Request) -> PeerRef:
        caller, own = roll.identify(server.bearer_token(http))
        # A secret works both ways, so a host that reached itself would promise in its peer's name.
        if (await server.read_request(operation, http)).host_id != own:
            raise NotFound("Another host answers at that address.")
        return PeerRef(host_id=caller)

    async def ping(http: web.Request) -> web.Response:
        await caller_of(BetweenHostsApi.ping, http)
        return server.json_reply(Done())

    async def give_promise(http: web.Request) -> web.Response:
        caller = await caller_of(BetweenHostsApi.give_promise, http)
        return server.json_reply(await LeaseApi(bus).promise(caller))

    answer_controller(app, MembersApi.get_members, roll.describe)
    answer_controller(app, MembersApi.set_members, roll.replace)
    server.add_route(app, BetweenHostsApi.ping, ping)
    server.add_route(app, BetweenHostsApi.give_promise, give_promise)
