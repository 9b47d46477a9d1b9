"""Carries a package to a host, and an export from one."""

import asyncio
from collections.abc import AsyncIterable, AsyncIterator
from dataclasses import dataclass

from aiohttp import WSCloseCode

from moorage_commandd.links import Link
from moorage_core.api.host import HostApi
from moorage_core.contracts.imports import JobStream
from moorage_core.errors import Unreachable
from moorage_core.http.relay import messages

_SIGN_OF_LIFE_S = 5


@dataclass(frozen=True)
class LinkCarrier:
    link: Link

    async def send(self, job: JobStream, body: AsyncIterable[bytes]) -> None:
        await self.link.upload(HostApi.send_package, job, body)

    async def fetch(self, job: JobStream) -> AsyncIterator[bytes]:
        clock = asyncio.get_running_loop().time
        async with await self.link.open_socket(HostApi.fetch_export, job) as socket:
            heard_at = clock()
            async for chunk in messages(socket):
                yield chunk
                # On a slow download, the host's pings wait too long behind its data.
                if clock() - heard_at > _SIGN_OF_LIFE_S:
                    await socket.pong()
                    heard_at = clock()
            if socket.close_code != WSCloseCode.OK:
                raise Unreachable(f"The connection to {self.link.peer.name} broke.")
