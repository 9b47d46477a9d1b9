"""The credentials that this estate gives to each that may manage its guests."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from datetime import UTC, datetime
from typing import Any

import msgspec
from msgspec.structs import replace

from moorage_commandd import audit
from moorage_commandd.database import Database, as_json
from moorage_commandd.far import bundles
from moorage_commandd.federation.estates import Estates, Joined
from moorage_commandd.ha.own_vm import own_macs
from moorage_commandd.mobility.authority import Authority
from moorage_commandd.sealing import Sealer
from moorage_core.contracts.common import EstateId, VmId
from moorage_core.contracts.estates import Card
from moorage_core.contracts.reach import MAX_SHARED_BYTES, Bundle, Grant, Honoured, ReachCard
from moorage_core.passwords import hash_secret, new_secret

Sharer = Callable[[EstateId], Awaitable[dict[str, str]]]


class Minted(msgspec.Struct, frozen=True):
    estate_id: EstateId
    sealed_token: bytes
    minted_at: datetime
    previous: Honoured | None = None
    last_used_at: datetime | None = None


class Minting:
    def __init__(
        self, database: Database, sealer: Sealer, estates: Estates, authority: Authority
    ) -> None:
        self._database = database
        self._sealer = sealer
        self._estates = estates
        self._authority = authority
        self._turn = asyncio.Lock()
        self._terms: dict[EstateId, tuple[Bundle, dict[str, Any]]] = {}
        self._version = 0
        self.sharers: list[Sharer] = []
        self.grants: dict[EstateId, Grant] = {}

    def shared_with(self, estate: EstateId) -> list[str]:
        return sorted(self._terms[estate][0].shared)

    async def write_card(self, card: Card, to: EstateId) -> Card:
        version = self.grants[to].version if to in self.grants else 0
        return replace(
            card, reach=ReachCard(authority=self._authority.fingerprint, version=version)
        )

    async def stored(self) -> dict[EstateId, Minted]:
        rows = await self._database.rows(Minted, "SELECT * FROM reach_minted")
        return {each.estate_id: each for each in rows}

    async def bring_up_to_date(self) -> None:
        """Withdraws first, so that no later failure keeps an estate's reach alive."""
        async with self._turn:
            holders = {each.id: each for each in self._estates.all() if each.agreed.reach}
            for id in self.grants.keys() - holders.keys():
                name = self.grants.pop(id).name
                del self._terms[id]
                what = f"Withdraw the reach of {name}"
                await audit.record_own(self._database, "reach.withdraw", "succeeded", what)
            sql = "DELETE FROM reach_minted WHERE estate_id <> ALL(%(ids)s::uuid[])"
            await self._database.execute(sql, {"ids": list(holders)})
            stored = await self.stored()
            for id, holder in holders.items():
                await self._compose(holder, stored.get(id))

    async def _compose(self, holder: Joined, minted: Minted | None) -> None:
        token = minted and self._sealer.unseal(holder.id, minted.sealed_token)
        if not minted or not token or datetime.now(UTC) >= minted.minted_at + bundles.RENEWAL:
            previous = _honoured(token, minted) if minted and token else None
            token = new_secret("mrr")
            minted = await self._mint(holder, token, previous)
        shared: dict[str, str] = {}
        for sharer in self.sharers:
            shared |= await sharer(holder.id)
        if len(msgspec.json.encode(shared)) > MAX_SHARED_BYTES:
            shared = {"nothing, since it comes to more than 256 KiB": ""}
        now = _honoured(token, minted)
        bundle = Bundle(
            issuer=self._estates.id,
            holder=holder.id,
            version=0,
            token=token,
            expires_at=now.until,
            shared=shared,
        )
        sql = "SELECT ha_controller_vm AS id FROM clusters WHERE ha_controller_vm IS NOT NULL"
        named = await self._database.rows(dict[str, VmId], sql)
        terms: dict[str, Any] = {
            "name": holder.name,
            "honoured": [now, minted.previous] if minted.previous else [now],
            "controller_macs": own_macs(),
            "controller_vms": sorted(each["id"] for each in named),
        }
        if self._terms.get(holder.id) == (bundle, terms):
            return
        self._version = version = max(self._version + 1, time.time_ns() // 1000)
        signed = bundles.sign(replace(bundle, version=version), self._authority)
        self.grants[holder.id] = Grant(estate=holder.id, version=version, bundle=signed, **terms)
        self._terms[holder.id] = bundle, terms
        self._estates.announce()

    async def _mint(self, holder: Joined, token: str, previous: Honoured | None) -> Minted:
        minted = Minted(holder.id, self._sealer.seal(holder.id, token), datetime.now(UTC), previous)
        async with audit.attempt(self._database, "reach.mint", f"Mint reach for {holder.name}"):
            await self._database.execute(
                """INSERT INTO reach_minted (estate_id, sealed_token, minted_at, previous)
                VALUES (%(estate_id)s, %(sealed_token)s, %(minted_at)s, %(previous)s)
                ON CONFLICT (estate_id) DO UPDATE SET sealed_token = excluded.sealed_token,
                    minted_at = excluded.minted_at, previous = excluded.previous""",
                msgspec.structs.asdict(minted) | {"previous": as_json(previous)},
            )
        return minted


def _honoured(token: str, minted: Minted) -> Honoured:
    return Honoured(token_hash=hash_secret(token), until=minted.minted_at + bundles.LIFETIME)
