"""Tries the paths to other nodes with real traffic: a TLS handshake, and echoes of every size."""

import asyncio
import socket
from contextlib import suppress
from ipaddress import IPv4Address, IPv6Address

from moorage_core.contracts.mesh import ProbedPath, ProbedPaths, ProbePaths
from moorage_core.echoes import largest_to, open_wire
from moorage_core.errors import Invalid, MoorageError
from moorage_core.http.fingerprints import fetch_fingerprint
from moorage_core.network_settings import unicast

# Long enough for an estate on another continent.
_ECHO_S, _CONNECT_S = 0.5, 4
_IP_MTU, _IPV6_MTU, _LARGEST = 14, 24, 9000


async def probe_paths(request: ProbePaths, deadline_scale: float) -> ProbedPaths:
    peers = [unicast(each) for each in request.addresses]
    if None in peers:
        wrong = request.addresses[peers.index(None)]
        raise Invalid(f"{wrong[:60]!r} is not another machine's address.")
    probes = (_probe(each, deadline_scale) for each in peers if each)
    return ProbedPaths(items=await asyncio.gather(*probes))


async def _probe(peer: IPv4Address | IPv6Address, scale: float) -> ProbedPath:
    (mtu, works), failure = await asyncio.gather(_echo(peer, scale), _connect(str(peer), scale))
    return ProbedPath(mtu=mtu, works=works, failure=failure)


async def _echo(peer: IPv4Address | IPv6Address, scale: float) -> tuple[int, int]:
    option = (socket.IPPROTO_IP, _IP_MTU) if peer.version == 4 else (socket.IPPROTO_IPV6, _IPV6_MTU)
    mtu = 0
    with suppress(OSError), open_wire(peer.version) as wire:
        wire.connect((str(peer), 0))  # So it hears that peer alone.
        mtu = min(wire.getsockopt(*option), _LARGEST)
        return mtu, await largest_to(wire, str(peer), mtu, _ECHO_S * scale)
    return mtu, 0


async def _connect(peer: str, scale: float) -> str:
    try:
        await fetch_fingerprint(peer, 443, _CONNECT_S * scale)
    except MoorageError as error:
        return str(error)
    return ""
