"""`moorage vm migrate`."""

import asyncio
from typing import Annotated

import msgspec
import typer

from moorage_cli.calls import with_api
from moorage_cli.lookup import (
    DatastoreOption,
    complete_host,
    complete_vm,
    datastore_id_of,
    find_host,
)
from moorage_cli.notation import parse_bandwidth
from moorage_cli.output import Json, print_json, say
from moorage_cli.topology import Node, print_trees
from moorage_cli.vm_power import act_on_each, choose
from moorage_cli.waiting import NoWait, print_task, wait_for
from moorage_core.api.controller import ControllerApi
from moorage_core.contracts.common import DatastoreId, VmId
from moorage_core.contracts.fleet import ClusterRef, Host, Vm
from moorage_core.contracts.host import AT_REST, VmRef
from moorage_core.contracts.migration import CheckMigration, Fit, Fits, MigrateVm
from moorage_core.contracts.tasks import Task
from moorage_core.errors import Failed, Invalid, MoorageError
from moorage_core.sizes import show_mib

Bandwidth = Annotated[
    str | None, typer.Option(help="A cap in bytes a second, such as 100M or 1G; or none.")
]
Deadline = Annotated[
    int | None,
    typer.Option(metavar="SECONDS", help="For copying memory. After it, the VM stays where it is."),
]


def migrate(
    vms: Annotated[
        list[str], typer.Argument(metavar="VM...", help="Names or ids.", autocompletion=complete_vm)
    ],
    to: Annotated[
        str | None,
        typer.Option(metavar="HOST", help="A host's name or id.", autocompletion=complete_host),
    ] = None,
    datastore: DatastoreOption = None,
    bandwidth: Bandwidth = None,
    deadline: Deadline = None,
    check: Annotated[
        bool,
        typer.Option(
            "--check", "--dry-run", help="Only say which hosts fit, and why others do not."
        ),
    ] = False,
    no_wait: NoWait = False,
    as_json: Json = False,
) -> None:
    """Move VMs to another host or datastore. Those that run go on running.

    With --json it prints the VM, or with --no-wait the task; for several, a list.
    """
    if to is None and not datastore and not check:
        raise Invalid("Say where to, with --to, --datastore or both. --check lists the hosts.")
    bandwidth_mib = None if bandwidth is None else parse_bandwidth(bandwidth)
    one = len(vms) == 1
    chosen, host, datastores = with_api(lambda api: _find(api, vms, to, datastore))
    if check:
        _check(chosen, host, datastores, one, as_json)
        return

    async def submit(api: ControllerApi, id: VmId) -> Task:
        request = MigrateVm(
            id=id,
            host_id=host.id if host else None,
            datastore_id=datastores[id],
            bandwidth_mib=bandwidth_mib,
            deadline_s=deadline,
        )
        return await api.migrate_vm(request)

    async def move(api: ControllerApi) -> list[Task]:
        if not one:
            return await act_on_each(api, chosen, submit, no_wait)
        task = await submit(api, chosen[0].id)
        return [task if no_wait else await wait_for(api, task)]

    async def run(api: ControllerApi) -> list[Task]:
        # Beside the move, since reading the settings waits for every member.
        notice = asyncio.create_task(_say_if_unencrypted(api, chosen, host))
        try:
            tasks = await move(api)
            await notice
            return tasks
        finally:
            notice.cancel()

    tasks = with_api(run)
    if as_json:
        results = tasks if no_wait else with_api(lambda api: _moved(api, tasks))
        print_json(results[0] if one else results)
    else:
        for task in tasks:
            print_task(task, as_json=False)
    if len(tasks) < len(chosen):
        raise Failed(f"It failed for {len(chosen) - len(tasks)} of {len(chosen)} VMs.")


async def _find(
    api: ControllerApi, names: list[str], to: str | None, datastore: str | None
) -> tuple[list[Vm], Host | None, dict[VmId, DatastoreId | None]]:
    """The datastore is looked for on the host where each VM will be."""
    vms = await choose(api, names, None)
    host = None if to is None else await find_host(api, to)
    ends = {vm.id: host.id if host else vm.host_id for vm in vms}
    found = {end: await datastore_id_of(api, datastore, end) for end in set(ends.values())}
    return vms, host, {id: found[end] for id, end in ends.items()}


async def _moved(api: ControllerApi, tasks: list[Task]) -> list[Vm]:
    return [await api.get_vm(VmRef(id=VmId(task.target.id))) for task in tasks if task.target.id]


async def _say_if_unencrypted(api: ControllerApi, vms: list[Vm], host: Host | None) -> None:
    """Only a live move between two members of one cluster can be."""
    if host is None or host.cluster_id is None:
        return
    live = [vm for vm in vms if vm.state not in AT_REST and vm.host_id != host.id]
    if all(vm.cluster_id != host.cluster_id for vm in live):
        return
    try:
        now = await api.get_migration_settings(ClusterRef(id=host.cluster_id))
    except MoorageError as error:
        say(f"Whether the data channel is encrypted could not be read. {error}")
        return
    if not now.settings.encrypt_data:
        say(f"The data channel is not encrypted: the cluster {host.cluster} has that turned off.")


def _check(
    vms: list[Vm],
    host: Host | None,
    datastores: dict[VmId, DatastoreId | None],
    one: bool,
    as_json: bool,
) -> None:
    async def judge(api: ControllerApi, vm: Vm) -> Fits:
        # A datastore alone means a move within the VM's own host.
        end = host.id if host else vm.host_id if datastores[vm.id] else None
        request = CheckMigration(id=vm.id, host_id=end, datastore_id=datastores[vm.id])
        return await api.check_migration(request)

    async def judge_each(api: ControllerApi) -> list[tuple[Vm, Fits]]:
        return [(vm, await judge(api, vm)) for vm in vms]

    verdicts = with_api(judge_each)
    if not as_json:
        print_trees([_tree(vm, fits) for vm, fits in verdicts])
    elif one:
        print_json(verdicts[0][1])
    else:
        print_json(
            [{"id": vm.id, "name": vm.name} | msgspec.to_builtins(fits) for vm, fits in verdicts]
        )


def _tree(vm: Vm, fits: Fits) -> Node:
    how = "cannot move" if fits.reasons else "would move live" if fits.live else "would move cold"
    if not fits.reasons and all(each.reasons for each in fits.hosts):
        how = "no host fits"
    hosts = sorted(fits.hosts, key=lambda each: (bool(each.reasons), each.host))
    children = [*map(Node, fits.reasons), *(_host(each, bool(fits.reasons)) for each in hosts)]
    return Node(f"{vm.name} on {vm.host}: {how}", children or [Node("There is no other host.")])


def _host(fit: Fit, held: bool) -> Node:
    verdict = "does not fit" if fit.reasons else "would fit otherwise" if held else "fits"
    free = "" if fit.free_memory_mib is None else f" ({show_mib(fit.free_memory_mib)} free)"
    notes = fit.reasons + [f"Warning: {each}" for each in fit.warnings]
    if fit.needs_datastore and fit.reasons:
        notes.append("Choose one of its datastores, with --to and --datastore.")
    if not fit.encrypted:
        notes.append("The data channel is not encrypted.")
    return Node(f"{fit.host}{free}: {verdict}", [Node(each) for each in notes])
