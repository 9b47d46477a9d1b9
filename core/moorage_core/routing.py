"""What the kernel's routing table says."""

import socket

_ANY_PORT = 9


def family_of(address: str) -> socket.AddressFamily:
    return socket.AF_INET6 if ":" in address else socket.AF_INET


def own_address(towards: str) -> str | None:
    """Connecting a datagram socket only asks the routing table, and sends nothing."""
    try:
        with socket.socket(family_of(towards), socket.SOCK_DGRAM) as probe:
            probe.connect((towards, _ANY_PORT))
            return str(probe.getsockname()[0])
    except OSError:
        return None
