"""Hosts, clusters, VMs and datastores, as the controller shows them."""

from datetime import datetime
from typing import Annotated, Literal

from msgspec import Meta, field

from moorage_core.contracts.ceph import SiteId
from moorage_core.contracts.cloud_init import CloudInit
from moorage_core.contracts.common import (
    AbsolutePath,
    ClusterId,
    DatastoreId,
    DiskMib,
    FolderPath,
    HostId,
    ImageBytes,
    ImageId,
    Label,
    MemoryMib,
    Notes,
    Password,
    Record,
    Request,
    Revision,
    StartDelaySeconds,
    StartOrder,
    Tags,
    Text,
    TimeoutSeconds,
    UploadId,
    Vcpus,
    VmId,
)
from moorage_core.contracts.hardware import HardwareChange, NewHardware
from moorage_core.contracts.host import (
    DatastoreState,
    HostFacts,
    HostLoad,
    HostVm,
    Image,
    Network,
    Space,
    VmState,
)
from moorage_core.contracts.leases import Priority
from moorage_core.contracts.storage import (
    DatastoreKind,
    ImageFormat,
    NfsExport,
    Sha256,
    Upload,
    UploadOffset,
    Url,
)
from moorage_core.contracts.tasks import Paged, TaskRequest
from moorage_core.errors import Problem

Liveness = Literal["online", "degraded", "unreachable"]
Maintenance = Literal["no", "entering", "in"]
Fingerprint = Annotated[
    str, Meta(max_length=200, description="a certificate's SHA-256 fingerprint, in hexadecimal")
]


class Host(Record, frozen=True, kw_only=True):
    """While `stale`, all but `liveness` and `problem` is `age_s` seconds old.

    An `isolated` host does not answer, but other hosts see its heartbeat move.
    """

    id: HostId
    name: str
    address: str
    fingerprint: str
    cluster: str | None
    cluster_id: ClusterId | None
    revision: int
    liveness: Liveness
    stale: bool
    age_s: int
    problem: Problem | None
    needs_pairing: bool
    facts: HostFacts
    load: HostLoad | None
    networks: list[Network]
    vm_count: int
    running_vm_count: int
    maintenance: Maintenance = "no"
    isolated: bool = False
    quarantined: bool = False
    provider: str = ""


class Hosts(Record, frozen=True, kw_only=True):
    items: list[Host]
    total: int


class ListHosts(Paged, frozen=True, kw_only=True):
    name: Text | None = None
    search: Text | None = None
    cluster_id: ClusterId | None = None


class HostRef(Request, frozen=True, kw_only=True):
    id: HostId


class ProbeHost(Request, frozen=True, kw_only=True):
    address: Text


class HostCertificate(Record, frozen=True, kw_only=True):
    address: str
    fingerprint: str


class PairHost(ProbeHost, frozen=True, kw_only=True):
    """The password is sent only to a host whose certificate has this fingerprint."""

    fingerprint: Fingerprint
    password: Password
    cluster_id: ClusterId | None = None
    take_over: bool = False


class UnpairHost(TaskRequest, frozen=True, kw_only=True):
    """With `force`, a host that cannot be told is forgotten all the same."""

    id: HostId
    force: bool = False


class MoveHost(HostRef, frozen=True, kw_only=True):
    cluster_id: ClusterId | None
    revision: Revision


class Cluster(Record, frozen=True, kw_only=True):
    id: ClusterId
    name: str
    revision: int
    host_count: int
    ha_enabled: bool = False


class Clusters(Record, frozen=True, kw_only=True):
    items: list[Cluster]
    total: int


class ListByName(Paged, frozen=True, kw_only=True):
    name: Text | None = None


class CreateCluster(Request, frozen=True, kw_only=True):
    name: Label


class ClusterRef(Request, frozen=True, kw_only=True):
    id: ClusterId


class RenameCluster(ClusterRef, frozen=True, kw_only=True):
    name: Label
    revision: Revision


class Vm(HostVm, frozen=True, kw_only=True):
    """While `stale`, this is what its host reported `age_s` seconds ago.

    `backed_up_at` is when its newest restore point was taken.
    """

    host: str
    host_id: HostId
    cluster: str | None
    cluster_id: ClusterId | None
    stale: bool
    age_s: int
    backed_up_at: datetime | None = None
    backup_booted_at: datetime | None = None


class Vms(Record, frozen=True, kw_only=True):
    items: list[Vm]
    total: int


class ListVms(ListHosts, frozen=True, kw_only=True):
    """`search` looks in names, tags and notes. Neither it nor `tag` minds letter case.

    `folder` includes the folders inside it.
    """

    tag: Text | None = None
    folder: FolderPath | None = None
    template: bool | None = None
    host_id: HostId | None = None
    datastore_id: DatastoreId | None = None
    state: VmState | None = None
    sort: Literal["name", "state", "host", "vcpus", "memory_mib"] = "name"
    descending: bool = False


class Folder(Record, frozen=True, kw_only=True):
    """It exists while a VM is in it. `vm_count` includes those of the folders inside it."""

    path: str
    vm_count: int


class Folders(Record, frozen=True, kw_only=True):
    items: list[Folder]
    total: int


class CreateVm(TaskRequest, frozen=True, kw_only=True):
    """The controller chooses a host and a datastore where none is given.

    `site_id` is the site of a stretched cluster at which the VM should run.
    """

    name: Label
    host_id: HostId | None = None
    datastore_id: DatastoreId | None = None
    image_id: ImageId | None = None
    vcpus: Vcpus = 1
    memory_mib: MemoryMib = 512
    disk_mib: DiskMib | None = None
    start: bool = False
    hardware: NewHardware = field(default_factory=NewHardware)
    cloud_init: CloudInit | None = None
    protected: bool = False
    priority: Priority = "normal"
    site_id: SiteId | None = None
    folder: FolderPath = ""


class StartVm(TaskRequest, frozen=True, kw_only=True):
    id: VmId


class CloneVm(StartVm, frozen=True, kw_only=True):
    """A full copy of a stopped VM or a template, on its host, and by default on its datastore.

    Without `cloud_init`, the source's user, keys and user data are used again, with DHCP.
    """

    name: Label
    datastore_id: DatastoreId | None = None
    cloud_init: CloudInit | None = None
    start: bool = False


class StopVm(StartVm, frozen=True, kw_only=True):
    """Without `force`, the guest is asked, and is left running if it takes too long."""

    force: bool = False
    timeout_s: TimeoutSeconds = 120


class RebootVm(StartVm, frozen=True, kw_only=True):
    """The guest is shut down and started again. One that takes too long is left running."""

    timeout_s: TimeoutSeconds = 120


class EditVm(StartVm, frozen=True, kw_only=True):
    """A field that is left out stays as it is. A VM edited since `revision` is a conflict."""

    revision: Revision
    name: Label | None = None
    notes: Notes | None = None
    tags: Tags | None = None
    autostart: bool | None = None
    start_order: StartOrder | None = None
    start_delay_s: StartDelaySeconds | None = None
    template: bool | None = None
    folder: FolderPath | None = None
    hardware: HardwareChange | None = None
    protected: bool | None = None
    priority: Priority | None = None


class DeleteVm(StartVm, frozen=True, kw_only=True):
    """A VM that runs is refused, unless `force` powers it off first."""

    force: bool = False


class RegisterVm(TaskRequest, frozen=True, kw_only=True):
    """`take_over` is for a VM that some other host has registered, and is known not to run."""

    id: DatastoreId
    vm_id: VmId
    host_id: HostId | None = None
    take_over: bool = False


class Mount(Record, frozen=True, kw_only=True):
    """One host's view of a datastore."""

    host: str
    host_id: HostId
    path: str
    state: DatastoreState
    detail: str
    stale: bool
    age_s: int


class Datastore(Record, frozen=True, kw_only=True):
    """`stale` when no host can read it now."""

    id: DatastoreId
    name: str
    kind: DatastoreKind
    stale: bool
    space: Space | None
    images: list[Image]
    mounts: list[Mount]
    uploads: list[Upload] = field(default_factory=list)
    nfs: NfsExport | None = None
    disk_id: str | None = None


class Datastores(Record, frozen=True, kw_only=True):
    items: list[Datastore]
    total: int


class ListDatastores(ListByName, frozen=True, kw_only=True):
    host_id: HostId | None = None


class AddDatastore(TaskRequest, frozen=True, kw_only=True):
    """Give `path` for a directory, `nfs` for that kind, or for a local one `disk_id`.

    A blank disk is formatted. One that holds anything but a datastore is refused.
    """

    name: Label
    kind: DatastoreKind
    path: AbsolutePath | None = None
    nfs: NfsExport | None = None
    disk_id: Text | None = None
    host_ids: Annotated[
        list[HostId], Meta(min_length=1, max_length=500, description="1 to 500 host ids")
    ]


class RemoveDatastore(TaskRequest, frozen=True, kw_only=True):
    """From one host, or from all. Its files stay where they are."""

    id: DatastoreId
    host_id: HostId | None = None


class UploadImage(TaskRequest, frozen=True, kw_only=True):
    """With an `upload_id` of the sender's choice, what arrives is kept if the upload breaks off.

    The datastore's `uploads` then say from which `offset` to send the rest.
    """

    id: DatastoreId
    name: Label
    format: ImageFormat
    size_bytes: ImageBytes
    sha256: Sha256 | None = None
    upload_id: UploadId | None = None
    offset: UploadOffset = 0


class DownloadImage(TaskRequest, frozen=True, kw_only=True):
    """The controller fetches it, or else the host."""

    id: DatastoreId
    name: Label
    format: ImageFormat
    url: Url
    sha256: Sha256


class DeleteImage(TaskRequest, frozen=True, kw_only=True):
    id: DatastoreId
    image_id: ImageId
