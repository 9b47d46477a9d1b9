"""A node's own view, and its joining and leaving. None of it needs a quorum."""

import asyncio
import socket

from msgspec.structs import astuple, replace

from moorage_cephd import units
from moorage_cephd.cluster import Cluster
from moorage_cephd.disks import Disks
from moorage_cephd.drives import Drives
from moorage_cephd.keeping import Keeper, client_addresses
from moorage_cephd.membership import Disk, Member, Membership
from moorage_cephd.probing import checked
from moorage_cephd.smart import SmartReadings
from moorage_cephd.units import Units
from moorage_core import drives
from moorage_core.contracts.ceph import Drive, Join, LocalDisk, NodeState, PoolRef
from moorage_core.contracts.common import MIB, Done, Nothing
from moorage_core.errors import Conflict, Invalid
from moorage_core.routing import family_of


class Node:
    def __init__(
        self,
        membership: Membership,
        cluster: Cluster,
        keeper: Keeper,
        systemd: Units,
        drives: Drives,
        disks: Disks,
        smart: SmartReadings | None,
    ) -> None:
        """A controller has no `smart`, and offers no drive."""
        self._membership = membership
        self._cluster = cluster
        self._keeper = keeper
        self._systemd = systemd
        self._drives = drives
        self._disks = disks
        self._smart = smart

    async def state(self, _: Nothing) -> NodeState:
        member = self._membership.current
        found = await self._drives.list_all()
        disks = member.disks if member else []
        shown = []
        if smart := self._smart:
            shown = await asyncio.gather(*(self._show(each, disks, smart) for each in found))
        if member is None:
            return NodeState(drives=shown)
        names = {each.id: units.of_disk(each.number) for each in disks if each.number is not None}
        states = await self._systemd.states([units.MONITOR, *names.values()])
        votes = states[units.MONITOR] == "active"
        return NodeState(
            pool_id=member.pool_id,
            address=member.address,
            monitor=("running" if votes else "stopped") if member.monitor else None,
            disks=[
                LocalDisk(
                    id=each.id,
                    disk_id=each.disk_id,
                    serial=each.serial,
                    present=any(each.disk_id in drive.ids for drive in found),
                    running=each.id in names and states[names[each.id]] == "active",
                )
                for each in disks
            ],
            drives=shown,
            reserved_mib=member.reserved_mib,
        )

    async def join(self, request: Join) -> Done:
        self._membership.refuse_another(request.pool_id)
        address, monitors = checked(request.address), sorted({*map(checked, request.monitors)})
        if any(family_of(each) != family_of(address) for each in monitors):
            raise Invalid("A pool's nodes must all use IPv4, or all IPv6.")
        if len({each is None for each in astuple(request.keys)[1:]}) != 1:
            raise Invalid("A host needs all of the pool's keys, and a witness only the first.")
        member = Member(request.pool_id, request.node_id, address, monitors, request.keys)
        if self._membership.current is None:
            _require_own(address)
            if request.keys.admin and self._smart is None:
                raise Invalid("A controller can only be a pool's witness.")
            known = await client_addresses(address, monitors, self._cluster.scale)
            self._membership.store(replace(member, client_addresses=known))
        else:
            self._rejoin(self._membership.get(), member)
        await self._keeper.start_daemons()
        return Done()

    async def leave(self, request: PoolRef) -> Done:
        self._membership.refuse_another(request.pool_id)
        if member := self._membership.current:
            self._membership.store(replace(member, leaving=True))
            self._cluster.reconnect()
            numbers = [each.number for each in member.disks if each.number is not None]
            await self._keeper.stop(
                units.FOLDERS, units.MANAGER, units.MONITOR, *map(units.of_disk, numbers)
            )
            for each in member.disks:
                await self._disks.blank(each)
            self._membership.forget()
        return Done()

    def _rejoin(self, old: Member, new: Member) -> None:
        if (old.node_id, old.keys) != (new.node_id, new.keys):
            raise Conflict("This node has joined the pool already, by another name or other keys.")
        if old.address != new.address:
            if old.monitor or old.disks:
                raise Conflict(f"This node serves the pool at {old.address}, which cannot change.")
            _require_own(new.address)
        self._membership.change(address=new.address, monitors=new.monitors)
        if not {*old.monitors} >= {*new.monitors}:
            self._cluster.reconnect()

    async def _show(self, drive: drives.Drive, disks: list[Disk], smart: SmartReadings) -> Drive:
        own = next((each for each in disks if each.disk_id in drive.ids), None)
        refusal = "It is in the pool." if own else await self._drives.refusal(drive)
        return Drive(
            disk_id=own.disk_id if own else next(iter(drive.ids), ""),
            serial=drive.serial,
            device=str(drive.node),
            model=drive.model,
            size_mib=drive.size_bytes // MIB,
            smart=await smart.of(drive),
            refusal=refusal,
            pool_disk_id=own.id if own else None,
            remains=await self._drives.remains(drive) if refusal and not own else None,
        )


def _require_own(address: str) -> None:
    try:
        with socket.socket(family_of(address), socket.SOCK_DGRAM) as trial:
            trial.bind((address, 0))
    except OSError:
        raise Conflict(f"This node does not have the address {address}.") from None
