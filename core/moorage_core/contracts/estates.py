"""Estates, and what they tell each other of themselves."""

from typing import Literal
from uuid import UUID

from msgspec import field

from moorage_core.contracts.common import EstateId, Record
from moorage_core.contracts.doors import DoorsCard
from moorage_core.contracts.mesh import MeshCard


class Consent(Record, frozen=True, kw_only=True):
    """Each holds only while both estates give it."""

    mesh: bool = False
    replicas: bool = False
    reach: bool = False


class Node(Record, frozen=True, kw_only=True):
    """A host's `id` is its host id, and a controller's is its estate's."""

    id: UUID
    name: str
    kind: Literal["controller", "host"]
    address: str
    fingerprint: str
    next_fingerprint: str | None = None


class Card(Record, frozen=True, kw_only=True):
    """What one estate tells one other. It holds no secret."""

    id: EstateId
    name: str
    consent: Consent
    nodes: list[Node]
    mesh: MeshCard = field(default_factory=MeshCard)
    doors: DoorsCard = field(default_factory=DoorsCard)
