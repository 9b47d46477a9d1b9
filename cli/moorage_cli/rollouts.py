"""`moorage cluster update`, and `moorage update feed`."""

import asyncio
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from moorage_cli import clusters, release_feed, updates
from moorage_cli.calls import with_api, with_client
from moorage_cli.lookup import ClusterArgument, cluster_named
from moorage_cli.output import Json, observed, print_json, print_list, print_result, printable, say
from moorage_cli.prompts import Yes, confirm
from moorage_cli.transfers import uploading
from moorage_cli.waiting import NoWait, print_task
from moorage_core.api.controller import ControllerApi
from moorage_core.contracts.common import ClusterId
from moorage_core.contracts.fleet import ClusterRef
from moorage_core.contracts.rollouts import (
    CheckRollout,
    Rollout,
    RolloutCheck,
    RolloutHost,
    StartRollout,
    UploadClusterUpdate,
)
from moorage_core.contracts.tasks import Task, TaskRef
from moorage_core.errors import Conflict, error_from_code
from moorage_core.listing import some_of
from moorage_core.public.releases import CONTROLLER
from moorage_core.public.vigil import REBOOT_PATIENCE_S, Vigil

if TYPE_CHECKING:
    from moorage_core.http.client import HttpClient

app = typer.Typer(help="Update a cluster host by host, while its VMs run on.", no_args_is_help=True)

Iso = Annotated[
    Path | None,
    typer.Argument(
        exists=True, dir_okay=False, help="A signed host ISO. By default, the last uploaded."
    ),
]
MoveBack = Annotated[bool, typer.Option(help="Move each host's VMs back to it afterwards.")]


def add_commands(root: typer.Typer) -> None:
    clusters.app.add_typer(app, name="update")
    updates.app.add_typer(release_feed.app, name="feed")


@app.command()
def check(cluster: ClusterArgument, file: Iso = None, as_json: Json = False) -> None:
    """Upload the ISO, and give every reason against the update. No host is touched."""
    found = _checked(cluster_named(cluster).id, file)
    print_result(found, f"{cluster} can be updated: {_turns(found)}.", as_json)


@app.command()
def start(
    cluster: ClusterArgument,
    file: Iso = None,
    move_back: MoveBack = True,
    yes: Yes = False,
    no_wait: NoWait = False,
    as_json: Json = False,
) -> None:
    """Check, then for each host: evacuate, update, check its health, and return it."""
    id = cluster_named(cluster).id
    found = _checked(id, file)
    confirm(f"Empty and reboot in turn: {_turns(found)}?", yes)
    request = StartRollout(id=id, version=found.version, move_back=move_back)
    _see_through(id, with_api(lambda api: api.update_cluster(request)), no_wait, as_json)


@app.command()
def rollback(
    cluster: ClusterArgument,
    move_back: MoveBack = True,
    yes: Yes = False,
    no_wait: NoWait = False,
    as_json: Json = False,
) -> None:
    """Roll back, in the same way, the hosts that run the cluster's highest version."""
    id = cluster_named(cluster).id
    found = _checked(id, None, back=True)
    confirm(f"Empty and reboot in turn: {_turns(found)}?", yes)
    request = StartRollout(id=id, version=found.version, move_back=move_back)
    _see_through(id, with_api(lambda api: api.roll_back_cluster(request)), no_wait, as_json)


@app.command()
def status(cluster: ClusterArgument, as_json: Json = False) -> None:
    """Show each host's release, and how far the latest rolling update has come."""
    ref = ClusterRef(id=cluster_named(cluster).id)
    now = with_api(lambda api: api.get_cluster_update(ref))
    if as_json:
        print_json(now)
        return
    print(f"Controller: {now.controller_version}. Uploaded ISO: {now.uploaded_version or 'none'}.")
    if now.latest:
        task = now.latest.task
        print(printable(f"{task.title}: {task.state}. {task.error.detail if task.error else ''}"))
    turns = {each.host_id: each for each in (now.latest.hosts if now.latest else [])}
    print_list(
        now.members,
        {
            "host": lambda m: m.host,
            "release": lambda m: observed(m.version, m.stale, m.age_s),
            "from the controller": lambda m: "too far" if m.too_far else "near enough",
            "turn": lambda m: _progress(turns[m.host_id]) if m.host_id in turns else None,
        },
        "The cluster has no hosts.",
        as_json=False,
    )
    if now.latest and now.latest.ahead:
        print(printable(_offer(now.latest)))


@app.command()
def cancel(cluster: ClusterArgument, as_json: Json = False) -> None:
    """Stop before the next reboot. A host that is rebooting is seen through."""
    ref = ClusterRef(id=cluster_named(cluster).id)
    latest = with_api(lambda api: api.get_cluster_update(ref)).latest
    if latest is None or latest.task.finished_at:
        raise Conflict(f"No rolling update of {cluster} is under way.")
    task = with_api(lambda api: api.cancel_task(TaskRef(id=latest.task.id)))
    print_result(task, f"{task.title}: it stops before the next reboot.", as_json)


@app.command()
def discard(cluster: ClusterArgument, as_json: Json = False) -> None:
    """Delete the uploaded ISO from the controller."""
    ref = ClusterRef(id=cluster_named(cluster).id)
    done = with_api(lambda api: api.discard_cluster_update(ref))
    print_result(done, f"The controller keeps no ISO for {cluster} now.", as_json)


def _checked(id: ClusterId, file: Path | None, *, back: bool = False) -> RolloutCheck:
    if file:
        found = _upload(id, file)
    else:
        found = with_api(lambda api: api.check_rollout(CheckRollout(id=id, back=back)))
    for warning in found.warnings:
        say(f"Warning: {warning}")
    if found.reasons:
        raise Conflict("\n".join(map(printable, found.reasons)))
    return found


def _upload(id: ClusterId, file: Path) -> RolloutCheck:
    request = UploadClusterUpdate(id=id, size_bytes=updates.size_of_iso(file))

    async def send(client: "HttpClient") -> RolloutCheck:
        with uploading(file, request.size_bytes) as body:
            return await client.upload(ControllerApi.upload_cluster_update, request, body)

    return with_client(send)


def _see_through(id: ClusterId, task: Task, no_wait: bool, as_json: bool) -> None:
    if not no_wait:
        ended = with_api(partial(_follow, id, task))
        task = ended.task
        if task.warning:
            say(f"Warning: {task.warning}")
        if task.error:
            offer = f"\n{_offer(ended)}" if ended.ahead else ""
            raise error_from_code(task.error.code, task.error.detail + offer)
    print_task(task, as_json)


async def _follow(id: ClusterId, task: Task, api: ControllerApi) -> Rollout:
    """Prints a line for each change, and outlasts a restart of the controller."""
    said: dict[object, str] = {}

    async def tell(about: object, line: str) -> None:
        if said.get(about) != line:
            said[about] = line
            say(line)

    vigil = Vigil(CONTROLLER, lambda _, message: tell(None, message), REBOOT_PATIENCE_S)
    while True:
        latest = (await vigil.ask(partial(api.get_cluster_update, ClusterRef(id=id)))).latest
        if latest is None or latest.task.id != task.id:
            raise Conflict(f"Another update has followed. See `moorage task show {task.id}`.")
        for each in latest.hosts:
            if each.phase != "waiting":
                await tell(each.host_id, f"{each.host}: {_progress(each)}")
        if latest.task.finished_at:
            return latest
        await asyncio.sleep(0.5)


def _progress(turn: RolloutHost) -> str:
    return f"{turn.phase} ({turn.detail})" if turn.detail else turn.phase


def _turns(found: RolloutCheck) -> str:
    return ", ".join(f"{h.host} from {h.from_version} to {h.to_version}" for h in found.hosts)


def _offer(stopped: Rollout) -> str:
    name = stopped.task.target.name
    return (
        f"To roll back {some_of(stopped.ahead)}, run `moorage cluster update rollback {name}`. "
        f"To go on, run `moorage cluster update start {name}`."
    )
