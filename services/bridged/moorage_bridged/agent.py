"""The agent API: the paired controller's requests, each turned into its D-Bus call."""

from functools import partial
from typing import Any

from aiohttp import web

from moorage_bridged.pairing import Pairing, answer_controller, authenticate, until_revoked
from moorage_bridged.recovery import add_recovery_routes
from moorage_bridged.streams import relay
from moorage_core.api.appliance import ApplianceApi
from moorage_core.api.ceph import CephApi
from moorage_core.api.certificates import CertificateApi
from moorage_core.api.cluster import ClusterApi
from moorage_core.api.doors import NodeDoorApi
from moorage_core.api.health import HealthApi
from moorage_core.api.host import HostApi, PairingApi
from moorage_core.api.leases import LeaseApi
from moorage_core.api.members import BetweenHostsApi, MembersApi
from moorage_core.api.mesh import MeshApi
from moorage_core.api.operation import Operation, Transport
from moorage_core.api.reach import GrantsApi
from moorage_core.bus.client import BusClient
from moorage_core.concurrency import until_one_ends
from moorage_core.errors import Forbidden
from moorage_core.http import server
from moorage_core.http.openapi import openapi_document
from moorage_core.http.relay import accept_socket
from moorage_core.http.streams import call_with_stream, send_all
from moorage_core.tunnels import asker_of


def add_agent_routes(app: web.Application, bus: BusClient, deadline_scale: float) -> None:
    pairing = Pairing(bus, deadline_scale)

    async def pair(http: web.Request) -> web.Response:
        if asker_of(http):  # Leases use the paired address, and must not depend on the mesh.
            raise Forbidden("Pair a host at its management address, not through the mesh.")
        request = await server.read_request(PairingApi.pair, http)
        return server.json_reply(await pairing.pair(request, server.source_of(http)))

    async def unpair(http: web.Request) -> web.Response:
        return server.json_reply(await pairing.unpair(server.bearer_token(http)))

    async def forward(operation: Operation[Any, Any], http: web.Request) -> web.StreamResponse:
        token = server.bearer_token(http)
        authenticate(token)
        request = await server.read_request(operation, http)
        if operation.stream is None:
            return server.json_reply(await bus.call(operation, request))
        async with call_with_stream(bus, operation, request) as (reply, stream):
            if operation.stream == "socket":
                viewer = await accept_socket(http, deadline_scale)
                return await relay(viewer, stream, until_revoked(token))
            await until_one_ends(send_all(server.read_upload(http), stream), until_revoked(token))
            return server.json_reply(reply)

    on_the_bus = (HostApi, ApplianceApi, LeaseApi, ClusterApi, CephApi, MeshApi)
    forwarded = [operation for api in on_the_bus for operation in api.routed()]
    own = HealthApi.routed() + PairingApi.routed() + MembersApi.routed() + BetweenHostsApi.routed()
    own += CertificateApi.routed() + GrantsApi.routed() + NodeDoorApi.routed()
    document = openapi_document("Moorage host agent", own + forwarded)
    server.add_fixed_reply(app, f"{HostApi.prefix}/openapi.json", document)
    server.add_route(app, PairingApi.pair, pair)
    server.add_route(app, PairingApi.unpair, unpair)
    add_recovery_routes(app, bus)
    for operation in forwarded:
        server.add_route(app, operation, partial(forward, operation))


def add_certificate_routes(app: web.Application, keyring: Transport) -> None:
    for operation in CertificateApi.routed():
        answer_controller(app, operation, partial(keyring.call, operation))
