"""`moorage hci`. No disk is erased before its serial has been shown."""

from typing import Annotated

import typer

from moorage_cli import hci_views
from moorage_cli.calls import with_api
from moorage_cli.hci_lookup import (
    Choice,
    as_chosen,
    candidates_of,
    choose,
    cluster_id,
    enabled_hci_of,
    hci_of,
    on_host,
    pooled_disk,
)
from moorage_cli.lookup import ClusterArgument, HostArgument
from moorage_cli.output import Json, print_details, say
from moorage_cli.prompts import Yes, confirm
from moorage_cli.waiting import NoWait, run_task
from moorage_core.contracts import hci
from moorage_core.contracts.common import ClusterId
from moorage_core.errors import Conflict, Invalid, NotFound
from moorage_core.sizes import show_mib

app = typer.Typer(no_args_is_help=True)
for view in (
    hci_views.show,
    hci_views.candidates,
    hci_views.hosts,
    hci_views.disks,
    hci_views.performance,
):
    app.command()(view)

Disks = Annotated[list[str] | None, typer.Argument(help="Blank disks, each as HOST:SERIAL.")]
PooledDisk = Annotated[str, typer.Argument(help="A disk of the pool, as HOST:SERIAL or by id.")]
AllEligible = Annotated[bool, typer.Option("--all-eligible", help="Take every eligible disk.")]
Subnet = Annotated[
    str | None,
    typer.Option(help="The storage network. By default the storage adapters', or else management."),
]


@app.command()
def plan(
    cluster: ClusterArgument,
    disks: Disks = None,
    all_eligible: AllEligible = False,
    subnet: Subnet = None,
    as_json: Json = False,
) -> None:
    """Say what pooling these disks would hold and survive. Nothing is changed."""
    id = cluster_id(cluster)
    found = _plan(id, choose(candidates_of(id).hosts, disks or [], all_eligible), subnet)
    print_details(found, _outline(found), as_json)
    _heed(found)


@app.command()
def enable(
    cluster: ClusterArgument,
    disks: Disks = None,
    all_eligible: AllEligible = False,
    subnet: Subnet = None,
    name: Annotated[str | None, typer.Option(help="The datastore's name. By default, hci.")] = None,
    yes: Yes = False,
    no_wait: NoWait = False,
    as_json: Json = False,
) -> None:
    """Erase the disks, and make one datastore of them. Run again, it resumes."""
    now = hci_of(cluster)
    id, subnet = now.cluster_id, subnet or now.subnet or None
    choices = _choose(id, disks, all_eligible, required=now.state == "off")
    found = _plan(id, choices, subnet)
    _heed(found)
    for label, value in _outline(found).items():
        if value:
            say(f"{label}: {value}")
    _confirm_erasing(choices, yes)
    name = (now.name or "hci") if name is None else name
    request = hci.EnableHci(id=id, disks=as_chosen(choices), subnet=subnet, name=name)
    run_task(lambda api: api.enable_hci(request), no_wait, as_json)


@app.command()
def disable(
    cluster: ClusterArgument, yes: Yes = False, no_wait: NoWait = False, as_json: Json = False
) -> None:
    """Erase a pooled datastore that no VM uses, and blank its disks."""
    now = enabled_hci_of(cluster)
    lost = "every image, unregistered VM and orphaned disk"
    confirm(f"Erase the datastore {now.name} of {now.cluster}, with {lost} on it?", yes)
    request = hci.DisableHci(id=now.cluster_id, name=now.name)
    run_task(lambda api: api.disable_hci(request), no_wait, as_json)


@app.command()
def add_disk(
    cluster: ClusterArgument,
    disks: Disks = None,
    all_eligible: AllEligible = False,
    yes: Yes = False,
    no_wait: NoWait = False,
    as_json: Json = False,
) -> None:
    """Erase more disks of the pool's hosts, and add them."""
    id = enabled_hci_of(cluster).cluster_id
    choices = _choose(id, disks, all_eligible, members_only=all_eligible)
    _confirm_erasing(choices, yes)
    request = hci.AddHciDisks(id=id, disks=as_chosen(choices))
    run_task(lambda api: api.add_hci_disks(request), no_wait, as_json)


@app.command()
def drain(
    cluster: ClusterArgument, disk: PooledDisk, no_wait: NoWait = False, as_json: Json = False
) -> None:
    """Move all data off a disk. It stays in the pool, empty."""
    request, _ = _job(cluster, disk)
    run_task(lambda api: api.drain_hci_disk(request), no_wait, as_json)


@app.command()
def refill(
    cluster: ClusterArgument, disk: PooledDisk, no_wait: NoWait = False, as_json: Json = False
) -> None:
    """Use a drained disk again."""
    request, _ = _job(cluster, disk)
    run_task(lambda api: api.refill_hci_disk(request), no_wait, as_json)


@app.command()
def remove_disk(
    cluster: ClusterArgument,
    disk: PooledDisk,
    yes: Yes = False,
    no_wait: NoWait = False,
    as_json: Json = False,
) -> None:
    """Drain a disk, take it out of the pool, and blank it."""
    request, label = _job(cluster, disk)
    confirm(f"Move all data off {label}, take it out of the pool, and blank it?", yes)
    run_task(lambda api: api.remove_hci_disk(request), no_wait, as_json)


@app.command()
def replace_disk(
    cluster: ClusterArgument,
    old: PooledDisk,
    new: Annotated[str, typer.Argument(help="A blank disk, as HOST:SERIAL.")],
    yes: Yes = False,
    no_wait: NoWait = False,
    as_json: Json = False,
) -> None:
    """Add a new disk, and then remove a working or dead one."""
    job, label = _job(cluster, old)
    choices = _choose(job.id, [new], all_eligible=False)
    say(f"{label} will be taken out of the pool, and blanked.")
    _confirm_erasing(choices, yes)
    request = hci.ReplaceHciDisk(id=job.id, disk=job.disk, new=as_chosen(choices)[0])
    run_task(lambda api: api.replace_hci_disk(request), no_wait, as_json)


@app.command()
def add_host(
    cluster: ClusterArgument,
    host: HostArgument,
    serials: Annotated[list[str] | None, typer.Argument(help="Its disks to add, if any.")] = None,
    all_eligible: AllEligible = False,
    yes: Yes = False,
    no_wait: NoWait = False,
    as_json: Json = False,
) -> None:
    """Give a member of the cluster the pooled datastore, and add its disks."""
    now = enabled_hci_of(cluster)
    if not (found := on_host(candidates_of(now.cluster_id).hosts, host)):
        raise NotFound(f"{now.cluster} has no host with the name or id {host!r}.")
    disks = [f"{host}:{each.removeprefix(f'{host}:')}" for each in serials or []]
    choices = choose(found, disks, all_eligible)
    _confirm_erasing(choices, yes)
    request = hci.AddHciHost(id=now.cluster_id, host_id=found[0].host_id, disks=as_chosen(choices))
    run_task(lambda api: api.add_hci_host(request), no_wait, as_json)


@app.command()
def decommission(
    cluster: ClusterArgument,
    host: HostArgument,
    yes: Yes = False,
    no_wait: NoWait = False,
    as_json: Json = False,
) -> None:
    """Move all data off a working or dead host, and take it out of the pool."""
    now = enabled_hci_of(cluster)
    if not (found := on_host(now.hosts, host)):
        raise NotFound(f"The pool has no host with the name or id {host!r}.")
    serials = ", ".join(each.serial for each in now.disks if each.host_id == found[0].host_id)
    blanking = f", and blank its disks {serials}" if serials else ""
    confirm(f"Take {found[0].host} out of the pool{blanking}?", yes)
    request = hci.HciHostJob(id=now.cluster_id, host_id=found[0].host_id)
    run_task(lambda api: api.decommission_hci_host(request), no_wait, as_json)


def _choose(
    cluster: ClusterId,
    disks: list[str] | None,
    all_eligible: bool,
    required: bool = True,
    members_only: bool = False,
) -> list[Choice]:
    if required and not disks and not all_eligible:
        raise Invalid("Name the disks, each as HOST:SERIAL, or pass --all-eligible.")
    hosts = [each for each in candidates_of(cluster).hosts if each.member or not members_only]
    if not (choices := choose(hosts, disks or [], all_eligible)) and required:
        raise Conflict("No disk is eligible. `moorage hci candidates` says why.")
    return choices


def _job(cluster: str, typed: str) -> tuple[hci.HciDiskJob, str]:
    now = enabled_hci_of(cluster)
    disk = pooled_disk(now, typed)
    return hci.HciDiskJob(id=now.cluster_id, disk=disk.id), f"{disk.host}:{disk.serial}"


def _plan(cluster: ClusterId, choices: list[Choice], subnet: str | None) -> hci.HciPlan:
    request = hci.PlanHci(id=cluster, disks=as_chosen(choices), subnet=subnet)
    return with_api(lambda api: api.plan_hci(request))


def _outline(plan: hci.HciPlan) -> dict[str, object]:
    return {
        "Usable": f"{show_mib(plan.usable_mib)}, of {show_mib(plan.raw_mib)} on the disks",
        "Copies": plan.copies,
        "Survives": " ".join(plan.survives) or None,
        "Network": plan.subnet or None,
        "Witness": "the controller" if plan.witness else None,
        "Memory reserved": show_mib(plan.reserved_memory_mib),
    }


def _heed(plan: hci.HciPlan) -> None:
    for warning in plan.warnings:
        say(f"Warning: {warning}")
    if plan.refusals:
        raise Conflict(" ".join(plan.refusals))


def _confirm_erasing(choices: list[Choice], yes: bool) -> None:
    if blank := [(host, drive) for host, drive in choices if not drive.pool_disk_id]:
        say("These disks will be erased:")
        for host, drive in blank:
            say(f"  {host.host}:{drive.serial}  {show_mib(drive.size_mib)}  {drive.model}")
        confirm("Erase them?", yes)
