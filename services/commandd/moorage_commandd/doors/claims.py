"""Who may point a front door's name where. It does no I/O, and compares no two clocks.

A claim is a TXT record beside the name. Each refresh gives it a new text, so its age is how long
the reader has seen it unchanged. Every move is made only if the claims are still those read.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Literal, Self
from uuid import UUID

from moorage_core.contracts.doors import FrontDoorTiming

Move = Literal["take", "refresh", "hand-back", "restore"]

_CLAIM = re.compile(r"moorage-claim ([0-9a-f]{32}) [0-9a-f]{1,32}")
_REFRESHES_A_LAPSE = 10


def claim_name(name: str) -> str:
    return f"_moorage-claim.{name}"


def new_claim(estate: UUID, nonce: int) -> str:
    return f"moorage-claim {estate.hex} {nonce:x}"


def pause_s(timing: FrontDoorTiming) -> float:
    """Between two looks."""
    return min(10, timing.takeover_s / 5, timing.hand_back_s / 5, timing.lapse_s / 20)


@dataclass(frozen=True)
class Watch:
    """What one controller has observed, by its own clock. After a restart, every wait is new."""

    answering: bool | None = None
    since: float = 0
    claims: frozenset[str] = frozenset()
    claims_since: float = 0

    def probed(self, now: float, direct: bool, through_hosts: bool) -> Self:
        answering = direct or through_hosts
        return (
            self if answering == self.answering else replace(self, answering=answering, since=now)
        )

    def read(self, now: float, texts: Iterable[str]) -> Self:
        claims = frozenset(filter(_CLAIM.fullmatch, texts))
        return self if claims == self.claims else replace(self, claims=claims, claims_since=now)

    def holder(self, now: float, timing: FrontDoorTiming) -> UUID | None:
        """Where a provider let two claim at once, the lower id has it."""
        if not self.claims or now - self.claims_since >= timing.lapse_s:
            return None
        return UUID(min(self.claims).split()[1])


def stand_in_move(
    watch: Watch, now: float, timing: FrontDoorTiming, own: UUID, points_here: bool
) -> Move | None:
    holder, lasted_s = watch.holder(now, timing), now - watch.since
    if holder is None:
        return "take" if watch.answering is False and lasted_s >= timing.takeover_s else None
    if holder != own:
        return None
    if watch.answering and lasted_s >= timing.hand_back_s:
        return "hand-back"
    aged = now - watch.claims_since >= timing.lapse_s / _REFRESHES_A_LAPSE
    return "refresh" if aged or not points_here or len(watch.claims) > 1 else None


def owner_move(watch: Watch, now: float, timing: FrontDoorTiming, points_here: bool) -> Move | None:
    if watch.holder(now, timing) is None and (watch.claims or not points_here):
        return "restore"
    return None
