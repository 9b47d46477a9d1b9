"""Measurements over time, totals, and what needs an operator's attention."""

from datetime import datetime
from typing import Annotated, Literal

from msgspec import Meta

from moorage_core.contracts.common import HostId, Record, Request, Text, VmId
from moorage_core.contracts.tasks import Paged, Target

Span = Literal["hour", "day"]
Severity = Literal["critical", "warning"]
Area = Literal[
    "hosts", "vms", "storage", "network", "ha", "hci", "time", "certificates", "controller"
]
FleetSpan = Literal["hour", "day", "week", "month"]


class Sample(Record, frozen=True, kw_only=True):
    """Averages over the interval that ended `at`, in Unix time. Rates are in bytes a second.

    A VM's `memory_mib` is what it takes of its host's, and 100 percent is all of its vCPUs.
    """

    at: int
    cpu_percent: float
    memory_mib: int
    disk_read: int
    disk_write: int
    network_in: int
    network_out: int


class Samples(Record, frozen=True, kw_only=True):
    """Oldest first. Where nothing was measured, there is no sample. `now` is the host's time."""

    now: int
    interval_s: int
    span_s: int
    samples: list[Sample]


class ReadSamples(Request, frozen=True, kw_only=True):
    span: Span = "hour"


class ReadVmSamples(ReadSamples, frozen=True, kw_only=True):
    id: VmId


class ReadHostSamples(ReadSamples, frozen=True, kw_only=True):
    id: HostId


class ReadLatestSamples(Request, frozen=True, kw_only=True):
    count: Annotated[int, Meta(ge=1, le=6)] = 1


class VmSamples(Samples, frozen=True, kw_only=True):
    id: VmId


class LatestSamples(Record, frozen=True, kw_only=True):
    """A VM that has never been measured is left out."""

    vms: list[VmSamples]


class Capacity(Record, frozen=True, kw_only=True):
    """Of the hosts and datastores that report now. Those that do not are `left_out`, by name."""

    hosts: int
    cpus: int
    memory_mib: int
    memory_used_mib: int
    running_vms: int
    running_vcpus: int
    running_memory_mib: int
    datastores: int
    storage_mib: int
    storage_free_mib: int
    left_out: list[str]


class FleetSample(Record, frozen=True, kw_only=True):
    """Averages over the interval that began `at`, of the hosts and datastores that reported."""

    at: int
    cpu_percent: float | None
    memory_percent: float | None
    storage_percent: float | None
    running_vms: float | None
    critical_alarms: float
    warning_alarms: float


class FleetSamples(Record, frozen=True, kw_only=True):
    """Oldest first. Where the controller did not run, there is no sample."""

    now: int
    interval_s: int
    span_s: int
    samples: list[FleetSample]


class ReadFleetSamples(Request, frozen=True, kw_only=True):
    span: FleetSpan = "day"


class AlarmMark(Record, frozen=True, kw_only=True):
    """An acknowledgement, or a silence, which lasts `until`."""

    by: str
    at: datetime
    note: str
    until: datetime | None = None


class Alarm(Record, frozen=True, kw_only=True):
    """It lasts as long as its cause. `id` is the same for the same cause on the same object.

    One with a `cause_id` is a consequence of that alarm, and is not counted or sent by itself.
    A host with no controller keeps no `since`.
    """

    id: str
    kind: str
    severity: Severity
    target: Target
    message: str
    area: Area = "controller"
    affects: str = ""
    remedy: str = ""
    cause_id: str | None = None
    since: datetime | None = None
    cleared_at: datetime | None = None
    acknowledged: AlarmMark | None = None
    silenced: AlarmMark | None = None


class Alarms(Record, frozen=True, kw_only=True):
    items: list[Alarm]
    total: int


class ListAlarms(Paged, frozen=True, kw_only=True):
    """Critical ones come first, and each is followed by its consequences."""


class AlarmRef(Request, frozen=True, kw_only=True):
    id: Text


class AcknowledgeAlarm(AlarmRef, frozen=True, kw_only=True):
    """It holds until the alarm clears or gets worse."""

    note: Text = ""


class SilenceAlarm(AcknowledgeAlarm, frozen=True, kw_only=True):
    """Nobody is notified of it in this time, even if it clears and is raised again."""

    minutes: Annotated[int, Meta(ge=1, le=43200, description="from 1 minute to 30 days")]
