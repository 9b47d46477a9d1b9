"""Connections to other estates' hosts."""

import asyncio
import ssl
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import TypeVar
from uuid import UUID

from aiohttp import ClientWebSocketResponse
from yarl import URL

from moorage_commandd.far.holding import Holding
from moorage_commandd.federation.estates import Estates
from moorage_commandd.mesh.paths import KEEPALIVE_S, Paths
from moorage_commandd.parts import Parts
from moorage_core.api.health import HealthApi
from moorage_core.api.operation import Operation, Rep, Req
from moorage_core.api.reach import REACH, TUNNEL, FarHostApi
from moorage_core.contracts.common import EstateId, Nothing
from moorage_core.contracts.estates import Node
from moorage_core.errors import (
    HostAuth,
    MoorageError,
    NotFound,
    Timeout,
    Unauthenticated,
    Unreachable,
)
from moorage_core.http.client import HttpClient
from moorage_core.http.fingerprints import parse_fingerprint
from moorage_core.http.trust import Pin, parse_address, pinned

T = TypeVar("T")
Door = tuple[URL, ssl.SSLContext]

_CONNECT_S, _SILENT_S = 3, 10


@dataclass
class _Way:
    """`made_for` is all that the client depends on. One that is replaced closes when idle."""

    made_for: object
    client: HttpClient
    users: int = 0
    silent_until: float = 0


class FarHosts:
    def __init__(self, parts: Parts, estates: Estates, paths: Paths) -> None:
        self._estates = estates
        self._paths = paths
        self._scale = parts.unit.config.deadline_scale
        self._ways: dict[tuple[EstateId, UUID, str], _Way] = {}
        self.holding = Holding(
            parts.database,
            parts.sealer,
            estates,
            lambda estate, host: self.call(estate, host, FarHostApi.get_bundle, Nothing()),
        )
        self.doors: Callable[[EstateId, UUID], Door | None] = lambda estate, host: None
        """A host's node door, if it has one."""

    async def call(
        self, estate: EstateId, host: UUID, operation: Operation[Req, Rep], request: Req
    ) -> Rep:
        """Over the mesh, or by the host's door when the mesh does not connect."""
        held = self.holding.bundles.get(estate)
        door = self.doors(estate, host) if held and operation.permission != TUNNEL else None
        if door and not await self._mesh_answers(estate, host):
            name = self._name(estate, host)
            way = await self._way((estate, host, "door"), door, *door, f"the door of {name}")
        else:
            way = await self._on_mesh(estate, host)
        async with self._using(way) as client:
            if operation.permission != REACH:
                client.token = held.token if held else None
                return await self._refusable(estate, host, client.call(operation, request))
            return await self._as_holder(
                estate, host, client, lambda: client.call(operation, request)
            )

    @asynccontextmanager
    async def socket(
        self, estate: EstateId, host: UUID, operation: Operation[Req, Rep], request: Req
    ) -> AsyncIterator[ClientWebSocketResponse]:
        if not await self._mesh_answers(estate, host):
            raise Unreachable(
                f"Consoles need the mesh, and {self._name(estate, host)} does not answer there."
            )
        async with self._using(await self._on_mesh(estate, host)) as client:
            opened = self._as_holder(
                estate, host, client, lambda: client.open_socket(operation, request)
            )
            async with await opened as socket:
                yield socket

    async def forget_the_departed(self) -> None:
        nodes = {(each.id, node.id) for each in self._estates.all() for node in each.card.nodes}
        for way in [self._ways.pop(key) for key in list(self._ways) if key[:2] not in nodes]:
            await self._retire(way)

    async def _as_holder(
        self, estate: EstateId, host: UUID, client: HttpClient, send: Callable[[], Awaitable[T]]
    ) -> T:
        client.token = await self.holding.token(estate, host, refused=False)
        try:
            return await send()
        except Unauthenticated:  # Nothing was done, so it is safe to send again.
            try:
                client.token = await self.holding.token(estate, host, refused=True)
            except MoorageError as error:
                raise HostAuth(f"{self._refusal(estate, host)} {error}") from None
        return await self._refusable(estate, host, send())

    async def _refusable(self, estate: EstateId, host: UUID, sending: Awaitable[T]) -> T:
        """A far host's refusal must sign no operator out."""
        try:
            return await sending
        except Unauthenticated:
            raise HostAuth(self._refusal(estate, host)) from None

    def _refusal(self, estate: EstateId, host: UUID) -> str:
        return f"{self._name(estate, host)} refused this estate's credentials."

    async def _mesh_answers(self, estate: EstateId, host: UUID) -> bool:
        """Asked first, since a request that may have been sent is never sent another way."""
        if self._paths.to(estate, host) is None:
            return False
        way, clock = await self._on_mesh(estate, host), asyncio.get_running_loop().time
        if clock() < way.silent_until:
            return False
        try:
            async with self._using(way) as client, asyncio.timeout(_CONNECT_S * self._scale):
                await HealthApi(client).health(Nothing())
        except (TimeoutError, Timeout, Unreachable):
            way.silent_until = clock() + _SILENT_S
            return False
        return True

    async def _on_mesh(self, estate: EstateId, host: UUID) -> _Way:
        node, name = self._node(estate, host), self._name(estate, host)
        path = self._paths.to(estate, host)
        if path is None:
            raise Unreachable(f"The mesh to {name} is not up. See `moorage mesh show`.")
        pins = [
            parse_fingerprint(each)
            for each in (node.fingerprint, node.next_fingerprint)
            if each is not None
        ]
        url = parse_address(path.address)
        return await self._way((estate, host, "mesh"), (path, pins), url, pinned(*pins), name)

    async def _way(
        self,
        key: tuple[EstateId, UUID, str],
        made_for: object,
        url: URL,
        trust: Pin | ssl.SSLContext,
        name: str,
    ) -> _Way:
        former = self._ways.get(key)
        if former and former.made_for == (made_for, name):
            return former
        client = HttpClient(
            url, trust, deadline_scale=self._scale, peer=name, keepalive_s=KEEPALIVE_S
        )
        way = self._ways[key] = _Way((made_for, name), client)
        if former:
            await self._retire(former)
        return way

    @asynccontextmanager
    async def _using(self, way: _Way) -> AsyncIterator[HttpClient]:
        way.users += 1
        try:
            yield way.client
        finally:
            way.users -= 1
            if way.made_for is None:
                await self._retire(way)

    async def _retire(self, way: _Way) -> None:
        way.made_for = None
        if not way.users:
            await way.client.close()

    def _node(self, estate: EstateId, host: UUID) -> Node:
        joined = self._estates.get(estate)
        for node in joined.card.nodes:
            if node.id == host:
                return node
        raise NotFound(f"{joined.name} has not named a host {host}.")

    def _name(self, estate: EstateId, host: UUID) -> str:
        return f"{self._node(estate, host).name} of {self._estates.get(estate).name}"
