"""`moorage vm snapshot`."""

from collections.abc import Iterator
from typing import Annotated

import typer

from moorage_cli.lookup import VmArgument, pick, vm_named
from moorage_cli.output import Json, local_unix_time, observed, print_list, say
from moorage_cli.prompts import Yes, confirm_at_terminal
from moorage_cli.waiting import NoWait, run_task
from moorage_core.contracts.common import SnapshotId
from moorage_core.contracts.fleet import Vm
from moorage_core.contracts.snapshots import (
    CreateSnapshot,
    DeleteSnapshot,
    RevertSnapshot,
    Snapshot,
)

app = typer.Typer(help="Keep points in a VM's past, and go back to them.", no_args_is_help=True)

SnapshotArgument = Annotated[str, typer.Argument(help="The snapshot's name or id.")]


@app.command()
def create(
    vm: VmArgument,
    name: Annotated[str, typer.Argument(help="The new snapshot's name.")],
    memory: Annotated[bool, typer.Option("--memory", help="Save its memory too.")] = False,
    quiesce: Annotated[
        bool | None,
        typer.Option(help="Freeze the guest's file systems. By default, if its agent will."),
    ] = None,
    description: Annotated[str, typer.Option(help="What it is for.")] = "",
    no_wait: NoWait = False,
    as_json: Json = False,
) -> None:
    """Take a snapshot."""
    request = CreateSnapshot(
        id=vm_named(vm).id,
        name=name,
        description=description,
        memory=memory,
        quiesce=quiesce,
    )
    run_task(lambda api: api.create_snapshot(request), no_wait, as_json)


@app.command("list")
def list_snapshots(vm: VmArgument, as_json: Json = False) -> None:
    """Show a VM's snapshots as a tree. The VM goes on from the current one."""
    found = vm_named(vm)
    branches = {each.id: branch for branch, each in tree(found.snapshots)}
    by_id = {each.id: each for each in found.snapshots}
    print_list(
        found.snapshots if as_json else [by_id[id] for id in branches],
        {
            "name": lambda each: (
                branches[each.id]
                + each.name
                + (" (current)" if each.id == found.snapshot_id else "")
            ),
            "taken": lambda each: local_unix_time(each.taken_at),
            "memory": lambda each: "yes" if each.memory else "no",
            "quiesced": lambda each: "yes" if each.quiesced else "no",
            "id": lambda each: each.id,
            "description": lambda each: each.description or None,
        },
        "No snapshots. Take one with `moorage vm snapshot create`.",
        as_json,
    )
    if found.stale:
        say(observed(f"As {found.host} last reported", found.stale, found.age_s) + ".")


@app.command()
def revert(
    vm: VmArgument,
    name: SnapshotArgument,
    no_memory: Annotated[
        bool, typer.Option("--no-memory", help="Take only its disks, even if it has memory.")
    ] = False,
    yes: Yes = False,
    no_wait: NoWait = False,
    as_json: Json = False,
) -> None:
    """Take a VM back to a snapshot. Its present state is lost."""
    found, snapshot = _find(vm, name)
    confirm_at_terminal(
        f"Take {found.name} back to {snapshot.name}, and lose its present state?", yes
    )
    request = RevertSnapshot(id=found.id, snapshot_id=snapshot.id, memory=not no_memory)
    run_task(lambda api: api.revert_snapshot(request), no_wait, as_json)


@app.command()
def delete(
    vm: VmArgument,
    name: SnapshotArgument,
    yes: Yes = False,
    no_wait: NoWait = False,
    as_json: Json = False,
) -> None:
    """Delete a snapshot. The VM's present state and its other snapshots stay."""
    found, snapshot = _find(vm, name)
    confirm_at_terminal(f"Delete the snapshot {snapshot.name} of {found.name} for good?", yes)
    request = DeleteSnapshot(id=found.id, snapshot_id=snapshot.id)
    run_task(lambda api: api.delete_snapshot(request), no_wait, as_json)


def tree(snapshots: list[Snapshot]) -> list[tuple[str, Snapshot]]:
    """Each after its parent and its elder siblings, with the lines to draw before its name."""
    known = {each.id for each in snapshots}
    by_age = sorted(snapshots, key=lambda each: each.taken_at)

    def descendants(parent: SnapshotId, indent: str) -> Iterator[tuple[str, Snapshot]]:
        children = [each for each in by_age if each.parent_id == parent]
        for child in children:
            last = child is children[-1]
            yield indent + ("└─ " if last else "├─ "), child
            yield from descendants(child.id, indent + ("   " if last else "│  "))

    roots = [each for each in by_age if each.parent_id not in known]
    return [row for root in roots for row in (("", root), *descendants(root.id, ""))]


def _find(vm: str, name: str) -> tuple[Vm, Snapshot]:
    found = vm_named(vm)
    return found, pick(f"snapshot of {found.name}", name, found.snapshots)
