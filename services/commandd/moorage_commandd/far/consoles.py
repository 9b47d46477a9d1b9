"""Another estate's VM's screen and serial port, which are opened only through the mesh."""

from contextlib import AsyncExitStack
from functools import partial
from typing import Any

from aiohttp import web

from moorage_commandd.far.guests import FarGuests
from moorage_commandd.routes.gate import ControllerGate
from moorage_commandd.routes.vms import relay_console
from moorage_core.api.controller import ControllerApi
from moorage_core.api.controller_far import recast
from moorage_core.api.reach import FarHostApi
from moorage_core.contracts.consoles import Ticket
from moorage_core.http.relay import accept_socket
from moorage_core.public.callers import Caller
from moorage_core.public.consoles import explaining_refusals
from moorage_core.public.tickets import Tickets

_PUBLIC_AND_ON_HOST = {
    "screen": (ControllerApi.far_open_console, FarHostApi.open_console),
    "serial": (ControllerApi.far_open_serial, FarHostApi.open_serial),
}


def add_console_routes(gate: ControllerGate, guests: FarGuests, deadline_scale: float) -> None:
    tickets = Tickets()

    async def show(
        kind: str, request: Any, caller: Caller, http: web.Request
    ) -> web.StreamResponse:
        public, far = _PUBLIC_AND_ON_HOST[kind]
        async with AsyncExitStack() as held:
            async with explaining_refusals(http, caller):
                vm = await guests.find(request.estate, request.id)
                asked = recast(request, far, actor=caller.origin.actor)
                opening = guests.hosts.socket(request.estate, vm.host_id, far, asked)
                host = await held.enter_async_context(opening)
            viewer = await accept_socket(http, deadline_scale)
            await relay_console(host, viewer, gate.until_ended(caller, (public, request)))
        return viewer

    async def create_ticket(request: Any, caller: Caller) -> Ticket:
        await guests.find(request.estate, request.id)
        return tickets.issue(request, caller.credential)

    async def redeem_ticket(request: Any, http: web.Request) -> web.StreamResponse:
        grant = tickets.redeem(request.ticket)
        kind = grant.console.kind
        public, _ = _PUBLIC_AND_ON_HOST[kind]
        console = recast(grant.console, public)
        return await gate.act_for(grant.credential, public, console, partial(show, kind), http)

    for kind, (public, _) in _PUBLIC_AND_ON_HOST.items():
        gate.respond(public, partial(show, kind))
    gate.answer(ControllerApi.far_create_ticket, create_ticket)
    gate.redeem(ControllerApi.far_redeem_ticket, redeem_ticket)
