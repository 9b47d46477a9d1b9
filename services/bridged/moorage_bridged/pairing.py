"""The controller's token: issued by applianced, and checked here at every request."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import TypeVar

import msgspec
from aiohttp import web

from moorage_core.api.appliance import ApplianceApi
from moorage_core.api.host import HostApi
from moorage_core.api.operation import Deadline, Operation, Rep, Req, Transport
from moorage_core.contracts.appliance import AdmitController
from moorage_core.contracts.common import Done, Nothing
from moorage_core.contracts.host import Pair, Paired
from moorage_core.errors import Unauthenticated, Unavailable
from moorage_core.http import server
from moorage_core.pairing_record import PAIRING, Controller
from moorage_core.passwords import hash_secret

T = TypeVar("T")


def authenticate(token: str | None) -> Controller:
    controller = PAIRING.read()
    if controller is None:
        raise Unauthenticated("This host is not paired with a controller.")
    if not controller.knows(hash_secret(token or "")):
        raise Unauthenticated("This host does not know that token.")
    return controller


def answer_controller(
    app: web.Application, operation: Operation[Req, Rep], handler: Callable[[Req], Awaitable[Rep]]
) -> None:
    """Adds a route that needs the controller's token."""

    async def respond(http: web.Request) -> web.Response:
        authenticate(server.bearer_token(http))
        return server.json_reply(await handler(await server.read_request(operation, http)))

    server.add_route(app, operation, respond)


async def until_revoked(token: str | None) -> None:
    """For streams, which outlive the check that opened them, and a rotation of the token."""
    with suppress(Unauthenticated):
        tenure = authenticate(token).tenure
        while True:
            await asyncio.sleep(1)
            if (now := PAIRING.read()) is None or now.tenure != tenure:
                return


class Pairing:
    def __init__(self, bus: Transport, deadline_scale: float) -> None:
        self._host = HostApi(bus)
        self._appliance = ApplianceApi(bus)
        self._boot_patience_s = Deadline.CALL.value * deadline_scale * 3 / 4

    async def pair(self, request: Pair, source: str) -> Paired:
        # Facts first: a token that was issued but not delivered would end the present pairing.
        give_up = asyncio.get_running_loop().time() + self._boot_patience_s
        facts = await _once_started(lambda: self._host.get_facts(Nothing()), give_up)
        admit = AdmitController(**msgspec.structs.asdict(request), source=source)
        admitted = await _once_started(lambda: self._appliance.admit_controller(admit), give_up)
        return Paired(token=admitted.token, facts=facts)

    async def unpair(self, token: str | None) -> Done:
        authenticate(token)
        return await self._appliance.dismiss_controller(Nothing())


async def _once_started(call: Callable[[], Awaitable[T]], give_up: float) -> T:
    """A host can be paired the moment that it answers, while its other services still start."""
    while True:
        try:
            return await call()
        except Unavailable:
            if asyncio.get_running_loop().time() > give_up:
                raise
            await asyncio.sleep(0.2)
