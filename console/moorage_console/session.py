"""The console's life: the summary, a sign-in, the menu, and the lock."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from functools import partial
from typing import NoReturn

from moorage_console import (
    accounts,
    bus_browser,
    cluster,
    diagnostics,
    machine,
    network,
    updates,
    vms,
)
from moorage_console.services import Services
from moorage_console.views.display import Display
from moorage_console.views.pages import Menu, Notice
from moorage_console.views.summary import summary, unread_summary
from moorage_console.views.text import Alert, column
from moorage_core.concurrency import until_one_ends
from moorage_core.contracts.appliance import ApplianceStatus
from moorage_core.contracts.common import Nothing
from moorage_core.contracts.host import HostFacts
from moorage_core.errors import MoorageError
from moorage_core.failures import as_moorage_error

log = logging.getLogger(__name__)
Action = Callable[[Display, Services], Awaitable[None]]

# Sooner while something is wrong, as it is at each boot.
_REFRESH_S, _REFRESH_TROUBLED_S = 15, 3
# Not at once, or noise on a serial line would keep applianced busy.
_AFTER_A_KEY_S = 0.5
_PURPOSES = {
    "Management network": "This machine's NIC, VLAN and addresses",
    "Network check": "Test the link, gateway, DNS and time",
    "Password": "Change your own, on this machine",
    "Web admin recovery": "When nobody can get into the web UI",
    "Virtual machines": "Start and stop them",
    "Cluster": "Which other hosts answer this one",
    "Logs": "The newest entries of the journal",
    "Units": "Each service's state and log",
    "Bus browser": "Look inside the services, read-only",
    "Updates": "Change to a staged release, or go back",
    "Unpair": "Leave the controller",
    "Factory reset": "Erase this machine's settings and data",
}


class Console:
    def __init__(
        self, display: Display, services: Services, idle_s: float, deadline_scale: float
    ) -> None:
        self._display = display
        self._services = services
        self._idle_s = idle_s
        self._scale = deadline_scale

    async def run(self) -> NoReturn:
        while True:
            await self._show_summary()
            await until_one_ends(
                self._guarded("Sign in", self._visit()), self._display.until_idle(self._idle_s)
            )
            self._display.forget_keys()

    async def _show_summary(self) -> None:
        page = Notice("", "Enter sign in", ["Reading this machine's status..."])
        pause_s = 0.0

        async def refresh() -> None:
            nonlocal pause_s
            await asyncio.sleep(pause_s)
            pause_s = _REFRESH_TROUBLED_S * self._scale
            try:
                status = await self._status()
            except MoorageError as error:
                page.update(unread_summary(error))
                return
            host = await self._host_facts() if status.role == "host" else None
            view = await cluster.read_view(self._services) if status.controller else None
            page.update(summary(status, host, view))
            if status.fingerprint and not status.problems:
                pause_s = _REFRESH_S * self._scale

        while not await self._display.show(page, refresh):
            pause_s = _AFTER_A_KEY_S

    async def _status(self) -> ApplianceStatus:
        status = await self._services.appliance.get_status(Nothing())
        self._display.heading = f"Moorage {status.role}: {status.hostname}"
        return status

    async def _host_facts(self) -> HostFacts | MoorageError:
        try:
            return await self._services.host.get_facts(Nothing())
        except MoorageError as error:
            return error

    async def _visit(self) -> None:
        display, services = self._display, self._services
        display.busy("Sign in", "Reading this machine's status...")
        status = await self._status()
        enter = accounts.sign_in if status.has_users else accounts.set_first_password
        user = await enter(display, services)
        if user is None:
            return
        on_host = status.role == "host"
        actions: dict[str, Action | None] = {
            "Management network": network.manage,
            "Network check": diagnostics.check_network,
            "Password": partial(accounts.change_password, name=user.name),
            "Web admin recovery": None if on_host else partial(accounts.recover, name=user.name),
            "Virtual machines": vms.browse if on_host else None,
            "Cluster": cluster.show if on_host else None,
            "Logs": diagnostics.read_logs,
            "Units": diagnostics.browse_units,
            "Bus browser": bus_browser.browse,
            "Updates": partial(updates.manage, status=status),
            "Unpair": machine.unpair if on_host else None,
            "Reboot": partial(machine.reboot, status=status),
            "Shut down": partial(machine.shut_down, status=status),
            "Factory reset": partial(machine.factory_reset, status=status),
        }
        items = [
            (column(label, 22) + _PURPOSES.get(label, ""), label)
            for label, action in actions.items()
            if action
        ]
        menu = Menu("", [f"Signed in as {user.name}."], items, escape="sign out")
        log.info("%s signed in", user.name)
        try:
            while (label := await display.show(menu)) and (action := actions[label]):
                log.info("%s opened %s", user.name, label)
                await self._guarded(label, action(display, services))
        finally:
            log.info("%s signed out", user.name)

    async def _guarded(self, title: str, dialogue: Awaitable[None]) -> None:
        """No error leads anywhere but back."""
        try:
            await dialogue
        except Exception as error:
            await self._display.tell(title, Alert(str(as_moorage_error(error))))
