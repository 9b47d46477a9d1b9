"""Tells a stand-in whether this host's controller lives. A host never calls it, so it listens."""

import time

from aiohttp import web

from moorage_bridged.far.entrance import Entrance
from moorage_core.api.doors import WitnessApi
from moorage_core.api.host import HostApi
from moorage_core.contracts.doors import ControllerHeard
from moorage_core.http.server import json_reply


def add_witness(app: web.Application, entrance: Entrance) -> None:
    polled_at: float | None = None

    async def note(http: web.Request, reply: web.StreamResponse) -> None:
        """A poll that hostd fails counts too, but not one without the controller's token."""
        nonlocal polled_at
        if http.path == HostApi.get_inventory.path and reply.status // 100 != 4:
            polled_at = time.monotonic()

    async def last_polled(http: web.Request) -> web.Response:
        entrance.holder(http)
        return json_reply(ControllerHeard(ago_s=polled_at and time.monotonic() - polled_at))

    app.on_response_prepare.append(note)
    entrance.add(WitnessApi.last_polled, last_polled, door=True)
