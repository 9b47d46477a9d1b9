"""The parts of commandd that its features are built on."""

import asyncio
import ssl
from collections.abc import Callable, Coroutine, Iterable
from dataclasses import dataclass, field

from aiohttp import web

from moorage_commandd.accounts import DatabaseAccounts
from moorage_commandd.database import Database
from moorage_commandd.hci.pooling import Pooling
from moorage_commandd.health.centre import Centre
from moorage_commandd.links import Links
from moorage_commandd.pairing import Pairing
from moorage_commandd.poller import Poller
from moorage_commandd.routes.gate import ControllerGate
from moorage_commandd.sealing import Sealer
from moorage_commandd.tasks.runner import Runner
from moorage_commandd.tasks.store import TaskStore
from moorage_core.contracts.monitoring import Alarm
from moorage_core.http.streams import BusUploader
from moorage_core.public.events import Events
from moorage_core.service import Unit


@dataclass(frozen=True)
class Parts:
    """A feature adds to `alarms` those that it finds, and to `loops` what runs once all is up."""

    unit: Unit
    app: web.Application
    tls: ssl.SSLContext
    gate: ControllerGate
    database: Database
    sealer: Sealer
    accounts: DatabaseAccounts
    events: Events
    links: Links
    poller: Poller
    pairing: Pairing
    tasks: TaskStore
    runner: Runner
    pooling: Pooling
    own_appliance: BusUploader
    alarms: list[Callable[[], Iterable[Alarm]]] = field(default_factory=list)
    loops: list[Callable[[], Coroutine[None, None, None]]] = field(default_factory=list)
    centre: asyncio.Future[Centre] = field(default_factory=asyncio.Future)
    """Known once the health routes are added."""

    def live_alarms(self) -> list[Alarm]:
        return [alarm for source in self.alarms for alarm in source()]
