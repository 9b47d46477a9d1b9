"""`moorage update`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from moorage_cli.calls import with_api, with_client
from moorage_cli.lookup import HostOption
from moorage_cli.output import Json, print_details, print_result
from moorage_cli.prompts import Yes, confirm
from moorage_cli.transfers import uploading
from moorage_cli.update_targets import Machine, find_machine, see_through
from moorage_cli.waiting import NoWait, print_task, wait_for
from moorage_core.api.controller import ControllerApi
from moorage_core.contracts.tasks import Task
from moorage_core.contracts.updates import MAX_UPDATE_BYTES, UpdateStatus
from moorage_core.errors import Conflict, Invalid, TooLarge, Unsupported
from moorage_core.public.releases import Direction, destination

if TYPE_CHECKING:
    from moorage_core.http.client import HttpClient

app = typer.Typer(
    help="Update a host (--host) or the controller (--controller) from a signed ISO. "
    "On a standalone host, neither is needed.",
    no_args_is_help=True,
)

Controller = Annotated[bool, typer.Option("--controller", help="The controller itself.")]
StopVms = Annotated[
    bool,
    typer.Option("--stop-vms", help="Shut running VMs down, and start them after the reboot."),
]


@app.command("status")
def show_status(
    host: HostOption = None, controller: Controller = False, as_json: Json = False
) -> None:
    """Show which release runs, which is staged, and which can be rolled back to."""
    _, status = _look_at(host, controller)
    failure, job = status.last_failure, status.job
    details = {
        "running": status.version + (" (on trial)" if status.on_trial else ""),
        "cannot be updated": status.unsupported,
        "in progress": job and f"{job.message or job.operation} ({job.percent}%)",
        "rebooting into": status.next_version,
        "staged": status.staged_version or "none",
        "previous": status.previous_version or "none",
        "last failure": failure and f"{failure.version}: {failure.reason}",
        "secure boot": "on" if status.secure_boot else "off",
        "state": "encrypted" if status.state_encrypted else "not encrypted",
        "trusted keys": ", ".join(status.trusted_key_ids) or "none",
    }
    print_details(status, details, as_json)


@app.command()
def upload(
    file: Annotated[Path, typer.Argument(exists=True, dir_okay=False, help="A signed ISO.")],
    host: HostOption = None,
    controller: Controller = False,
    no_wait: Annotated[
        bool, typer.Option("--no-wait", help="Return once the file is sent.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Have a release verified and staged. No VM is touched, and nothing reboots."""
    size = size_of_iso(file)
    machine, status = _look_at(host, controller)
    if status.unsupported:
        raise Unsupported(status.unsupported)

    async def send(client: "HttpClient") -> Task:
        with uploading(file, size) as body:
            task = await machine.upload(client, size, body)
        going_on = no_wait and task.finished_at is None
        return task if going_on else await wait_for(ControllerApi(client), task)

    task = with_client(send)
    if no_wait:
        print_task(task, as_json)
        return
    status = with_api(machine.status)
    if status.staged_version is None:
        raise Conflict("The upload was accepted, but someone has activated or discarded it since.")
    sentence = f"{status.staged_version} is staged on {machine.name}, and boots once activated."
    print_result(status, sentence, as_json)


def _add_reboot(direction: Direction, help: str) -> None:
    @app.command(direction, help=help)
    def reboot(
        host: HostOption = None,
        controller: Controller = False,
        stop_vms: StopVms = False,
        yes: Yes = False,
        no_wait: NoWait = False,
        as_json: Json = False,
    ) -> None:
        if controller and stop_vms:
            raise Invalid("--stop-vms is for a host. VMs keep running while a controller reboots.")
        machine, status = _look_at(host, controller)
        version = destination(machine.name, status, direction, None)
        question = [f"Reboot {machine.name} from {status.version} into {version}?"]
        if controller:
            question.append("The web UI and the API stop meanwhile; VMs keep running.")
        if stop_vms:
            question.append("Its running VMs are shut down, and started again afterwards.")
        if direction == "rollback" and status.rollback_restores_database:
            question.append("All that it has stored since the update is lost.")
            question.append("Hosts whose token or certificate has changed must be paired again.")
        confirm(" ".join(question), yes)

        task = with_api(lambda api: machine.switch(api, direction, version, stop_vms))
        if no_wait:
            print_task(task, as_json)
            return
        status = with_api(lambda api: see_through(api, machine, task, version))
        print_result(status, f"{task.title}: done.", as_json)


_add_reboot("activate", "Reboot into the staged release. If it fails its trial, it falls back.")
_add_reboot("rollback", "Reboot into the previous release.")


@app.command()
def discard(host: HostOption = None, controller: Controller = False, as_json: Json = False) -> None:
    """Forget the staged release."""
    machine = with_api(lambda api: find_machine(api, host, controller))
    with_api(machine.discard)
    print_result(with_api(machine.status), f"No update is staged on {machine.name} now.", as_json)


def size_of_iso(file: Path) -> int:
    size = file.stat().st_size
    if size == 0:
        raise Invalid(f"{file.name} is empty, or is not an ordinary file.")
    if size > MAX_UPDATE_BYTES:
        raise TooLarge(f"{file.name} is larger than 2 GiB, which no release is.")
    return size


def _look_at(host: str | None, controller: bool) -> tuple[Machine, UpdateStatus]:
    async def look(api: ControllerApi) -> tuple[Machine, UpdateStatus]:
        machine = await find_machine(api, host, controller)
        return machine, await machine.status(api)

    return with_api(look)
