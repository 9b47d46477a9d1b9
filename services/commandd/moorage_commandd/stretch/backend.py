"""All that the engine knows of storage. A backend answers for one kind of datastore."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Literal, Protocol

from moorage_commandd.stretch.sites import Layout
from moorage_commandd.tasks.means import Means
from moorage_core.contracts.ceph import SiteId
from moorage_core.contracts.common import DatastoreId, HostId
from moorage_core.contracts.fleet import Datastore


@dataclass(frozen=True)
class Answer:
    """`may` is None where it is not known. `reason` is a clause."""

    may: bool | None
    reason: str


@dataclass(frozen=True)
class Standing:
    """One datastore, as its backend sees it. All texts are clauses.

    `alone` says for each data site whether it could use the disks if the other were lost.
    `shut_out` are the sites that may not use them even now. `troubles` are faults at a site, the
    witness too. `fault` is one that no site's return would mend. `addresses` are where hosts meet
    for it. While it is `pinned`, its data is laid out by site, and no host may change sites.
    """

    datastore: Datastore
    alone: Mapping[SiteId, Answer]
    resilience: Literal["both-sites", "one-site", "catching-up", "unknown"]
    resilience_detail: str
    known: bool = True
    shut_out: Mapping[SiteId, str] = field(default_factory=dict)
    troubles: Mapping[SiteId, str] = field(default_factory=dict)
    fault: str = ""
    addresses: Mapping[HostId, str] = field(default_factory=dict)
    pinned: bool = False


class StorageBackend(Protocol):
    async def assess(self, datastore: Datastore, layout: Layout, /) -> Standing:
        """It waits on no host."""

    async def refusals(self, layout: Layout, /, *, stretched: bool) -> list[str]:
        """Sentences on why it cannot `switch` now."""

    async def switch(self, means: Means, layout: Layout, /, *, stretched: bool) -> str:
        """Safe to repeat. It returns a sentence on what it could not change, if anything."""


def cover(
    disks: Iterable[DatastoreId], site: SiteId, standings: Mapping[DatastoreId, Standing]
) -> Answer:
    """Whether that site alone may use a VM's disks, which are on these datastores."""
    unseen = Answer(None, "no host reports a datastore that it uses")
    answers = [standings[id].alone[site] if id in standings else unseen for id in sorted(disks)]
    for may in (False, None, True):
        if reasons := [each.reason for each in answers if each.may is may]:
            return Answer(may, "; ".join(reasons))
    return Answer(False, "it has no disk on a datastore")


def sentence(clause: str) -> str:
    """A name keeps its case, so only a first word that is no name is capitalised."""
    first, space, rest = clause.partition(" ")
    plain = first in ("the", "it", "its", "no", "whether")
    return f"{first.capitalize() if plain else first}{space}{rest}."
