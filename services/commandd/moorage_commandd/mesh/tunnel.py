"""Calls to one host through the mesh, and the fall-back to its own address."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from typing import Any, TypeVar

from moorage_core.api.health import HealthApi
from moorage_core.api.leases import LeaseApi
from moorage_core.api.mesh import MeshApi
from moorage_core.api.operation import Operation
from moorage_core.contracts.mesh import Echo
from moorage_core.errors import MoorageError, Timeout, TlsPin, Unreachable
from moorage_core.http.client import HttpClient

T = TypeVar("T")

# Liveness, leases and the mesh's own repair never depend on the mesh.
_DIRECT = frozenset(op for api in (HealthApi, LeaseApi, MeshApi) for op in api.operations())
# Together, these leave a poll the time to be asked again before its report goes stale.
_SUSPECT_S, _ECHO_S = 1, 1.5
_FRESH_S = 0.25
_MISSES_FOR_A_CHANGE = 8
_SEVERAL_SEGMENTS = Echo(padding="." * 3000)


class Tunnel:
    def __init__(self, client: HttpClient, peer: str, deadline_scale: float) -> None:
        self.client = client
        self.up = False
        self._peer = peer
        self._scale = deadline_scale
        self._asking = asyncio.Lock()
        self._asked_at = float("-inf")

    async def answers(self) -> bool:
        """Callers that ask at once share one echo."""
        wanted_since = time.monotonic() - _FRESH_S * self._scale
        async with self._asking:
            if self._asked_at < wanted_since:
                self.up = await self._echo()
                self._asked_at = time.monotonic()
        return self.up

    async def carry(
        self,
        operation: Operation[Any, Any],
        send: Callable[[HttpClient], Awaitable[T]],
        direct: HttpClient,
    ) -> T:
        """A read is asked again directly. A change is sent once, so the way is tried first."""
        once = operation.changes_something
        if operation in _DIRECT or not self.up or (once and not await self.answers()):
            return await send(direct)
        try:
            return await self._watching(send(self.client), _MISSES_FOR_A_CHANGE if once else 1)
        except (Unreachable, TlsPin) as error:
            self.up = False
            # The pin is checked before a byte is sent, and only the host's own address may fail it.
            if once and isinstance(error, Unreachable):
                raise
        return await send(direct)

    async def _watching(self, sent: Awaitable[T], patience: int) -> T:
        """A cut tunnel is only silent, so a slow answer is told from a lost one by echoes."""
        call, misses = asyncio.ensure_future(sent), 0
        try:
            while not (await asyncio.wait([call], timeout=_SUSPECT_S * self._scale))[0]:
                misses = 0 if await self.answers() else misses + 1
                if misses >= patience and not call.done():
                    raise Unreachable(f"The mesh to {self._peer} broke before it had answered.")
            return call.result()
        finally:
            call.cancel()

    async def _echo(self) -> bool:
        try:
            async with asyncio.timeout(_ECHO_S * self._scale):
                await self.client.call(MeshApi.echo, _SEVERAL_SEGMENTS)
        except (TimeoutError, Timeout, Unreachable, TlsPin):
            return False
        except MoorageError:
            pass  # A refusal, too, came through the mesh.
        return True
