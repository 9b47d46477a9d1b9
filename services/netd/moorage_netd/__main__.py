"""Wires netd's parts to the operations that they answer."""

import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import NoReturn
from uuid import UUID

from moorage_core import installed
from moorage_core.api.network import NETWORK, SERVICE, NetworkApi
from moorage_core.bus.connection import connect_to_system_bus
from moorage_core.bus.server import BusServer
from moorage_core.contracts.network import NetworkFacts
from moorage_core.errors import Unsupported
from moorage_core.host_identity import read_boot_id
from moorage_core.service import Unit, run_unit
from moorage_core.state import StateFile
from moorage_netd.changes import Intent, Moment
from moorage_netd.host import serve_host
from moorage_netd.links import read_links
from moorage_netd.management import ManagementNetwork
from moorage_netd.networkd import Networkd
from moorage_netd.rendering import BRIDGE

_BOOT_ID = read_boot_id()
# Only the host's image has the bridge.
_BRIDGED = Path(f"/usr/lib/systemd/network/50-{BRIDGE}.netdev").exists()


def _now() -> Moment:
    return Moment(_BOOT_ID, time.monotonic())


async def _refuse(_: object) -> NoReturn:
    raise Unsupported("A controller has only its management network. Ask a host.")


@asynccontextmanager
async def serve(unit: Unit) -> AsyncIterator[None]:
    scale = unit.config.deadline_scale
    bus = await connect_to_system_bus(unit.tasks)
    server = BusServer(bus, unit.tasks, NetworkApi.operations(), scale)
    networkd = Networkd(bus, scale)
    management = ManagementNetwork(
        StateFile(unit.state_dir / "management.json", Intent),
        networkd,
        read_links,
        _now,
        bridged=_BRIDGED,
        installed=installed.NETWORK.read(),
    )

    if _BRIDGED:
        await serve_host(unit, server, networkd, management, _now)
    else:
        for operation in NetworkApi.operations():  # But for those below.
            server.answer(operation, _refuse)
    server.answer(NetworkApi.list_nics, management.list_nics)
    server.answer(NetworkApi.get_management, management.get)
    server.answer(NetworkApi.change_management, management.change)
    server.answer(NetworkApi.confirm_change, management.confirm)
    server.answer(NetworkApi.undo_change, management.undo)

    server.objects(NETWORK).publish(UUID(int=0), NetworkFacts())
    unit.tasks.create_task(management.keep_in_step())
    await server.start(SERVICE)
    yield


if __name__ == "__main__":
    run_unit("netd", serve)
