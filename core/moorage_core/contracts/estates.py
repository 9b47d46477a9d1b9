"""Estates, and what they tell each other of themselves."""

from datetime import datetime
from typing import Annotated, Literal
from uuid import UUID

from msgspec import Meta, field

from moorage_core.contracts.common import NO_CONTROLS, EstateId, Label, Record, Request, Text
from moorage_core.contracts.doors import DoorsCard
from moorage_core.contracts.mesh import MeshCard
from moorage_core.contracts.reach import ReachCard
from moorage_core.errors import Problem

MAX_ESTATES = 100
MAX_NODES = 1000
ShownFingerprint = Annotated[
    str,
    Meta(
        pattern=NO_CONTROLS + r"[0-9A-F]{2}(:[0-9A-F]{2}){31}$", description="a SHA-256 fingerprint"
    ),
]


class Consent(Record, frozen=True, kw_only=True):
    """Each holds only while both estates give it."""

    mesh: bool = False
    replicas: bool = False
    reach: bool = False


class Node(Record, frozen=True, kw_only=True):
    """A host's `id` is its host id, and a controller's is its estate's."""

    id: UUID
    name: Text
    kind: Literal["controller", "host"]
    address: Text
    fingerprint: ShownFingerprint
    next_fingerprint: ShownFingerprint | None = None


class Card(Record, frozen=True, kw_only=True):
    """What one estate tells one other. It holds no secret.

    `advertised` is where it asks to be called, and `calls_you_at` is where it calls the other.
    """

    id: EstateId
    name: Label
    consent: Consent
    nodes: Annotated[list[Node], Meta(max_length=MAX_NODES, description="at most 1000 nodes")]
    advertised: Text = ""
    calls_you_at: Text = ""
    mesh: MeshCard = field(default_factory=MeshCard)
    doors: DoorsCard = field(default_factory=DoorsCard)
    reach: ReachCard = field(default_factory=ReachCard)


class OwnEstate(Record, frozen=True, kw_only=True):
    """`address` is what invitations carry: the `advertised` one, or else the controller's own."""

    id: EstateId
    name: str
    address: str
    advertised: str


class EditOwnEstate(Request, frozen=True, kw_only=True):
    """An address to `advertise` must be https, and lead to this controller. Empty withdraws it."""

    name: Label | None = None
    advertise: Text | None = None


class Estate(Record, frozen=True, kw_only=True):
    """A joined estate. While it is `silent`, this is what it last said, at `heard_at`.

    Its `name` is unique here, and so may differ from the one that it has at home.
    """

    id: EstateId
    name: str
    address: str
    calls_us_at: str
    ours: Consent
    theirs: Consent
    agreed: Consent
    nodes: list[Node]
    silent: Problem | None
    heard_at: datetime | None
    warnings: list[str]


class Estates(Record, frozen=True, kw_only=True):
    items: list[Estate]
    total: int


class EstateRef(Request, frozen=True, kw_only=True):
    id: EstateId


class EditEstate(EstateRef, frozen=True, kw_only=True):
    """What is left out stays. A new `address` must lead to that estate's controller."""

    mesh: bool | None = None
    replicas: bool | None = None
    reach: bool | None = None
    address: Text | None = None


class Detached(Record, frozen=True, kw_only=True):
    """An estate that was not `told` learns of it at its next call."""

    told: bool
    warnings: list[str]


class Terms(Request, frozen=True, kw_only=True):
    """What this estate consents to, and the `address` at which the other is to call it."""

    mesh: bool = True
    replicas: bool = True
    reach: bool = False
    address: Text | None = None

    @property
    def consent(self) -> Consent:
        return Consent(mesh=self.mesh, replicas=self.replicas, reach=self.reach)


class Invite(Terms, frozen=True, kw_only=True):
    expires_in_s: Annotated[
        int, Meta(ge=1, le=7 * 86400, description="from 1 second to 7 days")
    ] = 3600


class JoinEstate(Terms, frozen=True, kw_only=True):
    secret_invitation: Annotated[str, Meta(max_length=2000, description="at most 2,000 characters")]


class Invitation(Record, frozen=True, kw_only=True):
    """One that has been neither used nor withdrawn, and has not expired."""

    id: UUID
    address: str
    consent: Consent
    made_by: str
    expires_at: datetime


class NewInvitation(Invitation, frozen=True, kw_only=True):
    """`invitation` is shown this once. Whoever has it can join."""

    invitation: str
    fingerprint: str
    warnings: list[str]


class Invitations(Record, frozen=True, kw_only=True):
    items: list[Invitation]
    total: int


class InvitationRef(Request, frozen=True, kw_only=True):
    id: UUID
