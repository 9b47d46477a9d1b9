"""Invitations: the text that an operator carries over, and the open ones in the database."""

import base64
from typing import Annotated
from uuid import UUID

import msgspec

from moorage_commandd.database import Queries, as_json
from moorage_commandd.federation import addresses
from moorage_core.contracts.common import Done, EstateId, Text
from moorage_core.contracts.estates import Invitation, InvitationRef, Invitations, Invite
from moorage_core.contracts.tasks import Paged
from moorage_core.errors import Conflict, Invalid, NotFound
from moorage_core.passwords import hash_secret

MOST_OPEN = 100
_PREFIX = "moorage-invitation-"
_AROUND = "\"'`<>\u2018\u2019\u201c\u201d"
_IS_OPEN = "expires_at > now() AND generation = (SELECT generation FROM controller)"
_OPEN = f"SELECT * FROM invitations WHERE {_IS_OPEN}"
_Digest = Annotated[bytes, msgspec.Meta(min_length=32, max_length=32)]


class Letter(msgspec.Struct, frozen=True, array_like=True):
    """What an invitation says. A later release may add to its end."""

    id: EstateId
    address: Text
    fingerprint: _Digest
    key: _Digest
    secret: Text


def write(letter: Letter) -> str:
    packed = msgspec.msgpack.Encoder(uuid_format="bytes").encode(letter)
    return _PREFIX + base64.urlsafe_b64encode(packed).decode().rstrip("=")


def read(text: str) -> Letter:
    """Mail and chat fold long lines, and add quotes."""
    bare = "".join(text.split()).strip(_AROUND)
    if not bare.startswith(_PREFIX):
        raise Invalid(f"That is not an invitation: one begins with {_PREFIX}.")
    try:
        packed = base64.urlsafe_b64decode(bare.removeprefix(_PREFIX) + "==")
        letter = msgspec.msgpack.decode(packed, type=Letter)
        return msgspec.structs.replace(letter, address=addresses.parse(letter.address))
    except (ValueError, msgspec.DecodeError, RecursionError, Invalid):
        raise Invalid("The invitation is cut short or damaged. Copy all of it again.") from None


async def add(queries: Queries, request: Invite, address: str, secret: str, by: str) -> Invitation:
    await queries.execute(f"DELETE FROM invitations WHERE NOT ({_IS_OPEN})")
    made = await queries.row(
        Invitation,
        f"""INSERT INTO invitations (secret_hash, generation, address, consent, made_by, expires_at)
        SELECT %(hash)s, generation, %(address)s, %(consent)s, %(by)s,
            now() + make_interval(secs => %(seconds)s)
        FROM controller WHERE (SELECT count(*) FROM invitations) < {MOST_OPEN} RETURNING *""",
        {
            "hash": hash_secret(secret),
            "address": address,
            "consent": as_json(request.consent),
            "by": by,
            "seconds": request.expires_in_s,
        },
    )
    if made is None:
        raise Conflict(f"{MOST_OPEN} invitations are open already. Withdraw one first.")
    return made


async def find(queries: Queries, secret: str) -> Invitation | None:
    sql = f"{_OPEN} AND secret_hash = %(hash)s"
    return await queries.row(Invitation, sql, {"hash": hash_secret(secret)})


async def spend(queries: Queries, id: UUID) -> bool:
    """True for one caller at most."""
    sql = f"DELETE FROM invitations WHERE id = %(id)s AND {_IS_OPEN}"
    return bool(await queries.execute(sql, {"id": id}))


async def list_open(queries: Queries, request: Paged) -> Invitations:
    items, total = await queries.page(Invitation, _OPEN, "expires_at, id", request)
    return Invitations(items=items, total=total)


async def withdraw(queries: Queries, ref: InvitationRef) -> Done:
    if not await spend(queries, ref.id):
        raise NotFound(f"There is no open invitation {ref.id}. It may have been used.")
    return Done()
