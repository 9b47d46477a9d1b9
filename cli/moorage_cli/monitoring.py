"""`vm stats`, `host stats`, `cluster capacity` and `moorage alarm`."""

import re
from collections import defaultdict
from collections.abc import Callable
from typing import Annotated

import typer

from moorage_cli.calls import with_api
from moorage_cli.lookup import (
    ClusterArgument,
    HostArgument,
    VmArgument,
    cluster_named,
    every,
    host_named,
    vm_named,
)
from moorage_cli.output import (
    Json,
    local_time,
    local_unix_time,
    print_details,
    print_json,
    print_list,
    print_result,
    show_bytes,
)
from moorage_core.contracts.fleet import ClusterRef
from moorage_core.contracts.monitoring import (
    AcknowledgeAlarm,
    Alarm,
    AlarmMark,
    AlarmRef,
    ListAlarms,
    ReadHostSamples,
    ReadVmSamples,
    Samples,
    SilenceAlarm,
    Span,
)
from moorage_core.contracts.tasks import Paged
from moorage_core.errors import Conflict, Invalid, NotFound
from moorage_core.listing import some_of
from moorage_core.sizes import show_mib

alarms = typer.Typer(no_args_is_help=True)

SpanOption = Annotated[Span, typer.Option(help="How far to look back.")]
AlarmArgument = Annotated[
    str,
    typer.Argument(help="The alarm's id; or its kind or its object's name, if only one has it."),
]
Note = Annotated[str, typer.Option(help="A line for the others.")]
Undo = Annotated[bool, typer.Option("--undo", help="Take it back.")]

_MINUTES = {"m": 1, "h": 60, "d": 1440}
_COLUMNS: dict[str, Callable[[Alarm], object]] = {
    "severity": lambda alarm: alarm.severity,
    "kind": lambda alarm: alarm.kind,
    "object": lambda alarm: f"{alarm.target.kind} {alarm.target.name}",
    "since": lambda alarm: alarm.since and local_time(alarm.since),
}


def vm_stats(vm: VmArgument, span: SpanOption = "hour", as_json: Json = False) -> None:
    """Show a VM's use of CPU, memory, disks and network over time."""
    request = ReadVmSamples(id=vm_named(vm).id, span=span)
    _print_samples(with_api(lambda api: api.get_vm_samples(request)), span, as_json)


def host_stats(host: HostArgument, span: SpanOption = "hour", as_json: Json = False) -> None:
    """Show a host's use of CPU, memory, disks and network over time."""
    request = ReadHostSamples(id=host_named(host).id, span=span)
    _print_samples(with_api(lambda api: api.get_host_samples(request)), span, as_json)


def capacity(cluster: ClusterArgument, as_json: Json = False) -> None:
    """Total a cluster's capacity. A shared datastore counts once."""
    request = ClusterRef(id=cluster_named(cluster).id)
    total = with_api(lambda api: api.get_capacity(request))
    details = {
        "Hosts": total.hosts,
        "CPUs": total.cpus,
        "Memory": f"{show_mib(total.memory_used_mib)} used of {show_mib(total.memory_mib)}",
        "Running VMs": total.running_vms,
        "Their vCPUs": total.running_vcpus,
        "Their memory": show_mib(total.running_memory_mib),
        "Datastores": total.datastores,
        "Storage": f"{show_mib(total.storage_free_mib)} free of {show_mib(total.storage_mib)}",
        "Left out, not reporting": ", ".join(total.left_out) or None,
    }
    print_details(total, details, as_json)


@alarms.command("list")
def list_alarms(as_json: Json = False) -> None:
    """List what needs attention now, the critical first.

    With --json, consequences are listed too, each with the `cause_id` of its alarm.
    """
    found = _all_alarms()
    if as_json:
        print_json(found)
        return
    under = _consequences(found)

    def message(alarm: Alarm) -> str:
        names = list(dict.fromkeys(each.target.name for each in under[alarm.id]))
        return alarm.message + (f" Has consequences for {some_of(names)}." if names else "")

    columns = _COLUMNS | {"state": _state, "message": message}
    print_list(under[None], columns, "No alarms.", as_json=False)


@alarms.command()
def show(alarm: AlarmArgument, as_json: Json = False) -> None:
    """Show what is wrong, since when, what it affects and what to do."""
    found = _all_alarms()
    one = _pick(alarm, found)
    details = {
        "Id": one.id,
        **{name.capitalize(): cell(one) for name, cell in _COLUMNS.items()},
        "What is wrong": one.message,
        "Affects": one.affects or None,
        "What to do": one.remedy or None,
        "Caused by": one.cause_id,
        "Acknowledged": _marked(one.acknowledged),
        "Silenced": _marked(one.silenced),
        **{f"Consequence {n}": e.message for n, e in enumerate(_consequences(found)[one.id], 1)},
    }
    print_details(one, details, as_json)


@alarms.command()
def acknowledge(
    alarm: AlarmArgument, note: Note = "", undo: Undo = False, as_json: Json = False
) -> None:
    """Tell others that an alarm is being seen to. That holds until it clears or gets worse."""
    id = _pick(alarm, _all_alarms()).id
    if undo:
        marked = with_api(lambda api: api.unacknowledge_alarm(AlarmRef(id=id)))
    else:
        marked = with_api(lambda api: api.acknowledge_alarm(AcknowledgeAlarm(id=id, note=note)))
    print_result(marked, f"Now {_state(marked)}: {marked.message}", as_json)


@alarms.command()
def silence(
    alarm: AlarmArgument,
    span: Annotated[str, typer.Option("--for", help="Such as 30m, 4h or 7d.")] = "1h",
    note: Note = "",
    undo: Undo = False,
    as_json: Json = False,
) -> None:
    """Notify nobody of an alarm for some time, even if it clears and is raised again."""
    if not (typed := re.fullmatch(r"([0-9]{1,6})([mhd])", span)):
        raise Invalid(f"{span!r} is not a span of time. Write it as 30m, 4h or 7d.")
    minutes, id = int(typed[1]) * _MINUTES[typed[2]], _pick(alarm, _all_alarms()).id
    if undo:
        marked = with_api(lambda api: api.unsilence_alarm(AlarmRef(id=id)))
    else:
        request = SilenceAlarm(id=id, minutes=minutes, note=note)
        marked = with_api(lambda api: api.silence_alarm(request))
    print_result(marked, f"Now {_state(marked)}: {marked.message}", as_json)


@alarms.command()
def history(as_json: Json = False) -> None:
    """List the alarms that have cleared, the last first."""
    print_list(
        with_api(lambda api: every(api.list_past_alarms, Paged())),
        _COLUMNS
        | {
            "until": lambda alarm: alarm.cleared_at and local_time(alarm.cleared_at),
            "message": lambda alarm: alarm.message,
        },
        "No alarm has cleared yet.",
        as_json,
    )


def _all_alarms() -> list[Alarm]:
    return with_api(lambda api: every(api.list_alarms, ListAlarms()))


def _consequences(found: list[Alarm]) -> dict[str | None, list[Alarm]]:
    under = defaultdict(list)
    for each in found:
        under[each.cause_id].append(each)
    return under


def _pick(typed: str, found: list[Alarm]) -> Alarm:
    named = [each for each in found if typed in (each.id, each.kind, each.target.name)]
    matches = [each for each in named if not each.cause_id] or named
    if not matches:
        raise NotFound(f"There is no alarm with the id, kind or object {typed!r}.")
    if len(matches) > 1:
        ids = some_of([each.id for each in matches])
        raise Conflict(f"More than one alarm matches {typed!r}. Use an id: {ids}.")
    return matches[0]


def _state(alarm: Alarm) -> str:
    marks = {"acknowledged": alarm.acknowledged, "silenced": alarm.silenced}
    return " and ".join(word for word, mark in marks.items() if mark) or "open"


def _marked(mark: AlarmMark | None) -> str | None:
    if mark is None:
        return None
    until = f", until {local_time(mark.until)}" if mark.until else ""
    return f"by {mark.by} at {local_time(mark.at)}{until}. {mark.note}".strip()


def _print_samples(found: Samples, span: Span, as_json: bool) -> None:
    if as_json:
        print_json(found)
        return
    print_list(
        found.samples,
        {
            "time": lambda each: local_unix_time(each.at),
            "cpu": lambda each: f"{each.cpu_percent:.1f}%",
            "memory": lambda each: show_mib(each.memory_mib),
            "disk read": lambda each: f"{show_bytes(each.disk_read)}/s",
            "disk write": lambda each: f"{show_bytes(each.disk_write)}/s",
            "net in": lambda each: f"{show_bytes(each.network_in)}/s",
            "net out": lambda each: f"{show_bytes(each.network_out)}/s",
        },
        f"Nothing was measured in the last {span}.",
        as_json=False,
    )
