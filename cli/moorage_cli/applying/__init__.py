"""`moorage apply`: makes an estate as a file describes it."""

import sys
from contextlib import nullcontext, suppress
from pathlib import Path
from typing import Annotated

import typer

from moorage_cli.applying.datastores import plan_datastores
from moorage_cli.applying.documents import MAX_BYTES
from moorage_cli.applying.networks import plan_networks
from moorage_cli.applying.plan import Found, Plan
from moorage_cli.applying.reading import read_estate
from moorage_cli.applying.vms import plan_vms
from moorage_cli.applying.wanted import WantedEstate
from moorage_cli.calls import with_api
from moorage_cli.lookup import every
from moorage_cli.output import Json, print_json, printable, say
from moorage_cli.prompts import Yes, confirm
from moorage_core.api.controller import ControllerApi
from moorage_core.contracts.distributed import ListSwitches
from moorage_core.contracts.fleet import ClusterRef, ListByName, ListDatastores, ListHosts, ListVms
from moorage_core.errors import Forbidden, Invalid, MoorageError, NotFound

_SIGNS = {"create": "+", "change": "~", "remove": "-"}


def add_commands(app: typer.Typer) -> None:
    app.command()(apply)


def apply(
    file: Annotated[Path, typer.Option("--file", "-f", help="YAML, or - for standard input.")],
    diff: Annotated[
        bool, typer.Option("--diff", "--dry-run", help="Show the plan, and change nothing.")
    ] = False,
    prune: Annotated[
        bool,
        typer.Option(
            "--prune", help="Remove what the file omits from its folders, switches and clusters."
        ),
    ] = False,
    yes: Yes = False,
    as_json: Json = False,
) -> None:
    """Make VMs, networks and datastores as a file describes them. Removals are confirmed."""
    with nullcontext(sys.stdin.buffer) if str(file) == "-" else file.open("rb") as source:
        wanted = read_estate(source.read(MAX_BYTES + 1))
    plan = make_plan(wanted, with_api(lambda api: _look(api, wanted, prune)), prune)
    if plan.mistakes:
        raise Invalid("\n".join([*plan.mistakes, "Nothing was changed."]))
    changes = plan.in_order()
    if not as_json:
        _print_plan(plan)
    if not diff:
        if doomed := ", ".join(f"the {each.kind} {each.name}" for each in plan.removals):
            lost = " A VM's disks go with it." * any(each.kind == "vm" for each in plan.removals)
            confirm(f"Remove {doomed}?{lost}", yes)
        for done, change in enumerate(changes):
            try:
                with_api(change.work)
            except MoorageError as error:
                progress = f"{done} of {len(changes)} changes were made; apply again for the rest."
                raise type(error)(f"{change.name}: {error}\n{progress}") from None
    if as_json:
        shown = [{k: v for k, v in vars(each).items() if k != "work"} for each in changes]
        print_json({"changes": shown, "notes": plan.notes, "applied": not diff})
    elif changes:
        say("Nothing was changed. Apply it without --diff." if diff else "Done.")


def make_plan(wanted: WantedEstate, found: Found, prune: bool) -> Plan:
    plan = Plan()
    plan_datastores(plan, wanted.datastores, found, prune)
    plan_networks(plan, wanted.networks, found, prune)
    plan_vms(plan, wanted.vms, found, prune)
    return plan


async def _look(api: ControllerApi, wanted: WantedEstate, prune: bool) -> Found:
    """Only what the file needs: a host with no controller has no clusters or switches."""
    declares = any(each.cluster for each in wanted.datastores)
    clusters = await every(api.list_clusters, ListByName()) if declares else []
    vms = await every(api.list_vms, ListVms()) if wanted.vms else []
    controllers = []
    for cluster in {vm.cluster_id for vm in vms if prune and vm.cluster_id}:
        with suppress(NotFound, Forbidden):  # The caller may see only a folder.
            if own := (await api.get_ha(ClusterRef(id=cluster))).controller:
                controllers.append(own.vm_id)
    return Found(
        hosts=await every(api.list_hosts, ListHosts()),
        clusters=clusters,
        datastores=await every(api.list_datastores, ListDatastores()),
        declarations={
            each.id: (await api.list_declarations(ClusterRef(id=each.id))).items
            for each in clusters
        },
        switches=await every(api.list_switches, ListSwitches()) if wanted.networks else [],
        vms=vms,
        controllers=controllers,
    )


def _print_plan(plan: Plan) -> None:
    lines = []
    for change in plan.in_order():
        lines.append(f"{_SIGNS[change.action]} {change.kind} {change.name}")
        lines += [f"    {each}" for each in change.details]
    lines = (lines or ["Nothing to change."]) + [f"Note: {each}" for each in plan.notes]
    print("\n".join(map(printable, lines)), flush=True)
