"""What a simulated host says of itself: as much as a real one with as many VMs would."""

import random
import time
from uuid import UUID

from msgspec.structs import replace

from moorage_core import __version__
from moorage_core.contracts.common import DatastoreId, HostId, VmId
from moorage_core.contracts.hardware import Disk, Nic
from moorage_core.contracts.host import HostDatastore, HostFacts, HostVm, Space
from moorage_core.contracts.leases import (
    Beat,
    DatastoreLease,
    HaConfig,
    Hold,
    LeaseStatus,
    WatchdogStatus,
)
from moorage_core.contracts.monitoring import LatestSamples, Sample, VmSamples

VMS_A_HOST = 50
_ROLES = ("web", "db", "cache", "queue", "build", "mail", "proxy", "search")


def new_id(chance: random.Random) -> UUID:
    return UUID(int=chance.getrandbits(128), version=4)


def facts(name: str, chance: random.Random) -> HostFacts:
    return HostFacts(
        id=HostId(new_id(chance)),
        hostname=name,
        version=__version__,
        kernel="simulated",
        hypervisor="simulated",
        accelerator="kvm",
        cpu_model="simulated",
        cpus=128,
        memory_mib=512 * 1024,
        boot_id=str(new_id(chance)),
    )


def datastore(name: str, chance: random.Random) -> HostDatastore:
    id = DatastoreId(new_id(chance))
    return HostDatastore(
        id=id,
        name=name,
        kind="shared-directory",
        path=f"/mnt/moorage/{id}",
        state="ready",
        detail="",
        space=Space(capacity_mib=2**30, free_mib=2**29),
        images=[],
    )


def vm(store: HostDatastore, chance: random.Random) -> HostVm:
    id, role = VmId(new_id(chance)), chance.choice(_ROLES)
    disks = [
        Disk(
            device=device,
            path=f"{store.path}/vms/{id}/disk-{number}.qcow2",
            datastore_id=store.id,
            capacity_mib=40 * 1024,
            own=True,
        )
        for number, device in enumerate(("vda", "vdb"))
    ]
    return HostVm(
        id=id,
        name=f"{role}-{id.hex[:6]}",
        state="running",
        guest_agent="connected",
        vcpus=chance.choice((1, 2, 4, 8)),
        memory_mib=1024 * chance.choice((1, 2, 4, 8, 16)),
        disks=disks,
        nics=[Nic(mac=f"02:{chance.randbytes(5).hex(':')}", network="management")],
        boot_order=["disk"],
        notes=f"A simulated {role} server.",
        tags=[role, chance.choice(("production", "staging"))],
        folder=f"Team {chance.randrange(1, 21)}/{role}",
        protected=True,
    )


def leases(
    ha: HaConfig, store: HostDatastore, peers: list[HostId], vms: list[HostVm]
) -> LeaseStatus:
    lease = DatastoreLease(
        datastore_id=store.id,
        state="renewing",
        takers=peers if ha.enabled else [],
    )
    holds = [
        Hold(
            vm_id=each.id,
            datastore_id=store.id,
            generation=1,
            serial=1,
            granted=True,
            running=True,
            was_running=True,
        )
        for each in vms
    ]
    return LeaseStatus(
        enabled=ha.enabled,
        profile=ha.profile,
        digest=ha.digest,
        watchdog=WatchdogStatus(kind="hardware", identity="simulated", armed=ha.enabled),
        quarantined=False,
        members=ha.members,
        datastores=[lease],
        holds=holds,
    )


def beating(status: LeaseStatus, peers: list[HostId], chance: random.Random) -> LeaseStatus:
    """Each heartbeat was last seen to move at some time in the last renewal."""
    beats = [
        Beat(host_id=id, moving=True, still_s=chance.randrange(3), expired=False) for id in peers
    ]
    return replace(status, datastores=[replace(status.datastores[0], beats=beats)])


def samples(vms: list[HostVm], count: int) -> LatestSamples:
    now = int(time.time())
    rates = dict.fromkeys(("disk_read", "disk_write", "network_in", "network_out"), 100_000)
    found = [
        Sample(at=now - 10 * ago, cpu_percent=20.0, memory_mib=1024, **rates)
        for ago in reversed(range(count))
    ]
    return LatestSamples(
        vms=[VmSamples(id=vm.id, now=now, interval_s=10, span_s=3600, samples=found) for vm in vms]
    )
