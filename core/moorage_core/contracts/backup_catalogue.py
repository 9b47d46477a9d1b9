"""Backup repositories and the restore points in them, as the controller shows them."""

from datetime import datetime
from uuid import UUID

from moorage_core.contracts.common import (
    ClusterId,
    DatastoreId,
    FolderPath,
    HostId,
    Label,
    Record,
    Request,
    Revision,
    TaskId,
    Text,
    VmId,
)
from moorage_core.contracts.restore_points import (
    BootSeconds,
    KibPerSecond,
    Networks,
    Percent,
    PointContents,
    RepositoryFolder,
    RepositoryPassword,
    S3Bucket,
    S3Credential,
)
from moorage_core.contracts.tasks import Paged, TaskRequest


class Repository(Record, frozen=True, kw_only=True):
    """Its points are those that it held at `scanned_at`, with what this estate has done since.

    `problem` is why it was last not read or pruned, and `damage` why its last check failed.
    """

    id: UUID
    name: str
    revision: int
    is_default: bool
    datastore_id: DatastoreId | None
    location: str
    point_count: int
    scanned_at: datetime | None
    checked_at: datetime | None
    problem: str
    damage: str


class Repositories(Record, frozen=True, kw_only=True):
    items: list[Repository]
    total: int


class RepositoryRef(Request, frozen=True, kw_only=True):
    id: UUID


class AddRepository(Request, frozen=True, kw_only=True):
    """Give `s3`, or `datastore_id` for `backups/<folder>` on it.

    With its key as `password`, one that exists is attached. Without, one is made, with a new key.
    """

    name: Label
    datastore_id: DatastoreId | None = None
    folder: RepositoryFolder = "default"
    s3: S3Bucket | None = None
    password: RepositoryPassword | None = None


class RepositoryKey(Record, frozen=True, kw_only=True):
    """`password` is the key, as restic takes it. Nothing can be restored without it."""

    repository: Repository
    password: str


class EditRepository(RepositoryRef, frozen=True, kw_only=True):
    """What is left out stays as it is. New S3 credentials are tried before they are kept."""

    revision: Revision
    name: Label | None = None
    make_default: bool = False
    access_key: S3Credential | None = None
    secret_key: S3Credential | None = None


class TendRepository(TaskRequest, frozen=True, kw_only=True):
    id: UUID


class CheckBackups(TendRepository, frozen=True, kw_only=True):
    """Its structure is always checked, and `read_percent` of its data is read too."""

    read_percent: Percent = 0


class Backup(Record, frozen=True, kw_only=True):
    """A restore point. `snapshot` is restic's id for it, and `vm` its VM's name at the time.

    `why_full` is empty if only changes were read. `booted` is the outcome of its restore test.
    """

    id: UUID
    snapshot: str
    repository_id: UUID
    repository: str
    vm_id: VmId
    vm: str
    job_id: UUID | None
    job: str | None
    taken_at: datetime
    quiesced: bool
    why_full: str
    capacity_bytes: int
    data_bytes: int
    added_bytes: int
    booted: bool | None


class Backups(Record, frozen=True, kw_only=True):
    items: list[Backup]
    total: int


class ListBackups(Paged, frozen=True, kw_only=True):
    """Newest first. `task_id` finds the point that a task made."""

    id: UUID | None = None
    vm_id: VmId | None = None
    repository_id: UUID | None = None
    task_id: TaskId | None = None
    search: Text | None = None


class BackupRef(Request, frozen=True, kw_only=True):
    id: UUID


class BackupDetails(Record, frozen=True, kw_only=True):
    """`folder` and `cluster_id` are where its VM is, or last was, in this estate."""

    backup: Backup
    contents: PointContents
    folder: str
    cluster_id: ClusterId | None
    vm_exists: bool


class RestoreTest(Record, frozen=True, kw_only=True):
    """A VM's latest, of the point that was taken at `taken_at`."""

    at: datetime
    taken_at: datetime
    booted: bool
    detail: str
    has_screenshot: bool


class VmBackupStatus(Record, frozen=True, kw_only=True):
    """`jobs` are those that are on and select it. `failures` last until a backup succeeds."""

    jobs: list[str]
    next_run_at: datetime | None
    failures: list[str]
    test: RestoreTest | None


class BootScreenshot(Record, frozen=True, kw_only=True):
    png: bytes


class TakeBackup(TaskRequest, frozen=True, kw_only=True):
    """By default to the default repository, and quiesced if the guest's agent will do it."""

    id: VmId
    repository_id: UUID | None = None
    full: bool = False
    quiesce: bool | None = None
    limit_kib_s: KibPerSecond | None = None


class DeleteBackup(TaskRequest, frozen=True, kw_only=True):
    id: UUID


class BootBackup(TaskRequest, frozen=True, kw_only=True):
    id: UUID
    timeout_s: BootSeconds = 300


class RestoreBackup(TaskRequest, frozen=True, kw_only=True):
    """As a new VM, by default where the original is. `networks` names one for each NIC.

    `as_original` gives it the id and MACs of the original, which must be gone.
    """

    id: UUID
    name: Label
    folder: FolderPath | None = None
    cluster_id: ClusterId | None = None
    host_id: HostId | None = None
    datastore_id: DatastoreId | None = None
    networks: Networks | None = None
    as_original: bool = False
    start: bool = False


class RestoreBackupInPlace(TaskRequest, frozen=True, kw_only=True):
    """The VM's disks, snapshots and hardware are lost, once the point's have been verified.

    A VM that runs is refused, unless `force` powers it off first.
    """

    id: UUID
    networks: Networks | None = None
    force: bool = False
    start: bool = False
