"""What the controllers of two estates send each other. All are records, so releases can differ."""

from typing import Annotated, Any
from uuid import UUID

from msgspec import Meta

from moorage_core.contracts.common import EstateId, Label, Record, Text
from moorage_core.contracts.estates import Card, ShownFingerprint

Count = Annotated[int, Meta(ge=0, lt=2**62)]
Token = Annotated[
    str, Meta(pattern=r"^mre_[A-Za-z0-9_-]{43}$", max_length=47, description="a token")
]


class Challenge(Record, frozen=True, kw_only=True):
    nonce: UUID


class Proof(Record, frozen=True, kw_only=True):
    """Signed with the estate key, together with the nonce. Only a restore raises `generation`."""

    id: EstateId
    generation: Count
    fingerprint: ShownFingerprint
    signature: Text


class Application(Record, frozen=True, kw_only=True):
    """`secret` is the invitation's. The inviter is to call at `address`, with `token`."""

    secret: Text
    card: Card
    address: Text
    key: Text
    token: Token


class Admission(Record, frozen=True, kw_only=True):
    card: Card
    token: Token


class Greeting(Record, frozen=True, kw_only=True):
    """Within one `run` of the sender, the card with the higher `number` is the later one."""

    card: Card
    run: UUID
    number: Count
    generation: Count


class Greeted(Record, frozen=True, kw_only=True):
    """With no greeting in return, the caller has been detached."""

    greeting: Greeting | None


class Relayed(Record, frozen=True, kw_only=True):
    """`path` is the route's, with its placeholders. `fields` hold their values, with the rest."""

    user: Label
    method: Text
    path: Text
    fields: dict[str, Any]
