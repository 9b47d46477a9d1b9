"""Unpairing, rebooting, shutting down and the factory reset. Each first names what is lost."""

import asyncio

from moorage_console.services import Services
from moorage_console.views.display import Display
from moorage_console.views.forms import Entry, Form
from moorage_console.views.text import Alert, Line
from moorage_console.vms import running_names
from moorage_core.contracts.appliance import ApplianceStatus
from moorage_core.contracts.common import Done, Nothing
from moorage_core.errors import Invalid, MoorageError, Timeout

_GOING_DOWN_S = 240  # Less than the idle lock, which would hide the outcome.
_ERASED = {
    "host": [
        "local users and their passwords, the pairing and the certificate",
        "the network settings and the logs",
        "every VM's definition",
        "the built-in local datastore, with every disk and image on it",
    ],
    "controller": [
        "users and their passwords, and the certificate",
        "the network settings and the logs",
        "the database: clusters, paired hosts, tokens, tasks and the audit log",
    ],
}
_SPARED = {
    "host": "Files on other datastores stay.",
    "controller": "Hosts keep their VMs running, and must be paired again.",
}


async def unpair(display: Display, services: Services) -> None:
    controller = (await services.appliance.get_status(Nothing())).controller
    if controller is None:
        await display.tell("Unpair", "This host is not paired with a controller.")
        return
    lines: list[Line] = [
        Alert(f"The controller at {controller} loses its access to this host."),
        "VMs keep running, but HA no longer protects them.",
        "To pair again, the controller needs this host's admin password.",
    ]
    if await display.confirm("Unpair", lines, "Unpair"):
        await services.appliance.dismiss_controller(Nothing())
        await display.tell("Unpair", "This host is no longer paired.")


async def reboot(display: Display, services: Services, status: ApplianceStatus) -> None:
    lines = [f"Reboot {status.hostname}?", "", *await _interrupted(services, status)]
    if await display.confirm("Reboot", lines, "Reboot"):
        await services.appliance.reboot(Nothing())
        await _go_down(display, "Reboot", "Rebooting...")


async def shut_down(display: Display, services: Services, status: ApplianceStatus) -> None:
    question = f"Shut {status.hostname} down? It stays off until someone powers it on."
    lines = [question, "", *await _interrupted(services, status)]
    if await display.confirm("Shut down", lines, "Shut down"):
        await services.appliance.shut_down(Nothing())
        await _go_down(display, "Shut down", "Shutting down...")


async def factory_reset(display: Display, services: Services, status: ApplianceStatus) -> None:
    lines: list[Line] = [
        Alert(f"This reboots {status.hostname}, and erases for good:"),
        *(f"  - {each}" for each in _ERASED[status.role]),
        _SPARED[status.role],
        "",
        *await _interrupted(services, status),
        "",
        f"To go on, type this machine's name: {status.hostname}",
    ]
    name = Entry("Name")

    async def send() -> Done:
        if name.text != status.hostname:
            raise Invalid("Name is not this machine's. Nothing was erased.")
        return await services.appliance.factory_reset(Nothing())

    if await display.fill(Form("Factory reset", lines, [name]), send):
        await _go_down(display, "Factory reset", "Rebooting, to erase this machine...")


async def _interrupted(services: Services, status: ApplianceStatus) -> list[Line]:
    if status.role == "controller":
        return ["The web UI and the API stop. VMs on the hosts keep running."]
    try:
        names = await running_names(services)
    except MoorageError as error:
        return [Alert(f"The VMs could not be read, and any that run may lose power. {error}")]
    if not names:
        return ["No VM is running."]
    return [
        Alert("These VMs are shut down first. Any that takes over 2 minutes loses power:"),
        names,
    ]


async def _go_down(display: Display, title: str, sentence: str) -> None:
    display.busy(title, sentence)
    await asyncio.sleep(_GOING_DOWN_S)
    display.forget_keys()
    raise Timeout(
        f"The machine is still running after {_GOING_DOWN_S} s. "
        "It may be waiting for VMs to shut down. See Units and Logs."
    )
