"""The controller's pinned connection to each paired host."""

import asyncio
from collections.abc import AsyncIterable, Awaitable, Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TypeVar

import aiohttp
import msgspec
from msgspec.structs import replace

from moorage_commandd.mesh.paths import KEEPALIVE_S
from moorage_commandd.mesh.tunnel import Tunnel
from moorage_core.api.operation import PUBLIC, Operation, Rep, Req
from moorage_core.contracts.common import HostId
from moorage_core.errors import (
    HostAuth,
    NotFound,
    Problem,
    Timeout,
    Unauthenticated,
    error_from_code,
)
from moorage_core.http.client import HttpClient
from moorage_core.http.trust import parse_address, pinned

T = TypeVar("T")


class _Replacing(msgspec.Struct, frozen=True, kw_only=True):
    next_fingerprint: str | None = None
    """Trusted too, while the host's certificate is being replaced."""


class Peer(_Replacing, frozen=True):
    id: HostId
    name: str
    address: str
    fingerprint: str


class Link:
    def __init__(self, peer: Peer, token: str | None, deadline_scale: float) -> None:
        self.peer = peer
        self.terminal: Problem | None = None
        """Once set, the token is not sent again until the host is paired anew."""
        self.observing = asyncio.Lock()
        """Held while polling, so that reports are stored in the order they were made."""
        self.closed = False
        self.tunnel: Tunnel | None = None
        """The way through the mesh, which calls take for as long as it is up."""
        self._tunnels: dict[str, Tunnel] = {}
        self._scale = deadline_scale
        self._pin = pinned(peer.fingerprint, peer.next_fingerprint)
        self._client = HttpClient(
            parse_address(peer.address),
            self._pin,
            token=token,
            deadline_scale=deadline_scale,
            peer=peer.name,
        )

    def move_pin(self, fingerprint: str, upcoming: str | None) -> None:
        """No call or console is interrupted."""
        self._pin.move(fingerprint, upcoming)
        self.peer = replace(self.peer, fingerprint=fingerprint, next_fingerprint=upcoming)

    def use_token(self, token: str) -> None:
        """Calls and streams that are under way go on."""
        self._client.token = token
        for tunnel in self._tunnels.values():
            tunnel.client.token = token

    def tunnel_to(self, address: str) -> Tunnel:
        """With the same pin and token. It stays open, so a renumbering interrupts no call."""
        if address not in self._tunnels:
            client = HttpClient(
                parse_address(address),
                self._pin,
                token=self._client.token,
                deadline_scale=self._scale,
                peer=self.peer.name,
                keepalive_s=KEEPALIVE_S * self._scale,
            )
            self._tunnels[address] = Tunnel(client, self.peer.name, self._scale)
        return self._tunnels[address]

    def trusting(self, fingerprint: str) -> "Link":
        """Another link of its kind to the same host, with the same token."""
        peer = replace(self.peer, fingerprint=fingerprint, next_fingerprint=None)
        return type(self)(peer, self._client.token, self._scale)

    async def call(self, operation: Operation[Req, Rep], request: Req) -> Rep:
        return await self._send(operation, lambda client: client.call(operation, request))

    async def call_within(
        self, seconds: float, operation: Operation[Req, Rep], request: Req
    ) -> Rep:
        """Sooner than the operation's own deadline."""
        try:
            async with asyncio.timeout(seconds):
                return await self.call(operation, request)
        except TimeoutError:
            raise Timeout(f"{self.peer.name} did not answer in {seconds:g} s.") from None

    async def upload(
        self, operation: Operation[Req, Rep], request: Req, body: AsyncIterable[bytes]
    ) -> Rep:
        return await self._send(operation, lambda client: client.upload(operation, request, body))

    async def open_socket(
        self, operation: Operation[Req, Rep], request: Req
    ) -> aiohttp.ClientWebSocketResponse:
        return await self._send(operation, lambda client: client.open_socket(operation, request))

    async def close(self) -> None:
        self.closed, self.tunnel = True, None
        for client in (self._client, *(each.client for each in self._tunnels.values())):
            await client.close()

    async def _send(
        self, operation: Operation[Req, Rep], send: Callable[[HttpClient], Awaitable[T]]
    ) -> T:
        with self._guarded(operation):
            if self.tunnel:
                return await self.tunnel.carry(operation, send, self._client)
            return await send(self._client)

    @contextmanager
    def _guarded(self, operation: Operation[Req, Rep]) -> Iterator[None]:
        if self.terminal and operation.permission != PUBLIC:
            raise error_from_code(self.terminal.code, self.terminal.detail)
        try:
            yield
        except Unauthenticated:
            raise HostAuth(
                f"{self.peer.name} refused this controller's token. Pair it again."
            ) from None


class Links:
    def __init__(self) -> None:
        self._links: dict[HostId, Link] = {}

    def __iter__(self) -> Iterator[Link]:
        return iter(list(self._links.values()))

    def get(self, id: HostId) -> Link:
        if id not in self._links:
            raise NotFound("That host is not paired with this controller.")
        return self._links[id]

    async def add(self, link: Link) -> None:
        replaced = self._links.get(link.peer.id)
        self._links[link.peer.id] = link
        if replaced:
            await replaced.close()

    async def remove(self, id: HostId) -> None:
        if link := self._links.pop(id, None):
            await link.close()


@dataclass(frozen=True)
class Brisk:
    """Calls a host by whatever link it has then, and waits `seconds` at most."""

    links: Links
    host: HostId
    seconds: float

    async def call(self, operation: Operation[Req, Rep], request: Req) -> Rep:
        return await self.links.get(self.host).call_within(self.seconds, operation, request)
