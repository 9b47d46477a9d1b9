"""Connections to libvirt."""

import re
import threading
from collections.abc import Callable
from typing import Any, NoReturn, TypeVar

import libvirt

from moorage_core.api.operation import Deadline
from moorage_core.contracts.common import VmId
from moorage_core.errors import Failed, MoorageError, NotFound, Unavailable
from moorage_hostd.lanes import Lane

T = TypeVar("T")
Connection = Any
Domain = Any

AS_STORED = libvirt.VIR_DOMAIN_XML_INACTIVE | libvirt.VIR_DOMAIN_XML_SECURE
AS_IT_RUNS = libvirt.VIR_DOMAIN_XML_MIGRATABLE | libvirt.VIR_DOMAIN_XML_SECURE
# libvirtd reads no more from a connection that has five calls outstanding.
_CALLS_AT_ONCE = 4
_POOLED_DRIVE = re.compile(r'-blockdev \{"driver":"rbd".*?\}:')


def start_libvirt_events() -> None:
    libvirt.registerErrorHandler(lambda *_: None, None)  # Errors are raised; do not print them.
    libvirt.virEventRegisterDefaultImpl()

    def dispatch() -> NoReturn:
        while True:
            libvirt.virEventRunDefaultImpl()

    threading.Thread(target=dispatch, name="libvirt-events", daemon=True).start()


class Hypervisor:
    """One connection with threads of its own, opened again after libvirtd restarts.

    Each call blocks, and on a hung mount for ever. So each datastore has its own.
    """

    def __init__(
        self, deadline_scale: float, on_open: Callable[[Connection], None] | None = None
    ) -> None:
        self._lane = Lane("libvirt", _CALLS_AT_ONCE, deadline_scale)
        self._on_open = on_open
        self._opening = threading.Lock()
        self._connection: Connection = None

    async def call(self, work: Callable[[Connection], T], deadline: Deadline = Deadline.CALL) -> T:
        try:
            return await self._lane.run(lambda: work(self._connect()), deadline)
        except libvirt.libvirtError as error:
            raise _translate(error) from None

    async def on_vm(
        self, id: VmId, work: Callable[[Domain], T], deadline: Deadline = Deadline.CALL
    ) -> T:
        return await self.call(lambda libvirtd: work(libvirtd.lookupByUUID(id.bytes)), deadline)

    def _connect(self) -> Connection:
        with self._opening:
            if self._connection is None or not self._connection.isAlive():
                connection = libvirt.open("qemu:///system")
                if self._on_open:
                    self._on_open(connection)
                self._connection = connection
            return self._connection


def run(domain: Domain) -> bool:
    """True for a guest that goes on from where it stood."""
    state = domain.state()[0]
    if state == libvirt.VIR_DOMAIN_PAUSED:
        domain.resume()
    elif state == libvirt.VIR_DOMAIN_PMSUSPENDED:
        domain.pMWakeup()
    elif state != libvirt.VIR_DOMAIN_RUNNING:
        domain.create()
    return bool(state == libvirt.VIR_DOMAIN_PAUSED)


def destroy(domain: Domain) -> None:
    try:
        domain.destroy()
    except libvirt.libvirtError:
        if domain.isActive():
            raise


def _translate(error: Any) -> MoorageError:
    message = " ".join(str(error).split()).rstrip(".")
    message = _POOLED_DRIVE.sub("a disk on the pool:", message)
    if error.get_error_code() == libvirt.VIR_ERR_NO_DOMAIN:
        return NotFound("This host has no such VM.")
    if error.get_error_domain() == libvirt.VIR_FROM_RPC:
        return Unavailable(f"libvirt is not answering: {message}.")
    return Failed(f"libvirt reported: {message}.")
