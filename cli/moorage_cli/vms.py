"""`moorage vm`."""

from collections.abc import Callable
from typing import Annotated

import typer

from moorage_cli import consoles, guest_files, monitoring, snapshots, vm_firewall, vm_power
from moorage_cli.calls import with_api
from moorage_cli.cluster_stretch import site_rows
from moorage_cli.estate_option import offer_estate
from moorage_cli.guests import guest, run_in_guest
from moorage_cli.lookup import (
    ClusterOption,
    HostOption,
    VmArgument,
    cluster_id_of,
    every,
    host_id_of,
    vm_named,
)
from moorage_cli.notation import parse_folder
from moorage_cli.output import Json, observed, print_details, print_list
from moorage_cli.prompts import Yes, confirm
from moorage_cli.vm_create import clone, create, register, unregister
from moorage_cli.vm_details import NetworkNames, describe, disk_size, network_names
from moorage_cli.vm_edit import edit
from moorage_cli.vm_migrate import migrate
from moorage_cli.waiting import NoWait, run_task
from moorage_core.api.controller import ControllerApi
from moorage_core.contracts.fleet import DeleteVm, ListVms, Vm
from moorage_core.contracts.tasks import Paged
from moorage_core.sizes import show_mib

app = typer.Typer(no_args_is_help=True)


@app.command("list")
def list_vms(
    host: HostOption = None,
    cluster: ClusterOption = None,
    search: Annotated[str | None, typer.Option(help="A part of a name, tag or note.")] = None,
    tag: Annotated[str | None, typer.Option(help="Only those with this tag.")] = None,
    folder: Annotated[
        str | None, typer.Option(help="Only those in this folder, or in one inside it.")
    ] = None,
    network: Annotated[
        str | None, typer.Option(help="Only those with a NIC on the network of this name or id.")
    ] = None,
    templates: Annotated[bool, typer.Option("--templates", help="Only templates.")] = False,
    as_json: Json = False,
) -> None:
    """List VMs."""

    async def fetch(api: ControllerApi) -> tuple[list[Vm], NetworkNames]:
        request = ListVms(
            host_id=await host_id_of(api, host),
            cluster_id=await cluster_id_of(api, cluster),
            search=search,
            tag=tag,
            folder=None if folder is None else parse_folder(folder),
            template=templates or None,
        )
        vms = await every(api.list_vms, request)
        return vms, await network_names(api, vms if network or not as_json else [])

    vms, names = with_api(fetch)
    if network:
        wanted = network.casefold()
        vms = [
            vm
            for vm in vms
            if any(wanted in (nic.network, names(vm, nic).casefold()) for nic in vm.nics)
        ]
    narrowed = search or tag or folder or templates or network
    print_list(
        vms,
        {
            "name": lambda vm: vm.name,
            "state": lambda vm: observed(
                "template" if vm.template else vm.state, vm.stale, vm.age_s
            ),
            "host": lambda vm: vm.host,
            "vcpus": lambda vm: vm.vcpus,
            "memory": lambda vm: show_mib(vm.memory_mib),
            "id": lambda vm: vm.id,
            "folder": lambda vm: vm.folder or None,
            "tags": lambda vm: ", ".join(vm.tags) or None,
            "networks": lambda vm: ", ".join(names(vm, nic) for nic in vm.nics) or None,
            "protected": lambda vm: vm.priority if vm.protected else None,
        },
        "No VM matches." if narrowed else "No VMs. Make one with `moorage vm create`.",
        as_json,
    )


@app.command()
def folders(as_json: Json = False) -> None:
    """List folders. One exists while a VM is in it; `vm edit --folder` moves a VM."""
    print_list(
        with_api(lambda api: every(api.list_folders, Paged())),
        {"folder": lambda each: each.path, "vms": lambda each: each.vm_count},
        "No folders. Put a VM in one with `moorage vm edit --folder`.",
        as_json,
    )


@app.command()
def show(vm: VmArgument, as_json: Json = False) -> None:
    """Show one VM."""
    found = vm_named(vm)
    names = with_api(lambda api: network_names(api, [] if as_json else [found]))
    sites = {} if as_json or not found.cluster_id else with_api(lambda api: site_rows(api, found))
    print_details(found, describe(found, names) | sites, as_json)


@app.command()
def delete(
    vm: VmArgument,
    yes: Yes = False,
    force: Annotated[bool, typer.Option("--force", help="Power it off first.")] = False,
    no_wait: NoWait = False,
    as_json: Json = False,
) -> None:
    """Delete a stopped VM and its disks."""
    found = vm_named(vm)
    own = [disk for disk in found.disks + found.detached_disks if disk.own]
    disks = ", ".join(f"{disk.device}, {disk_size(disk)}" for disk in own) or "none"
    confirm(f"Delete {found.name} on {found.host} and its own disks ({disks}) for good?", yes)
    run_task(lambda api: api.delete_vm(DeleteVm(id=found.id, force=force)), no_wait, as_json)


_VERBS: list[Callable[..., None]] = [create, clone, edit, *vm_power.VERBS, register, unregister]
for verb in _VERBS:
    app.command()(verb)
app.command()(migrate)
app.command()(guest)
app.command("exec")(run_in_guest)
app.command("stats")(monitoring.vm_stats)
for verbs in (guest_files.app, consoles.app):
    app.add_typer(verbs)
app.add_typer(snapshots.app, name="snapshot")
app.add_typer(vm_firewall.app, name="firewall")
offer_estate(app)
