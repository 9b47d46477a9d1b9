"""The controller shelves its records here. Joined estates read them, and ask which VMs run."""

import asyncio
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from aiohttp import web

from moorage_bridged.far.entrance import Entrance
from moorage_bridged.pairing import authenticate
from moorage_core.api.host import HostApi
from moorage_core.api.operation import Transport
from moorage_core.api.replicas import ReplicaHostApi, ShelfApi
from moorage_core.contracts.common import EstateId
from moorage_core.contracts.replicas import Sighting
from moorage_core.errors import Forbidden
from moorage_core.http import server
from moorage_core.pairing_record import PAIRING

if TYPE_CHECKING:
    from moorage_bridged.shelf import Shelf

T = TypeVar("T")


class Records:
    def __init__(self, state_dir: Path, bus: Transport) -> None:
        self._path = state_dir / "records.sqlite"
        self._host = HostApi(bus)
        self._turn = asyncio.Lock()

    def add_routes(self, app: web.Application, entrance: Entrance) -> None:
        async def shelve(http: web.Request) -> web.Response:
            owner = authenticate(server.bearer_token(http))
            request = await server.read_request(ShelfApi.shelve_records, http)
            shelved = await self._use(lambda shelf: shelf.store(owner.id, owner.tenure, request))
            return server.json_reply(shelved)

        async def page(http: web.Request) -> web.Response:
            request = await server.read_request(ShelfApi.read_shelf, http)
            return server.json_reply(await self._use(lambda shelf: shelf.page(request.after)))

        async def read_back(http: web.Request) -> web.Response:
            authenticate(server.bearer_token(http))
            return await page(http)

        async def read(http: web.Request) -> web.Response:
            await self._head_for(entrance.asker(http).estate)
            return await page(http)

        async def sight(http: web.Request) -> web.Response:
            head = await self._head_for(entrance.estate(http))
            request = await server.read_request(ReplicaHostApi.read_sighting, http)
            return server.json_reply(Sighting.of(await self._host.get_inventory(request), head))

        server.add_route(app, ShelfApi.shelve_records, shelve)
        server.add_route(app, ShelfApi.read_shelf, read_back)
        entrance.add(ReplicaHostApi.read_records, read, door=False)
        entrance.add(ReplicaHostApi.read_sighting, sight, door=True)

    async def _head_for(self, estate: EstateId) -> int:
        label, controller = await self._use(lambda shelf: shelf.label()), PAIRING.read()
        current = controller and (controller.id, controller.tenure) == (label.owner, label.tenure)
        if not current or estate not in label.readers:
            raise Forbidden("This host has not been told to share its estate's records with yours.")
        return label.head

    async def _use(self, work: Callable[["Shelf"], T]) -> T:
        from moorage_bridged.shelf import Shelf  # A lone estate's hosts never load SQLite.

        async with self._turn:
            return await asyncio.to_thread(work, Shelf(self._path))
