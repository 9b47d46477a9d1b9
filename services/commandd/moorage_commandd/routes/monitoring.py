"""Capacity and alarms."""

from collections.abc import Callable, Iterable
from datetime import UTC, datetime, timedelta
from functools import partial
from typing import Literal
from uuid import UUID

from msgspec.structs import replace

from moorage_commandd.capacity import total_capacity
from moorage_commandd.database import Queries
from moorage_commandd.health.centre import Centre, no_alarm, past_alarms
from moorage_commandd.health.networks import NetworkWatch
from moorage_commandd.health.surveying import take_survey
from moorage_commandd.inventory import clusters, datastores, hosts, vms
from moorage_commandd.routes.gate import ControllerGate
from moorage_core.api.capabilities import HANDLE_ALARMS
from moorage_core.api.controller import ControllerApi
from moorage_core.contracts.fleet import ClusterRef
from moorage_core.contracts.monitoring import (
    AcknowledgeAlarm,
    Alarm,
    AlarmMark,
    AlarmRef,
    Alarms,
    Capacity,
    SilenceAlarm,
)
from moorage_core.contracts.tasks import Paged, page_of
from moorage_core.public.callers import Caller
from moorage_core.public.events import Events

LiveAlarms = Callable[[], Iterable[Alarm]]


def add_monitoring_routes(
    gate: ControllerGate,
    live_alarms: LiveAlarms = list,
    networks: NetworkWatch | None = None,
    events: Events | None = None,
) -> Centre:
    """`live_alarms` are those whose causes are not in the database."""
    database = gate.database
    centre = Centre(
        database, events or Events(), lambda: take_survey(database, networks, live_alarms())
    )

    visible = partial(visible_alarms, gate)

    async def list_alarms(request: Paged, caller: Caller) -> Alarms:
        found = await visible(caller, (await centre.look()).alarms)
        return Alarms(items=page_of(found, request), total=len(found))

    async def list_past(request: Paged, caller: Caller) -> Alarms:
        found = await visible(caller, await past_alarms(database))
        return Alarms(items=page_of(found, request), total=len(found))

    async def mark(
        field: Literal["acknowledged", "silenced"], request: AlarmRef, caller: Caller
    ) -> Alarm:
        shown = await visible(caller, (await centre.look()).alarms)
        alarm = next((each for each in shown if each.id == request.id), None)
        if alarm is None:
            raise no_alarm(request.id)
        await gate.require(caller, HANDLE_ALARMS, alarm.target.id)
        marked = await centre.mark(alarm.id, field, _mark_of(request, caller))
        return replace(marked, cause_id=alarm.cause_id)

    api = ControllerApi
    gate.read(api.get_capacity, _get_capacity)
    gate.answer(api.list_alarms, list_alarms)
    gate.answer(api.list_past_alarms, list_past)
    gate.answer(api.acknowledge_alarm, partial(mark, "acknowledged"))
    gate.answer(api.unacknowledge_alarm, partial(mark, "acknowledged"))
    gate.answer(api.silence_alarm, partial(mark, "silenced"))
    gate.answer(api.unsilence_alarm, partial(mark, "silenced"))
    gate.filters(api.list_alarms, api.acknowledge_alarm, api.unacknowledge_alarm)
    gate.filters(api.list_past_alarms, api.silence_alarm, api.unsilence_alarm)
    return centre


async def visible_alarms(gate: ControllerGate, caller: Caller, alarms: list[Alarm]) -> list[Alarm]:
    """A consequence stands alone for one who may not see its cause."""
    seen = await gate.only(caller, alarms, lambda each: each.target.id)
    seen = await gate.only(caller, seen, _whereabouts)
    ids = {None, *(each.id for each in seen)}
    return [each if each.cause_id in ids else replace(each, cause_id=None) for each in seen]


def _whereabouts(alarm: Alarm) -> UUID | None:
    """A datastore can be shared with hosts that the caller may not see."""
    on_a_host = alarm.kind in ("datastore.mount", "datastore.absent")
    return UUID(alarm.id.rpartition(":")[2]) if on_a_host else alarm.target.id


def _mark_of(request: AlarmRef, caller: Caller) -> AlarmMark | None:
    if not isinstance(request, AcknowledgeAlarm):
        return None
    now = datetime.now(UTC)
    until = now + timedelta(minutes=request.minutes) if isinstance(request, SilenceAlarm) else None
    return AlarmMark(by=caller.user.name, at=now, note=request.note, until=until)


async def _get_capacity(queries: Queries, request: ClusterRef) -> Capacity:
    cluster = await clusters.get_cluster(queries, request.id)
    return total_capacity(
        await hosts.members_of(queries, cluster.id),
        await datastores.all_datastores(queries),
        await vms.running_by_host(queries),
    )
