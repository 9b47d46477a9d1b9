"""The bundles that other estates minted for this one, as fetched from their hosts."""

import asyncio
import random
from collections.abc import Awaitable, Callable
from uuid import UUID

import msgspec

from moorage_commandd.database import Database
from moorage_commandd.far import bundles
from moorage_commandd.federation.estates import Estates, Joined
from moorage_commandd.sealing import Sealer
from moorage_core.contracts.common import EstateId
from moorage_core.contracts.reach import Bundle, SignedBundle
from moorage_core.errors import Forbidden
from moorage_core.failures import as_moorage_error

Fetch = Callable[[EstateId, UUID], Awaitable[SignedBundle]]

_ASKED_AT_ONCE = 3


class _Row(msgspec.Struct):
    estate_id: EstateId
    sealed_bundle: bytes


def require_reach(estate: Joined) -> None:
    if not estate.agreed.reach:
        side = estate.name if estate.ours.reach else "this estate"
        raise Forbidden(
            f"The guests of {estate.name} cannot be managed from here, since {side} has not "
            "consented to managing together."
        )


class Holding:
    def __init__(self, database: Database, sealer: Sealer, estates: Estates, fetch: Fetch) -> None:
        self._database = database
        self._sealer = sealer
        self._estates = estates
        self._fetch = fetch
        self._turn = asyncio.Lock()
        self.bundles: dict[EstateId, Bundle] = {}
        self.problems: dict[EstateId, str] = {}

    async def load(self) -> None:
        for row in await self._database.rows(_Row, "SELECT * FROM reach_held"):
            if text := self._sealer.unseal(row.estate_id, row.sealed_bundle):
                self.bundles[row.estate_id] = msgspec.json.decode(text, type=Bundle)
        await self.drop_the_withdrawn()

    async def drop_the_withdrawn(self) -> None:
        async with self._turn:
            ids = [each.id for each in self._estates.all() if each.agreed.reach]
            self.bundles = {id: each for id, each in self.bundles.items() if id in ids}
            self.problems = {id: each for id, each in self.problems.items() if id in ids}
            sql = "DELETE FROM reach_held WHERE estate_id <> ALL(%(ids)s::uuid[])"
            await self._database.execute(sql, {"ids": ids})

    async def token(self, estate: EstateId, host: UUID, refused: bool) -> str:
        """A host that has `refused` the present one is asked for a newer."""
        require_reach(self._estates.get(estate))
        held = self.bundles.get(estate)
        return (held if held and not refused else await self._take(estate, host)).token

    async def catch_up(self) -> None:
        """With the version on each estate's card. Any of its hosts may be away."""
        asks = []
        for estate in self._estates.all():
            held = self.bundles.get(estate.id)
            if estate.agreed.reach and (not held or held.version != estate.card.reach.version):
                hosts = [node.id for node in estate.card.nodes if node.kind == "host"]
                some = random.sample(hosts, min(len(hosts), _ASKED_AT_ONCE))
                asks += [self._try(estate.id, host) for host in some]
        await asyncio.gather(*asks)

    async def _try(self, estate: EstateId, host: UUID) -> None:
        try:
            await self._take(estate, host)
        except Exception as raised:
            self.problems[estate] = str(as_moorage_error(raised))

    async def _take(self, id: EstateId, host: UUID) -> Bundle:
        signed = await self._fetch(id, host)
        async with self._turn:
            estate, held = self._estates.get(id), self.bundles.get(id)
            require_reach(estate)
            offered = bundles.opened(signed, estate.card, self._estates.id)
            if offered != held and bundles.supersedes(offered, held, estate.card.reach.version):
                await self._database.execute(
                    """INSERT INTO reach_held VALUES (%(id)s, %(sealed)s)
                    ON CONFLICT (estate_id) DO UPDATE SET sealed_bundle = excluded.sealed_bundle""",
                    {"id": id, "sealed": self._sealer.seal(id, signed.content.decode())},
                )
                self.bundles[id] = offered
            return offered
