"""Where a node's WireGuard packets go. Names are looked up here, so that no node depends on DNS."""

import asyncio
import socket
from contextlib import suppress

from moorage_commandd.mesh.admission import join_endpoint
from moorage_core.contracts.mesh import PORT
from moorage_core.errors import Invalid
from moorage_core.http.trust import parse_address
from moorage_core.network_settings import unicast

_LOOK_UP_S = 3


def parse_endpoint(text: str) -> tuple[str, int]:
    """A name or an IP address, with a port or without."""
    bare = text.strip()
    try:
        url = parse_address(bare)
    except Invalid:
        url = None
    if url is None or "/" in bare:
        raise Invalid(
            f"{text!r} is not an endpoint. Give a name or an IP address, with a UDP port unless "
            f"that is {PORT}, such as 203.0.113.7:51821."
        )
    has_port = "]:" in bare or bare.count(":") == 1
    return url.raw_host or "", int(bare.rpartition(":")[2] or PORT) if has_port else PORT


async def look_up(name: str) -> str:
    """One machine's address, or nothing. Of several, the same one each time."""
    if address := unicast(name):
        return str(address)
    with suppress(OSError, UnicodeError):
        async with asyncio.timeout(_LOOK_UP_S):
            found = await asyncio.get_running_loop().getaddrinfo(name, None, type=socket.SOCK_DGRAM)
        usable = [(kind, str(at[0])) for kind, _, _, _, at in found if unicast(str(at[0]))]
        return min(usable)[1] if usable else ""
    return ""


async def look_up_endpoint(text: str) -> str:
    name, port = parse_endpoint(text)
    address = await look_up(name)
    return address and join_endpoint(address, port)


async def address_in(url: str) -> str:
    return await look_up(parse_address(url).raw_host or "")
