"""The health centre, and where its news goes."""

import asyncio
import time
from functools import partial
from typing import NoReturn

from aiohttp import web
from prometheus_client import CONTENT_TYPE_LATEST

from moorage_commandd.database import Queries
from moorage_commandd.health import metrics, trends
from moorage_commandd.health.centre import Centre
from moorage_commandd.health.checklist import read_checklist
from moorage_commandd.health.networks import NetworkWatch
from moorage_commandd.looping import repeat
from moorage_commandd.notifying import channels
from moorage_commandd.notifying.courier import Courier
from moorage_commandd.notifying.journals import Journals
from moorage_commandd.parts import Parts
from moorage_commandd.routes.monitoring import add_monitoring_routes
from moorage_core.api.controller import ControllerApi
from moorage_core.api.controller_health import MetricsApi
from moorage_core.contracts.common import Nothing
from moorage_core.contracts.notifications import Channel, EditChannel
from moorage_core.public.callers import Caller

_LOOK_S = 5


def add_health_routes(parts: Parts) -> None:
    gate, database = parts.gate, parts.database
    networks = NetworkWatch(parts.unit.tasks, parts.links, parts.unit.config.deadline_scale)
    centre = add_monitoring_routes(gate, parts.live_alarms, networks, parts.events)
    parts.centre.set_result(centre)
    gate.read(ControllerApi.get_checklist, read_checklist)
    gate.read(ControllerApi.get_fleet_samples, trends.read_samples)
    parts.loops.append(partial(_keep_watch, database, centre, networks))
    _add_channel_routes(parts)
    rendering = asyncio.Lock()

    async def scrape(_: Nothing, __: Caller, ___: web.Request) -> web.Response:
        async with rendering:
            seen = await centre.look(), await metrics.vm_labels(database)
            samples = await metrics.backup_samples(database)
            text = await asyncio.to_thread(metrics.render, *seen, samples)
        response = web.Response(body=text, headers={"Content-Type": CONTENT_TYPE_LATEST})
        response.enable_compression()
        return response

    gate.respond(MetricsApi.scrape, scrape)


def _add_channel_routes(parts: Parts) -> None:
    gate, database, unit = parts.gate, parts.database, parts.unit
    store = channels.ChannelStore(database, parts.sealer)
    journals = Journals(database, parts.links, parts.own_appliance, unit.config.deadline_scale)
    courier = Courier(unit.tasks, database, store, journals)

    async def edit(request: EditChannel, _: Caller) -> Channel:
        channel = await store.edit(request)
        courier.try_soon(channel.id)
        return channel

    gate.read(ControllerApi.list_channels, channels.list_channels)
    gate.read(ControllerApi.delete_channel, channels.delete_channel)
    gate.answer(ControllerApi.create_channel, lambda request, _: store.create(request))
    gate.answer(ControllerApi.edit_channel, edit)
    gate.answer(ControllerApi.test_channel, lambda request, _: courier.test(request))
    parts.loops.append(courier.keep_up)


async def _keep_watch(database: Queries, centre: Centre, networks: NetworkWatch) -> NoReturn:
    sampled = None

    async def look() -> None:
        nonlocal sampled
        networks.visit()
        survey = await centre.look()
        if sampled != (minute := time.time() // trends.INTERVAL_S):
            await trends.record_sample(database, survey)
        sampled = minute

    networks.visit()
    await repeat("Alarms were not looked for", look, _LOOK_S, pause_first=True)
