"""All estates' objects in one list. An object is known by its `estate_id` and its `id` together."""

from typing import Annotated, Literal
from uuid import UUID

from msgspec import Meta

from moorage_core.contracts.appliance import ReadLogs
from moorage_core.contracts.common import EstateId, Label, Record, Request, Text
from moorage_core.contracts.fleet import Folder, Host, HostRef, ListHosts, ListVms, Vm
from moorage_core.contracts.monitoring import Alarm
from moorage_core.contracts.replicas import NodeLogEntry
from moorage_core.contracts.tasks import MAX_PAGE, ListTasks, Paged, Task


class Gap(Record, frozen=True, kw_only=True):
    """What a list may lack, and why."""

    estate: str
    estate_id: EstateId
    detail: str


class FleetEstate(Record, frozen=True, kw_only=True):
    """It is `replicated` while both sides consent to replicas. `silences` are sentences."""

    id: EstateId
    name: str
    far: bool
    replicated: bool
    silences: list[str]


class FleetEstates(Record, frozen=True, kw_only=True):
    items: list[FleetEstate]
    total: int


class ListFleetVms(ListVms, frozen=True, kw_only=True):
    estate_id: EstateId | None = None


class FleetVm(Vm, frozen=True, kw_only=True):
    estate: str
    estate_id: EstateId
    far: bool


class FleetVms(Record, frozen=True, kw_only=True):
    items: list[FleetVm]
    total: int
    gaps: list[Gap]


class FleetFolder(Folder, frozen=True, kw_only=True):
    """Its `id` comes of its path, so `estates` that have the same path have one folder."""

    id: UUID
    estates: list[str]


class FleetFolders(Record, frozen=True, kw_only=True):
    items: list[FleetFolder]
    total: int
    gaps: list[Gap]


class ListFleetHosts(ListHosts, frozen=True, kw_only=True):
    estate_id: EstateId | None = None
    provider: Text | None = None


class FleetHost(Host, frozen=True, kw_only=True):
    estate: str
    estate_id: EstateId
    far: bool


class FleetHosts(Record, frozen=True, kw_only=True):
    items: list[FleetHost]
    total: int
    gaps: list[Gap]


class SetHostProvider(HostRef, frozen=True, kw_only=True):
    """Who houses the host. Null takes the label away."""

    provider: Label | None


class ListFleetTasks(ListTasks, frozen=True, kw_only=True):
    """`search` looks in titles and actors."""

    estate_id: EstateId | None = None
    search: Text | None = None


class FleetTask(Task, frozen=True, kw_only=True):
    """While `stale`, this is what its estate's controller said `age_s` seconds ago."""

    estate: str
    estate_id: EstateId
    far: bool
    stale: bool
    age_s: int


class FleetTasks(Record, frozen=True, kw_only=True):
    items: list[FleetTask]
    total: int
    gaps: list[Gap]


class SearchFleet(Paged, frozen=True, kw_only=True):
    estate_id: EstateId | None = None
    search: Text | None = None


class FleetAlarm(Alarm, frozen=True, kw_only=True):
    """While `stale`, this is what its estate's controller said `age_s` seconds ago."""

    estate: str
    estate_id: EstateId
    far: bool
    stale: bool
    age_s: int


class FleetAlarms(Record, frozen=True, kw_only=True):
    items: list[FleetAlarm]
    total: int
    gaps: list[Gap]


class FleetVersion(Record, frozen=True, kw_only=True):
    """The release that a machine runs. A controller's `id` is its estate's."""

    id: UUID
    name: str
    kind: Literal["controller", "host"]
    version: str
    estate: str
    estate_id: EstateId
    far: bool
    stale: bool
    age_s: int


class FleetVersions(Record, frozen=True, kw_only=True):
    items: list[FleetVersion]
    total: int
    gaps: list[Gap]


class SearchLogs(ReadLogs, frozen=True, kw_only=True):
    """The newest `lines` entries of all machines together that match."""

    lines: Annotated[int, Meta(ge=1, le=MAX_PAGE, description="from 1 to 1000")] = 200


class SearchFarLogs(SearchLogs, frozen=True, kw_only=True):
    """Of one estate by another, which says whether its user may read a controller's journal."""

    controller: bool


class SearchFleetLogs(SearchLogs, frozen=True, kw_only=True):
    """The newest `offset` entries are skipped. No page goes past the newest 1,000."""

    estate_id: EstateId | None = None
    offset: Annotated[int, Meta(ge=0, lt=MAX_PAGE, description="from 0 to 999")] = 0


class FleetLogEntry(NodeLogEntry, frozen=True, kw_only=True):
    estate: str
    estate_id: EstateId


class FleetLogs(Record, frozen=True, kw_only=True):
    """Newest first."""

    items: list[FleetLogEntry]
    gaps: list[Gap]


class VerdictOf(Request, frozen=True, kw_only=True):
    id: EstateId


class Tally(Record, frozen=True, kw_only=True):
    """Of the records of one kind that both estates have, `merged` are equal and `differ` not."""

    kind: str
    ours: int
    theirs: int
    merged: int
    differ: int


class Difference(Record, frozen=True, kw_only=True):
    """One field of a record that both estates have. Its values are JSON, cut short if long."""

    kind: str
    id: UUID
    name: str
    field: str
    ours: str
    theirs: str


class Verdict(Record, frozen=True, kw_only=True):
    """Records that differ stay apart, each with its owner. `differences` are of the first 100."""

    outcome: Literal["merged", "differs", "unread"]
    summary: str
    tallies: list[Tally]
    differences: list[Difference]
