"""Disks as raw images on the pool.

A pointer is written before its image is made, and removed after its image is. So whatever clears
away files after a crash finds every image too.
"""

import base64
import os
import re
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING
from uuid import UUID, uuid4

import msgspec
from lxml.builder import E

from moorage_core import pool
from moorage_core.api.operation import Deadline
from moorage_core.contracts.common import DatastoreId
from moorage_core.contracts.storage import ImageFormat
from moorage_core.errors import Conflict, Failed
from moorage_hostd import qemu_img
from moorage_hostd.device_xml import as_text
from moorage_hostd.disks import Disks
from moorage_hostd.layout import disks_in
from moorage_hostd.pooled import images
from moorage_hostd.pooled.images import Facts, Pointer, pointer_file, token_of
from moorage_hostd.pooled.names import PART, image_of, is_pointer

if TYPE_CHECKING:
    from moorage_hostd.hypervisor import Connection, Hypervisor


class PooledDisks(Disks):
    async def open_to(self, libvirt: "Hypervisor") -> None:
        await libvirt.call(partial(_define_secret, self.layout.datastore_id))

    async def create(self, disk: Path, size_bytes: int) -> None:
        token = uuid4()

        def point() -> None:
            self.layout.confirm()
            if os.path.lexists(disk):
                raise Conflict(f"{disk} is in the way of a new disk, and is left as it is.")
            pointer_file(disk).write(Pointer(token))

        await self.files.run(point)
        await images.ask_about(disk, token, "create", Deadline.LONG, size=size_bytes)

    async def copy(
        self, source: Path, format: ImageFormat, disk: Path, report: Callable[[int], None]
    ) -> None:
        await self.create(disk, await qemu_img.size_of(source, format))
        await qemu_img.fill(source, format, disk, report)

    async def require_unused(self, disk: Path) -> None:
        """An image has no lock to ask. The lease is what says so."""

    async def extents(self, disk: Path) -> list[tuple[int, int]]:
        token = await self.files.run(partial(token_of, disk))
        found = await images.ask_about(disk, token, "extents", Deadline.TRANSFER)
        return msgspec.convert(found, list[tuple[int, int]])

    async def measure(self, disks: list[Path]) -> dict[Path, Facts]:
        if not (tokens := await self.files.run(partial(_tokens, disks), Deadline.LONG)):
            return {}
        named = {image_of(disk): token for disk, token in tokens.items()}
        answer = await images.ask("measure", "the disks", Deadline.LONG, tokens=named)
        found = msgspec.convert(answer, dict[str, Facts])
        return {disk: found[image_of(disk)] for disk in tokens if image_of(disk) in found}

    def written_at_ns(self, disk: Path) -> int:
        if not is_pointer(disk):
            return super().written_at_ns(disk)
        return images.describe(disk).modified_at * 10**9

    async def remove(self, disk: Path) -> None:
        if token := await self.files.run(partial(self._sole_token, disk)):
            await images.ask_about(disk, token, "remove", Deadline.TRANSFER)
        await super().remove(disk)

    async def replace(self, disk: Path, new: Path) -> None:
        tokens = await self.files.run(partial(_tokens, [disk]))
        if disk in tokens:
            await images.ask_about(disk, tokens[disk], "remove", Deadline.TRANSFER)
        token = await self.files.run(partial(token_of, new))
        await images.ask_about(new, token, "rename", Deadline.LONG, to=image_of(disk))
        await super().replace(disk, new)

    async def release(self, folder: Path) -> None:
        for disk in await self.files.run(partial(disks_in, folder)):
            await self.remove(disk)

    def _sole_token(self, disk: Path) -> UUID | None:
        """None for a staged copy of a pointer that the VM's folder has too."""
        self.layout.confirm()
        committed = self.layout.root / "vms" / disk.parent.name / disk.name
        tokens = _tokens([disk, committed])
        in_use = disk != committed and tokens.get(committed) == tokens.get(disk)
        return None if in_use else tokens.get(disk)


def _tokens(disks: list[Path]) -> dict[Path, UUID]:
    found = {}
    for disk in disks:
        with suppress(Failed):  # One that is gone or damaged stands for no image.
            found[disk] = token_of(disk)
    return found


def _define_secret(id: DatastoreId, libvirtd: "Connection") -> None:
    """libvirt keeps it in memory alone, and shows it to nobody but QEMU."""
    try:
        key = re.search(r"^\s*key\s*=\s*(\S+)", pool.keyring(PART).read_text(), re.MULTILINE)
        value = base64.b64decode(key[1] if key else "", validate=True)
    except (OSError, ValueError):
        value = b""
    if not value:
        raise Failed("This host has no key to the pool's disks. Is it still a member of the pool?")
    usage = E.usage(E.name(f"moorage-{id}"), type="ceph")
    secret = E.secret(E.uuid(str(id)), usage, ephemeral="yes", private="yes")
    libvirtd.secretDefineXML(as_text(secret)).setValue(value)
