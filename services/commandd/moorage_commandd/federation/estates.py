"""This estate, those that it has joined, and the calls between their controllers."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from datetime import datetime
from uuid import uuid4

from moorage_core.api.operation import Operation, Rep, Req
from moorage_core.contracts.common import EstateId
from moorage_core.contracts.estates import Card, Consent
from moorage_core.errors import NotFound, Problem


@dataclass(frozen=True)
class Joined:
    """`card` is the last that it sent, and is kept while its controller is `silent`."""

    card: Card
    ours: Consent
    heard_at: datetime | None = None
    silent: Problem | None = None

    @property
    def id(self) -> EstateId:
        return self.card.id

    @property
    def name(self) -> str:
        return self.card.name

    @property
    def agreed(self) -> Consent:
        ours, theirs = self.ours, self.card.consent
        return Consent(
            mesh=ours.mesh and theirs.mesh,
            replicas=ours.replicas and theirs.replicas,
            reach=ours.reach and theirs.reach,
        )


class Estates:
    def __init__(self) -> None:
        self.id = EstateId(uuid4())
        self.name = ""
        self.card_writers: list[Callable[[Card, EstateId], Awaitable[Card]]] = []
        """Each adds its part to the card that goes to that estate."""
        self.watchers: list[Callable[[EstateId], Awaitable[None]]] = []
        """Awaited, within the request, when an estate joins, is detached, or its card or a
        consent changes. A watcher bounds its own time, and must not call that estate."""
        self._joined: dict[EstateId, Joined] = {}

    def all(self) -> list[Joined]:
        return list(self._joined.values())

    def get(self, id: EstateId) -> Joined:
        if id not in self._joined:
            raise NotFound("That estate is not joined with this one.")
        return self._joined[id]

    def add_routes(self) -> None:
        """Those given to `answer`. They are not the public API's, so they follow its check."""

    def announce(self) -> None:
        """Has the cards exchanged soon, since ours has changed."""

    async def call(self, id: EstateId, operation: Operation[Req, Rep], request: Req) -> Rep:
        """Asks its controller. A silent one is `Unavailable`, in a sentence that names it."""
        raise NotImplementedError

    def answer(
        self, operation: Operation[Req, Rep], handler: Callable[[Req, Joined], Awaitable[Rep]]
    ) -> None:
        """Serves an operation under /api/v1/federation to joined estates' controllers alone."""
