"""`moorage cluster balance`."""

from typing import Annotated, get_args

import typer
from msgspec.structs import asdict

from moorage_cli.calls import with_api
from moorage_cli.lookup import ClusterArgument, cluster_named, find_cluster, find_vm
from moorage_cli.network_options import given, require_change
from moorage_cli.notation import one_of
from moorage_cli.output import Json, print_details, print_list, say
from moorage_cli.waiting import NoWait, run_tasks
from moorage_core.api.controller import ControllerApi
from moorage_core.contracts.fleet import ClusterRef
from moorage_core.contracts.tasks import Task
from moorage_core.contracts.upkeep import (
    ApplyRecommendation,
    Balance,
    BalanceMode,
    MemberLoad,
    SetBalanceSettings,
)
from moorage_core.errors import Conflict

app = typer.Typer(help="Spread a cluster's load over its hosts.", no_args_is_help=True)


@app.command()
def show(cluster: ClusterArgument, as_json: Json = False) -> None:
    """Show each host's load, and the moves that are recommended."""
    found = cluster_named(cluster)
    _print(with_api(lambda api: api.get_balance(ClusterRef(id=found.id))), as_json)


@app.command("set")
def change(
    cluster: ClusterArgument,
    mode: Annotated[str | None, typer.Option(help="off, recommend or automatic.")] = None,
    threshold: Annotated[
        int | None, typer.Option(help="The percentage of CPU or memory that overloads a host.")
    ] = None,
    margin: Annotated[
        int | None, typer.Option(help="Percentage points by which a destination must be better.")
    ] = None,
    window: Annotated[int | None, typer.Option(help="Seconds that an overload must last.")] = None,
    rest: Annotated[int | None, typer.Option(help="Seconds for which a moved VM stays.")] = None,
    as_json: Json = False,
) -> None:
    """Change how a cluster is balanced. What is left out stays as it is."""
    changes = given(
        mode=None if mode is None else one_of(get_args(BalanceMode), mode, "a mode"),
        threshold_percent=threshold,
        margin_percent=margin,
        window_s=window,
        rest_s=rest,
    )
    require_change("cluster balance set", *changes.values())
    found = cluster_named(cluster)
    now = with_api(lambda api: api.get_balance(ClusterRef(id=found.id)))
    settings = asdict(now.settings) | changes
    request = SetBalanceSettings(id=found.id, revision=now.revision, **settings)
    _print(with_api(lambda api: api.set_balance_settings(request)), as_json)


@app.command()
def apply(
    cluster: ClusterArgument,
    vm: Annotated[str | None, typer.Option(help="Move only this VM.")] = None,
    no_wait: NoWait = False,
    as_json: Json = False,
) -> None:
    """Make the moves that are recommended."""

    async def submit(api: ControllerApi) -> list[Task]:
        id = (await find_cluster(api, cluster)).id
        only = None if vm is None else await find_vm(api, vm)
        now = await api.get_balance(ClusterRef(id=id))
        chosen = [each for each in now.recommendations if only is None or each.vm_id == only.id]
        for sentence in now.waiting:
            say(sentence)
        if only and not chosen:
            raise Conflict(f"No move of {only.name} is recommended.")
        tasks: list[Task] = []
        for each in chosen:
            move = ApplyRecommendation(id=id, vm_id=each.vm_id, destination_id=each.destination_id)
            try:
                tasks.append(await api.apply_recommendation(move))
            except Conflict as refusal:
                if not tasks:
                    raise
                say(f"{each.vm} was not moved. {refusal}")  # The others are still followed.
        return tasks

    run_tasks(submit, "No move is recommended.", no_wait, as_json)


def _print(now: Balance, as_json: bool) -> None:
    settings = now.settings
    details = {
        "Mode": settings.mode,
        "Threshold": f"{settings.threshold_percent}% for {settings.window_s} s",
        "Margin": f"{settings.margin_percent} points",
        "Rest": f"{settings.rest_s} s",
    }
    print_details(now, details, as_json)
    if as_json:
        return
    print()
    print_list(
        now.hosts,
        {
            "host": lambda each: each.host,
            "vms": lambda each: None if each.stale else each.running_vms,
            "cpu": lambda each: _percent(each.cpu_percent),
            "memory": lambda each: _percent(each.memory_percent),
            "remark": _remark,
        },
        "The cluster has no hosts.",
        as_json=False,
    )
    print(flush=True)
    print_list(
        now.recommendations,
        {
            "vm": lambda each: each.vm,
            "from": lambda each: each.source,
            "to": lambda each: each.destination,
            "why": lambda each: each.reason,
        },
        "No move is recommended.",
        as_json=False,
    )
    for sentence in (*now.waiting, *now.notes):
        say(sentence)


def _percent(value: float | None) -> str:
    return "unknown" if value is None else f"{value:.0f}%"


def _remark(member: MemberLoad) -> str | None:
    if member.stale:
        return "stale"
    if member.maintenance != "no":
        return f"{member.maintenance} maintenance"
    return f"overloaded: {', '.join(member.overloaded)}" if member.overloaded else None
