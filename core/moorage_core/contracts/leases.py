"""Who owns a VM's disks on a shared datastore, and how a host's own leases stand."""

from typing import Annotated, Literal

from msgspec import Meta, field
from msgspec.structs import replace

from moorage_core.contracts.common import (
    AbsolutePath,
    DatastoreId,
    HostId,
    ImageId,
    JobRequest,
    Record,
    Request,
    Text,
    VmId,
)
from moorage_core.contracts.moves import NetworkMapping
from moorage_core.timing import TIMINGS, Profile

MAX_MEMBERS = 64
"""A heartbeat lists them all, in one block."""
_CALM_S = TIMINGS["fast"].renew_s

Priority = Literal["high", "normal", "low"]
LeaseState = Literal["starting", "renewing", "slow", "promised", "fencing", "lapsed"]
"""`slow`: a renewal is late. `promised`: too late, but the other hosts have promised to wait."""
Locking = Literal["none", "unproven", "enforced", "permanent"]
"""`enforced`: NFS 4.1, and another host's lock was seen. `permanent`: NFS 3's never expire."""
Standing = Literal["mine", "alive", "silent", "gone"]


class LeaseFacts(Record, frozen=True, kw_only=True):
    format: int = 1


class WatchdogStatus(Record, frozen=True, kw_only=True):
    kind: Literal["hardware", "software", "absent"]
    identity: str = ""
    armed: bool = False
    detail: str = ""


class Beat(Record, frozen=True, kw_only=True):
    """Another host's heartbeat, as this host has seen it.

    `moving` once it was seen to change, and lately. It has been the same for at least `still_s`.
    """

    host_id: HostId
    moving: bool
    still_s: int
    expired: bool


class DatastoreLease(Record, frozen=True, kw_only=True):
    """`takers` may take this host's VMs when its heartbeat stands still. With none, nobody may.

    `others_reach_it`: this host has lost the datastore, and a taker has had it for a takeover time.
    A `pooled` lease needs no watchdog and no promises. `cut_off`: it has been `slow` that long.
    """

    datastore_id: DatastoreId
    state: LeaseState
    detail: str = ""
    term: int = 0
    silent_s: int = 0
    locking: Locking = "none"
    server_lease_s: int = 0
    takers: list[HostId] = field(default_factory=list)
    others_reach_it: bool = False
    beats: list[Beat] = field(default_factory=list)
    pooled: bool = False
    cut_off: bool = False

    def steadied(self) -> "DatastoreLease":
        beats = [replace(b, still_s=_CALM_S) if b.still_s < _CALM_S else b for b in self.beats]
        return replace(self, beats=beats, silent_s=max(self.silent_s, _CALM_S))


class Hold(Record, frozen=True, kw_only=True):
    """`serial` changes at each use. `was_running` is what the record said before this hold."""

    vm_id: VmId
    datastore_id: DatastoreId
    generation: int
    serial: int
    granted: bool
    running: bool
    was_running: bool


class KeptController(Record, frozen=True, kw_only=True):
    vm_id: VmId
    datastore_id: DatastoreId


class HaConfig(Request, frozen=True, kw_only=True):
    """All that a host knows of HA. `digest` is the controller's, to tell whether it has arrived."""

    enabled: bool = False
    profile: Profile = "fast"
    members: Annotated[
        list[HostId], Meta(max_length=MAX_MEMBERS, description="at most 64 hosts")
    ] = field(default_factory=list)
    controller: KeptController | None = None
    digest: Text = ""


class LeaseStatus(Record, frozen=True, kw_only=True):
    """A `quarantined` host was reset too often. It arms no watchdog, and starts no protected VM."""

    enabled: bool
    profile: Profile
    digest: str
    watchdog: WatchdogStatus
    quarantined: bool
    members: list[HostId] = field(default_factory=list)
    controller: KeptController | None = None
    datastores: list[DatastoreLease] = field(default_factory=list)
    holds: list[Hold] = field(default_factory=list)

    def outline(self) -> object:
        """For telling whether anything changed. Ages always do."""
        datastores = [
            (each.state, each.cut_off, each.locking, each.takers, [b.moving for b in each.beats])
            for each in self.datastores
        ]
        return self.digest, self.watchdog, self.quarantined, datastores

    def steadied(self) -> "LeaseStatus":
        """Ages under one renewal count as that, or calm leases would differ at each poll."""
        return replace(self, datastores=[each.steadied() for each in self.datastores])


class SharedPlace(Record, frozen=True, kw_only=True):
    id: DatastoreId
    path: AbsolutePath
    pooled: bool = False


class WatchDatastores(Request, frozen=True, kw_only=True):
    """One that is left out is dropped, unless a VM is held on it."""

    host_id: HostId
    datastores: Annotated[list[SharedPlace], Meta(max_length=64, description="at most 64")]


class LeaseRef(Request, frozen=True, kw_only=True):
    datastore_id: DatastoreId


class Acquire(LeaseRef, frozen=True, kw_only=True):
    """`beside` is the other end of a migration, which may stay. With `alone`, no other host may."""

    vm_id: VmId
    beside: HostId | None = None
    alone: bool = False


class Admit(Request, frozen=True, kw_only=True):
    """libvirt is about to open these disks. An `incoming` VM joins the host that holds it."""

    vm_id: VmId
    paths: Annotated[list[AbsolutePath], Meta(max_length=256, description="at most 256 paths")]
    incoming: bool = False


class Release(LeaseRef, frozen=True, kw_only=True):
    """Refused if the hold was used since `serial`. Without `running`, it should not run."""

    vm_id: VmId
    serial: int
    running: bool


class InspectVms(LeaseRef, frozen=True, kw_only=True):
    vm_ids: Annotated[list[VmId], Meta(max_length=1000, description="at most 1000 VMs")]


class Holder(Record, frozen=True, kw_only=True):
    """`wait_s` is the least time until a silent one can be gone, if time alone will do it.

    With `needs_fence` it may still be writing, and a claim first fences it from the pool.
    """

    host_id: HostId
    standing: Standing
    reason: str
    wait_s: float | None = None
    needs_fence: bool = False


class Ownership(Record, frozen=True, kw_only=True):
    """`running` says that the VM should be running. Generation 0 has never been held."""

    vm_id: VmId
    generation: int
    running: bool
    holders: list[Holder]

    @property
    def in_the_way(self) -> list[Holder]:
        return [each for each in self.holders if each.standing in ("alive", "silent")]


class Ownerships(Record, frozen=True, kw_only=True):
    items: list[Ownership]


class RetireHolder(LeaseRef, frozen=True, kw_only=True):
    """An operator's word that a silent host is off for good."""

    host_id: HostId


class ProbeLocking(LeaseRef, frozen=True, kw_only=True):
    """Hosts that are sent the same `nonce` claim one name, the way that they claim a VM."""

    nonce: VmId


class Probed(Record, frozen=True, kw_only=True):
    winner: HostId


class PeerRef(Request, frozen=True, kw_only=True):
    host_id: HostId


class Promise(Record, frozen=True, kw_only=True):
    """Not to take the asker's VMs for a takeover time. `reaches` are datastores that work here."""

    reaches: list[DatastoreId]


class AdoptVm(JobRequest, frozen=True, kw_only=True):
    """Takes a VM whose holders are gone, if it should be running, and starts it. Safe to repeat.

    `id` is its datastore. Its drive stays empty unless this host has the image `iso_id`.
    """

    id: DatastoreId
    vm_id: VmId
    networks: Annotated[list[NetworkMapping], Meta(max_length=64, description="at most 64")] = (
        field(default_factory=list)
    )
    iso_id: ImageId | None = None


class Restart(Record, frozen=True, kw_only=True):
    """A host started a protected VM by itself, or gave up. `id` is new for each."""

    id: str
    vm_id: VmId
    name: str
    cause: Literal["crash", "reclaim", "keeper"]
    outcome: Literal["started", "failed", "given-up"]
    detail: str
    age_s: int = 0
