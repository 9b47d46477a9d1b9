"""Starts and stops transient mount units. systemd waits on the storage, so mountd never does."""

import asyncio
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from dbus_fast import Variant
from dbus_fast.aio import MessageBus

from moorage_core.api.operation import Deadline
from moorage_core.bus.connection import call_systemd
from moorage_core.errors import Failed, Timeout
from moorage_mountd.mount_units import MountUnit, unit_name

_POLL_S = 0.1


@dataclass(frozen=True)
class _Status:
    description: str
    is_mounted: bool
    is_changing: bool


class Systemd:
    def __init__(self, bus: MessageBus, complaints: Path, deadline_scale: float) -> None:
        self._bus = bus
        self._complaints = complaints
        self._scale = deadline_scale

    async def mounted_at(self, place: Path) -> str | None:
        """The description of the unit, if it is mounted once any job on it has ended."""
        try:
            async with asyncio.timeout(Deadline.LONG.value * self._scale / 2):
                while (status := await self._status(place)).is_changing:  # noqa: ASYNC110
                    await asyncio.sleep(_POLL_S * self._scale)
        except TimeoutError:
            raise Timeout(f"systemd is still mounting or unmounting {place}.") from None
        return status.description if status.is_mounted else None

    async def mount(self, place: Path, unit: MountUnit) -> None:
        patience_s = unit.patience_s * self._scale
        self._complaint_file(place).write_bytes(b"")
        properties = {
            "Description": Variant("s", unit.description),
            "What": Variant("s", unit.what),
            "Type": Variant("s", unit.type),
            "Options": Variant("s", unit.options),
            "TimeoutUSec": Variant("t", int(patience_s * 1e6)),
            # Or an export whose server is gone could never be removed.
            "ForceUnmount": Variant("b", unit.type == "nfs"),
            # A failed unit would keep its name from the next try.
            "CollectMode": Variant("s", "inactive-or-failed"),
            "StandardErrorFileToTruncate": Variant("s", str(self._complaint_file(place))),
            # At shutdown, the guests stop first.
            "Before": Variant("as", ["virt-guest-shutdown.target"]),
            "Wants": Variant("as", list(unit.needs)),
            "After": Variant("as", list(unit.needs)),
        }
        body = [unit_name(place), "fail", [list(each) for each in properties.items()], []]
        await self._call("StartTransientUnit", "ssa(sv)a(sa(sv))", body)
        if await self.mounted_at(place) is None:
            why = self._complaint(place) or f"it did not answer in {patience_s:g} s"
            raise Failed(f"Cannot mount {unit.what}: {why}.")

    async def unmount(self, place: Path) -> None:
        await self._call("StopUnit", "ss", [unit_name(place), "replace"])
        if await self.mounted_at(place) is not None:
            raise Failed(f"Cannot unmount it: {self._complaint(place) or 'it did not answer'}.")
        self._complaint_file(place).unlink(missing_ok=True)

    def _complaint_file(self, place: Path) -> Path:
        return self._complaints / place.name

    def _complaint(self, place: Path) -> str:
        """What mount or umount said, without its own name."""
        file = self._complaint_file(place)
        said = file.read_text(errors="replace") if file.exists() else ""
        return " ".join(said.split(": ", 1)[-1].split())[:500].rstrip(".")

    async def _status(self, place: Path) -> _Status:
        ((unit,),) = await self._call("ListUnitsByNames", "as", [[unit_name(place)]])
        description, state, job = unit[1], unit[3], unit[7]
        return _Status(description, state == "active", bool(job) or state.endswith("ing"))

    async def _call(self, member: str, signature: str, body: list[Any]) -> list[Any]:
        patience_s = Deadline.CALL.value * self._scale
        return await call_systemd(self._bus, member, signature, body, patience_s)
