"""Whether another estate's controller lives: by its own word, and by its hosts'."""

import asyncio
import random
from contextlib import suppress
from uuid import UUID

from moorage_commandd.far.hosts import FarHosts
from moorage_commandd.federation.estates import Estates
from moorage_core.api.doors import WitnessApi
from moorage_core.contracts.common import EstateId, Nothing
from moorage_core.errors import MoorageError

_ASKED_AT_ONCE = 5
_PATIENCE_S = 8
"""Enough to give up on the mesh, and try the host's door."""
_LATELY_S = 10
"""Hosts are polled every two."""


class Prober:
    def __init__(self, estates: Estates, hosts: FarHosts, id: EstateId, scale: float) -> None:
        self._estates = estates
        self._hosts = hosts
        self._id = id
        self._scale = scale
        self._vouched: list[UUID] = []

    async def direct(self) -> bool:
        try:
            await self._estates.probe(self._id)
        except MoorageError:
            return False
        return True

    async def through_hosts(self) -> bool:
        """It asks the host that vouched last, and a few others by chance."""
        hosts = [each.id for each in self._estates.get(self._id).card.nodes if each.kind == "host"]
        asked = list({*self._vouched[:1], *random.sample(hosts, min(len(hosts), _ASKED_AT_ONCE))})
        answers = await asyncio.gather(*map(self._vouches, asked))
        self._vouched = [host for host, yes in zip(asked, answers, strict=True) if yes]
        return bool(self._vouched)

    async def _vouches(self, host: UUID) -> bool:
        with suppress(MoorageError, TimeoutError):
            async with asyncio.timeout(_PATIENCE_S * self._scale):
                heard = await self._hosts.call(self._id, host, WitnessApi.last_polled, Nothing())
            return heard.ago_s is not None and heard.ago_s < _LATELY_S * self._scale
        return False
