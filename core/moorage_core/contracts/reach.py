"""Reach: the credentials by which one estate powers and enters another's guests."""

from datetime import datetime
from typing import Annotated, Any
from uuid import UUID

from msgspec import Meta, Struct, defstruct, field

from moorage_core.contracts.common import EstateId, Label, Record, Request, VmId
from moorage_core.contracts.tasks import AuditOutcome

MAX_SHARED_BYTES = 256 * 1024
USES_AT_ONCE = 500


def extended(kind: type[Struct], name: str, of: object) -> type[Any]:
    """That request, with one more field."""
    about = {"__doc__": kind.__doc__}
    return defstruct(
        f"{kind.__name__}With{name.title()}",
        [(name, of)],  # type: ignore[list-item]
        bases=(kind,),
        namespace=about,
        frozen=True,
        kw_only=True,
    )


class ReachCard(Record, frozen=True, kw_only=True):
    """The fingerprint of the CA that signs this estate's bundles, and the newest one's version."""

    authority: str = ""
    version: int = 0


class Bundle(Record, frozen=True, kw_only=True):
    """`shared` is what explicit switches add, each under a few words that say what it is."""

    issuer: EstateId
    holder: EstateId
    version: Annotated[int, Meta(ge=0, lt=2**62)]
    token: Annotated[str, Meta(pattern=r"^[!-~]{1,128}\Z")]
    expires_at: Annotated[datetime, Meta(tz=True)]
    shared: dict[str, str] = field(default_factory=dict)


class SignedBundle(Record, frozen=True, kw_only=True):
    """`content` is a `Bundle` in JSON. The host that serves it cannot change it."""

    content: bytes
    authority: str
    signature: bytes


class Honoured(Record, frozen=True, kw_only=True):
    token_hash: str
    until: Annotated[datetime, Meta(tz=True)]


class HolderRef(Request, frozen=True, kw_only=True):
    estate: EstateId


class Grant(HolderRef, frozen=True, kw_only=True):
    """The controller runs in a VM with one of `controller_macs`, or in one of `controller_vms`."""

    name: str
    version: int
    bundle: SignedBundle
    honoured: list[Honoured]
    controller_macs: list[str]
    controller_vms: list[VmId]


class Use(Record, frozen=True, kw_only=True):
    """An entry for the audit record. `id` names it on its host."""

    id: str
    request_id: UUID
    at: datetime
    estate: EstateId
    actor: str
    source: str
    action: str
    outcome: AuditOutcome
    detail: str


class Granted(Record, frozen=True, kw_only=True):
    """The version of each grant that a host holds, and the oldest uses that it keeps.

    While it is `busy`, the outcome of some use is still to come.
    """

    versions: dict[EstateId, int]
    uses: list[Use]
    busy: bool = False


class ForgetUses(Request, frozen=True, kw_only=True):
    ids: Annotated[list[Label], Meta(max_length=USES_AT_ONCE)]


class ReachHolder(Record, frozen=True, kw_only=True):
    """`hosts_behind` have not been seen to hold its present credentials."""

    id: EstateId
    name: str
    minted_at: datetime
    renews_at: datetime
    last_used_at: datetime | None
    shared: list[str]
    hosts_behind: list[str]


class HeldReach(Record, frozen=True, kw_only=True):
    """`expires_at` is absent until the credentials have been fetched, and `problem` says why."""

    id: EstateId
    name: str
    expires_at: datetime | None
    shared: list[str]
    problem: str


class ReachReport(Record, frozen=True, kw_only=True):
    """`hosts_to_drop` may still hold credentials that were withdrawn while they were away."""

    holders: list[ReachHolder]
    held: list[HeldReach]
    hosts_to_drop: list[str]
