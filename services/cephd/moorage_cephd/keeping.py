"""Keeps the daemons running, and the addresses in the files true, with no controller."""

import asyncio
import json
import logging
from collections.abc import Awaitable, Callable
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

from moorage_cephd import reporting, units
from moorage_cephd.cluster import Cluster
from moorage_cephd.membership import Member, Membership
from moorage_cephd.units import Units
from moorage_core.api.operation import Deadline
from moorage_core.errors import MoorageError
from moorage_core.host_identity import read_boot_id
from moorage_core.programs import run_program
from moorage_core.routing import family_of, own_address

log = logging.getLogger(__name__)

_DAEMONS_S, _ADDRESSES_S = 2, 10
_MANAGEMENT = "br-mgmt"
_BOOT_ID = read_boot_id()


def wanted(member: Member, by_id: Path) -> dict[str, bool]:
    """Whether each of the node's units should run."""
    names = {
        units.of_disk(each.number): (by_id / each.disk_id).exists()
        for each in member.disks
        if each.number is not None
    }
    if member.monitor:
        names[units.MONITOR] = True
    if member.monitor and member.monitor.has_manager:
        names[units.MANAGER] = True
    if not member.is_witness:
        names[units.FOLDERS] = True
    return names


async def client_addresses(address: str, monitors: list[str], deadline_scale: float) -> list[str]:
    """A client is known by its source towards the first monitor that it reached.

    With the storage adapter down, that may be an address of the management network.
    """
    found = {source for each in monitors if (source := own_address(each))}
    async with asyncio.timeout(Deadline.POLL.value * deadline_scale):
        links = json.loads(await run_program("ip", "-json", "address", "show", "scope", "global"))
    for link in links:
        if link.get("ifname") == _MANAGEMENT:
            found |= {each["local"] for each in link["addr_info"] if "local" in each}
    return sorted(each for each in found if family_of(each) == family_of(address))


class Keeper:
    def __init__(
        self, membership: Membership, cluster: Cluster, systemd: Units, root: Path, scale: float
    ) -> None:
        self._membership = membership
        self._cluster = cluster
        self._systemd = systemd
        self._by_id = root / "dev/disk/by-id"
        self._scale = scale
        self._turn = asyncio.Lock()
        self._missed: set[str] = set()

    async def run(self) -> None:
        # A new release may have other settings. On a full disk, the old ones must do.
        with suppress(OSError):
            self._membership.write_files()
        await asyncio.gather(
            self._repeat(self.start_daemons, _DAEMONS_S),
            self._repeat(self._follow_addresses, _ADDRESSES_S),
            self._repeat(self._follow_monitors, _ADDRESSES_S),
        )

    async def start_daemons(self) -> None:
        async with self._turn:
            plan = wanted(self._membership.get(), self._by_id)
            for name, state in (await self._systemd.states(list(plan))).items():
                if plan[name] and state in units.STOPPED:
                    await self._systemd.start(name)
                # Missed twice, since udev may only be renewing the link.
                elif not plan[name] and name in self._missed and state not in units.STOPPED:
                    log.warning("Stopping %s, whose disk is gone", name)
                    await self._systemd.ask_to_stop(name)
            self._missed = {name for name, runs in plan.items() if not runs}

    async def stop(self, *names: str) -> None:
        """For units that the membership no longer names. No earlier pass can start them again."""
        async with self._turn:
            pass
        await self._systemd.stop(*names)

    async def _follow_addresses(self) -> None:
        member = self._membership.get()
        if member.is_witness:
            return
        found = await client_addresses(member.address, member.monitors, self._scale)
        # A running client keeps the address that it began with, so none is dropped until the
        # next boot, and then only once the management network is up.
        member = self._membership.get()
        earlier = member.client_addresses if member.boot_id == _BOOT_ID else []
        if {*found} - {member.address} or member.boot_id == _BOOT_ID:
            self._membership.change(client_addresses=sorted({*earlier, *found}), boot_id=_BOOT_ID)

    async def _follow_monitors(self) -> None:
        monitors = await reporting.read_monitors(self._cluster)
        self._membership.change(monitors=sorted(each.address for each in monitors))

    async def _repeat(self, work: Callable[[], Awaitable[None]], period_s: float) -> NoReturn:
        last = ""
        while True:
            try:
                if self._membership.current and not self._membership.current.leaving:
                    await work()
                last = ""
            except (MoorageError, OSError) as error:
                if repr(error) != last:
                    log.warning("%s: %r", work.__name__, error)
                last = repr(error)
            await asyncio.sleep(period_s * self._scale)
