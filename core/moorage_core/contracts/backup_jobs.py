"""Backup jobs: which VMs, when, where to, and for how long."""

from datetime import datetime
from typing import Annotated, Literal
from uuid import UUID

from msgspec import Meta, field

from moorage_core.contracts.common import (
    NO_CONTROLS,
    FolderPath,
    Label,
    Record,
    Request,
    Revision,
    Tags,
    VmId,
)
from moorage_core.contracts.restore_points import BootSeconds
from moorage_core.contracts.tasks import TaskRequest

NO_BACKUP_TAG = "no-backup"
"""A VM with it is in only those jobs that name it, and raises no alarm for lack of a backup."""

Weekday = Literal["mon", "tue", "wed", "thu", "fri", "sat", "sun"]
TimeOfDay = Annotated[
    str,
    Meta(
        pattern=NO_CONTROLS + "([01][0-9]|2[0-3]):[0-5][0-9]$", description="a time such as 02:30"
    ),
]
Kept = Annotated[int, Meta(ge=0, le=1000, description="a whole number from 0 to 1000")]
CapMib = Annotated[int, Meta(ge=0, le=2**20, description="whole MiB a second, or 0 for no cap")]
AtOnce = Annotated[int, Meta(ge=1, le=256, description="a whole number from 1 to 256")]


class Timetable(Request, frozen=True, kw_only=True):
    """At each of the `times`, on each of the `days`, or with none, every day."""

    times: Annotated[
        list[TimeOfDay], Meta(min_length=1, max_length=96, description="1 to 96 times of day")
    ]
    days: Annotated[list[Weekday], Meta(max_length=7, description="days, such as mon")] = field(
        default_factory=list
    )
    time_zone: Label = "UTC"

    def __str__(self) -> str:
        return f"{', '.join(self.days) or 'daily'} at {', '.join(self.times)} {self.time_zone}"


class Retention(Request, frozen=True, kw_only=True):
    """Keeps the `last` points, and the newest of each of so many days, weeks, months and years."""

    last: Annotated[int, Meta(ge=1, le=1000, description="a whole number from 1 to 1000")] = 7
    daily: Kept = 0
    weekly: Kept = 0
    monthly: Kept = 0
    yearly: Kept = 0


class VmSelection(Request, frozen=True, kw_only=True):
    """The VMs that match any of these, as each run begins. A folder includes those inside it."""

    all_vms: bool = False
    vm_ids: Annotated[list[VmId], Meta(max_length=1000, description="at most 1,000 ids")] = field(
        default_factory=list
    )
    folders: Annotated[
        list[FolderPath], Meta(max_length=100, description="at most 100 folders")
    ] = field(default_factory=list)
    tags: Tags = field(default_factory=list)


class BackupJob(Record, frozen=True, kw_only=True):
    """`cap_mib_s` is shared by the VMs that it backs up `at_once`.

    `last_outcome` is empty while a run is under way, and before the first.
    """

    id: UUID
    name: str
    revision: int
    enabled: bool
    repository_id: UUID
    repository: str
    selection: VmSelection
    schedule: Timetable
    retention: Retention
    cap_mib_s: int
    at_once: int
    test_schedule: Timetable | None
    test_timeout_s: int
    next_run_at: datetime | None
    next_test_at: datetime | None
    last_run_at: datetime | None
    last_outcome: str


class BackupJobs(Record, frozen=True, kw_only=True):
    items: list[BackupJob]
    total: int


class BackupJobRef(Request, frozen=True, kw_only=True):
    id: UUID


class CreateBackupJob(Request, frozen=True, kw_only=True):
    """With no `repository_id`, it writes to the one that is now the default."""

    name: Label
    selection: VmSelection
    schedule: Timetable
    repository_id: UUID | None = None
    retention: Retention = field(default_factory=Retention)
    enabled: bool = True
    cap_mib_s: CapMib = 0
    at_once: AtOnce = 4
    test_schedule: Timetable | None = None
    test_timeout_s: BootSeconds = 300


class EditBackupJob(BackupJobRef, frozen=True, kw_only=True):
    """What is left out stays as it is. `no_tests` ends its restore tests."""

    revision: Revision
    name: Label | None = None
    selection: VmSelection | None = None
    schedule: Timetable | None = None
    repository_id: UUID | None = None
    retention: Retention | None = None
    enabled: bool | None = None
    cap_mib_s: CapMib | None = None
    at_once: AtOnce | None = None
    test_schedule: Timetable | None = None
    test_timeout_s: BootSeconds | None = None
    no_tests: bool = False


class RunBackupJob(TaskRequest, frozen=True, kw_only=True):
    """With `test`, it tests each VM's newest point, and backs nothing up."""

    id: UUID
    test: bool = False
