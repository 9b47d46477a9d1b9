"""Joined estates, as operators are shown them."""

import socket
from collections.abc import Iterable, Iterator

from msgspec.structs import asdict, replace

from moorage_commandd.federation import addresses
from moorage_commandd.federation.joined import UNHEARD, Joined
from moorage_core.api.capabilities import READ
from moorage_core.contracts.estates import Consent, Estate
from moorage_core.contracts.monitoring import Alarm
from moorage_core.contracts.tasks import Target
from moorage_core.public.alarms import alarm
from moorage_core.public.callers import Caller
from moorage_core.public.ordering import as_people_count


def show_consent(consent: Consent) -> str:
    return ", ".join(name for name, given in asdict(consent).items() if given) or "nothing"


def show(joined: Joined, warnings: Iterable[str] = ()) -> Estate:
    return Estate(
        id=joined.id,
        name=joined.name,
        address=joined.address,
        calls_us_at=joined.card.calls_you_at,
        ours=joined.ours,
        theirs=joined.card.consent,
        agreed=joined.agreed,
        nodes=sorted(joined.card.nodes, key=lambda node: (node.kind, as_people_count(node.name))),
        silent=joined.silent,
        heard_at=joined.heard_at,
        warnings=[*warnings, *_warnings(joined)],
    )


def in_sight(all_joined: Iterable[Joined], caller: Caller) -> Iterator[Estate]:
    """Whoever sees only some of an estate's VMs is not shown its machines."""
    for joined in sorted(all_joined, key=lambda each: as_people_count(each.name)):
        rights = caller.rights_in(joined.id)
        if rights.allow(READ):
            yield show(joined)
        elif READ in rights.capabilities:
            yield replace(show(joined), address="", calls_us_at="", nodes=[], warnings=[])


def alarms(all_joined: Iterable[Joined]) -> Iterator[Alarm]:
    target = Target(kind="controller", id=None, name=socket.gethostname())
    for joined in all_joined:
        if joined.silent and joined.silent != UNHEARD:
            yield alarm(
                "estate.silent",
                "warning",
                target,
                f"The controller of the estate {joined.name} is silent. {joined.silent.detail}",
                joined.id,
                affects="Its records cannot be edited from here. Its VMs do not depend on it.",
                remedy="Check that controller, and the network to it. If it has moved, give its "
                "new address. If it is gone for good, detach it.",
            )


def _warnings(joined: Joined) -> Iterator[str]:
    card, contact = joined.card, joined.contact
    yield from addresses.exposure(contact.address, card.calls_you_at)
    if joined.name != card.name:
        yield (
            f"It calls itself {card.name}, which is taken here, so it is shown as {joined.name}. "
            "Rename one of the two estates."
        )
    if contact.offered:
        yield f"It has a new address, {contact.offered}, which has not answered from here yet."
    elif card.advertised in contact.left:
        yield (
            f"It advertises {card.advertised}, which this estate has left, and goes back to "
            "only if you set that address."
        )
