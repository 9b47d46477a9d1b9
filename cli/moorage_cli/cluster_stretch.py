"""`moorage cluster stretch`."""

from contextlib import suppress
from typing import Annotated

import typer

from moorage_cli.calls import with_api
from moorage_cli.lookup import ClusterArgument, cluster_named, every, find_cluster, pick
from moorage_cli.output import Json, print_details, print_json, print_list, say
from moorage_cli.waiting import NoWait, run_task
from moorage_core.api.controller import ControllerApi
from moorage_core.contracts.common import ClusterId
from moorage_core.contracts.fleet import ClusterRef, Host, ListHosts, Vm
from moorage_core.contracts.stretch import (
    ClusterStretch,
    PreferSite,
    SetSites,
    SiteChoice,
    SiteJob,
    SiteView,
    StretchJob,
    VmCover,
)
from moorage_core.errors import Conflict, Forbidden, Invalid, NotFound, Unsupported

app = typer.Typer(help="Stretch a cluster over two sites and a witness.", no_args_is_help=True)

SiteArgument = Annotated[str, typer.Argument(help="A site's name or id.")]
_ANY = "any"
_COVERED = {True: "yes", False: "NO", None: "unknown"}


@app.command()
def show(cluster: ClusterArgument, as_json: Json = False) -> None:
    """Show the sites, their state, and which VMs would outlive their site."""
    id = cluster_named(cluster).id
    _print(with_api(lambda api: api.get_stretch(ClusterRef(id=id))), as_json)


@app.command()
def sites(
    cluster: ClusterArgument,
    site: Annotated[
        list[str], typer.Option(metavar="NAME=HOST,...", help="A data site. Give it twice.")
    ],
    witness: Annotated[
        str,
        typer.Option(metavar="NAME[=HOST]", help="With no host, the controller is the witness."),
    ] = "witness",
    reserve: Annotated[
        bool, typer.Option(help="Keep room at each site for the other's protected VMs.")
    ] = True,
    as_json: Json = False,
) -> None:
    """Say which hosts are at which site. Every member needs one."""
    if len(site) != 2:
        raise Invalid(f"A cluster has exactly two data sites, and --site gave {len(site)}.")

    async def run(api: ControllerApi) -> ClusterStretch:
        found, fleet = await find_cluster(api, cluster), await every(api.list_hosts, ListHosts())
        return await api.set_sites(
            SetSites(
                id=found.id,
                sites=[parse_site(each, fleet, found.id) for each in site],
                witness=parse_site(witness, fleet, found.id),
                reserve=reserve,
            )
        )

    _print(with_api(run), as_json)


@app.command()
def check(cluster: ClusterArgument, as_json: Json = False) -> None:
    """Probe the sites, and say whether stretching could be enabled, or if it is, disabled."""
    id = cluster_named(cluster).id
    found = with_api(lambda api: api.check_stretch(ClusterRef(id=id)))
    if as_json:
        print_json(found)
    else:
        print_list(
            found.checks,
            {
                "check": lambda c: c.title,
                "outcome": lambda c: c.outcome,
                "detail": lambda c: c.detail,
            },
            "",
            as_json=False,
        )
        print()
        print_list(
            found.latencies,
            {
                "from": lambda trip: trip.source,
                "to": lambda trip: trip.destination,
                "round trip": lambda trip: "no answer" if trip.ms is None else f"{trip.ms:.2f} ms",
            },
            "No round trip was timed.",
            as_json=False,
        )
    if not found.ready:
        failed = " ".join(each.detail for each in found.checks if each.outcome == "fail")
        raise Conflict(f"{cluster} is not ready. {failed}")


@app.command()
def enable(cluster: ClusterArgument, no_wait: NoWait = False, as_json: Json = False) -> None:
    """Stretch a cluster over its sites. An HCI datastore's layout by site cannot be undone."""
    job = StretchJob(id=cluster_named(cluster).id)
    run_task(lambda api: api.enable_stretch(job), no_wait, as_json)


@app.command()
def disable(cluster: ClusterArgument, no_wait: NoWait = False, as_json: Json = False) -> None:
    """Stop watching the sites and placing VMs by them."""
    job = StretchJob(id=cluster_named(cluster).id)
    run_task(lambda api: api.disable_stretch(job), no_wait, as_json)


@app.command()
def evacuate(
    cluster: ClusterArgument, site: SiteArgument, no_wait: NoWait = False, as_json: Json = False
) -> None:
    """Move a site's VMs to the other without stopping them, and put it in maintenance."""
    job = _site_job(cluster, site)
    run_task(lambda api: api.evacuate_site(job), no_wait, as_json)


@app.command("return")
def bring_back(
    cluster: ClusterArgument, site: SiteArgument, no_wait: NoWait = False, as_json: Json = False
) -> None:
    """Let a site run VMs again. Balancing brings back those that prefer it."""
    job = _site_job(cluster, site)
    run_task(lambda api: api.return_site(job), no_wait, as_json)


def parse_site(text: str, fleet: list[Host], cluster: ClusterId) -> SiteChoice:
    name, _, listed = text.partition("=")
    if not name or name == _ANY:
        raise Invalid(f"A site is NAME=HOST,HOST, with any name but {_ANY!r}, and not {text!r}.")
    hosts = [pick("host", typed.strip(), fleet) for typed in listed.split(",") if typed.strip()]
    for stranger in (host for host in hosts if host.cluster_id != cluster):
        raise Conflict(f"{stranger.name} is not in that cluster.")
    return SiteChoice(name=name, host_ids=[host.id for host in hosts])


async def find_site(api: ControllerApi, cluster: ClusterId, typed: str) -> SiteView:
    found = await api.get_stretch(ClusterRef(id=cluster))
    if not found.sites:
        raise Conflict(f"{found.cluster} has no sites. See `moorage cluster stretch sites`.")
    return pick("site", typed, found.sites)


async def preference(api: ControllerApi, vm: Vm, typed: str) -> PreferSite:
    if vm.cluster_id is None:
        raise Conflict(f"{vm.name} is in no cluster, and so at no site.")
    site = None if typed == _ANY else await find_site(api, vm.cluster_id, typed)
    return PreferSite(id=vm.id, site_id=site.id if site else None)


async def site_rows(api: ControllerApi, vm: Vm) -> dict[str, object]:
    """For `vm show`. An earlier release has no sites, and a caller may see only a folder."""
    with suppress(NotFound, Unsupported, Forbidden):
        found = await api.get_stretch(ClusterRef(id=vm.cluster_id)) if vm.cluster_id else None
        names = {each.id: each.name for each in found.sites} if found else {}
        for cover in (each for each in (found.vms if found else []) if each.vm_id == vm.id):
            return {
                "Site": cover.site_id and names[cover.site_id],
                "Preferred site": names[cover.preferred_site_id]
                if cover.preferred_site_id
                else _ANY,
                "Disks outlive its site": f"{_covered(cover)}. {cover.reason}",
            }
    return {}


def _covered(cover: VmCover) -> str:
    return _COVERED[cover.covered]


def _site_job(cluster: str, site: str) -> SiteJob:
    id = cluster_named(cluster).id
    return SiteJob(id=id, site_id=with_api(lambda api: find_site(api, id, site)).id)


def _print(found: ClusterStretch, as_json: bool) -> None:
    reserve = ("yes" if found.reserve else "no") if found.sites else None
    details = {"State": f"{found.state}. {found.summary}", "Room kept for a site": reserve}
    print_details(found, details, as_json)
    if as_json:
        return
    if not found.sites:
        say("Set them with `moorage cluster stretch sites`.")
        return
    names = {each.id: each.name for each in found.sites}
    print()
    print_list(
        found.sites,
        {
            "site": lambda site: site.name,
            "role": lambda site: site.role,
            "state": lambda site: site.state,
            "hosts": _hosts,
            "running vms": lambda site: site.running_vms,
        },
        "",
        as_json=False,
    )
    print()
    print_list(
        found.backends,
        {
            "datastore": lambda each: each.datastore,
            "kind": lambda each: each.kind,
            "usable alone at": lambda each: ", ".join(names[id] for id in each.usable_at) or None,
            "resilience": lambda each: each.resilience,
            "detail": lambda each: each.detail,
        },
        "The sites have no datastore.",
        as_json=False,
    )
    print()
    print_list(
        found.vms,
        {
            "vm": lambda vm: vm.vm,
            "site": lambda vm: vm.site_id and names[vm.site_id],
            "prefers": lambda vm: vm.preferred_site_id and names[vm.preferred_site_id],
            "protected": lambda vm: "yes" if vm.protected else "no",
            "disks outlive it": _covered,
            "why": lambda vm: None if vm.covered else vm.reason,
        },
        "The cluster has no VMs.",
        as_json=False,
    )


def _hosts(site: SiteView) -> str | None:
    hosts = ", ".join(each.host + ("" if each.answers else " (silent)") for each in site.hosts)
    return hosts or ("the controller" if site.role == "witness" and site.state != "down" else None)
