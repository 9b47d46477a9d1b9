"""A host's VMs, and their power."""

import asyncio

from moorage_console.jobs import follow
from moorage_console.services import Services
from moorage_console.views.display import Display
from moorage_console.views.pages import Menu
from moorage_console.views.text import Alert, Fact, Line, column, shortened
from moorage_core.contracts.common import Nothing, VmId
from moorage_core.contracts.host import AT_REST, HaltVm, HostVm, VmJob
from moorage_core.listing import some_of
from moorage_core.sizes import show_mib

_TITLE = "Virtual machines"
_REFRESH_S = 2
_START, _RESUME, _SHUT_DOWN, _POWER_OFF = "Start", "Resume", "Shut down", "Power off"
_OFFERED = {
    "stopped": [_START],
    "crashed": [_POWER_OFF],
    **{state: [_RESUME, _POWER_OFF] for state in ("paused", "suspended", "sleeping")},
}


async def browse(display: Display, services: Services) -> None:
    id = None
    while vm := await _choose(display, services, id):
        id = vm.id
        await _power(display, services, vm)


async def running_names(services: Services) -> str:
    """Of the VMs that a reboot would interrupt. Empty if there are none."""
    running = [vm for vm in await _list(services) if vm.state not in AT_REST]
    return some_of([shortened(vm.name, 22) for vm in running])


async def _list(services: Services) -> list[HostVm]:
    vms = (await services.host.list_vms(Nothing())).vms
    return sorted(vms, key=lambda vm: (vm.name.casefold(), vm.id))


async def _choose(display: Display, services: Services, focus: VmId | None) -> HostVm | None:
    vms: list[HostVm] = []

    async def read() -> None:
        vms[:] = await _list(services)
        if vms:
            page.update([], f"{column('NAME', 42)} {'STATE':10} {'CPUS':>4} {'MEMORY':>10}")
        else:
            page.update(["This host has no VMs. Create one in the web UI."])
        page.offer([(_row(vm), vm.id) for vm in vms], page.focused or focus)

    async def refresh() -> None:
        await asyncio.sleep(_REFRESH_S)
        await read()

    page: Menu[VmId] = Menu(_TITLE, [], [])
    await read()
    id = await display.show(page, refresh)
    return next((vm for vm in vms if vm.id == id), None)


def _row(vm: HostVm) -> str:
    return f"{column(vm.name, 42)} {vm.state:10} {vm.vcpus:4} {show_mib(vm.memory_mib):>10}"


async def _power(display: Display, services: Services, vm: HostVm) -> None:
    facts: list[Line] = [Fact("Name", [vm.name]), Fact("Id", [str(vm.id)])]
    facts.append(Fact("State", [vm.state]))
    offered = _OFFERED.get(vm.state, [_SHUT_DOWN, _POWER_OFF])
    items = [("Back", ""), *((each, each) for each in offered)]
    action = await display.show(Menu(_TITLE, facts, items))
    loss = Alert(f"This pulls the cord of {vm.name}. What it has not written to disk is lost.")
    if not action or (action == _POWER_OFF and not await display.confirm(_TITLE, [loss], action)):
        return
    if action in (_START, _RESUME):
        job = await services.host.start_vm(VmJob(id=vm.id))
    else:
        job = await services.host.stop_vm(HaltVm(id=vm.id, force=action == _POWER_OFF))
    await follow(display, _TITLE, f"{action} {vm.name}...", job, services.host.get_job)
