"""What a host reports, and what it can be asked."""

import hashlib
from typing import Literal

from msgspec import field, json
from msgspec.structs import replace

from moorage_core.contracts.cloud_init import CloudInit
from moorage_core.contracts.common import (
    AbsolutePath,
    Argv,
    ControllerId,
    DatastoreId,
    DiskMib,
    FolderPath,
    HostId,
    ImageBytes,
    ImageId,
    JobRequest,
    Label,
    MemoryMib,
    NetworkId,
    Notes,
    Password,
    Record,
    Request,
    Revision,
    SnapshotId,
    StartDelaySeconds,
    StartOrder,
    Tags,
    Text,
    TimeoutSeconds,
    UploadId,
    Vcpus,
    VmId,
)
from moorage_core.contracts.firewall import NicFilter, RuleSet, RuleSetCopy, VmFirewall
from moorage_core.contracts.hardware import DEFAULT_NETWORK, Hardware, HardwareChange, NewHardware
from moorage_core.contracts.leases import LeaseStatus, Priority, Restart
from moorage_core.contracts.moves import Mobility
from moorage_core.contracts.snapshots import Snapshot
from moorage_core.contracts.storage import (
    DatastoreKind,
    ImageFormat,
    NfsExport,
    Sha256,
    Upload,
    UploadOffset,
)

VmState = Literal[
    "running",
    "stopped",
    "paused",
    "stopping",
    "suspending",
    "suspended",
    "sleeping",
    "crashed",
    "unknown",
]
AT_REST: tuple[VmState, ...] = ("stopped", "suspended", "crashed")
"""The states in which a VM loses nothing when its host goes down."""
DEFAULT_START_ORDER = 100
GuestAgent = Literal["connected", "disconnected", "absent"]
DatastoreState = Literal["ready", "slow", "unreachable", "missing", "unknown"]


class HostFacts(Record, frozen=True, kw_only=True):
    """`reserved_mib` is the share of the memory that is kept for HCI, and so not for VMs."""

    id: HostId
    hostname: str
    version: str
    kernel: str
    hypervisor: str
    accelerator: Literal["kvm", "emulation"]
    cpu_model: str
    cpus: int
    memory_mib: int
    boot_id: str
    reserved_mib: int = 0


class HostLoad(Record, frozen=True, kw_only=True):
    cpu_percent: float | None = None
    memory_used_mib: int
    uptime_s: int
    clock: int | None = None


class HostVm(Hardware, frozen=True, kw_only=True):
    """A VM, as libvirt reports it. `revision` counts the edits of its settings.

    `pending` are the edits that wait for the next start, and `next_start` is their result.
    `fault` says why it was paused, if not by request. `snapshot_id` is its latest ancestor.
    """

    id: VmId
    name: str
    state: VmState
    guest_agent: GuestAgent
    notes: str = ""
    tags: list[str] = field(default_factory=list)
    autostart: bool = False
    start_order: int = DEFAULT_START_ORDER
    start_delay_s: int = 0
    revision: int = 1
    template: bool = False
    pending: list[str] = field(default_factory=list)
    next_start: Hardware | None = None
    folder: str = ""
    fault: str = ""
    snapshots: list[Snapshot] = field(default_factory=list)
    snapshot_id: SnapshotId | None = None
    filters: list[NicFilter] = field(default_factory=list)
    rule_sets: list[RuleSetCopy] = field(default_factory=list)
    protected: bool = False
    priority: Priority = "normal"


class Image(Record, frozen=True, kw_only=True):
    id: ImageId
    name: Label
    format: ImageFormat
    capacity_mib: DiskMib


class Space(Record, frozen=True, kw_only=True):
    capacity_mib: int
    free_mib: int


class HostDatastore(Record, frozen=True, kw_only=True):
    """`space` is known only while it is ready; `images` are those last seen."""

    id: DatastoreId
    name: str
    kind: DatastoreKind
    path: str
    state: DatastoreState
    detail: str
    space: Space | None = None
    images: list[Image]
    uploads: list[Upload] = field(default_factory=list)
    nfs: NfsExport | None = None
    disk_id: str | None = None


class Network(Record, frozen=True, kw_only=True):
    """`key` is what a NIC's `network` holds: `management`, or else the network's id."""

    name: str
    bridge: str
    ready: bool
    key: str = DEFAULT_NETWORK
    id: NetworkId | None = None
    vlan: int | None = None
    mtu: int = 1500
    host_only: bool = False
    distributed: bool = False


class Inventory(Record, frozen=True, kw_only=True):
    """With `complete`, `vms` holds every VM; otherwise those changed since the cursor given.

    `unread` are VMs that libvirt lists, but has not yet been able to describe.
    `leases` is about a second old, and absent while leased does not answer. It is also
    left out for a caller that gives its `leases_mark`, which stays the same while all is calm.
    """

    cursor: str
    complete: bool
    facts: HostFacts
    load: HostLoad
    vms: list[HostVm]
    unread: list[VmId]
    datastores: list[HostDatastore]
    networks: list[Network]
    mobility: Mobility | None = None
    leases: LeaseStatus | None = None
    restarts: list[Restart] = field(default_factory=list)
    leases_mark: str = ""

    def pared_for(self, request: "ReadInventory") -> "Inventory":
        """Leases are most of a quiet poll."""
        if self.leases is None:
            return self
        mark = hashlib.sha256(json.encode(self.leases.steadied())).hexdigest()[:32]
        leases = None if mark == request.leases_mark else self.leases
        return replace(self, leases=leases, leases_mark=mark)

    def filled_from(self, last: "Inventory") -> "Inventory":
        """Undoes `pared_for`, where the request gave the mark of `last`."""
        is_pared = self.leases_mark and self.leases is None
        return replace(self, leases=last.leases) if is_pared else self

    def outline(self) -> object:
        """For telling whether anything changed. Load and free space always do."""
        datastores = [replace(each, space=None) for each in self.datastores]
        ha = self.leases and self.leases.outline(), [each.id for each in self.restarts]
        return self.cursor, self.unread, self.facts, self.networks, self.mobility, datastores, ha


class ReadInventory(Request, frozen=True, kw_only=True):
    since: Text = ""
    leases_mark: Text = ""


class HostVms(Record, frozen=True, kw_only=True):
    vms: list[HostVm]


class HostDatastores(Record, frozen=True, kw_only=True):
    datastores: list[HostDatastore]


class VmRef(Request, frozen=True, kw_only=True):
    id: VmId


class VmJob(JobRequest, frozen=True, kw_only=True):
    id: VmId


class UndefineVm(VmJob, frozen=True, kw_only=True):
    """With `only_if_stale`, it is invalid while the VM's folder names this host."""

    only_if_stale: bool = False


class DefineVm(JobRequest, frozen=True, kw_only=True):
    """The disk is a copy of the image, grown to `disk_mib`; with no image it is blank."""

    name: Label
    datastore_id: DatastoreId
    vcpus: Vcpus
    memory_mib: MemoryMib
    id: VmId | None = None
    image_id: ImageId | None = None
    disk_mib: DiskMib | None = None
    hardware: NewHardware = field(default_factory=NewHardware)
    cloud_init: CloudInit | None = None
    protected: bool = False
    priority: Priority = "normal"


class CopyVm(VmJob, frozen=True, kw_only=True):
    """`id` is the source's. Without `cloud_init`, its user, keys and user data are used again."""

    name: Label
    new_id: VmId | None = None
    datastore_id: DatastoreId | None = None
    cloud_init: CloudInit | None = None


class HaltVm(VmJob, frozen=True, kw_only=True):
    force: bool = False
    timeout_s: TimeoutSeconds = 120


class RestartVm(VmJob, frozen=True, kw_only=True):
    timeout_s: TimeoutSeconds = 120


class ChangeVm(VmJob, frozen=True, kw_only=True):
    """A field that is left out stays as it is."""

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


class FilterVm(VmJob, frozen=True, kw_only=True):
    revision: Revision
    firewall: VmFirewall


class RenewRuleSet(JobRequest, frozen=True, kw_only=True):
    """Takes the place of every older copy on the host."""

    rule_set: RuleSet


class RunInGuest(VmRef, frozen=True, kw_only=True):
    argv: Argv
    timeout_s: TimeoutSeconds = 60


class GuestResult(Record, frozen=True, kw_only=True):
    """A program ended by a signal has the status 128 plus the signal's number."""

    exit_status: int
    stdout: bytes
    stderr: bytes
    truncated: bool


class AttachDatastore(Request, frozen=True, kw_only=True):
    """A directory that already is a datastore keeps its id and name.

    With `expected_id`, any directory but that datastore's is refused.
    Give one of `path`, `nfs` and `disk_id`. A blank disk is formatted.
    """

    name: Label
    kind: DatastoreKind
    path: AbsolutePath | None = None
    expected_id: DatastoreId | None = None
    nfs: NfsExport | None = None
    disk_id: Text | None = None


class DatastoreRef(Request, frozen=True, kw_only=True):
    id: DatastoreId


class StoreImage(JobRequest, frozen=True, kw_only=True):
    """The image takes the job's id. The stream holds its bytes from `offset` on."""

    id: DatastoreId
    name: Label
    format: ImageFormat
    size_bytes: ImageBytes
    sha256: Sha256 | None = None
    upload_id: UploadId | None = None
    offset: UploadOffset = 0


class ImageRef(DatastoreRef, frozen=True, kw_only=True):
    image_id: ImageId


class Pair(Request, frozen=True, kw_only=True):
    password: Password
    controller_id: ControllerId
    take_over: bool = False


class Paired(Record, frozen=True, kw_only=True):
    token: str
    facts: HostFacts
