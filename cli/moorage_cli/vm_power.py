"""The power verbs of `moorage vm`, each for one VM or many."""

from collections.abc import Awaitable, Callable
from typing import Annotated

import typer

from moorage_cli.calls import with_api
from moorage_cli.lookup import complete_vm, every, find_vm
from moorage_cli.output import Json, print_json, say
from moorage_cli.waiting import NoWait, print_task, run_task, wait_for_each
from moorage_core.api.controller import ControllerApi
from moorage_core.contracts.common import VmId
from moorage_core.contracts.fleet import ListVms, RebootVm, StartVm, StopVm, Vm
from moorage_core.contracts.tasks import Task
from moorage_core.errors import Failed, Invalid, MoorageError, NotFound

Names = Annotated[
    list[str] | None,
    typer.Argument(metavar="[VM]...", help="Names or ids.", autocompletion=complete_vm),
]
Tagged = Annotated[str | None, typer.Option(help="Also every VM with this tag.")]
Timeout = Annotated[int, typer.Option(help="Seconds that a guest may take.")]
Submit = Callable[[ControllerApi, VmId], Awaitable[Task]]


def start(
    vms: Names = None, tag: Tagged = None, no_wait: NoWait = False, as_json: Json = False
) -> None:
    """Start VMs."""
    _act(vms, tag, lambda api, id: api.start_vm(StartVm(id=id)), no_wait, as_json)


def stop(
    vms: Names = None,
    tag: Tagged = None,
    force: Annotated[bool, typer.Option("--force", help="Power off at once.")] = False,
    timeout: Timeout = 120,
    no_wait: NoWait = False,
    as_json: Json = False,
) -> None:
    """Shut VMs down. A guest that takes too long is left running."""

    def submit(api: ControllerApi, id: VmId) -> Awaitable[Task]:
        return api.stop_vm(StopVm(id=id, force=force, timeout_s=timeout))

    _act(vms, tag, submit, no_wait, as_json)


def reboot(
    vms: Names = None,
    tag: Tagged = None,
    timeout: Timeout = 120,
    no_wait: NoWait = False,
    as_json: Json = False,
) -> None:
    """Shut VMs down, and start them again."""

    def submit(api: ControllerApi, id: VmId) -> Awaitable[Task]:
        return api.reboot_vm(RebootVm(id=id, timeout_s=timeout))

    _act(vms, tag, submit, no_wait, as_json)


def reset(
    vms: Names = None, tag: Tagged = None, no_wait: NoWait = False, as_json: Json = False
) -> None:
    """Press the reset button. What a guest has not written to disk is lost."""
    _act(vms, tag, lambda api, id: api.reset_vm(StartVm(id=id)), no_wait, as_json)


def pause(
    vms: Names = None, tag: Tagged = None, no_wait: NoWait = False, as_json: Json = False
) -> None:
    """Freeze VMs. They keep their memory on the host."""
    _act(vms, tag, lambda api, id: api.pause_vm(StartVm(id=id)), no_wait, as_json)


def suspend(
    vms: Names = None, tag: Tagged = None, no_wait: NoWait = False, as_json: Json = False
) -> None:
    """Save the memory of VMs to their datastores, and stop them."""
    _act(vms, tag, lambda api, id: api.suspend_vm(StartVm(id=id)), no_wait, as_json)


def resume(
    vms: Names = None, tag: Tagged = None, no_wait: NoWait = False, as_json: Json = False
) -> None:
    """Let paused or suspended VMs go on."""
    _act(vms, tag, lambda api, id: api.resume_vm(StartVm(id=id)), no_wait, as_json)


VERBS: tuple[Callable[..., None], ...] = (start, stop, reboot, reset, pause, suspend, resume)


def _act(
    names: list[str] | None, tag: str | None, submit: Submit, no_wait: bool, as_json: bool
) -> None:
    """One name gives one task. More, or a tag, give a list, however many VMs they come to."""
    vms = with_api(lambda api: choose(api, names or [], tag))
    if tag is None and len(names or []) == 1:
        run_task(lambda api: submit(api, vms[0].id), no_wait, as_json)
        return
    tasks = with_api(lambda api: act_on_each(api, vms, submit, no_wait))
    if as_json:
        print_json(tasks)
    else:
        for task in tasks:
            print_task(task, as_json=False)
    if len(tasks) < len(vms):
        raise Failed(f"It failed for {len(vms) - len(tasks)} of {len(vms)} VMs.")


async def choose(api: ControllerApi, names: list[str], tag: str | None) -> list[Vm]:
    """A misspelt name stops the command before it has acted on any VM."""
    if not names and tag is None:
        raise Invalid("Name one or more VMs, or give --tag.")
    vms = [await find_vm(api, name) for name in names]
    if tag is not None:
        tagged = await every(api.list_vms, ListVms(tag=tag))
        if not tagged:
            raise NotFound(f"No VM has the tag {tag!r}.")
        vms += tagged
    return list({vm.id: vm for vm in vms}.values())


async def act_on_each(
    api: ControllerApi, vms: list[Vm], submit: Submit, no_wait: bool
) -> list[Task]:
    """Returns the tasks that did not fail. One VM's failure stops no other."""
    accepted = []
    for vm in vms:
        try:
            accepted.append(await submit(api, vm.id))
        except MoorageError as error:
            say(f"{vm.name}: {error}")
    if no_wait:
        return accepted
    outcomes = await wait_for_each(api, accepted)
    for task, failure in outcomes:
        if failure:
            say(f"{task.target.name}: {failure}")
    return [task for task, failure in outcomes if failure is None]
