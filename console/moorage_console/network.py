"""The management network: look, change, and confirm before netd undoes the change."""

import asyncio

from moorage_console.services import Services
from moorage_console.views.display import Display
from moorage_console.views.network_form import NetworkForm, observed_lines, settings_like
from moorage_console.views.pages import Menu
from moorage_console.views.text import Alert, Banner, Fact, Line
from moorage_core.contracts.common import Nothing
from moorage_core.contracts.network import ChangeRef, Management, PendingChange
from moorage_core.errors import MoorageError, NotFound

_TITLE = "Management network"
_REFRESH_S = 1


async def manage(display: Display, services: Services) -> None:
    now = await services.network.get_management(Nothing())
    pending = now.pending
    if pending is None and await _wants_change(display, services, now):
        pending = await _edit(display, services)
    if pending:
        await _count_down(display, services, pending)


async def _wants_change(display: Display, services: Services, now: Management) -> bool:
    def lines(now: Management) -> list[Line]:
        source = (
            "this console, or the installer"
            if now.confirmed
            else "boot credentials, or the defaults"
        )
        behind = [] if now.applied else [Alert("The stored settings are not applied yet.")]
        return [*observed_lines(now.observed), Fact("Set by", [source]), *behind]

    async def refresh() -> None:
        await asyncio.sleep(_REFRESH_S)
        page.update(lines(await services.network.get_management(Nothing())))

    page = Menu(_TITLE, lines(now), [("Change the settings", True), ("Back", False)])
    return bool(await display.show(page, refresh))


async def _edit(display: Display, services: Services) -> PendingChange | None:
    now = await services.network.get_management(Nothing())
    nics = (await services.network.list_nics(Nothing())).nics
    if not nics:
        raise NotFound("This machine has no NIC that its kernel knows.")
    intro = [
        "Browsers and controllers that use the old address will lose this machine.",
        "On a host, the VMs move with it to another NIC or VLAN.",
    ]
    form = NetworkForm(intro, nics, now.confirmed or settings_like(now.observed))
    return await display.fill(form, lambda: services.network.change_management(form.change()))


async def _count_down(display: Display, services: Services, change: PendingChange) -> None:
    """The timer is netd's. This only shows it."""
    pause_s = 0

    async def refresh() -> None:
        nonlocal pause_s
        await asyncio.sleep(pause_s)
        pause_s = _REFRESH_S
        try:
            now = await services.network.get_management(Nothing())
        except MoorageError as error:
            page.update([Alert(f"The time that is left could not be read. {error}")])
            return
        if now.pending is None and not now.applied:
            page.update([Alert("The time is up, and the change is being undone.")])
            return
        if now.pending is None or now.pending.id != change.id:
            page.finish(None)
            return
        banner = Banner(f"These settings undo themselves in {now.pending.remaining_s} s.")
        advice = "Keep them once you have reached this machine from another."
        page.update([banner, advice, "", *observed_lines(now.observed)])

    items = [("Undo them now", False), ("Keep these settings", True)]
    page = Menu(_TITLE, ["Applying..."], items, escape="undo")
    keep = await display.show(page, refresh)
    now = await services.network.get_management(Nothing())
    outcome: Line
    if now.pending and now.pending.id == change.id:
        settle = services.network.confirm_change if keep else services.network.undo_change
        await settle(ChangeRef(change=change.id))
        outcome = "The new settings are kept." if keep else "The change is undone."
    elif now.confirmed == change.settings:
        outcome = "The new settings are kept."
    elif now.applied:
        outcome = Alert("The change was not confirmed, and is undone.")
    else:
        outcome = Alert("The change was not confirmed, and is still being undone. See Logs.")
    await display.tell(_TITLE, outcome)
