"""Has systemd start and stop the daemons, which therefore outlive cephd."""

import asyncio
from collections.abc import Sequence
from typing import Any

from dbus_fast.aio import MessageBus

from moorage_core.api.operation import Deadline
from moorage_core.bus.connection import call_systemd
from moorage_core.errors import Timeout

MONITOR = "moorage-ceph-mon.service"
MANAGER = "moorage-ceph-mgr.service"
FOLDERS = "moorage-poolfs.service"
STOPPED = ("inactive", "failed")


def of_disk(number: int) -> str:
    return f"moorage-ceph-osd@{number}.service"


class Units:
    def __init__(self, bus: MessageBus, deadline_scale: float) -> None:
        self._bus = bus
        self._scale = deadline_scale

    async def states(self, names: Sequence[str]) -> dict[str, str]:
        (units,) = await self._call("ListUnitsByPatterns", "asas", [[], [*names, "-"]])
        return dict.fromkeys(names, "inactive") | {u[0]: u[3] for u in units if u[0] in names}

    async def start(self, name: str) -> None:
        """Does not wait. During a shutdown, systemd refuses."""
        await self._call("StartUnit", "ss", [name, "fail"])

    async def ask_to_stop(self, name: str) -> None:
        await self._call("StopUnit", "ss", [name, "replace"])

    async def stop(self, *names: str) -> None:
        for name, state in (await self.states(names)).items():
            if state not in STOPPED:
                await self.ask_to_stop(name)
        try:
            async with asyncio.timeout(Deadline.LONG.value * self._scale / 4):
                while {*(await self.states(names)).values()} - {*STOPPED}:  # noqa: ASYNC110
                    await asyncio.sleep(0.1 * self._scale)
        except TimeoutError:
            raise Timeout("A part of the pool does not stop. Restart this node.") from None

    async def _call(self, member: str, signature: str, body: list[Any]) -> list[Any]:
        patience_s = Deadline.CALL.value * self._scale
        return await call_systemd(self._bus, member, signature, body, patience_s)
