"""`moorage vm import` and `moorage vm export`."""

import asyncio
import sys
from collections.abc import Awaitable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, BinaryIO

import typer
from msgspec.structs import replace

from moorage_cli import notation, vms
from moorage_cli.calls import with_api, with_client
from moorage_cli.estate_option import with_estate
from moorage_cli.import_plans import print_plan, say_losses
from moorage_cli.lookup import (
    DatastoreOption,
    HostOption,
    VmArgument,
    datastore_id_of,
    datastore_on,
    host_id_of,
    vm_named,
)
from moorage_cli.output import Json, print_result
from moorage_cli.transfers import whole_file
from moorage_cli.waiting import NoWait, print_task, run_task, wait_for
from moorage_core.api.controller import ControllerApi
from moorage_core.contracts.fleet import StartVm
from moorage_core.contracts.hardware import DiskBus, Firmware, NicModel
from moorage_core.contracts.imports import (
    DiskFormat,
    ImportChoices,
    ImportVms,
    NetworkChoice,
    PackageSource,
    PropertyChoice,
    VmChoice,
)
from moorage_core.contracts.tasks import Task, TaskRef
from moorage_core.errors import Conflict, Invalid, Unreachable
from moorage_core.sizes import parse_mib

if TYPE_CHECKING:
    from moorage_core.http.client import HttpClient

Repeated = list[str] | None


def add_commands(app: typer.Typer) -> None:
    vms.app.command("import")(with_estate(import_vms))
    vms.app.command()(with_estate(export))


def import_vms(
    file: Annotated[str, typer.Argument(help="An .ova, .ovf or .vmx file, or a disk.")],
    source: Annotated[
        str | None, typer.Option("--from", metavar="DATASTORE", help="FILE is a path on this one.")
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only show the result.")] = False,
    host: HostOption = None,
    datastore: DatastoreOption = None,
    folder: Annotated[str, typer.Option(help="Such as Production/Web.")] = "",
    vm: Annotated[
        Repeated, typer.Option(metavar="ID[=NAME]", help="Only this VM of the package. Repeat it.")
    ] = None,
    name: Annotated[str | None, typer.Option(help="Of a single VM.")] = None,
    configuration: Annotated[str | None, typer.Option(help="A deployment configuration.")] = None,
    network: Annotated[
        Repeated, typer.Option(metavar="THEIRS=OURS", help="Maps a network. Repeat it.")
    ] = None,
    property: Annotated[
        Repeated, typer.Option(metavar="[VM/]KEY=VALUE", help="Sets an OVF property. Repeat it.")
    ] = None,
    new_macs: Annotated[bool, typer.Option("--new-macs", help="Keep no MAC address.")] = False,
    format: Annotated[
        DiskFormat | None, typer.Option(help="A bare disk's. By default, its name's ending.")
    ] = None,
    vcpus: Annotated[int | None, typer.Option(help="In place of the package's.")] = None,
    memory: Annotated[str | None, typer.Option(help="Such as 4G.")] = None,
    firmware: Annotated[Firmware | None, typer.Option(help="A bare disk gets bios.")] = None,
    windows: Annotated[bool | None, typer.Option(help="Whether the guest is Windows.")] = None,
    bus: Annotated[
        DiskBus | None, typer.Option("--bus", "--disk-bus", help="By default, one that it had.")
    ] = None,
    nic_model: Annotated[NicModel | None, typer.Option(help="By default, the one it had.")] = None,
    no_wait: NoWait = False,
    as_json: Json = False,
) -> None:
    """Make VMs from an OVA, an OVF or a .vmx with its disks, or a qcow2, raw, VMDK or VHDX disk."""
    like = VmChoice(
        name=name,
        vcpus=vcpus,
        memory_mib=None if memory is None else parse_mib(memory),
        firmware=firmware,
        windows=windows,
        disk_bus=bus,
        nic_model=nic_model,
    )
    picked = [each.partition("=") for each in vm or []]
    if name and len(picked) > 1:
        raise Invalid("--name is for a single VM. Name each of several with --vm ID=NAME.")
    choices = ImportChoices(
        vms=[replace(like, source=id, name=new or name) for id, _, new in picked]
        or [like] * (like != VmChoice()),
        networks=[_network(each) for each in network or []],
        properties=[_property(each) for each in property or []],
        keep_macs=not new_macs,
    )
    request = ImportVms(
        source=PackageSource(path=file, format=format, configuration=configuration),
        choices=choices,
        folder=notation.parse_folder(folder),
    )
    if source is None:
        _import_from_here(request, host, datastore, dry_run, no_wait, as_json)
        return
    on_it = replace(request.source, datastore_id=datastore_on(source, host).id)
    request = _placed(replace(request, source=on_it), host, datastore)
    plan = with_api(lambda api: api.plan_import(request))
    if dry_run:
        print_plan(plan, as_json)
    else:
        say_losses(plan)
        run_task(lambda api: api.import_vms(request), no_wait, as_json)


def _import_from_here(
    request: ImportVms,
    host: str | None,
    datastore: str | None,
    dry_run: bool,
    no_wait: bool,
    as_json: bool,
) -> None:
    from moorage_cli.local_package import LocalPackage  # It loads lxml, which slows every command.

    local = LocalPackage(request)
    if dry_run:
        local.verify()
        print_plan(local.plan, as_json)
        return
    if local.plan.problems:
        raise Conflict(" ".join(local.plan.problems))
    say_losses(local.plan)
    request = _placed(local.upload, host, datastore)

    async def send(client: "HttpClient") -> Task:
        task = await ControllerApi(client).import_vms(request)
        sending = client.upload(ControllerApi.send_package, TaskRef(id=task.id), local.body())
        if no_wait:
            await sending
            return task
        return await _beside(sending, client, task)

    print_task(with_client(send), as_json)


def export(
    vm: VmArgument,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="By default NAME.ova, or - for a pipe.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Save a stopped VM as an OVA."""
    found = vm_named(vm)
    path = output or Path(found.name.replace("/", "_") + ".ova")

    def fetch(file: BinaryIO) -> Task:
        async def run(client: "HttpClient") -> Task:
            api = ControllerApi(client)
            task = await api.export_vm(StartVm(id=found.id))
            wanted = TaskRef(id=task.id)
            fetching = client.download(ControllerApi.fetch_export, wanted, file.write)
            return await _beside(fetching, client, task)

        return with_client(run)

    if str(path) == "-":
        notation.refuse_together({"--output -": True, "--json": as_json})
        fetch(sys.stdout.buffer)
        return
    if path.exists() or not path.parent.is_dir():
        raise Invalid(f"{path} already exists, or its folder does not.")
    with whole_file(path) as file:
        task = fetch(file)
    print_result(task, f"Wrote {path}.", as_json)


async def _beside(transfer: Awaitable[object], client: "HttpClient", task: Task) -> Task:
    """Follows the task meanwhile. Where a transfer breaks off, its task knows best why."""
    following = asyncio.ensure_future(wait_for(ControllerApi(client), task))
    moving = asyncio.ensure_future(transfer)
    try:
        await asyncio.wait([following, moving], return_when=asyncio.FIRST_EXCEPTION)
        if moving.done() and not isinstance(moving.exception(), Unreachable):
            moving.result()
        ended = await following
        await moving
        return ended
    finally:
        following.cancel()
        moving.cancel()
        await asyncio.gather(following, moving, return_exceptions=True)


def _placed(request: ImportVms, host: str | None, datastore: str | None) -> ImportVms:
    async def look_up(api: ControllerApi) -> ImportVms:
        host_id = await host_id_of(api, host)
        datastore_id = await datastore_id_of(api, datastore, host_id)
        return replace(request, host_id=host_id, datastore_id=datastore_id)

    return with_api(look_up)


def _network(typed: str) -> NetworkChoice:
    theirs, equals, ours = typed.rpartition("=")
    if not equals or not ours:
        raise Invalid(f'{typed!r} is not THEIRS=OURS, as in "VM Network=management".')
    return NetworkChoice(source=theirs, network=ours)


def _property(typed: str) -> PropertyChoice:
    name, equals, value = typed.partition("=")
    if not equals:
        raise Invalid("--property takes KEY=VALUE, or VM/KEY=VALUE.")
    vm, _, key = name.rpartition("/")
    return PropertyChoice(key=key, value=value, vm=vm or None)
