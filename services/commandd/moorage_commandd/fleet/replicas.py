"""Copies of the records that other estates own."""

import asyncio
from collections.abc import Iterable

import msgspec

from moorage_commandd.far.hosts import FarHosts
from moorage_commandd.federation.estates import Estates
from moorage_commandd.fleet import rows
from moorage_commandd.fleet.copies import Copy
from moorage_commandd.fleet.follower import INTERVAL_S, Follower
from moorage_commandd.fleet.ledger import Ledger
from moorage_commandd.fleet.sources import Source
from moorage_commandd.parts import Parts
from moorage_commandd.people.sight import EVERYTHING, Sight
from moorage_core.api.operation import Deadline
from moorage_core.contracts.common import EstateId, HostId, VmId
from moorage_core.contracts.fleet import Host, ListVms, Vm, Vms
from moorage_core.errors import Conflict, NotFound


class Replicas:
    def __init__(self, parts: Parts, estates: Estates, far_hosts: FarHosts, ledger: Ledger) -> None:
        self.followers: dict[EstateId, Follower] = {}
        self._parts = parts
        self._database = parts.database
        self._estates = estates
        self._far_hosts = far_hosts
        self._ledger = ledger
        self._runs: dict[EstateId, asyncio.Task[None]] = {}
        self._changing = asyncio.Lock()
        # Time to ask a host, and then its controller.
        self._patience_s = 2.5 * Deadline.POLL.value * parts.unit.config.deadline_scale

    def publish(self, kind: str, source: Source) -> None:
        """`source` gives all our records of that kind. Any estate with replicas may read them."""
        self._ledger.sources[kind] = source

    async def vm(self, estate: EstateId, id: VmId) -> Vm:
        """Its record, with the state and the host that its estate's hosts last reported."""
        if vm := await rows.far_vm(self._database, await self._held(estate), id):
            return vm
        raise NotFound(f"There is no VM {id}.")

    async def list_vms(self, estate: EstateId, request: ListVms, sight: Sight = EVERYTHING) -> Vms:
        sights = {await self._held(estate): sight}
        found, total = await rows.vms(self._database, request, self._estates.id, sights)
        return Vms(items=[msgspec.convert(each, Vm) for each in found], total=total)

    async def hosts(self, estate: EstateId, sight: Sight = EVERYTHING) -> list[Host]:
        return await rows.far_hosts(self._database, await self._held(estate), sight)

    async def refresh(self, estate: EstateId, host: HostId | None = None) -> None:
        """When this returns, what is held is no older than the call, unless its source is silent.

        With a `host`, only the state of that host's VMs is.
        """
        await self._held(estate)
        work = self._parts.unit.tasks.create_task(self.followers[estate].refresh(host))
        await asyncio.wait([work], timeout=self._patience_s)

    async def first_reads(self, estates: Iterable[EstateId]) -> None:
        """Waits a little for an estate that has only just joined."""
        unread = [f for id in estates if (f := self.followers.get(id)) and not f.read_once.is_set()]
        waits = [asyncio.ensure_future(each.read_once.wait()) for each in unread]
        if waits:
            await asyncio.wait(waits, timeout=self._patience_s / 4)
        for each in waits:
            each.cancel()

    async def follow_consents(self) -> None:
        """Follows the estates that share their records, and drops all that is held of others."""
        async with self._changing:
            shared = [each.id for each in self._estates.all() if each.agreed.replicas]
            for id in self.followers.keys() - shared:
                del self.followers[id]
                (run := self._runs.pop(id)).cancel()
                await asyncio.wait([run])
            for id in shared - self.followers.keys():
                copy = Copy(self._database, id, 2 * INTERVAL_S + self._patience_s)
                follower = Follower(copy, self._estates, self._far_hosts, self._parts.events)
                self.followers[id] = follower
                self._runs[id] = self._parts.unit.tasks.create_task(follower.run())
            sql = "DELETE FROM replicas WHERE estate <> ALL(%(shared)s::uuid[])"
            await self._database.execute(sql, {"shared": shared})
        self._parts.events.inventory_changed()

    async def _held(self, estate: EstateId) -> EstateId:
        await self.first_reads([estate])
        if estate not in self.followers:
            name = self._estates.get(estate).name
            raise Conflict(f"No replica of {name} is held, since that needs both estates' consent.")
        return estate
