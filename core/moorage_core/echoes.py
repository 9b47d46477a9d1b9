"""The largest packet that reaches another machine, by unfragmented echoes."""

import asyncio
import secrets
import socket
import struct
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from functools import partial

_SMALLEST, _SIZES_AT_ONCE = 68, 12
# Together, the first tries outlast a lost ARP request, which is repeated after a second.
WAIT_S, _FIRST_TRIES = 0.2, 7
_IP_MTU_DISCOVER, _IPV6_MTU_DISCOVER = 10, 23
# Sets don't-fragment, and ignores what the kernel remembers of the path.
_PMTUDISC_PROBE = 3
_ECHO = struct.Struct("!BBHHH8s")


async def largest(mtu: int, echo: Callable[[Sequence[int]], Awaitable[int]]) -> int:
    """`echo` sends packets of these sizes, and returns the largest that came back, or 0."""
    works = 0
    for _ in range(_FIRST_TRIES):
        if works := await echo([mtu, _SMALLEST]):
            break
    ceiling = mtu
    while 0 < works < ceiling:
        step = -(-(ceiling - works) // _SIZES_AT_ONCE)
        sizes = range(ceiling, works, -step)
        works = max(works, await echo(sizes))
        ceiling = min((size - 1 for size in sizes if size > works), default=works)
    return works


def open_wire(version: int) -> socket.socket:
    """It needs CAP_NET_RAW."""
    family, protocol, level, option = (
        (socket.AF_INET, socket.IPPROTO_ICMP, socket.IPPROTO_IP, _IP_MTU_DISCOVER)
        if version == 4
        else (socket.AF_INET6, socket.IPPROTO_ICMPV6, socket.IPPROTO_IPV6, _IPV6_MTU_DISCOVER)
    )
    wire = socket.socket(family, socket.SOCK_RAW, protocol)
    wire.setblocking(False)
    wire.setsockopt(level, option, _PMTUDISC_PROBE)
    return wire


async def largest_to(wire: socket.socket, peer: str, mtu: int, wait_s: float) -> int:
    return await largest(mtu, partial(_echo, wire, peer, secrets.token_bytes(8), wait_s))


async def _echo(
    wire: socket.socket, peer: str, token: bytes, wait_s: float, sizes: Sequence[int]
) -> int:
    is_v4 = wire.family == socket.AF_INET
    ask, answer, ip_header = (8, 0, 20) if is_v4 else (128, 129, 40)
    ident = int.from_bytes(token[:2])
    for size in [*sizes, *sizes]:  # Twice, so that one lost packet is not taken for a limit.
        # The padding is zeros, and adds nothing to the sum. For IPv6, the kernel makes its own.
        total = int.from_bytes(_ECHO.pack(ask, 0, 0, ident, size, token)) % 0xFFFF
        packet = _ECHO.pack(ask, 0, -total % 0xFFFF, ident, size, token)
        with suppress(OSError):
            wire.sendto(packet.ljust(size - ip_header, b"\0"), (peer, 0))
    best = 0
    with suppress(TimeoutError):
        async with asyncio.timeout(wait_s):
            while best < max(sizes):
                reply = await asyncio.get_running_loop().sock_recv(wire, 128)
                reply = reply[(reply[0] & 0xF) * 4 :] if is_v4 else reply
                if len(reply) >= _ECHO.size:
                    kind, _, _, _, size, echoed = _ECHO.unpack_from(reply)
                    if (kind, echoed) == (answer, token) and size in sizes:
                        best = max(best, size)
                # A receive that finds a packet waiting does not yield, not even to the deadline.
                await asyncio.sleep(0)
    return best
