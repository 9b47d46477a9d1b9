"""`moorage cluster quorum`."""

from typing import Annotated

import typer

from moorage_cli.calls import with_api
from moorage_cli.lookup import ClusterArgument, cluster_named
from moorage_cli.output import Json, print_details, print_list, print_result, printable
from moorage_core.contracts.fleet import ClusterRef
from moorage_core.contracts.quorum import ArmQuorum, MemberView
from moorage_core.listing import some_of

app = typer.Typer(name="quorum", help="See which members answer each other.", no_args_is_help=True)


@app.command()
def show(cluster: ClusterArgument, as_json: Json = False) -> None:
    """Show each member's own view, and where it differs from the controller's."""
    found = cluster_named(cluster)
    now = with_api(lambda api: api.get_quorum(ClusterRef(id=found.id)))
    count = f"{now.online} of {len(now.members)} answer it, and {now.needed} are needed"
    details = {"Mode": now.mode, "Quorum at the controller": f"{now.quorum}: {count}"}
    print_details(now, details, as_json)
    if as_json:
        return
    print()
    print_list(
        now.members,
        {
            "host": lambda each: each.host,
            "liveness": lambda each: each.liveness,
            "mode": lambda each: each.view and each.view.mode,
            "its quorum": _quorum,
            "silent peers": _silent,
        },
        f"{now.name} has no hosts.",
        as_json=False,
    )
    notes = [f"Disagreement: {each.message}" for each in now.disagreements]
    for member in now.members:
        notes += [f"Alarm: {each.message}" for each in (member.view.alarms if member.view else ())]
    if notes:
        print("", *map(printable, notes), sep="\n")


@app.command()
def arm(
    cluster: ClusterArgument,
    experimental: Annotated[
        bool, typer.Option("--experimental", help="Required: arming is experimental.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Have the members raise alarms from their own view. They still cannot act on it."""
    found = cluster_named(cluster)
    now = with_api(lambda api: api.arm_quorum(ArmQuorum(id=found.id, experimental=experimental)))
    armed = [each.host for each in now.members if each.view and each.view.mode == "armed"]
    share = f"{len(armed)} of the {len(now.members)} members of {now.name}"
    print_result(now, f"{share} are armed: {', '.join(armed)}.", as_json)


@app.command()
def disarm(cluster: ClusterArgument, as_json: Json = False) -> None:
    """Return the members to shadow mode."""
    found = cluster_named(cluster)
    now = with_api(lambda api: api.disarm_quorum(ClusterRef(id=found.id)))
    unsure = [each.host for each in now.members if not each.view or each.view.mode != "shadow"]
    but = f", but {some_of(unsure)} did not confirm it" if unsure else ""
    print_result(now, f"The members of {now.name} are in shadow mode{but}.", as_json)


def _quorum(member: MemberView) -> str:
    view = member.view
    if view is None or view.quorum == "unknown":
        return f"unknown: {view.detail if view else member.problem}"
    return f"{view.quorum}, {view.alive} of {view.members}"


def _silent(member: MemberView) -> str | None:
    peers = member.view.peers if member.view else []
    silent = [f"{each.name} ({each.silent_s} s)" for each in peers if each.state == "silent"]
    return ", ".join(silent) or None
