"""`moorage fleet`: all estates' objects in one list. Its gaps go to standard error."""

from collections.abc import Awaitable, Callable, Iterable, Sequence
from typing import Annotated, Protocol, TypeVar

import typer

from moorage_cli.activity import Limit, Offset
from moorage_cli.calls import with_api
from moorage_cli.diagnostics import Priority, Search, Unit
from moorage_cli.estate_lookup import EstateArgument
from moorage_cli.hosts import print_hosts
from moorage_cli.lookup import Page, every, pick
from moorage_cli.notation import parse_folder
from moorage_cli.output import (
    Json,
    local_time,
    observed,
    print_json,
    print_list,
    print_log_entry,
    say,
)
from moorage_cli.verdicts import show_verdict
from moorage_core.api.controller import ControllerApi
from moorage_core.contracts import merged
from moorage_core.contracts.common import EstateId
from moorage_core.contracts.tasks import Paged
from moorage_core.sizes import show_mib

T = TypeVar("T")
T_co = TypeVar("T_co", covariant=True)
P = TypeVar("P", bound=Paged)

app = typer.Typer(no_args_is_help=True)

Estate = Annotated[str | None, typer.Option(help="Only the estate of this name or id.")]
Words = Annotated[str | None, typer.Option("--search", help="Only those with this text.")]


class _Merged(Page[T_co], Protocol[T_co]):
    @property
    def gaps(self) -> Sequence[merged.Gap]: ...


def add_commands(root: typer.Typer) -> None:
    root.add_typer(app, name="fleet")


def _listing(noun: str) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Makes a function `moorage fleet NOUN list`."""
    group = typer.Typer(help=f"All estates' {noun.replace('vm', 'VM')}s.", no_args_is_help=True)
    app.add_typer(group, name=noun)
    return group.command("list")


@_listing("vm")
def list_vms(
    estate: Estate = None,
    search: Annotated[str | None, typer.Option(help="A part of a name, tag or note.")] = None,
    tag: Annotated[str | None, typer.Option(help="Only those with this tag.")] = None,
    folder: Annotated[
        str | None, typer.Option(help="Only those in this folder, or in one inside it.")
    ] = None,
    templates: Annotated[bool, typer.Option("--templates", help="Only templates.")] = False,
    as_json: Json = False,
) -> None:
    """List VMs. Each one's state is what its own host says."""
    request = merged.ListFleetVms(
        estate_id=_id_of(estate),
        search=search,
        tag=tag,
        folder=None if folder is None else parse_folder(folder),
        template=templates or None,
    )
    print_list(
        _all(lambda api: api.list_fleet_vms, request),
        {
            "name": lambda vm: vm.name,
            "estate": lambda vm: vm.estate,
            "state": lambda v: observed("template" if v.template else v.state, v.stale, v.age_s),
            "host": lambda vm: vm.host,
            "vcpus": lambda vm: vm.vcpus,
            "memory": lambda vm: show_mib(vm.memory_mib),
            "id": lambda vm: vm.id,
        },
        "No VMs.",
        as_json,
    )


@_listing("folder")
def list_folders(as_json: Json = False) -> None:
    """List folders. Estates that have the same path have one folder."""
    print_list(
        _all(lambda api: api.list_fleet_folders, Paged()),
        {
            "folder": lambda folder: folder.path,
            "estates": lambda folder: ", ".join(folder.estates),
            "vms": lambda folder: folder.vm_count,
        },
        "No folders.",
        as_json,
    )


@_listing("host")
def list_hosts(
    estate: Estate = None,
    search: Words = None,
    provider: Annotated[str | None, typer.Option(help="Only those with this label.")] = None,
    as_json: Json = False,
) -> None:
    """List hosts."""
    request = merged.ListFleetHosts(estate_id=_id_of(estate), search=search, provider=provider)
    hosts = _all(lambda api: api.list_fleet_hosts, request)
    print_hosts(hosts, {"estate": lambda host: host.estate}, as_json)


@_listing("task")
def list_tasks(
    estate: Estate = None,
    search: Words = None,
    active: Annotated[bool, typer.Option("--active", help="Only unfinished ones.")] = False,
    limit: Limit = 30,
    offset: Offset = 0,
    as_json: Json = False,
) -> None:
    """List tasks and health changes, newest first."""
    request = merged.ListFleetTasks(
        estate_id=_id_of(estate), search=search, active=active, limit=limit, offset=offset
    )
    page = with_api(lambda api: api.list_fleet_tasks(request))
    _say_gaps(page.gaps)
    print_list(
        page.items,
        {
            "started": lambda task: local_time(task.created_at),
            "estate": lambda task: task.estate,
            "task": lambda task: task.title,
            "state": lambda t: observed(t.state, t.stale and not t.finished_at, t.age_s),
            "by": lambda task: task.actor,
            "id": lambda task: task.id,
        },
        "No tasks.",
        as_json,
    )


@_listing("alarm")
def list_alarms(estate: Estate = None, search: Words = None, as_json: Json = False) -> None:
    """List what needs attention now, the critical first, each followed by its consequences."""
    request = merged.SearchFleet(estate_id=_id_of(estate), search=search)
    print_list(
        _all(lambda api: api.list_fleet_alarms, request),
        {
            "severity": lambda alarm: observed(alarm.severity, alarm.stale, alarm.age_s),
            "estate": lambda alarm: alarm.estate,
            "object": lambda alarm: alarm.target.name,
            "message": lambda alarm: alarm.message,
        },
        "No alarms.",
        as_json,
    )


@app.command()
def versions(estate: Estate = None, search: Words = None, as_json: Json = False) -> None:
    """List the release that each controller and host runs."""
    request = merged.SearchFleet(estate_id=_id_of(estate), search=search)
    print_list(
        _all(lambda api: api.list_fleet_versions, request),
        {
            "estate": lambda each: each.estate,
            "machine": lambda each: each.name,
            "version": lambda each: observed(each.version, each.stale, each.age_s),
        },
        "No machines.",
        as_json,
    )


@app.command()
def logs(
    estate: Estate = None,
    unit: Unit = None,
    lines: Annotated[
        int, typer.Option("--lines", "-n", help="How many of the newest, up to 1000.")
    ] = 200,
    offset: Offset = 0,
    priority: Priority = "info",
    search: Search = None,
    as_json: Json = False,
) -> None:
    """Search every machine's journal, and show the newest entries, oldest first."""
    request = merged.SearchFleetLogs(
        estate_id=_id_of(estate),
        unit=unit,
        lines=lines,
        offset=offset,
        priority=priority,
        search=search,
    )
    found = with_api(lambda api: api.search_fleet_logs(request))
    _say_gaps(found.gaps)
    if as_json:
        print_json(found.items[::-1])
        return
    for each in reversed(found.items):
        print_log_entry(each.unix_time_us, f"{each.estate}/{each.node} {each.source}", each.message)


@app.command()
def status(as_json: Json = False) -> None:
    """List the estates, and what of each is silent."""
    print_list(
        with_api(lambda api: every(api.list_fleet_estates, Paged())),
        {
            "estate": lambda each: each.name if each.far else f"{each.name} (this one)",
            "state": lambda each: (
                " ".join(each.silences) or ("answers" if each.replicated else "no replica")
            ),
        },
        "No estates.",
        as_json,
    )


@app.command()
def verdict(estate: EstateArgument, as_json: Json = False) -> None:
    """Compare an estate's records with those of ours that have the same ids."""
    request = merged.VerdictOf(id=_find(estate))
    found = with_api(lambda api: api.get_verdict(request))
    (print_json if as_json else show_verdict)(found)


def _find(typed: str) -> EstateId:
    return pick("estate", typed, with_api(lambda api: every(api.list_fleet_estates, Paged()))).id


def _id_of(typed: str | None) -> EstateId | None:
    return None if typed is None else _find(typed)


def _all(
    operation: Callable[[ControllerApi], Callable[[P], Awaitable[_Merged[T]]]], request: P
) -> list[T]:
    gaps: dict[merged.Gap, None] = {}

    async def page(api: ControllerApi, asked: P) -> _Merged[T]:
        found = await operation(api)(asked)
        gaps.update(dict.fromkeys(found.gaps))
        return found

    items = with_api(lambda api: every(lambda asked: page(api, asked), request))
    _say_gaps(gaps)
    return items


def _say_gaps(gaps: Iterable[merged.Gap]) -> None:
    for gap in gaps:
        say(f"{gap.estate}: {gap.detail}")
