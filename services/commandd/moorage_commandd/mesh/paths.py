"""The ways through the mesh to other estates' nodes."""

from dataclasses import dataclass, field
from uuid import UUID

from moorage_core.contracts.common import EstateId

KEEPALIVE_S = 3
"""For idle connections through the mesh, since a renumbering waits for them to end."""


@dataclass(frozen=True)
class Path:
    """Either end changes in a renumbering. Connections of the former path must then run out."""

    address: str
    source: str


@dataclass
class Paths:
    known: dict[tuple[EstateId, UUID], Path] = field(default_factory=dict)

    def to(self, estate: EstateId, node: UUID) -> Path | None:
        """Only an address that was admitted from that estate's card, and is routed here."""
        return self.known.get((estate, node))
