"""`moorage cluster what-if` and `moorage cluster reserve`."""

from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from moorage_cli.calls import with_api
from moorage_cli.cluster_stretch import find_site
from moorage_cli.lookup import (
    ClusterArgument,
    cluster_named,
    complete_cluster,
    complete_host,
    every,
    find_cluster,
    pick,
)
from moorage_cli.output import Json, print_details, print_json, print_list, printable, say
from moorage_core.api.controller import ControllerApi
from moorage_core.contracts.fleet import Cluster, ClusterRef, ListByName, ListHosts
from moorage_core.contracts.scheduling import Forecast, HostRoom, WhatIf, WouldStayDown
from moorage_core.errors import Conflict, Invalid
from moorage_core.sizes import show_mib

app = typer.Typer()
_LOSE = "--lose"


class _LosingSeveral(TyperCommand):
    """Reads `--lose a b` as `--lose a --lose b`."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        words: list[str] = []
        for word in args:
            if words[-2:-1] == [_LOSE] and not word.startswith("-"):
                words.append(_LOSE)
            words += word.split("=", 1) if word.startswith(f"{_LOSE}=") else [word]
        return super().parse_args(ctx, words)


@app.command(cls=_LosingSeveral)
def what_if(
    lose: Annotated[
        list[str] | None,
        typer.Option(metavar="HOST...", help="The hosts that fail.", autocompletion=complete_host),
    ] = None,
    cluster: Annotated[
        str | None,
        typer.Argument(help="By default, that of the hosts.", autocompletion=complete_cluster),
    ] = None,
    as_json: Json = False,
    lose_site: Annotated[
        str | None, typer.Option(metavar="SITE", help="The site that fails, with all its hosts.")
    ] = None,
) -> None:
    """Say what would restart where if hosts or a site were lost, and what would stay down."""
    if not lose and lose_site is None:
        raise Invalid("Say what is lost, with --lose or --lose-site.")

    async def ask(api: ControllerApi) -> Forecast:
        fleet = await every(api.list_hosts, ListHosts())
        hosts = [pick("host", typed, fleet) for typed in lose or []]
        if cluster is None and hosts:
            id, name = hosts[0].cluster_id, hosts[0].cluster
        else:
            found = await (find_cluster(api, cluster) if cluster else _only_cluster(api))
            id, name = found.id, found.name
        if id is None:
            raise Conflict(f"{hosts[0].name} is in no cluster, so no host would take its VMs.")
        for stranger in (host for host in hosts if host.cluster_id != id):
            raise Conflict(f"{stranger.name} is not in the cluster {name}.")
        site = None if lose_site is None else (await find_site(api, id, lose_site)).id
        ids = ",".join({str(host.id) for host in hosts})
        return await api.what_if(WhatIf(id=id, lose=ids or None, lose_site=site))

    forecast = with_api(ask)
    if as_json:
        print_json(forecast)
        return
    print_list(
        forecast.restarts,
        {
            "restarts": lambda vm: vm.name,
            "from": lambda vm: vm.host,
            "on": lambda vm: vm.target,
            "memory": lambda vm: show_mib(vm.memory_mib),
            "priority": lambda vm: vm.priority,
            "note": lambda vm: "; ".join(vm.warnings) or None,
        },
        "Nothing would restart.",
        as_json=False,
    )
    _print_down("stays down", forecast.down)
    _print_rooms(forecast.hosts)
    if not forecast.ha_enabled:
        say("HA is off in this cluster, so nothing restarts until it is enabled.")


@app.command()
def reserve(cluster: ClusterArgument, as_json: Json = False) -> None:
    """Say whether there is room for the host failures that a cluster is to survive."""
    found = cluster_named(cluster)
    now = with_api(lambda api: api.get_reserve(ClusterRef(id=found.id)))
    details = {
        "Reserve": f"{now.state}. {now.summary}",
        "Host failures": now.host_failures,
        "Loss of a site": "yes" if now.sites else None,
        "Enforced": "yes" if now.enforced else "no",
    }
    print_details(now, details, as_json)
    if as_json:
        return
    for gap in now.gaps:
        lost = f"the site {gap.site}" if gap.site else " and ".join(h.name for h in gap.lost)
        print(f"\nWithout {printable(lost)}:" if lost else "\nNow:", end="")
        _print_down("stays down", gap.stranded)
    _print_down("not covered", now.uncovered)
    _print_rooms(now.hosts)


async def _only_cluster(api: ControllerApi) -> Cluster:
    clusters = await every(api.list_clusters, ListByName())
    if len(clusters) != 1:
        raise Invalid("Say which cluster the site belongs to.")
    return clusters[0]


def _print_down(heading: str, vms: list[WouldStayDown]) -> None:
    if vms:
        print()
        print_list(
            vms,
            {
                heading: lambda vm: vm.name,
                "host": lambda vm: vm.host,
                "memory": lambda vm: show_mib(vm.memory_mib),
                "why": lambda vm: " ".join(vm.reasons),
            },
            "",
            as_json=False,
        )


def _print_rooms(hosts: list[HostRoom]) -> None:
    print()
    print_list(
        hosts,
        {
            "host": lambda host: host.name,
            "state": lambda host: host.state,
            "for vms": lambda host: show_mib(host.memory_mib),
            "running": lambda host: show_mib(host.running_mib),
            "protected": lambda host: show_mib(host.protected_mib),
            "left": _left,
        },
        "The cluster has no hosts.",
        as_json=False,
    )


def _left(host: HostRoom) -> str | None:
    left_mib = max(0, host.memory_mib - host.running_mib - host.arriving_mib)
    return show_mib(left_mib) if host.state == "open" else None
