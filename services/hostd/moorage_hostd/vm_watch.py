"""Keeps the ledger equal to libvirt, from its events, so that no reader waits on libvirt."""

import asyncio
import logging
import secrets
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager, suppress
from typing import NoReturn
from uuid import UUID

import libvirt
from lxml import etree
from msgspec.structs import replace

from moorage_core.api.operation import Deadline
from moorage_core.bus.objects import Objects
from moorage_core.concurrency import Locks
from moorage_core.contracts.common import VmId
from moorage_core.contracts.host import HostVm, VmState
from moorage_core.errors import Conflict, MoorageError, NotFound, Unavailable
from moorage_core.service import Unit
from moorage_hostd.datastores import Datastores
from moorage_hostd.domain_xml import read_domain
from moorage_hostd.history import read_history
from moorage_hostd.hypervisor import Connection, Domain, Hypervisor
from moorage_hostd.ledger import Ledger
from moorage_hostd.suspensions import Suspensions

log = logging.getLogger(__name__)

_Seen = tuple[VmState, str, str, str]
"""A state, a fault, the XML, and the stored XML."""

NO_ROOM = "Its datastore is full. It goes on by itself when there is room."
_PING_INTERVAL_S = 1
_STATES: dict[int, VmState] = {
    libvirt.VIR_DOMAIN_RUNNING: "running",
    libvirt.VIR_DOMAIN_BLOCKED: "running",
    libvirt.VIR_DOMAIN_PAUSED: "paused",
    libvirt.VIR_DOMAIN_SHUTDOWN: "stopping",
    libvirt.VIR_DOMAIN_SHUTOFF: "stopped",
    libvirt.VIR_DOMAIN_CRASHED: "crashed",
    libvirt.VIR_DOMAIN_PMSUSPENDED: "sleeping",
}
_EVENTS = (
    libvirt.VIR_DOMAIN_EVENT_ID_LIFECYCLE,
    libvirt.VIR_DOMAIN_EVENT_ID_AGENT_LIFECYCLE,
    libvirt.VIR_DOMAIN_EVENT_ID_DEVICE_ADDED,
    libvirt.VIR_DOMAIN_EVENT_ID_DEVICE_REMOVED,
    libvirt.VIR_DOMAIN_EVENT_ID_METADATA_CHANGE,
    libvirt.VIR_DOMAIN_EVENT_ID_DISK_CHANGE,
)


class VmWatch:
    def __init__(
        self, unit: Unit, objects: Objects, datastores: Datastores, suspensions: Suspensions
    ) -> None:
        self.ledger = Ledger(secrets.token_hex(8))
        self.unfinished: set[VmId] = set()
        """VMs with a change to their snapshots under way."""
        self.hidden: set[VmId] = set()
        """VMs that have left this host or are not yet its own, whatever libvirt has of them."""
        self.moving: set[VmId] = set()
        self.on_trial: set[VmId] = set()
        """The VMs of restore tests, which only this host would remove."""
        self._unit = unit
        self._loop = asyncio.get_running_loop()
        self._objects = objects
        self._datastores = datastores
        self._suspensions = suspensions
        # Reading one VM can block on its storage. Events and pings must not queue behind that.
        self._events = Hypervisor(unit.config.deadline_scale, self._subscribe)
        self._reads = Hypervisor(unit.config.deadline_scale)
        self._reading = Locks()
        self._to_retry: set[VmId] = set()
        self._in_libvirt: set[VmId] = set()
        self._subscribed_anew = False
        self._fault: str | None = "libvirt has not answered yet."
        self._changed = asyncio.Event()

    def require_current(self) -> None:
        if self._fault:
            raise Unavailable(self._fault)

    def all(self) -> list[HostVm]:
        self.require_current()
        return [self.get(id) for id in self.ledger.unread | self.ledger.vms.keys()]

    def find(self, id: VmId) -> HostVm | None:
        """`None` only for a VM that is known to be absent."""
        self.require_current()
        if id in self.hidden:
            raise Conflict(f"The VM {id} is in a move between hosts that is not settled yet.")
        if id in self.ledger.unread:
            raise Unavailable(f"libvirt has not yet been able to describe the VM {id}.")
        return self.ledger.vms.get(id)

    def get(self, id: VmId) -> HostVm:
        vm = self.find(id)
        if vm is None:
            raise NotFound(f"This host has no VM {id}.")
        return vm

    async def until(self, holds: Callable[[], bool], timeout_s: float | None) -> bool:
        """Waits for something to be true of a current ledger."""
        with suppress(TimeoutError):
            async with asyncio.timeout(timeout_s):
                while self._fault or not holds():
                    await self._changed.wait()
                return True
        return False

    def next_change(self) -> asyncio.Event:
        return self._changed

    def hide(self, id: VmId) -> None:
        self.hidden.add(id)
        self._forget(id)

    async def reveal(self, id: VmId) -> None:
        self.hidden.discard(id)
        await self.refresh(id)

    @contextmanager
    def moving_off(self, id: VmId) -> Iterator[None]:
        self.moving.add(id)
        try:
            yield
        finally:
            self.moving.discard(id)
            self._announce()

    async def refresh(self, id: VmId) -> None:
        async with self._reading.of(id):
            self._to_retry.discard(id)
            try:
                state, fault, xml, stored_xml = await self._read(id)
            except NotFound:
                self._forget(id)
            except MoorageError:
                self._doubt(id)
                self.ledger.expect(id)
                self._to_retry.add(id)
            else:
                vm = read_domain(xml, state, self._datastores.id_of, stored_xml)
                self._record(replace(vm, fault=fault))
                busy = read_history(etree.fromstring(stored_xml)).unfinished
                (self.unfinished.add if busy else self.unfinished.discard)(id)
            if id in self.hidden:  # Since the reading began.
                self._forget(id)
        self._announce()

    async def refresh_all(self) -> None:
        listed = await self._reads.call(_list_ids, Deadline.LONG)
        for id in listed - self.hidden:
            self.ledger.expect(id)
        for id in listed | self.ledger.vms.keys():
            await self.refresh(id)

    async def run(self, prepare: Callable[[Hypervisor], Awaitable[None]]) -> NoReturn:
        """`prepare` runs whenever libvirt is found again, before the ledger counts as current."""
        while True:
            try:
                await self._events.call(lambda libvirtd: libvirtd.getLibVersion(), Deadline.POLL)
                if self._fault or self._subscribed_anew:
                    self._subscribed_anew = False
                    self._fault = self._fault or "libvirt has restarted, and is being read again."
                    await prepare(self._reads)
                    await self.refresh_all()
                    self._fault = None
                    log.info("libvirt answers, with %d VMs", len(self.ledger.vms))
                while self._to_retry:
                    self._refresh_soon(self._to_retry.pop())
            except MoorageError as error:
                if self._fault != str(error):
                    log.warning("%s", error)
                self._fault = str(error)
                for id in self.ledger.vms:
                    self._doubt(id)
            self._announce()
            await asyncio.sleep(_PING_INTERVAL_S)

    async def _read(self, id: VmId) -> _Seen:
        """A VM that blocks holds one thread at most, and only of its own datastore's."""
        if id in self.hidden:
            raise NotFound("It is not this host's.")
        if id in self._in_libvirt:
            raise Unavailable("An earlier read has not returned.")

        def describe(libvirtd: Connection) -> _Seen:
            self._in_libvirt.add(id)
            try:
                domain = libvirtd.lookupByUUID(id.bytes)
                code, reason = domain.state()
                state, xml = _STATES.get(code, "unknown"), domain.XMLDesc()
                if state == "paused" and reason == libvirt.VIR_DOMAIN_PAUSED_SAVE:
                    state = "suspending"
                if state != "stopped":
                    failed = state == "paused" and reason == libvirt.VIR_DOMAIN_PAUSED_IOERROR
                    fault = _disk_fault(domain) if failed else ""
                    return state, fault, xml, domain.XMLDesc(libvirt.VIR_DOMAIN_XML_INACTIVE)
                saved = reason == libvirt.VIR_DOMAIN_SHUTOFF_SAVED
                suspended = self._suspensions.holds_memory_of(id, saved)
                return "suspended" if suspended else state, "", xml, xml
            finally:
                self._in_libvirt.discard(id)

        known = self.ledger.vms.get(id)
        homes = self._datastores.holding(known) if known else []
        return await (homes[0].vm_reads if homes else self._reads).call(describe, Deadline.POLL)

    def _subscribe(self, connection: Connection) -> None:
        def on_event(_: Connection, domain: Domain, *details: object) -> None:
            self._loop.call_soon_threadsafe(self._refresh_soon, _id_of(domain))

        for event in _EVENTS:
            connection.domainEventRegisterAny(None, event, on_event, None)
        self._subscribed_anew = True

    def _refresh_soon(self, id: VmId) -> None:
        self._unit.tasks.create_task(self.refresh(id))

    def _record(self, vm: HostVm) -> None:
        self.ledger.record(vm)
        self._objects.publish(vm.id, vm)

    def _forget(self, id: VmId) -> None:
        self.ledger.remove(id)
        self.unfinished.discard(id)
        self._objects.withdraw(id)

    def _doubt(self, id: VmId) -> None:
        if id in self.ledger.vms:
            self._record(replace(self.ledger.vms[id], state="unknown", fault=""))

    def _announce(self) -> None:
        self._changed.set()
        self._changed = asyncio.Event()


def _disk_fault(domain: Domain) -> str:
    errors = domain.diskErrors()
    if libvirt.VIR_DOMAIN_DISK_ERROR_NO_SPACE in errors.values():
        return NO_ROOM
    return f"The disk {', '.join(errors) or 'storage'} reported an error. Resume it to try again."


def _id_of(domain: Domain) -> VmId:
    return VmId(UUID(bytes=domain.UUID()))


def _list_ids(connection: Connection) -> set[VmId]:
    return {_id_of(domain) for domain in connection.listAllDomains()}
