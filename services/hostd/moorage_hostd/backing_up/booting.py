"""The restore test: restores a point, boots it with no network, looks at it, and removes it."""

import asyncio
import time
from contextlib import suppress
from uuid import uuid4

from moorage_core.api.operation import Deadline
from moorage_core.contracts.common import MIB, VmId
from moorage_core.contracts.host import VmRef
from moorage_core.contracts.restore_points import BootOutcome, BootPoint
from moorage_core.errors import MoorageError
from moorage_core.jobs import Progress
from moorage_hostd.backing_up.contents import for_test
from moorage_hostd.backing_up.leftovers import Leftover, Leftovers
from moorage_hostd.backing_up.repositories import Repository
from moorage_hostd.backing_up.restoring import Restoring, fetch_contents
from moorage_hostd.hypervisor import Domain
from moorage_hostd.parts import Parts

_MAX_SCREENSHOT_BYTES = 8 * MIB
_ASK_AGAIN_S = 0.5


class Booting:
    def __init__(self, parts: Parts, leftovers: Leftovers, restoring: Restoring) -> None:
        self._parts, self._leftovers, self._restoring = parts, leftovers, restoring

    async def boot(
        self, request: BootPoint, repository: Repository, progress: Progress
    ) -> BootOutcome:
        id, datastore = VmId(uuid4()), self._parts.datastores.get(request.datastore_id)
        point = await progress.cancellable(fetch_contents(repository, request.point_id))
        with self._leftovers.in_hand(id):
            self._leftovers.note(id, Leftover("test"))
            try:
                record = for_test(point.record)
                await self._restoring.build(
                    id, record, point, repository, datastore, False, progress
                )
                progress.report(96, "Booting the VM")
                await self._parts.power.start_now(id)
                began = time.monotonic()
                booted, detail = await progress.cancellable(self._wait(id, request.timeout_s))
                seconds, screenshot = round(time.monotonic() - began), b""
                with suppress(MoorageError):
                    screenshot = await datastore.libvirt.on_vm(id, _screenshot, Deadline.LONG)
            finally:
                with suppress(MoorageError):  # It stays noted, and is tried again.
                    await self._leftovers.remove_test(id)
        return BootOutcome(booted=booted, seconds=seconds, detail=detail, screenshot=screenshot)

    async def _wait(self, id: VmId, timeout_s: int) -> tuple[bool, str]:
        with suppress(TimeoutError):
            async with asyncio.timeout(timeout_s):
                while self._parts.watch.get(id).state not in ("stopped", "crashed"):
                    with suppress(MoorageError):
                        await self._parts.guests.describe(VmRef(id=id))
                        return True, "Its guest agent answered."
                    await asyncio.sleep(_ASK_AGAIN_S)
                return False, "It stopped before a guest agent answered."
        return False, f"No guest agent answered in {timeout_s} s."


def _screenshot(domain: Domain) -> bytes:
    stream, image = domain.connect().newStream(), bytearray()
    kind = domain.screenshot(stream, 0)
    while part := stream.recv(MIB):
        image += part
    stream.finish()
    return bytes(image) if kind == "image/png" and len(image) <= _MAX_SCREENSHOT_BYTES else b""
