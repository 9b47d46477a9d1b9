"""The node door: a second listener, for joined estates that the mesh fails."""

import asyncio
import logging
import socket
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack
from functools import partial
from pathlib import Path
from typing import Any, NoReturn

import msgspec
from aiohttp import web

from moorage_bridged.pairing import answer_controller
from moorage_core.api.doors import NodeDoorApi
from moorage_core.api.network import NetworkApi
from moorage_core.api.operation import Operation, Transport
from moorage_core.contracts.certificates import CertificateRequest, ServedCertificate
from moorage_core.contracts.common import ControllerId, Done, Nothing
from moorage_core.contracts.doors import DOOR_PORT, AdmitToDoor, DoorChain, DoorName
from moorage_core.errors import Failed, MoorageError
from moorage_core.http import server
from moorage_core.pairing_record import PAIRING
from moorage_core.state import StateFile
from moorage_core.tls.door_key import DoorKey, erase

log = logging.getLogger(__name__)

_LOOK_S = 2


class _Opened(msgspec.Struct, frozen=True):
    controller: ControllerId
    admitted: AdmitToDoor


class Door:
    """It stays open through a restart, with no controller, and closes when the pairing ends."""

    def __init__(
        self, state_dir: Path, bus: Transport, new_app: Callable[[], web.Application]
    ) -> None:
        self._folder = state_dir / "door"
        self._stored = StateFile(self._folder / "opened.json", _Opened)
        self._network = NetworkApi(bus)
        self._new_app = new_app
        self._key: DoorKey | None = None
        self._listener: AsyncExitStack | None = None
        self._opened = asyncio.Event()
        self._changing = asyncio.Lock()

    def add_routes(self, app: web.Application) -> None:
        answers: dict[Operation[Any, Any], Callable[[Any], Awaitable[object]]] = {
            NodeDoorApi.request_door_certificate: self._request,
            NodeDoorApi.install_door_certificate: self._install,
            NodeDoorApi.open_door: self._open,
            NodeDoorApi.close_door: self._close,
        }

        async def in_turn(answer: Callable[[Any], Awaitable[object]], request: object) -> object:
            async with self._changing:
                return await answer(request)

        for operation in NodeDoorApi.routed():
            answer_controller(app, operation, partial(in_turn, answers[operation]))

    async def keep_up(self) -> NoReturn:
        while True:
            if not self._stored.path.exists():
                self._opened.clear()
                await self._opened.wait()
            try:
                async with self._changing:
                    await self._follow_pairing()
            except (MoorageError, OSError) as error:
                log.warning("The node door: %s", error)
            await asyncio.sleep(_LOOK_S)

    async def _follow_pairing(self) -> None:
        if opened := self._stored.read():
            controller = PAIRING.read()
            if controller is None or controller.id != opened.controller:
                await self._close(Nothing())
            elif self._listener is None:
                await self._open(opened.admitted)

    async def _loaded(self) -> DoorKey:
        self._key = self._key or await DoorKey.load(self._folder)
        return self._key

    async def _request(self, name: DoorName) -> CertificateRequest:
        return await (await self._loaded()).request_door_certificate(name)

    async def _install(self, chain: DoorChain) -> ServedCertificate:
        return await (await self._loaded()).install_door_certificate(chain)

    async def _open(self, admitted: AdmitToDoor) -> ServedCertificate:
        key, controller = await self._loaded(), PAIRING.read()
        await self._network.admit_to_door(admitted)
        if controller and self._stored.read() != (opened := _Opened(controller.id, admitted)):
            await asyncio.to_thread(self._stored.write, opened)
        self._opened.set()
        if self._listener is None:
            app, listener = self._new_app(), AsyncExitStack()
            await listener.enter_async_context(server.listening(app, key.listener, _bind()))
            self._listener = listener
        return key.served

    async def _close(self, _: Nothing) -> Done:
        if self._listener:
            await self._listener.aclose()
        self._listener = self._key = None
        await erase(self._folder)
        return await self._network.admit_to_door(AdmitToDoor(addresses=[]))


def _bind() -> socket.socket:
    both = socket.has_dualstack_ipv6()
    family = socket.AF_INET6 if both else socket.AF_INET
    try:
        return socket.create_server(("", DOOR_PORT), family=family, dualstack_ipv6=both)
    except OSError as error:
        raise Failed(f"Port {DOOR_PORT} could not be opened: {error.strerror}.") from None
