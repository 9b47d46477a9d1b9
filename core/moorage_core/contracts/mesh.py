"""The WireGuard mesh."""

from uuid import UUID

from msgspec import field

from moorage_core.contracts.common import Record


class MeshNode(Record, frozen=True, kw_only=True):
    """It has two `addresses` while its estate renumbers. The first is the one to call."""

    id: UUID
    addresses: list[str]
    public_key: str
    endpoint: str


class MeshCard(Record, frozen=True, kw_only=True):
    nodes: list[MeshNode] = field(default_factory=list)
