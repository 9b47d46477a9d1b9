"""What is known of an estate that this one has joined."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime

import msgspec

from moorage_commandd.federation.addresses import Contact
from moorage_core.contracts.common import MIB, EstateId
from moorage_core.contracts.estates import Card, Consent
from moorage_core.errors import Invalid, Problem, TooLarge, Unavailable

UNHEARD = Unavailable("It has not answered since this controller started.").problem()


@dataclass(frozen=True)
class Joined:
    """`card` is the last that it sent, and is kept while its controller is `silent`."""

    card: Card
    ours: Consent
    heard_at: datetime | None = None
    silent: Problem | None = None
    label: str = ""
    contact: Contact = field(default_factory=lambda: Contact(address="", fingerprint="", key=""))
    token: str = field(default="", repr=False)
    """The one that is sent to it."""
    token_hash: str = ""
    """Of the one that it presents."""

    @property
    def id(self) -> EstateId:
        return self.card.id

    @property
    def name(self) -> str:
        """No other estate that is known here has it."""
        return self.label or self.card.name

    @property
    def address(self) -> str:
        return self.contact.address

    @property
    def agreed(self) -> Consent:
        ours, theirs = self.ours, self.card.consent
        return Consent(
            mesh=ours.mesh and theirs.mesh,
            replicas=ours.replicas and theirs.replicas,
            reach=ours.reach and theirs.reach,
        )


def label_for(card: Card, taken: Iterable[str]) -> str:
    """Whoever has a name keeps it, so that no estate can pass for another in the audit record."""
    used = {each.casefold() for each in taken}
    label = card.name
    if label.casefold() in used:
        label = f"{card.name[:100]}-{card.id.hex[:8]}"
    while label.casefold() in used:
        label += "+"
    return label


def require_card_of(id: EstateId, card: Card) -> None:
    if card.id != id:
        raise Invalid(f"The estate {id} sent the card of another, {card.id}.")
    if len(msgspec.json.encode(card)) > MIB:
        raise TooLarge(f"The card of {card.name} holds more than 1 MiB.")
    if len({node.id for node in card.nodes}) < len(card.nodes):
        raise Invalid(f"The card of {card.name} names one node twice.")
    if [node.id for node in card.nodes if node.kind == "controller"] != [id]:
        raise Invalid(f"The card of {card.name} does not name its one controller.")
