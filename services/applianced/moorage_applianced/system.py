"""systemd: its units, and rebooting, shutting down and resetting through it."""

import asyncio
import logging
from pathlib import Path
from typing import Any, Literal

from dbus_fast import Message
from dbus_fast.aio import MessageBus

from moorage_core.api.operation import Deadline
from moorage_core.bus.connection import call, call_systemd
from moorage_core.contracts.appliance import SystemUnit, SystemUnits
from moorage_core.contracts.common import Done, Nothing
from moorage_core.errors import MoorageError
from moorage_core.state import write_atomically

log = logging.getLogger(__name__)

_MANAGER = "/org/freedesktop/systemd1"
# moorage-factory-reset.service looks for it early in the next boot.
_RESET_REQUEST = Path("/var/lib/moorage-reset/requested")


class System:
    def __init__(self, bus: MessageBus, deadline_scale: float) -> None:
        self._bus = bus
        self._limit_s = Deadline.CALL.value * deadline_scale / 2

    async def list_units(self, _: Nothing) -> SystemUnits:
        (rows,) = await self._ask("ListUnits", "")
        units = [
            SystemUnit(name=name, description=description, state=state, detail=detail)
            for name, description, load, state, detail, *_ in rows
            if state == "failed" or (load == "loaded" and name.endswith((".service", ".socket")))
        ]
        units.sort(key=lambda u: (u.state != "failed", not u.name.startswith("moorage-"), u.name))
        return SystemUnits(units=units)

    async def reboot(self, _: Nothing) -> Done:
        return await self._reach("reboot.target")

    async def shut_down(self, _: Nothing) -> Done:
        return await self._reach("poweroff.target")

    async def factory_reset(self, request: Nothing) -> Done:
        await asyncio.to_thread(write_atomically, _RESET_REQUEST, b"")
        log.warning("A factory reset was requested")
        try:
            return await self.reboot(request)
        except MoorageError:
            # Otherwise some later, ordinary reboot would erase the machine.
            await asyncio.to_thread(_RESET_REQUEST.unlink)
            raise

    async def is_going_down(self) -> bool:
        return bool(await self._read(_MANAGER, "Manager", "SystemState") == "stopping")

    async def is_active(self, unit: str) -> bool:
        return bool(await self._property(unit, "Unit", "ActiveState") == "active")

    async def run_id(self, unit: str) -> bytes:
        """New at each start, and empty before the first."""
        return bytes(await self._property(unit, "Unit", "InvocationID"))

    async def exit_status(self, unit: str) -> int:
        return int(await self._property(unit, "Service", "ExecMainStatus"))

    async def run_to_end(
        self, unit: str, verb: Literal["Start", "Restart", "Stop"] = "Start"
    ) -> None:
        """Returns when the job has ended, well or not. A oneshot unit's ends with the unit."""
        (job,) = await self._ask(f"{verb}Unit", "ss", unit, "replace")
        while job in await self._property(unit, "Unit", "Job"):  # noqa: ASYNC110
            await asyncio.sleep(0.5)

    async def _property(self, unit: str, kind: str, name: str) -> Any:
        (path,) = await self._ask("LoadUnit", "s", unit)
        return await self._read(path, kind, name)

    async def _read(self, path: str, kind: str, name: str) -> Any:
        message = Message(
            destination="org.freedesktop.systemd1",
            path=path,
            interface="org.freedesktop.DBus.Properties",
            member="Get",
            signature="ss",
            body=[f"org.freedesktop.systemd1.{kind}", name],
        )
        (variant,) = await call(self._bus, message, self._limit_s)
        return variant.value

    async def _reach(self, target: str) -> Done:
        await self._ask("StartUnit", "ss", target, "replace-irreversibly")
        return Done()

    async def _ask(self, member: str, signature: str, *body: str) -> list[Any]:
        return await call_systemd(self._bus, member, signature, list(body), self._limit_s)
