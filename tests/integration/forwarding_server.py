"""Forwards a port to a controller: as it comes, or from plain http. Run inside a lab's peer."""

import asyncio
import ssl
import sys
from contextlib import suppress


async def copy(reader, writer):
    with suppress(OSError):
        while data := await reader.read(65536):
            writer.write(data)
            await writer.drain()
    writer.close()


async def main(address, port, target, scheme):
    tls = ssl._create_unverified_context() if scheme == "http" else None

    async def forward(reader, writer):
        replies, requests = await asyncio.open_connection(target, 443, ssl=tls)
        await asyncio.gather(copy(reader, requests), copy(replies, writer))

    server = await asyncio.start_server(forward, address, int(port))
    print("forwarding", flush=True)
    await server.serve_forever()


asyncio.run(main(*sys.argv[1:]))
