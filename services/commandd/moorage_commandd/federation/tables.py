"""The joined estates, and the detached ones, in the database."""

from datetime import datetime

import msgspec

from moorage_commandd.database import Queries, as_json
from moorage_commandd.federation.addresses import Contact
from moorage_commandd.federation.joined import UNHEARD, Joined
from moorage_commandd.sealing import Sealer
from moorage_core.contracts.common import EstateId
from moorage_core.contracts.estates import Card, Consent

DETACHED_KEPT = 1000


class _Row(msgspec.Struct):
    id: EstateId
    name: str
    token_hash: str
    sealed_token: bytes
    ours: Consent
    contact: Contact
    card: str
    heard_at: datetime | None


async def load(queries: Queries, sealer: Sealer) -> list[Joined]:
    return [
        Joined(
            card=msgspec.json.decode(row.card, type=Card),
            ours=row.ours,
            heard_at=row.heard_at,
            silent=UNHEARD,
            label=row.name,
            contact=row.contact,
            token=sealer.unseal(row.id, row.sealed_token) or "",
            token_hash=row.token_hash,
        )
        for row in await queries.rows(_Row, "SELECT * FROM estates")
    ]


async def save(queries: Queries, sealer: Sealer, joined: Joined) -> None:
    await queries.execute(
        """INSERT INTO estates (id, name, token_hash, sealed_token, ours, contact, card, heard_at)
        VALUES (%(id)s, %(name)s, %(hash)s, %(token)s, %(ours)s, %(contact)s, %(card)s, %(heard)s)
        ON CONFLICT (id) DO UPDATE SET name = excluded.name, ours = excluded.ours,
            token_hash = excluded.token_hash, sealed_token = excluded.sealed_token,
            contact = excluded.contact, card = excluded.card""",
        {
            "id": joined.id,
            "name": joined.name,
            "hash": joined.token_hash,
            "token": sealer.seal(joined.id, joined.token),
            "ours": as_json(joined.ours),
            "contact": as_json(joined.contact),
            "card": msgspec.json.encode(joined.card).decode(),
            "heard": joined.heard_at,
        },
    )


async def note_heard(queries: Queries, id: EstateId, at: datetime) -> None:
    sql = "UPDATE estates SET heard_at = %(at)s WHERE id = %(id)s"
    await queries.execute(sql, {"id": id, "at": at})


async def bury(queries: Queries, token_hash: str) -> None:
    await queries.execute(
        f"""WITH gone AS (DELETE FROM estates WHERE token_hash = %(hash)s),
            old AS (DELETE FROM detached_estates WHERE token_hash IN
                (SELECT token_hash FROM detached_estates ORDER BY at DESC OFFSET {DETACHED_KEPT}))
        INSERT INTO detached_estates VALUES (%(hash)s) ON CONFLICT DO NOTHING""",
        {"hash": token_hash},
    )


async def is_buried(queries: Queries, token_hash: str) -> bool:
    sql = "SELECT true FROM detached_estates WHERE token_hash = %(hash)s"
    return bool(await queries.value(sql, {"hash": token_hash}))
