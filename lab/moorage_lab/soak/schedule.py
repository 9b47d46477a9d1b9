"""Which faults a round has. The seed alone decides."""

import random
from dataclasses import dataclass
from typing import Literal

from moorage_lab.state import CONTROLLER

Kind = Literal["kill", "power-off", "freeze", "cut", "fill", "skew"]

_ON_BOTH = ("moorage-applianced", "moorage-netd")
_ON_A_HOST = (
    *_ON_BOTH,
    *("moorage-hostd", "moorage-bridged", "moorage-leased", "moorage-clusterd", "libvirtd"),
)
_ON_THE_CONTROLLER = (*_ON_BOTH, *("moorage-commandd", "moorage-postgres") * 3)
_WEIGHTS: dict[Kind, int] = {
    "kill": 12,
    "cut": 5,
    "power-off": 2,
    "freeze": 1,
    "fill": 1,
    "skew": 1,
}
_FAULTS_A_ROUND = (3, 7)
# The first two are under a lease's give-up time, and the last is past a takeover.
_HOLDS_S = (2, 2, 6, 6, 32)


@dataclass(frozen=True)
class Fault:
    """`what` is the unit, the link or the offset. It comes `after_s` after the one before."""

    kind: Kind
    machine: str
    what: str
    after_s: float

    @property
    def name(self) -> str:
        return f"{self.kind} {self.what}" if self.kind in ("kill", "cut") else self.kind

    def __str__(self) -> str:
        return " ".join(filter(None, (self.kind, self.machine, self.what)))


@dataclass(frozen=True)
class Round:
    """All of its faults last until `hold_s` after the last has begun."""

    faults: list[Fault]
    hold_s: float


def plan_round(seed: int, number: int, hosts: list[str]) -> Round:
    chance = random.Random(f"{seed} {number}")
    faults: dict[str, Fault] = {}
    down: set[str] = set()
    count = chance.randint(*_FAULTS_A_ROUND)
    while len(faults) < count:
        fault = _draw(chance, hosts)
        if fault.machine not in down and len(down) < 2:
            faults.setdefault(f"{fault.name} {fault.machine}", fault)
            down |= {fault.machine} if fault.kind in ("power-off", "freeze") else set()
        elif len(down) == 2:
            break
    return Round(list(faults.values()), chance.choice(_HOLDS_S))


def _draw(chance: random.Random, hosts: list[str]) -> Fault:
    (kind,) = chance.choices(list(_WEIGHTS), list(_WEIGHTS.values()))
    machine = chance.choice(hosts if kind in ("freeze", "skew") else [*hosts, CONTROLLER])
    is_host, what = machine != CONTROLLER, ""
    if kind == "kill":
        what = chance.choice(_ON_A_HOST if is_host else _ON_THE_CONTROLLER)
    elif kind == "cut":
        what = chance.choice(("management", "storage", "migration") if is_host else ("management",))
    elif kind == "skew":
        what = chance.choice(("+1d", "-1d", "+10m"))
    return Fault(kind, "" if kind == "fill" else machine, what, chance.uniform(0, 2))
