"""Marks all of a VM's disks at one instant, and opens them to be read as they were then."""

import os
import socket
import time
from contextlib import AsyncExitStack, suppress
from functools import partial
from pathlib import Path
from uuid import UUID, uuid5

import msgspec

from moorage_core.api.operation import Deadline
from moorage_core.contracts.common import MIB
from moorage_core.contracts.host import HostVm
from moorage_core.errors import Conflict, Failed, MoorageError, Unsupported
from moorage_hostd import qemu_img
from moorage_hostd.backing_up import instant
from moorage_hostd.backing_up.leftovers import Leftover, Leftovers
from moorage_hostd.backing_up.room import free_bytes
from moorage_hostd.backing_up.serving import EXPORTS, served
from moorage_hostd.chains import Chain, Seen
from moorage_hostd.disk_points import take_disks_back
from moorage_hostd.firmware import read_working_copy
from moorage_hostd.hypervisor import Domain
from moorage_hostd.layout import SHARED_MODE
from moorage_hostd.marks import Marks, Node, mark_open_disk, new_mark
from moorage_hostd.overlays import overlays_in
from moorage_hostd.parts import Parts
from moorage_hostd.pooled import images
from moorage_hostd.repository import points
from moorage_hostd.repository.orders import Source
from moorage_hostd.restored import disk_paths, small_files
from moorage_hostd.vm_record import read_small_file, record_of

# Of a datastore's free space, at most this share holds what one VM overwrites during its backup.
_SHARE_ASIDE = 4


class Capture:
    """`look` and `take` need the VM's turn. All that is opened is closed by `ending`."""

    def __init__(
        self, parts: Parts, leftovers: Leftovers, vm: HostVm, ending: AsyncExitStack
    ) -> None:
        home, stored = parts.datastores.home_of(vm), vm.next_start or vm
        if home is None or not all(each.own for each in [*vm.disks, *stored.disks]):
            raise Unsupported(f"{vm.name} cannot be backed up: it has a disk outside its folder.")
        self.vm, self.home, self.record = vm, home, record_of(vm, parts.host_id)
        self.marks = Marks(home, vm.id)
        self.disks: dict[str, Seen] = {}
        self.files: dict[str, bytes] = {}
        self.quiesced, self.note, self.taken_at = False, "", 0
        self._pooled = home.attachment.is_pooled
        # Saved memory is loaded only if its disks' files are untouched.
        self.may_mark = self._pooled or vm.state != "suspended"
        self.mark = new_mark()
        self.free_bytes = free_bytes(home) or 0
        self.filtered: list[instant.OpenDisk] = []
        self.is_in_instant = False
        self._held: dict[str, tuple[str, Node]] = {}
        self._parts, self._leftovers, self._ending = parts, leftovers, ending
        self._socket = EXPORTS / f"libvirt-{vm.id}.nbd"  # Its AppArmor profile admits this name.

    async def look(self) -> None:
        vm, home = self.vm, self.home
        if await home.files.run(partial(overlays_in, home, vm.id)):
            raise Conflict(f"{vm.name} is in a move that is not settled yet.")
        held = await self.marks.held()
        for device, path in disk_paths(home.layout.vm_folder(vm.id), self.record).items():
            self._held |= {device: held[path]} if path in held else {}
            self.disks[device] = await self.marks.look(
                path, held[path][1] if path in held else None
            )

    async def take(self, since: str | None, quiesce: bool | None) -> None:
        vm, folder = self.vm, self.home.layout.vm_folder(self.vm.id)
        for device, disk in self.disks.items():
            if device not in self._held and self.may_mark:
                await self.marks.mark_closed_disk(disk, self.mark)
        for name, path in small_files(folder, vm.id).items():
            if data := await self.home.files.run(partial(read_small_file, path)):
                self.files[name] = data
        self.taken_at = int(time.time())
        if self._held:
            await self._take_in_qemu(since, quiesce)

    async def open(self, chain: Chain | None) -> tuple[list[Source], list[socket.socket]]:
        sources, sockets = [], []
        for device, disk in self.disks.items():
            bitmap = changed = has_data = None
            if self._pooled:
                has_data = await self._changes(disk, None)
                changed = await self._changes(disk, chain.mark) if chain else None
                opening = served(disk.path, device, "--read-only", snapshot=self.mark)
                sockets.append(await self._ending.enter_async_context(opening))
            elif device in self._held:
                bitmap = instant.CHANGES if chain else None
                sockets.append(self._ending.enter_context(socket.socket(socket.AF_UNIX)))
                sockets[-1].setblocking(False)
                if sockets[-1].connect_ex(str(self._socket)):
                    raise Failed(f"The QEMU of {self.vm.name} does not serve its disks.")
            else:
                bitmap = chain.mark if chain else None
                options = ["--read-only", *([f"--bitmap={bitmap}"] if bitmap else [])]
                opening = served(disk.path, device, *options)
                sockets.append(await self._ending.enter_async_context(opening))
            stamps = chain.disks[device].stamps if chain else None
            sources.append(Source(device, disk.size_bytes, stamps, bitmap, changed, has_data))
        return sources, sockets

    async def _take_in_qemu(self, since: str | None, quiesce: bool | None) -> None:
        vm, leftovers = self.vm, self._leftovers
        running = vm.state == "running"
        freeze = running and vm.guest_agent == "connected" and quiesce is not False
        if quiesce and not freeze:
            why = "no guest agent answers in it" if running else f"it is {vm.state}"
            raise Conflict(f"{vm.name} cannot be quiesced: {why}.")
        if running and quiesce is None and not freeze:
            self.note = "No guest agent answers in it."
        if not self._pooled:
            await self._make_room_aside(since)
        # One disk's instant is a single command. Several must wait for each other.
        pause = running and len(self._held) > 1
        leftovers.note(vm.id, Leftover("backup", pause, freeze or leftovers.owes_thaw(vm.id)))
        self.is_in_instant = True
        self._ending.push_async_callback(self._end_instant)
        try:
            await self.home.libvirt.on_vm(vm.id, self._prepare, Deadline.LONG)
            if freeze:
                await self._freeze(quiesce)
            self.taken_at = int(time.time())
            await self.home.libvirt.on_vm(vm.id, partial(self._begin, pause=pause), Deadline.LONG)
        finally:
            await leftovers.resume(vm.id)
            if freeze:
                with suppress(MoorageError):  # It stays owed, and is tried until it works.
                    await leftovers.thaw(vm.id)
        if self.filtered:
            exporting = partial(instant.export, disks=self.filtered, socket=self._socket)
            await self.home.libvirt.on_vm(vm.id, exporting, Deadline.LONG)

    async def _freeze(self, quiesce: bool | None) -> None:
        try:
            self.quiesced = await self._parts.guests.freeze(self.vm)
            self.note = "" if self.quiesced else "Its guest agent found nothing to freeze."
        except MoorageError as error:
            if quiesce:
                raise Failed(f"{self.vm.name} could not be quiesced. {error}") from None
            self.note = str(error)

    def _prepare(self, domain: Domain) -> None:
        take_disks_back(domain)
        for disk in self.filtered:
            instant.prepare(domain, disk)

    def _begin(self, domain: Domain, pause: bool) -> None:
        if pause:
            domain.suspend()
        for device, (_, node) in self._held.items():
            mark_open_disk(domain, self.disks[device].path, node, self.mark)
        for disk in self.filtered:
            instant.begin(domain, disk)
        firmware = read_working_copy(self.vm.id)
        for name, path in small_files(Path(), self.vm.id).items():
            self.files |= {name: firmware[path.name]} if path.name in firmware else {}

    async def _end_instant(self) -> None:
        with suppress(MoorageError):  # It stays noted, and is tried again.
            await self._leftovers.end_instant(self.vm.id)
            self.is_in_instant = False

    async def _make_room_aside(self, since: str | None) -> None:
        staging, id = self._parts.staging, uuid5(self.vm.id, "backup")
        await self._ending.enter_async_context(staging.locks.of(id))
        await staging.settle(self.home, id)
        stage = await self.home.files.run(partial(self.home.layout.open_stage, id))
        self._ending.push_async_callback(self._clear, id)
        share = self.free_bytes // _SHARE_ASIDE // len(self._held)
        for device, (path, node) in self._held.items():
            size, aside = self.disks[device].size_bytes, stage / f"libvirt-{self.vm.id}.{device}"
            await qemu_img.create_empty(aside, size)
            wanted = min(share, size + size // 100 + 4 * MIB)
            room = await self.home.files.run(partial(_lengthen, aside, wanted))
            self.filtered.append(instant.OpenDisk(device, path, node.node_name, aside, room, since))

    async def _clear(self, stage: UUID) -> None:
        with suppress(MoorageError):  # The sweep tries again.
            await self.home.clear_stage(stage)

    async def _changes(self, disk: Seen, since: str | None) -> bytes:
        token = await self.home.files.run(partial(images.token_of, disk.path))
        between = {"since": since, "until": self.mark}
        found = await images.ask_about(disk.path, token, "changes", Deadline.TRANSFER, **between)
        return points.touched(disk.size_bytes, msgspec.convert(found, list[tuple[int, int]]))


def _lengthen(file: Path, length: int) -> int:
    length = max(length, file.stat().st_size + MIB) // MIB * MIB
    os.truncate(file, length)
    file.chmod(SHARED_MODE)
    return length
