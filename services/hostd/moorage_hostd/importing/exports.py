"""Packs a stopped VM as an OVA, for whoever comes to fetch it."""

import asyncio
import hashlib
import re
import socket
import tarfile
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from moorage_core.api.operation import Deadline
from moorage_core.concurrency import until_one_ends
from moorage_core.contracts.common import Job, VmId
from moorage_core.contracts.host import HostVm, VmJob
from moorage_core.errors import Conflict, Failed, Timeout, Unsupported
from moorage_core.jobs import Progress
from moorage_core.journal import log_fields
from moorage_core.packages.files import Member
from moorage_hostd import qemu_img
from moorage_hostd.datastore import Datastore
from moorage_hostd.importing.ovf_writing import PackedDisk, write_ovf
from moorage_hostd.importing.scratch import in_steps, scratch, while_there_is_room
from moorage_hostd.importing.streams import Streams
from moorage_hostd.parts import Parts
from moorage_hostd.vm_record import check_disk

_PACKING_PERCENT = 70
_READER_PATIENCE_S = 300
_LARGEST_IN_USTAR = 8**11 - 1
_BROKE_OFF = "The download broke off."


class Exports:
    def __init__(self, parts: Parts, streams: Streams) -> None:
        self._parts = parts
        self._streams = streams

    async def start(self, request: VmJob) -> Job:
        vm = self._parts.watch.get(request.id)
        home = self._parts.datastores.home_of(vm)
        if home is None or not all(disk.own for disk in vm.disks):
            raise Unsupported(f"{vm.name} cannot be exported: it has disks outside its folder.")
        with log_fields(vm=vm.id):
            work = partial(self._export, vm.id, home)
            return self._parts.jobs.start(request.job_id, "export_vm", work)

    async def _export(self, id: VmId, home: Datastore, progress: Progress) -> None:
        with self._streams.expected(progress.job.id):
            stream = await self._streams.arrival(progress, "download")
            async with scratch(self._parts.staging, home, progress.job.id) as room:
                members: list[Member] = []

                async def pack() -> None:
                    members.extend(await self._pack(id, home, room, progress))

                packing = until_one_ends(while_there_is_room(home, pack()), _until_left(stream))
                await progress.cancellable(packing)
                await progress.cancellable(_send(members, home, stream, progress))

    async def _pack(
        self, id: VmId, home: Datastore, room: Path, progress: Progress
    ) -> list[Member]:
        """Returns the descriptor and the disks."""
        packed: list[PackedDisk] = []

        def report(percent: int) -> None:
            done = (100 * len(packed) + percent) * _PACKING_PERCENT // (100 * len(vm.disks))
            progress.report(done, f"Packing the disk {vm.disks[len(packed)].device}")

        async with self._parts.turns.at(id, afresh=True) as vm:
            if vm.state != "stopped":
                raise Conflict(f"{vm.name} is {vm.state}. Shut it down to export it.")
            stem = re.sub(r"[^A-Za-z0-9]+", "-", vm.name).strip("-")[:60] or "vm"
            for number, disk in enumerate(vm.disks, 1):
                path, file = Path(disk.path), room / f"{stem}-disk{number}.vmdk"
                await home.files.run(partial(check_disk, path), Deadline.LONG)
                await qemu_img.pack(path, file, report)
                size = (await home.files.run(file.stat)).st_size
                packed.append(PackedDisk(file.name, size, await qemu_img.size_of(path)))
        descriptor = write_ovf(vm, packed, self._network_names(vm))
        await home.files.run(partial((room / f"{stem}.ovf").write_bytes, descriptor))
        sizes = {f"{stem}.ovf": len(descriptor)} | {each.name: each.size_bytes for each in packed}
        return [Member(name, room / name, size) for name, size in sizes.items()]

    def _network_names(self, vm: HostVm) -> dict[str, str]:
        known = {each.key: each.name for each in self._parts.limits.networks.all()}
        return {nic.network: known.get(nic.network, nic.network) for nic in vm.nics}


async def _until_left(stream: socket.socket) -> None:
    await asyncio.get_running_loop().sock_recv(stream, 1)
    raise Failed(_BROKE_OFF)


async def _send(
    members: list[Member], home: Datastore, stream: socket.socket, progress: Progress
) -> None:
    loop, sent, total = asyncio.get_running_loop(), 0, sum(each.size for each in members)
    async for chunk in in_steps(home.files, archive(members)):
        try:
            await asyncio.wait_for(loop.sock_sendall(stream, chunk), _READER_PATIENCE_S)
        except TimeoutError:
            raise Timeout("The download stalled.") from None
        except OSError:
            raise Failed(_BROKE_OFF) from None
        sent = min(total, sent + len(chunk))
        progress.report(_PACKING_PERCENT + (99 - _PACKING_PERCENT) * sent // total, "Sending")


def archive(members: list[Member]) -> Iterator[bytes]:
    """The descriptor is first. The manifest is last, so that each file is read once."""
    manifest = b""
    for member in members:
        digest = hashlib.sha256()
        yield _header(member.name, member.size)
        for chunk in member.chunks():
            digest.update(chunk)
            yield chunk
        yield bytes(-member.size % tarfile.BLOCKSIZE)
        manifest += f"SHA256({member.name})= {digest.hexdigest()}\n".encode()
    yield _header(members[0].name.removesuffix(".ovf") + ".mf", len(manifest)) + manifest
    yield bytes(-len(manifest) % tarfile.BLOCKSIZE + 2 * tarfile.BLOCKSIZE)


def _header(name: str, size: int) -> bytes:
    """OVF asks for ustar, which ends at 8 GiB. Beyond it, readers know GNU's way to a size."""
    entry = tarfile.TarInfo(name)
    entry.size, entry.mtime = size, int(time.time())
    return entry.tobuf(tarfile.GNU_FORMAT if size > _LARGEST_IN_USTAR else tarfile.USTAR_FORMAT)
