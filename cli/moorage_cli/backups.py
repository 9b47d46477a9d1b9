"""`moorage backup`."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated
from uuid import UUID

import typer

from moorage_cli import backup_jobs, backup_repositories
from moorage_cli.backup_repositories import RepositoryOption, repository_id_of
from moorage_cli.calls import with_api
from moorage_cli.lookup import (
    ClusterOption,
    DatastoreOption,
    HostOption,
    VmArgument,
    cluster_id_of,
    datastore_id_of,
    every,
    find_vm,
    host_id_of,
    vm_named,
)
from moorage_cli.notation import parse_bandwidth, parse_folder, refuse_together
from moorage_cli.output import Json, local_time, print_details, print_list, print_result, show_bytes
from moorage_cli.prompts import Yes, confirm
from moorage_cli.waiting import NoWait, finish_task, print_task, run_task
from moorage_core.api.controller import ControllerApi
from moorage_core.contracts import backup_catalogue as catalogue
from moorage_core.contracts.backup_catalogue import Backup, ListBackups
from moorage_core.contracts.common import TaskId
from moorage_core.contracts.host import VmRef
from moorage_core.contracts.tasks import Task
from moorage_core.errors import Invalid, NotFound
from moorage_core.sizes import show_mib

app = typer.Typer(no_args_is_help=True)
app.add_typer(backup_jobs.app, name="job")
app.add_typer(backup_repositories.app, name="repository")

Point = Annotated[str, typer.Argument(metavar="ID", help="A backup's id, or that of its task.")]
_TESTED = {None: None, True: "booted", False: "did not boot"}


def add_commands(root: typer.Typer) -> None:
    root.add_typer(app, name="backup")


@app.command()
def run(
    vm: VmArgument,
    repository: RepositoryOption = None,
    full: Annotated[bool, typer.Option("--full", help="Read all of its disks.")] = False,
    quiesce: Annotated[
        bool | None,
        typer.Option(help="Freeze the guest's file systems. By default, if its agent will."),
    ] = None,
    bandwidth: Annotated[str, typer.Option(help="A cap in bytes a second, such as 50M.")] = "none",
    no_wait: NoWait = False,
    as_json: Json = False,
) -> None:
    """Back a VM up now. No job's retention removes this backup."""
    limit_kib_s = 1024 * parse_bandwidth(bandwidth) or None

    async def submit(api: ControllerApi) -> Task:
        request = catalogue.TakeBackup(
            id=(await find_vm(api, vm)).id,
            repository_id=await repository_id_of(api, repository),
            full=full,
            quiesce=quiesce,
            limit_kib_s=limit_kib_s,
        )
        return await api.take_backup(request)

    task = finish_task(submit, no_wait)
    if no_wait:
        print_task(task, as_json)
        return
    made = _find(str(task.id))
    size = f"It added {show_bytes(made.added_bytes)} to {made.repository}."
    print_result(made, f"Backed {made.vm} up as {made.id}. {size} {made.why_full}".strip(), as_json)


@app.command("list")
def list_backups(
    vm: Annotated[str | None, typer.Argument(help="Only this VM's, even if it is gone.")] = None,
    repository: RepositoryOption = None,
    as_json: Json = False,
) -> None:
    """List the restore points, newest first."""

    async def fetch(api: ControllerApi) -> list[Backup]:
        within = await repository_id_of(api, repository)
        try:
            id = (await find_vm(api, vm)).id if vm else None
        except NotFound:
            found = await every(api.list_backups, ListBackups(repository_id=within))
            return [each for each in found if vm in (each.vm, str(each.vm_id))]
        return await every(api.list_backups, ListBackups(repository_id=within, vm_id=id))

    columns: dict[str, Callable[[Backup], object]] = {
        "id": lambda each: each.id,
        "vm": lambda each: each.vm,
        "taken": lambda each: local_time(each.taken_at),
        "repository": lambda each: each.repository,
        "job": lambda each: each.job,
        "data": lambda each: show_bytes(each.data_bytes),
        "added": lambda each: show_bytes(each.added_bytes),
        "quiesced": lambda each: "yes" if each.quiesced else "no",
        "test": lambda each: _TESTED[each.booted],
    }
    print_list(with_api(fetch), columns, "No backups. Take one with `moorage backup run`.", as_json)


@app.command()
def show(point: Point, as_json: Json = False) -> None:
    """Show what a backup holds."""
    backup = _find(point)
    details = with_api(lambda api: api.get_backup(catalogue.BackupRef(id=backup.id)))
    holds = details.contents
    rows = {
        "Id": backup.id,
        "VM": f"{backup.vm} ({backup.vm_id})",
        "Taken": local_time(backup.taken_at),
        "Repository": backup.repository,
        "restic snapshot": backup.snapshot,
        "Job": backup.job,
        "Read": f"in full. {backup.why_full}" if backup.why_full else "only what had changed",
        "Quiesced": "yes" if backup.quiesced else "no",
        "Hardware": f"{holds.vcpus} vCPUs, {show_mib(holds.memory_mib)}, {holds.firmware}",
        "Disks": ", ".join(map(show_bytes, holds.disk_bytes)) or None,
        "Networks": ", ".join(holds.networks) or None,
        "Restore test": _TESTED[backup.booted],
    }
    print_details(details, rows, as_json)


@app.command()
def restore(
    point: Point,
    name: Annotated[str | None, typer.Option("--as", help="As a new VM with this name.")] = None,
    in_place: Annotated[
        bool, typer.Option("--in-place", help="Over the VM that it was taken of.")
    ] = False,
    cluster: ClusterOption = None,
    host: HostOption = None,
    datastore: DatastoreOption = None,
    folder: Annotated[str | None, typer.Option(help="By default, the original's.")] = None,
    network: Annotated[
        list[str] | None, typer.Option(help="The network of a NIC. Give one for each, in order.")
    ] = None,
    original: Annotated[
        bool, typer.Option("--original", help="With the id and MACs of the VM, which is gone.")
    ] = False,
    force: Annotated[bool, typer.Option("--force", help="In place, power it off first.")] = False,
    start: Annotated[bool, typer.Option("--start", help="Start it afterwards.")] = False,
    yes: Yes = False,
    no_wait: NoWait = False,
    as_json: Json = False,
) -> None:
    """Restore a backup as a new VM, or in place."""
    placing = {"--cluster": cluster, "--host": host, "--datastore": datastore, "--folder": folder}
    for option, value in (placing | {"--as": name, "--original": original}).items():
        refuse_together({"--in-place": in_place, option: value})
    refuse_together({"--as": name, "--force": force})
    if name is None and not in_place:
        raise Invalid("Give --as NAME for a new VM, or --in-place.")
    backup = _find(point)
    if name is None:
        _confirm_loss(backup, yes)
        over = catalogue.RestoreBackupInPlace(
            id=backup.id, networks=network or None, force=force, start=start
        )
        run_task(lambda api: api.restore_backup_in_place(over), no_wait, as_json)
        return

    async def submit(api: ControllerApi) -> Task:
        host_id = await host_id_of(api, host)
        request = catalogue.RestoreBackup(
            id=backup.id,
            name=name,
            folder=None if folder is None else parse_folder(folder),
            cluster_id=await cluster_id_of(api, cluster),
            host_id=host_id,
            datastore_id=await datastore_id_of(api, datastore, host_id),
            networks=network or None,
            as_original=original,
            start=start,
        )
        return await api.restore_backup(request)

    run_task(submit, no_wait, as_json)


@app.command("test")
def boot(
    point: Point,
    timeout: Annotated[int, typer.Option(help="Seconds to wait for the guest agent.")] = 300,
    no_wait: NoWait = False,
    as_json: Json = False,
) -> None:
    """Restore a backup, boot it with no network, wait for its agent, and remove the copy."""
    request = catalogue.BootBackup(id=_find(point).id, timeout_s=timeout)
    run_task(lambda api: api.boot_backup(request), no_wait, as_json)


@app.command()
def status(
    vm: VmArgument,
    screenshot: Annotated[
        Path | None, typer.Option(help="Save the screen of its last restore test, as PNG.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Show a VM's jobs, its failed backups and its latest restore test."""
    found = vm_named(vm)
    ref = VmRef(id=found.id)
    if screenshot:
        screenshot.write_bytes(with_api(lambda api: api.get_boot_screenshot(ref)).png)
    now = with_api(lambda api: api.get_vm_backups(ref))
    rows = {
        "Last backup": local_time(found.backed_up_at) if found.backed_up_at else "none",
        "Jobs": ", ".join(now.jobs) or "none",
        "Next backup": now.next_run_at and local_time(now.next_run_at),
        "Failed": " ".join(now.failures) or None,
        "Last booted": local_time(found.backup_booted_at) if found.backup_booted_at else "never",
        "Last test": now.test and f"{local_time(now.test.at)}: {now.test.detail}",
    }
    print_details(now, rows, as_json)


@app.command()
def delete(point: Point, yes: Yes = False, no_wait: NoWait = False, as_json: Json = False) -> None:
    """Delete a backup, and free its room. The VM's other backups stay whole."""
    backup = _find(point)
    confirm(f"Delete the backup of {backup.vm} from {local_time(backup.taken_at)} for good?", yes)
    run_task(lambda api: api.delete_backup(catalogue.DeleteBackup(id=backup.id)), no_wait, as_json)


def _confirm_loss(backup: Backup, yes: bool) -> None:
    try:
        vm = with_api(lambda api: api.get_vm(VmRef(id=backup.vm_id)))
    except NotFound:
        raise NotFound(f"{backup.vm} is not in this estate. Restore it with --as NAME.") from None
    snapshots = ", ".join(each.name for each in vm.snapshots)
    confirm(
        f"{vm.name} loses all that it has written since {local_time(backup.taken_at)}, and later "
        f"changes to its hardware{snapshots and f', and the snapshots {snapshots}'}. Restore it?",
        yes,
    )


def _find(typed: str) -> Backup:
    try:
        id = UUID(typed)
    except ValueError:
        raise Invalid(f"{typed!r} is not a backup's id. See `moorage backup list`.") from None

    async def find(api: ControllerApi) -> Backup:
        for request in (ListBackups(id=id), ListBackups(task_id=TaskId(id))):
            for found in (await api.list_backups(request)).items:
                return found
        raise NotFound(f"There is no backup {id}.")

    return with_api(find)
