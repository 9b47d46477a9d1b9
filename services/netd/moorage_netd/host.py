"""Wires the parts that only a host has to the operations that they answer."""

from collections.abc import Callable

from moorage_core.api.network import NetworkApi
from moorage_core.bus.server import BusServer
from moorage_core.pairing_record import PAIRING
from moorage_core.service import Unit
from moorage_core.state import StateFile
from moorage_netd import door_port, nft
from moorage_netd.builder import Builder
from moorage_netd.changes import Moment
from moorage_netd.frames import FrameExchange
from moorage_netd.kernel import Netlink
from moorage_netd.layout import LayoutIntent
from moorage_netd.management import ManagementNetwork
from moorage_netd.networkd import Networkd
from moorage_netd.path_mtu import measure
from moorage_netd.peers import MigrationPorts, Roster
from moorage_netd.port_filters import PortFilterTable
from moorage_netd.switches import Switches


async def serve_host(
    unit: Unit,
    server: BusServer,
    networkd: Networkd,
    management: ManagementNetwork,
    clock: Callable[[], Moment],
) -> None:
    scale = unit.config.deadline_scale
    ports = MigrationPorts(StateFile(unit.state_dir / "peers.json", Roster), nft.apply)
    switches = Switches(
        StateFile(unit.state_dir / "switches.json", LayoutIntent),
        management,
        Builder(networkd, Netlink(), scale),
        ports,
        clock,
        PAIRING.path.exists,
    )
    filters = PortFilterTable(unit.state_dir)

    server.answer(NetworkApi.get_networking, switches.get)
    server.answer(NetworkApi.get_wiring, switches.wiring)
    server.answer(NetworkApi.change_networking, switches.change)
    server.answer(NetworkApi.confirm_networking, switches.confirm)
    server.answer(NetworkApi.undo_networking, switches.undo)
    server.answer(NetworkApi.exchange_frames, FrameExchange(lambda: switches.layout).exchange)
    server.answer(NetworkApi.measure_path, lambda asked: measure(switches.layout, asked, scale))
    server.answer(NetworkApi.admit_peers, ports.admit)
    server.answer(NetworkApi.admit_to_door, door_port.admit)
    server.answer(NetworkApi.filter_ports, filters.filter_ports)
    server.answer(NetworkApi.list_filtered, filters.list_filtered)

    await switches.load()
    await filters.load()
    unit.tasks.create_task(switches.keep_in_step())
