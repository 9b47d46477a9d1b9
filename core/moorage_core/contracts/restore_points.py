"""What a host is asked about a backup repository, and what it answers. Times are Unix time."""

from typing import Annotated, Literal

from msgspec import Meta, field

from moorage_core.contracts.common import (
    NO_CONTROLS,
    DatastoreId,
    FolderPath,
    JobId,
    JobRequest,
    Label,
    Record,
    Request,
    Tags,
    Text,
    VmId,
)
from moorage_core.contracts.hardware import MAX_NICS, Firmware

MAX_POINTS, MAX_POINTS_AT_ONCE = 100_000, 1000
RESTORE_TEST_TAG = "moorage-restore-test"
"""On the VM that a restore test makes, for as long as the test lasts."""


def _matching(pattern: str, description: str) -> Meta:
    return Meta(pattern=rf"{NO_CONTROLS}(?:{pattern})$", description=description)


PointId = Annotated[str, _matching("[0-9a-f]{64}", "a restore point's 64 hexadecimal digits")]
RepositoryFolder = Annotated[
    str, _matching("[A-Za-z0-9][A-Za-z0-9_.-]{0,63}", "1 to 64 letters, digits, dots and dashes")
]
RepositoryPassword = Annotated[str, _matching(".{1,1024}", "1 to 1024 characters on one line")]
S3Endpoint = Annotated[
    str,
    _matching(
        r"https?://([A-Za-z0-9.-]{1,253}|\[[0-9A-Fa-f:.]{2,45}\])(:[0-9]{1,5})?/?",
        "an address with no path, such as https://s3.example.com",
    ),
]
S3BucketName = Annotated[
    str, _matching("[a-z0-9][a-z0-9.-]{1,61}[a-z0-9]", "3 to 63 small letters, digits and dashes")
]
S3Prefix = Annotated[
    str,
    _matching(
        r"([A-Za-z0-9_][A-Za-z0-9_.-]{0,63}(/[A-Za-z0-9_][A-Za-z0-9_.-]{0,63}){0,7})?",
        "at most 8 names of letters, digits, dots and dashes, joined by /",
    ),
]
S3Region = Annotated[str, _matching("[A-Za-z0-9_-]{0,64}", "a region's name, such as eu-west-1")]
S3Credential = Annotated[str, _matching("[!-~]{1,256}", "1 to 256 characters with no space")]
Authorities = Annotated[str, Meta(max_length=65536, description="at most 64 KiB of PEM")]
KibPerSecond = Annotated[int, Meta(ge=1, le=2**30, description="from 1 KiB/s to 1 TiB/s")]
BootSeconds = Annotated[int, Meta(ge=1, le=3600, description="from 1 to 3600 seconds")]
Percent = Annotated[int, Meta(ge=0, le=100, description="a whole number from 0 to 100")]
_Bytes = Annotated[int, Meta(ge=0, le=2**53)]

FullReason = Literal["first", "asked", "moved", "crashed", "resized", "reverted", "disks", "parent"]
WHY_FULL: dict[FullReason, str] = {
    "first": "It is the VM's first backup in this repository.",
    "asked": "A full backup was asked for.",
    "moved": "The VM has been moved or restored since its last backup.",
    "crashed": "The VM ended uncleanly, so the record of its changed blocks cannot be trusted.",
    "resized": "A disk has been resized since the last backup.",
    "reverted": "The VM has been reverted to a snapshot since its last backup.",
    "disks": "A disk is new, or has no record of its changed blocks.",
    "parent": "The last restore point is gone from the repository, or is damaged.",
}


class S3Bucket(Request, frozen=True, kw_only=True):
    """`ca_pem` is for a server whose certificate no public authority has signed."""

    endpoint: S3Endpoint
    bucket: S3BucketName
    prefix: S3Prefix = ""
    region: S3Region = ""
    access_key: S3Credential
    secret_key: S3Credential
    ca_pem: Authorities = ""


class RepositoryAccess(Request, frozen=True, kw_only=True):
    """Give `s3`, or `datastore_id` for `backups/<folder>` on it. A host stores none of this."""

    password: RepositoryPassword
    datastore_id: DatastoreId | None = None
    folder: RepositoryFolder = "default"
    s3: S3Bucket | None = None


class OpenRepository(Request, frozen=True, kw_only=True):
    """With `create`, one is made if there is none."""

    repository: RepositoryAccess
    create: bool = False


class OpenedRepository(Record, frozen=True, kw_only=True):
    """`id` is restic's own, and the same wherever the repository is copied to."""

    id: str
    created: bool


class Point(Record, frozen=True, kw_only=True):
    """Each is whole, however it was made. With no `full_reason`, only changes were read.

    `capacity_bytes` is the size of its disks, `data_bytes` that of their parts that hold data,
    and `added_bytes` what it added to the repository.
    """

    id: PointId
    vm_id: VmId
    vm_name: Label
    folder: FolderPath = ""
    tags: Tags = field(default_factory=list)
    label: Text = ""
    taken_at: Annotated[int, Meta(ge=0, lt=2**37)]
    quiesced: bool
    full_reason: FullReason | None = None
    capacity_bytes: _Bytes
    data_bytes: _Bytes
    added_bytes: _Bytes


class ListPoints(Request, frozen=True, kw_only=True):
    repository: RepositoryAccess
    vm_id: VmId | None = None
    offset: Annotated[int, Meta(ge=0, lt=2**31, description="a whole number")] = 0


class Points(Record, frozen=True, kw_only=True):
    """Newest first, and at most 1,000 of the `total`."""

    items: list[Point]
    total: int


class PointRef(Request, frozen=True, kw_only=True):
    repository: RepositoryAccess
    point_id: PointId


class PointContents(Record, frozen=True, kw_only=True):
    """`networks` holds the key that each NIC's network had where the backup was made."""

    vm_id: VmId
    vm_name: str
    vcpus: int
    memory_mib: int
    firmware: Firmware
    tpm: bool
    disk_bytes: list[int]
    networks: list[str]


class RepositoryJob(JobRequest, frozen=True, kw_only=True):
    """It fails as `busy` if it is worth trying again, as when the repository is locked."""

    repository: RepositoryAccess
    limit_kib_s: KibPerSecond | None = None


class BackUpVm(RepositoryJob, frozen=True, kw_only=True):
    """Without `quiesce`, a guest is quiesced if its agent will do it. The point keeps `label`.

    A caller that knows whether the VM `has_points` there saves the host a look at all of them.
    """

    id: VmId
    has_points: bool | None = None
    label: Text = ""
    full: bool = False
    quiesce: bool | None = None


class ForgetPoints(RepositoryJob, frozen=True, kw_only=True):
    """One that is gone already is no error. `prune` then frees what no point needs."""

    point_ids: Annotated[
        list[PointId], Meta(max_length=MAX_POINTS_AT_ONCE, description="at most 1,000 ids")
    ] = field(default_factory=list)
    prune: bool = True


class CheckRepository(RepositoryJob, frozen=True, kw_only=True):
    """Its structure is always checked, and `read_percent` of its data is read too."""

    read_percent: Percent = 0


Networks = Annotated[list[Label], Meta(max_length=MAX_NICS, description="at most 10 networks")]


class RestoreAsVm(RepositoryJob, frozen=True, kw_only=True):
    """It keeps its MACs and cloud-init instance only if `id` is the original's own.

    The caller sees to it that the original is then gone from every host.
    `networks` names one for each NIC; without it, each NIC joins the one that it had.
    """

    point_id: PointId
    id: VmId
    name: Label
    folder: FolderPath | None = None
    datastore_id: DatastoreId
    networks: Networks | None = None


class RestoreInPlace(RepositoryJob, frozen=True, kw_only=True):
    """Of a stopped VM, whose disks, snapshots and hardware give way to the point's."""

    id: VmId
    point_id: PointId
    networks: Networks | None = None


class BootPoint(RepositoryJob, frozen=True, kw_only=True):
    point_id: PointId
    datastore_id: DatastoreId
    timeout_s: BootSeconds = 300


class BackupOutcome(Record, frozen=True, kw_only=True):
    """`note` says why a running guest was not quiesced."""

    point: Point
    read_bytes: int
    note: str = ""


class BootOutcome(Record, frozen=True, kw_only=True):
    """A test's job succeeds once the guest was started. `booted` says that its agent answered.

    `screenshot` is a PNG image, or empty if none could be taken.
    """

    booted: bool
    seconds: int
    detail: str
    screenshot: bytes


class OutcomeRef(Request, frozen=True, kw_only=True):
    job_id: JobId


class Outcome(Record, frozen=True, kw_only=True):
    backup: BackupOutcome | None = None
    boot: BootOutcome | None = None
