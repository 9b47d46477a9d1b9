"""Which segment an estate has, and how it moves to another while both work.

Every node first takes the `coming` addresses beside its own. Once all that route the estate have
them, they become the ones to call, and the old ones are `leaving`. Those go once nothing uses them.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from ipaddress import IPv4Network

import msgspec

from moorage_core.contracts.common import EstateId
from moorage_core.contracts.mesh import MeshCard, base_of
from moorage_core.errors import Invalid

_NUMBERS = 254
_PRIVATE = [IPv4Network(each) for each in ("10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16")]


class Numbering(msgspec.Struct, frozen=True):
    segment: str
    coming: str | None = None
    leaving: str | None = None

    @property
    def segments(self) -> list[str]:
        return [each for each in (self.segment, self.coming, self.leaving) if each]

    @property
    def giving_up(self) -> str | None:
        return self.segment if self.coming else self.leaving


@dataclass(frozen=True)
class Partner:
    """An estate that has agreed on the mesh. `held` are the segments that were admitted of it."""

    id: EstateId
    name: str
    card: MeshCard
    held: Sequence[str] = ()


def parse_base(text: str) -> str:
    """Takes `10.44`, `10.44.0.0` or `10.44.0.0/16`."""
    address, _, prefix = text.strip().partition("/")
    try:
        network = IPv4Network(f"{address}{'.0.0' * (address.count('.') == 1)}/{prefix or 16}")
    except ValueError:
        network = None
    if not network or network.prefixlen != 16 or not any(map(network.subnet_of, _PRIVATE)):
        raise Invalid(
            f"{text!r} is no base for the mesh. Give a private /16, such as 10.44.0.0/16."
        )
    return str(network)


def segments_in(base: str) -> list[str]:
    return [f"{base.rsplit('.', 2)[0]}.{number}.0/24" for number in range(1, _NUMBERS + 1)]


def first(base: str, id: EstateId, partners: Sequence[Partner]) -> Numbering:
    """Alone, the first of the base. Two that start by joining each other keep apart."""
    free = _free(base, id, partners, ()) if partners else None
    return Numbering(free or segments_in(base)[0])


def advance(
    own: Numbering, base: str, id: EstateId, partners: Sequence[Partner], nodes_ready: bool
) -> Numbering:
    """`nodes_ready` says that the estate's own nodes have followed `own`."""
    ready = nodes_ready and not awaited(own, partners)
    if own.leaving:
        return Numbering(own.segment) if ready else own
    if base_of(own.segment) == base and not any(_outranks(p, own, id, partners) for p in partners):
        return Numbering(own.segment)
    if not own.coming or base_of(own.coming) != base or own.coming in _in_use(partners):
        return Numbering(own.segment, coming=_free(base, id, partners, own.segments))
    return Numbering(own.coming, leaving=own.segment) if ready else own


def awaited(own: Numbering, partners: Sequence[Partner]) -> list[Partner]:
    """Those whose traffic the next step would break."""

    def lags(partner: Partner) -> bool:
        routed = partner.card.routed
        if routed is None or partner.card.heard != own.segments:
            return True
        if own.giving_up in routed and routed != own.segments:
            return True
        # With the old segment goes its base, from which that estate still calls.
        held = partner.held
        return bool(own.leaving and held) and base_of(held[0]) != base_of(own.segment)

    return list(filter(lags, partners)) if own.giving_up else []


def _outranks(partner: Partner, own: Numbering, id: EstateId, all: Sequence[Partner]) -> bool:
    """Of two with one segment, the one that has fewer other estates to tell moves."""
    card = partner.card
    if card.segments[:1] == [own.segment] and card.leaving != own.segment:
        return (len(card.taken), partner.id) > (
            sum(len(p.held) for p in all if p is not partner),
            id,
        )
    return own.segment in card.taken


def _in_use(partners: Sequence[Partner]) -> set[str]:
    return {each for p in partners for each in (*p.held, *p.card.segments, *p.card.taken)}


def _free(base: str, id: EstateId, partners: Sequence[Partner], own: Collection[str]) -> str | None:
    """Each estate looks from a place of its own, so two seldom choose the same."""
    segments, start = segments_in(base), id.int % _NUMBERS
    same = [each for each in segments if each.split(".")[2] in {s.split(".")[2] for s in own}]
    used = {*_in_use(partners), *own}
    return next((s for s in (*same, *segments[start:], *segments[:start]) if s not in used), None)
