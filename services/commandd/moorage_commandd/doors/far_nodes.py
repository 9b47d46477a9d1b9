"""Other estates' nodes: where they call our doors from, and how we call theirs."""

import asyncio
import socket
import ssl
import time
from contextlib import suppress
from functools import lru_cache
from uuid import UUID

from yarl import URL

from moorage_commandd.dns.records import parse_name
from moorage_commandd.federation.estates import Estates
from moorage_commandd.sign_in.trust import trusting
from moorage_core.contracts.common import EstateId
from moorage_core.contracts.doors import DOOR_PORT, MAX_ADMITTED
from moorage_core.errors import Invalid
from moorage_core.network_settings import unicast
from moorage_core.public.own_certificate import name_in
from moorage_core.tls.names import is_address

_KEPT_S, _PATIENCE_S = 300, 3


class Resolver:
    """A name that stops resolving keeps its last addresses."""

    def __init__(self) -> None:
        self._known: dict[str, tuple[float, list[str]]] = {}

    def fresh(self, address: str) -> list[str] | None:
        until, found = self._known.get(address, (0, []))
        return found if time.monotonic() < until else None

    async def of(self, address: str) -> list[str]:
        _, found = self._known.get(address, (0, []))
        with suppress(Invalid, OSError, UnicodeError):
            listed = [name := name_in(address)]
            if not is_address(name):
                asking = asyncio.get_running_loop().getaddrinfo(name, 0, type=socket.SOCK_STREAM)
                listed = [str(each[4][0]) for each in await asyncio.wait_for(asking, _PATIENCE_S)]
            found = [each for each in listed if unicast(each)]
        self._known[address] = time.monotonic() + _KEPT_S, found
        return found


async def admitted_nodes(estates: Estates, resolver: Resolver) -> list[str]:
    given = {node.address for joined in estates.all() for node in joined.card.nodes}
    given |= {str(joined.address) for joined in estates.all()}
    await asyncio.gather(*(resolver.of(each) for each in given if resolver.fresh(each) is None))
    return sorted({one for each in given for one in resolver.fresh(each) or []})[:MAX_ADMITTED]


def door_of(estates: Estates, estate: EstateId, host: UUID) -> tuple[URL, ssl.SSLContext] | None:
    doors = estates.get(estate).card.doors
    try:
        name = parse_name(doors.nodes.get(host, ""))
        return URL.build(scheme="https", host=name, port=DOOR_PORT), _trust(doors.issuers)
    except (Invalid, TypeError):
        return None


@lru_cache(maxsize=64)
def _trust(issuers: str) -> ssl.SSLContext:
    """The public CAs too: a renewal may come from another issuer while no card gets through."""
    context = trusting(issuers)
    context.load_default_certs()
    return context
