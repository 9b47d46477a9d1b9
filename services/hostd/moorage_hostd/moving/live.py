"""Has libvirt copy a running VM to another host, where it arrives paused.

libvirt lets the source go on if it misses the destination's last answer. Alone, that could give a
disk two writers. Here the destination waits for a verdict, and libvirt hears of a lost link only
after `before_loss`, which ends a guest that has left. So the connection must have no keepalive.
"""

import asyncio
import tempfile
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

import libvirt

from moorage_core.api.operation import Deadline
from moorage_core.contracts.moves import SendVm, peer_name
from moorage_core.errors import Cancelled, MoorageError, Unreachable
from moorage_core.jobs import Progress
from moorage_hostd.disk_points import ask_qemu
from moorage_hostd.hypervisor import Domain, Hypervisor
from moorage_hostd.moving.channel import Channel
from moorage_hostd.moving.pace import FIRST_PAUSE_MS, Pace

CHANNELS = 2
# Never post-copy: neither host has the whole VM, so a lost link stalls it and a lost host ends it.
FLAGS = (
    libvirt.VIR_MIGRATE_LIVE
    | libvirt.VIR_MIGRATE_PAUSED
    | libvirt.VIR_MIGRATE_PARALLEL
    | libvirt.VIR_MIGRATE_AUTO_CONVERGE
    | libvirt.VIR_MIGRATE_ABORT_ON_ERROR
    # libvirt guesses at shared storage from the kind of file system. The marker has proved it.
    | libvirt.VIR_MIGRATE_UNSAFE
)
_LOOK_INTERVAL_S = 0.2
_BREAK_OFF_S = 15


@dataclass(frozen=True)
class Copy:
    """`disks` are those to mirror. With `overlaid`, the files below them are there already."""

    request: SendVm
    address: str
    definition: str
    disks: list[str]
    overlaid: bool
    pooled: bool = False

    def run(self, tunnel: str, domain: Domain) -> None:
        # The tunnel encrypts only libvirt's calls. Memory and disks go by QEMU's own connections.
        flags = FLAGS | (libvirt.VIR_MIGRATE_TLS if self.request.encrypt else 0)
        host = f"[{self.address}]" if ":" in self.address else self.address
        options: dict[str, Any] = {
            libvirt.VIR_MIGRATE_PARAM_URI: f"tcp://{host}",
            libvirt.VIR_MIGRATE_PARAM_LISTEN_ADDRESS: self.address,
            libvirt.VIR_MIGRATE_PARAM_DEST_XML: self.definition,
            libvirt.VIR_MIGRATE_PARAM_PARALLEL_CONNECTIONS: CHANNELS,
            libvirt.VIR_MIGRATE_PARAM_TLS_DESTINATION: peer_name(self.request.destination_id),
            libvirt.VIR_MIGRATE_PARAM_BANDWIDTH: self.request.bandwidth_mib,
        }
        if self.disks:
            flags |= libvirt.VIR_MIGRATE_NON_SHARED_SYNCHRONOUS_WRITES | (
                libvirt.VIR_MIGRATE_NON_SHARED_INC
                if self.overlaid
                else libvirt.VIR_MIGRATE_NON_SHARED_DISK
            )
            options[libvirt.VIR_MIGRATE_PARAM_MIGRATE_DISKS] = self.disks
            if self.pooled:  # An image does not tell QEMU its holes.
                options[libvirt.VIR_MIGRATE_PARAM_MIGRATE_DISKS_DETECT_ZEROES] = self.disks
        domain.migrateSetMaxDowntime(FIRST_PAUSE_MS)
        with libvirt.open(f"qemu+unix:///system?socket={tunnel}") as destination:
            domain.migrate3(destination, options, flags)


@asynccontextmanager
async def tunnel_through(
    channel: Channel, before_loss: Callable[[], Awaitable[None]]
) -> AsyncIterator[str]:
    """Yields a socket's path, which leads to the destination's libvirt."""

    async def carry(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        await channel.splice((reader, writer))
        await before_loss()
        writer.close()

    with tempfile.TemporaryDirectory() as folder:
        server = await asyncio.start_unix_server(carry, f"{folder}/libvirt")
        try:
            yield f"{folder}/libvirt"
        finally:
            server.close()


async def copy_memory(
    copy: Copy,
    tunnel: str,
    lost: asyncio.Event,
    hang_up: Callable[[], None],
    steering: Hypervisor,
    scale: float,
    progress: Progress,
) -> None:
    """Ends only when libvirt's call has. A failure says nothing of where the VM is."""
    id, pace = copy.request.id, Pace(copy.request.deadline_s)
    work = partial(copy.run, tunnel)
    running = asyncio.ensure_future(Hypervisor(scale).on_vm(id, work, Deadline.TRANSFER))
    reason: MoorageError | None = None
    wanted_at = time.monotonic()
    while not (await asyncio.wait([running], timeout=_LOOK_INTERVAL_S))[0]:
        if progress.cancel_requested.is_set():
            reason = reason or Cancelled("It was cancelled.")
        if lost.is_set():
            reason = reason or Unreachable("The connection between the hosts was lost.")
        if not reason:
            wanted_at = time.monotonic()
        elif time.monotonic() - wanted_at > _BREAK_OFF_S * scale:
            hang_up()  # Nothing else ends a call to a libvirt that hangs.
        with suppress(MoorageError):  # The job has not begun, or has just ended.
            if reason:
                await steering.on_vm(id, break_off)
            else:
                progress.report(*await steering.on_vm(id, partial(_steer, pace)))
                reason = pace.overdue
    try:
        running.result()
    except MoorageError as error:
        raise reason or error from None


def break_off(domain: Domain) -> None:
    domain.abortJob()
    # On a dead link, the memory's channels and a mirror's writes wait until TCP gives up.
    found: Any = ask_qemu(domain, "query-yank", {})
    streams = [
        each
        for each in found
        if each["type"] == "migration" or each.get("node-name", "").startswith("migration-")
    ]
    if streams:
        ask_qemu(domain, "yank", {"instances": streams})


def _steer(pace: Pace, domain: Domain) -> tuple[int, str]:
    before, told = pace.pause_ms, pace.follow(domain.jobStats(), time.monotonic())
    if pace.pause_ms != before:
        domain.migrateSetMaxDowntime(pace.pause_ms)
    return told
