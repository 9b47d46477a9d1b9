"""The largest packet that reaches another host's migration adapter."""

import socket
from ipaddress import ip_interface

from moorage_core.contracts.switching import MeasurePath, PathMtu
from moorage_core.echoes import WAIT_S, largest, largest_to, open_wire
from moorage_core.errors import Conflict, Failed, Invalid
from moorage_core.network_settings import unicast
from moorage_netd import names
from moorage_netd.layout import Layout

__all__ = ["largest", "measure"]


async def measure(layout: Layout, request: MeasurePath, deadline_scale: float) -> PathMtu:
    adapter, peer = layout.migration_adapter, unicast(request.address)
    if peer is None:
        raise Invalid(f"{request.address[:60]!r} is not one machine's address.")
    if adapter is None:
        raise Conflict("This host has no migration adapter.")
    own, mtu = ip_interface(adapter.address), layout.mtu(adapter.network_id)
    if peer not in own.network:  # An adapter has no gateway.
        return PathMtu(mtu=mtu, works=0)
    try:
        with open_wire(own.version) as wire:
            device = names.adapter(adapter.id).encode()
            wire.setsockopt(socket.SOL_SOCKET, socket.SO_BINDTODEVICE, device)
            wire.bind((str(own.ip), 0))
            works = await largest_to(wire, str(peer), mtu, WAIT_S * deadline_scale)
            return PathMtu(mtu=mtu, works=works)
    except OSError as error:
        raise Failed(f"The migration adapter cannot send: {error.strerror}.") from None
