"""All that the engine sees and does. The controller provides it, and so does the simulator."""

from collections.abc import Iterable
from datetime import datetime
from typing import Protocol
from uuid import UUID

import msgspec

from moorage_core.api.operation import Transport
from moorage_core.contracts.availability import Failover
from moorage_core.contracts.common import ClusterId, DatastoreId, HostId, VmId
from moorage_core.contracts.fleet import Liveness
from moorage_core.contracts.host import HostVm
from moorage_core.contracts.leases import DatastoreLease, LeaseStatus
from moorage_core.placement import Estate


class Member(msgspec.Struct, frozen=True, kw_only=True):
    """A host. Unless it `answers`, its `leases` are those that it last reported."""

    id: HostId
    name: str
    cluster_id: ClusterId | None
    ha_enabled: bool
    liveness: Liveness
    stale: bool
    leases: LeaseStatus | None

    @property
    def answers(self) -> bool:
        return self.liveness == "online" and not self.stale

    def lease(self, id: DatastoreId | None) -> DatastoreLease | None:
        known = self.leases.datastores if self.leases else []
        return next((each for each in known if each.datastore_id == id), None)

    def has_pool(self, id: DatastoreId | None) -> bool:
        lease = self.lease(id)
        return lease is not None and lease.pooled

    def is_cut_off(self, id: DatastoreId | None) -> bool:
        """From a pool, by its own report. So may all the others be."""
        lease = self.lease(id)
        return self.answers and lease is not None and lease.cut_off

    def renews(self, id: DatastoreId | None) -> bool:
        lease = self.lease(id)
        return self.answers and lease is not None and lease.state == "renewing"


class Copy(msgspec.Struct, frozen=True, kw_only=True):
    """One host's last report of a VM. A `ghost` is `outlived` once another copy was seen running.

    A VM that a migration has handed over counts as its destination's.
    """

    host_id: HostId
    vm: HostVm
    ghost: bool = False
    outlived: bool = False
    moving: bool = False

    @property
    def datastore_id(self) -> DatastoreId | None:
        """Where its folder is, and so its definition."""
        disks = self.vm.disks + self.vm.detached_disks
        return next((disk.datastore_id for disk in disks if disk.own), None)


class Sight:
    def __init__(self, members: Iterable[Member] = (), copies: Iterable[Copy] = ()) -> None:
        self.members = {member.id: member for member in members}
        self.copies: dict[VmId, list[Copy]] = {}
        for copy in copies:
            if copy.host_id in self.members:
                self.copies.setdefault(copy.vm.id, []).append(copy)

    def name(self, id: HostId) -> str:
        return self.members[id].name if id in self.members else f"the host {id}"


class World(Protocol):
    """Any call may raise a `MoorageError`, and each has a deadline of a few seconds."""

    async def look(self, vms: list[VmId], /) -> Sight:
        """At least every copy of these VMs, of those with several or with a ghost, and of the
        protected ones of hosts in trouble; and all the members of their clusters, whose leases
        need no holds and no heartbeats."""

    async def estate(self, cluster: ClusterId, /) -> Estate: ...

    def reach(self, host: HostId, /) -> Transport:
        """For `LeaseApi` inspect_vms and surrender; `HostApi` adopt_vm, unregister_vm, get_job."""

    async def settle(self, vm: VmId, host: HostId, /, *, running: bool) -> None:
        """Polls the host. If it has a copy, that is no ghost and all others are.

        With `running`, they are outlived.
        """

    async def forget_ghost(self, vm: VmId, host: HostId, /) -> None:
        """The host has undefined it."""

    async def failovers(self, ended_within_s: float, /) -> list[Failover]:
        """The active ones, and those that ended so lately. Oldest first."""

    async def save(self, failover: Failover, /) -> None: ...

    def date(self) -> datetime: ...

    def new_id(self) -> UUID: ...
