"""`moorage host maintenance`."""

from typing import Annotated

import typer

from moorage_cli.calls import with_api
from moorage_cli.lookup import HostArgument, host_named
from moorage_cli.output import Json, print_json, print_list, say
from moorage_cli.waiting import NoWait, run_task
from moorage_core.contracts.upkeep import EnterMaintenance, ExitMaintenance, PlanMaintenance, VmFate
from moorage_core.sizes import show_mib

app = typer.Typer(help="Empty a host, so that it can be worked on.", no_args_is_help=True)

MoveStopped = Annotated[
    bool, typer.Option("--move-stopped", help="Also move stopped VMs that are on shared storage.")
]
ShutDown = Annotated[
    bool, typer.Option("--shut-down", help="Ask the guests that cannot move to shut down.")
]
_FATES = {"stay": "stays", "shut_down": "shuts down", "blocked": "CANNOT MOVE"}


@app.command()
def plan(
    host: HostArgument,
    move_stopped: MoveStopped = False,
    shut_down: ShutDown = False,
    as_json: Json = False,
) -> None:
    """Show what would move where, and what cannot move. Nothing is changed."""
    found = host_named(host)
    request = PlanMaintenance(id=found.id, move_stopped=move_stopped, shut_down=shut_down)
    planned = with_api(lambda api: api.plan_maintenance(request))
    if as_json:
        print_json(planned)
        return
    print_list(
        planned.vms,
        {
            "vm": lambda each: each.vm,
            "state": lambda each: each.state,
            "memory": lambda each: show_mib(each.memory_mib),
            "plan": _fate,
            "why": lambda each: " ".join(each.reasons) or None,
        },
        f"{found.name} has no VMs.",
        as_json=False,
    )
    for warning in planned.warnings:
        say(f"Warning: {warning}")
    if not planned.feasible:
        say(f"{found.name} cannot enter maintenance while those that cannot move run there.")


@app.command()
def enter(
    host: HostArgument,
    move_stopped: MoveStopped = False,
    shut_down: ShutDown = False,
    no_wait: NoWait = False,
    as_json: Json = False,
) -> None:
    """Move a host's VMs away without stopping them, and keep others off it."""
    found = host_named(host)
    request = EnterMaintenance(id=found.id, move_stopped=move_stopped, shut_down=shut_down)
    run_task(lambda api: api.enter_maintenance(request), no_wait, as_json)


@app.command("exit")
def leave(host: HostArgument, no_wait: NoWait = False, as_json: Json = False) -> None:
    """Let a host run VMs again. An evacuation is cancelled, and no VM moves back."""
    found = host_named(host)
    run_task(lambda api: api.exit_maintenance(ExitMaintenance(id=found.id)), no_wait, as_json)


def _fate(each: VmFate) -> str:
    return _FATES.get(each.fate, f"moves to {each.destination}")
