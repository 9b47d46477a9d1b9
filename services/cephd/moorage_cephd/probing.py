"""Times round trips to the monitors' port. A node with no monitor answers with a reset."""

import asyncio
import socket
import statistics
import time
from contextlib import suppress

from moorage_cephd.settings import MONITOR_PORT
from moorage_core.contracts.ceph import Probe, RoundTrip, RoundTrips
from moorage_core.errors import Invalid
from moorage_core.network_settings import unicast
from moorage_core.routing import family_of

_TRIES = 5
_PATIENCE_S = 1.5


def checked(address: str) -> str:
    found = unicast(address)
    if found is None:
        raise Invalid(f"{address} is not the address of one machine.")
    return str(found)


async def probe(request: Probe, deadline_scale: float) -> RoundTrips:
    addresses = [checked(each) for each in request.addresses]
    times = await asyncio.gather(*(median_ms(a, MONITOR_PORT, deadline_scale) for a in addresses))
    return RoundTrips(
        items=[RoundTrip(address=a, ms=ms) for a, ms in zip(request.addresses, times, strict=True)]
    )


async def median_ms(address: str, port: int, deadline_scale: float) -> float | None:
    times = []
    for attempt in range(_TRIES):
        with suppress(OSError), socket.socket(family_of(address)) as trial:
            trial.setblocking(False)
            began = time.perf_counter()
            with suppress(ConnectionRefusedError):
                async with asyncio.timeout(_PATIENCE_S * deadline_scale):
                    await asyncio.get_running_loop().sock_connect(trial, (address, port))
            times.append((time.perf_counter() - began) * 1000)
        if attempt and not times:
            return None
    return round(statistics.median(times), 3)
