"""Which estates a caller sees and how much of each, and what their lists may lack."""

from dataclasses import dataclass
from typing import Any, Literal

from moorage_commandd.federation.estates import Estates
from moorage_commandd.fleet.follower import Follower
from moorage_commandd.fleet.replicas import Replicas
from moorage_commandd.people.sight import Sight
from moorage_core.api.capabilities import READ
from moorage_core.contracts.common import EstateId
from moorage_core.contracts.merged import Gap
from moorage_core.errors import NotFound
from moorage_core.public.callers import Caller
from moorage_core.public.rights import FLEET

Part = Literal["records", "hosts", "activity"]

_NAMED_HOSTS = 3


@dataclass(frozen=True)
class Seen:
    """One estate. Ours has no `follower`, and neither has one that does not share its records."""

    id: EstateId
    name: str
    far: bool
    sight: Sight
    follower: Follower | None = None

    @property
    def whole(self) -> bool:
        return FLEET in self.sight.scopes

    @property
    def mark(self) -> dict[str, Any]:
        """The fields that say whose a row is."""
        return {"estate": self.name, "estate_id": self.id, "far": self.far}

    def gap(self, detail: str) -> Gap:
        return Gap(estate=self.name, estate_id=self.id, detail=detail)

    def gaps(self, *parts: Part) -> list[Gap]:
        if self.far and self.follower is None:
            return [self.gap("Nothing of it is shown, since replicas need both estates' consent.")]
        if self.follower and not self.follower.read_once.is_set():
            return [self.gap("It is still being read.")]
        return [self.gap(each) for each in self.silences(*parts)]

    def silences(self, *parts: Part) -> list[str]:
        """An error can name hosts and addresses, so it is for those who see the whole estate."""
        if (follower := self.follower) is None:
            return []
        found: list[tuple[str, str]] = []
        if "activity" in parts and follower.activity_failure:
            said = "Its controller does not answer, so its tasks and alarms are as last seen."
            found.append((said, follower.activity_failure))
        if "records" in parts and follower.records_failure:
            said = "Its records cannot be refreshed, so newer VMs and edits are missing."
            found.append((said, follower.records_failure))
        if "hosts" in parts and (silent := follower.silent_hosts):
            many = f"{len(silent)} of its hosts do not answer, so their VMs are as last seen."
            one = "One of its hosts does not answer, so its VMs are as last seen."
            errors = " ".join(
                error if name in error else f"{name}: {error}"
                for name, error in silent[:_NAMED_HOSTS]
            )
            found.append((many if silent[1:] else one, errors))
        last_with = {error: said for said, error in found}  # One cause is told once.
        return [
            f"{said} {error}" if self.whole and last_with[error] == said else said
            for said, error in found
        ]


def estates_seen(
    estates: Estates,
    replicas: Replicas,
    caller: Caller,
    only: EstateId | None = None,
    capability: str = READ,
) -> dict[EstateId, Seen]:
    """Ours first. An estate in which the caller holds nothing is as if it were not joined."""
    everything = [Seen(estates.id, estates.name, False, Sight.of(caller, capability))]
    for each in sorted(estates.all(), key=lambda joined: joined.name):
        sight = Sight(caller.rights_in(each.id).scopes(capability))
        everything.append(Seen(each.id, each.name, True, sight, replicas.followers.get(each.id)))
    if caller.user.visit:
        del everything[0]
    seen = {each.id: each for each in everything if each.sight.scopes and only in (None, each.id)}
    if only and not seen:
        raise NotFound(f"There is no estate {only}.")
    return seen
