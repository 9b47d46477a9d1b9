"""The releases on this machine: activating the staged one, rolling back, and discarding."""

import asyncio

from moorage_console.jobs import follow
from moorage_console.services import Services
from moorage_console.views.display import Display
from moorage_console.views.pages import Menu
from moorage_console.views.text import Alert, Fact, Line, shortened
from moorage_console.vms import running_names
from moorage_core.contracts.appliance import ApplianceStatus
from moorage_core.contracts.common import Nothing
from moorage_core.contracts.updates import SwitchRelease, UpdateStatus
from moorage_core.errors import MoorageError

_TITLE = "Updates"
_REFRESH_S = 2
_LONGEST_REASON = 240
_ACTIVATE, _ROLL_BACK, _DISCARD = "Activate", "Roll back", "Discard"


async def manage(display: Display, services: Services, status: ApplianceStatus) -> None:
    while True:
        action, shown = await _choose(display, services)
        if not action:
            return
        if action == _DISCARD:
            loss = f"To activate {shown.staged_version} later, you must upload it again."
            if await display.confirm(_TITLE, [loss], _DISCARD):
                await services.appliance.discard_update(Nothing())
        else:
            await _reboot(display, services, status, shown, action)


def describe(status: UpdateStatus) -> list[Line]:
    lines: list[Line] = [
        Fact("Running", [status.version + (", on trial" if status.on_trial else "")]),
        Fact("Staged", [status.staged_version or "none"]),
        Fact("Previous", [status.previous_version or "none"]),
        Fact("Secure Boot", ["on" if status.secure_boot else "off"]),
        Fact("Settings", ["encrypted" if status.state_encrypted else "not encrypted"]),
        Fact("Trusted keys", [", ".join(status.trusted_key_ids) or "none"]),
        "",
    ]
    if failure := status.last_failure:
        reason = shortened(failure.reason, _LONGEST_REASON)
        lines.append(Alert(f"{failure.version} failed its trial. {reason}"))
    if status.unsupported:
        return [*lines, status.unsupported]
    if status.next_version:
        return [*lines, f"Rebooting into {status.next_version}..."]
    if job := status.job:
        return [*lines, f"In progress ({job.percent}%): {job.message}"]
    if status.staged_version:
        return [*lines, f"Activating {status.staged_version} reboots this machine into it."]
    return [*lines, "Upload a release in the web UI, or with `moorage update upload`."]


def _offered(status: UpdateStatus) -> list[str]:
    if status.job or status.next_version:
        return []
    staged = [_ACTIVATE, _DISCARD] if status.staged_version else []
    return staged + ([_ROLL_BACK] if status.previous_version else [])


async def _choose(display: Display, services: Services) -> tuple[str | None, UpdateStatus]:
    async def read() -> UpdateStatus:
        now = await services.appliance.get_update_status(Nothing())
        page.update(describe(now))
        page.offer([("Back", ""), *((each, each) for each in _offered(now))], page.focused)
        return now

    page: Menu[str] = Menu(_TITLE, [], [])
    shown = await read()

    async def refresh() -> None:
        nonlocal shown
        await asyncio.sleep(_REFRESH_S)
        shown = await read()

    action = await display.show(page, refresh)
    return action, shown


async def _reboot(
    display: Display, services: Services, machine: ApplianceStatus, shown: UpdateStatus, action: str
) -> None:
    forward = action == _ACTIVATE
    version = shown.staged_version if forward else shown.previous_version
    lines: list[Line] = [f"Reboot {machine.hostname} from {shown.version} into {version}?"]
    if forward:
        lines.append(f"If that fails its health check, {shown.version} comes back by itself.")
    elif shown.rollback_restores_database:
        lines.append(Alert("All that the database has stored since the update is lost."))
    stop_vms, interrupted = await _interrupted(services, machine)
    if await display.confirm(_TITLE, [*lines, "", *interrupted], action):
        begin = services.appliance.activate_update if forward else services.appliance.roll_back
        job = await begin(SwitchRelease(stop_vms=stop_vms))
        get_job = services.appliance.get_update_job
        await follow(display, _TITLE, "Preparing to reboot...", job, get_job)


async def _interrupted(services: Services, machine: ApplianceStatus) -> tuple[bool, list[Line]]:
    """Whether the operator is agreeing to have VMs shut down, and what they are told."""
    if machine.role == "controller":
        return False, ["The web UI and the API stop. VMs on the hosts keep running."]
    try:
        names = await running_names(services)
    except MoorageError as error:
        return True, [Alert(f"The VMs could not be read, and any that run are stopped. {error}")]
    if not names:
        return False, ["No VM is running."]
    return True, [Alert("These VMs are shut down, and started again after:"), names]
