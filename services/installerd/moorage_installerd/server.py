"""The server that is being installed on: all that the installer sees of it, or does to it."""

import asyncio
from collections.abc import Sequence

from dbus_fast.aio import MessageBus

from moorage_core.api.operation import Deadline
from moorage_core.bus.connection import call_systemd
from moorage_core.contracts.appliance import Role
from moorage_core.contracts.installer import KEYBOARDS
from moorage_core.links import read_links
from moorage_installerd import answer_sources
from moorage_installerd.disks import MEDIUM, read_devices
from moorage_installerd.hardware import read_hardware
from moorage_installerd.installation import Report, install
from moorage_installerd.plan import Plan, Survey
from moorage_installerd.programs import Programs


class Server:
    def __init__(self, role: Role, bus: MessageBus, deadline_scale: float) -> None:
        self._role: Role = role
        self._bus = bus
        self._scale = deadline_scale
        self._programs = Programs(deadline_scale)

    async def survey(self) -> Survey:
        return await asyncio.to_thread(self._survey)

    async def find_answers(self) -> bytes | None:
        return await asyncio.to_thread(self._find_answers)

    async def load_keyboard(self, keyboard: str) -> None:
        argv = ("loadkeys", "--quiet", "--console=/dev/tty0", KEYBOARDS[keyboard].keymap)
        await asyncio.to_thread(self._programs.run, *argv)

    async def install(self, plan: Plan, report: Report) -> Sequence[str]:
        """`report` is called from another thread."""
        return await asyncio.to_thread(install, self._programs, plan, report)

    async def leave(self, *, power_off: bool) -> None:
        job = ["poweroff.target" if power_off else "reboot.target", "replace-irreversibly"]
        await call_systemd(self._bus, "StartUnit", "ss", job, Deadline.CALL.value * self._scale / 2)

    def _survey(self) -> Survey:
        devices = read_devices(self._programs)
        nics = [each.nic for each in read_links() if each.nic]
        return Survey(self._role, read_hardware(), devices, str(MEDIUM.resolve(strict=True)), nics)

    def _find_answers(self) -> bytes | None:
        given = answer_sources.from_credential()
        return (
            answer_sources.from_volume(self._programs, read_devices(self._programs))
            if given is None
            else given
        )
