"""`moorage cluster ha`."""

from typing import Annotated

import typer

from moorage_cli.calls import with_api
from moorage_cli.lookup import ClusterArgument, cluster_named, vm_named
from moorage_cli.network_options import given
from moorage_cli.output import Json, observed, print_details, print_json, print_list, say
from moorage_core.contracts.availability import ClusterHa, HaMember, MemberLease, SetHaSettings
from moorage_core.contracts.fleet import ClusterRef
from moorage_core.errors import Conflict, Invalid
from moorage_core.timing import Profile

app = typer.Typer(help="Restart protected VMs when their host dies.", no_args_is_help=True)


@app.command()
def enable(cluster: ClusterArgument, as_json: Json = False) -> None:
    """Turn HA on if the cluster is ready. Returns once every host's watchdog is armed."""
    ref = _ref(cluster)
    _print(with_api(lambda api: api.enable_ha(ref)), as_json)


@app.command()
def disable(cluster: ClusterArgument, as_json: Json = False) -> None:
    """Turn HA off. Returns once every host that answers is disarmed."""
    ref = _ref(cluster)
    _print(with_api(lambda api: api.disable_ha(ref)), as_json)


@app.command()
def show(cluster: ClusterArgument, as_json: Json = False) -> None:
    """Show the settings, and each host's watchdog and leases."""
    ref = _ref(cluster)
    _print(with_api(lambda api: api.get_ha(ref)), as_json)


@app.command()
def check(cluster: ClusterArgument, as_json: Json = False) -> None:
    """Run the readiness checks. Exits with 1 if one fails."""
    ref = _ref(cluster)
    readiness = with_api(lambda api: api.check_ha(ref))
    if as_json:
        print_json(readiness)
    else:
        print_list(
            readiness.checks,
            {"check": lambda c: c.title, "result": lambda c: c.outcome, "why": lambda c: c.detail},
            "Nothing was checked.",
            as_json=False,
        )
    if not readiness.ready:
        raise Conflict(f"{cluster} is not ready for HA.")


@app.command("set")
def set_settings(
    cluster: ClusterArgument,
    profile: Annotated[
        Profile | None, typer.Option(help="Patient waits four times as long, for slow storage.")
    ] = None,
    host_failures: Annotated[
        int | None, typer.Option(help="Keep room for the loss of this many hosts. 0 keeps none.")
    ] = None,
    controller_vm: Annotated[
        str | None,
        typer.Option(metavar="VM", help="The controller's own VM, or auto to find it by its MAC."),
    ] = None,
    as_json: Json = False,
) -> None:
    """Change the timing profile, the room that is kept, or the controller's VM."""
    changes = given(profile=profile, host_failures=host_failures)
    if controller_vm == "auto":
        changes["controller_vm_id"] = None
    elif controller_vm is not None:
        changes["controller_vm_id"] = vm_named(controller_vm).id
    if not changes:
        raise Invalid("Say what to change. `moorage cluster ha set --help` lists the options.")
    ref = _ref(cluster)
    now = with_api(lambda api: api.get_ha(ref)).settings
    kept = given(
        profile=now.profile, host_failures=now.host_failures, controller_vm_id=now.controller_vm_id
    )
    request = SetHaSettings(id=ref.id, revision=now.revision, **kept | changes)
    _print(with_api(lambda api: api.set_ha(request)), as_json)


def _ref(cluster: str) -> ClusterRef:
    return ClusterRef(id=cluster_named(cluster).id)


def _print(ha: ClusterHa, as_json: bool) -> None:
    settings, controller = ha.settings, ha.controller
    details = {
        "HA": "on" if settings.enabled else "off",
        "Profile": f"{settings.profile}, takeover after {ha.timing.takeover_s} s",
        "Host failures to keep room for": settings.host_failures,
        "Protected VMs": ha.protected_vms,
        "Failovers under way": ha.active_failovers or None,
        "Controller's VM": controller and controller.detail,
    }
    print_details(ha, details, as_json)
    if as_json:
        return
    print()
    print_list(
        ha.members,
        {
            "host": lambda each: each.host,
            "liveness": lambda each: "isolated" if each.isolated else each.liveness,
            "watchdog": lambda each: observed(_watchdog(each), each.stale, each.age_s),
            "leases": lambda each: observed(
                "; ".join(map(_lease, each.leases)) or "none", each.stale, each.age_s
            ),
            "protected vms": lambda each: each.protected_vms,
        },
        f"{ha.cluster} has no hosts.",
        as_json=False,
    )
    for member in ha.members:
        for reason in member.reasons:
            say(reason)


def _watchdog(member: HaMember) -> str:
    if member.watchdog is None:
        return "unknown"
    return f"{member.watchdog.kind}, {'armed' if member.watchdog.armed else 'not armed'}"


def _lease(lease: MemberLease) -> str:
    return f"{lease.datastore} {lease.state}, takers: {', '.join(lease.takers) or 'none'}"
