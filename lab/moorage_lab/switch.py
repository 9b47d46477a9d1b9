"""A lab's networks: bridges in a namespace that one process holds."""

import socket
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from moorage_core.contracts.mesh import PORT as MESH_PORT
from moorage_core.errors import Conflict, Failed
from moorage_lab import cgroups, launch, linux, process
from moorage_lab.home import Home
from moorage_lab.state import Direction, LabState, Nic
from moorage_lab.tools import Tools

BRIDGES: dict[Nic, str] = {
    "management": "management",
    "migration": "migration",
    "spare1": "trunk",
    "spare2": "trunk",
    "storage": "storage",
}
"""The bridge that each NIC is cabled to. All of them pass VLAN tags and jumbo frames."""

PORT_MTU = 9216
_BRIDGE = BRIDGES["management"]
_ON_OFF = {True: "on", False: "off"}
# Classic BPF, which returns tc's verdict. With no ARP, the other direction would soon die too.
_PASS = "1,6 0 0 0"
_DROP_ALL_BUT_ARP = "4,40 0 0 12,21 0 1 2054,6 0 0 0,6 0 0 2"
# Whatever this one lets by goes on to the next.
_GO_ON = "6 0 0 4294967295"
_DROP_MESH = (
    f"8,40 0 0 12,21 0 5 2048,48 0 0 23,21 0 3 17,40 0 0 36,21 0 1 {MESH_PORT},6 0 0 2,{_GO_ON}"
)


def address(subnet: int, number: int) -> str:
    return f"10.77.{subnet}.{number}"


def gateway(subnet: int) -> str:
    return address(subnet, 1)


def storage_address(subnet: int, number: int) -> str:
    return f"10.79.{subnet}.{number}"


def bridge_at(site: str | None, bridge: str) -> str:
    """A data site has its own of each bridge, with an uplink to the one where the witness is."""
    return f"{bridge}-{site[-1]}" if site else bridge


def listen(preferred_port: int = 0) -> socket.socket:
    """Listen on loopback, on the preferred port if it is free."""
    try:
        return socket.create_server(("127.0.0.1", preferred_port))
    except OSError:
        return socket.create_server(("127.0.0.1", 0))


@dataclass(frozen=True)
class Switch:
    home: Home
    lab: LabState

    @property
    def running(self) -> bool:
        return self._scope.populated()

    @property
    def pid(self) -> int:
        pids = self._scope.pids()
        if not pids:
            raise Conflict(f"The lab {self.lab.name} has crashed: run `moorage lab up` again.")
        return pids[0]

    def start(self, listeners: Mapping[str, socket.socket]) -> None:
        """`listeners` maps a machine's address to the socket that is to lead to it."""
        log = self.home.lab(self.lab.name) / "switch.log"
        fds = {target: listener.fileno() for target, listener in listeners.items()}
        command = launch.command(
            [launch.JoinCgroup(str(self._scope.path)), launch.Unshare(linux.NEW_NETWORK)],
            [sys.executable, "-P", "-m", "moorage_lab.forwarder"]
            + [f"{fd}={target}" for target, fd in fds.items()],
        )
        child = process.spawn(
            [*self._scope.delegation(), *command], log=log, keep_fds=list(fds.values())
        )

        def has_namespace() -> bool:
            if child.poll() is not None:
                raise Failed(f"The switch did not start: {process.log_tail(log)}")
            return not Path(f"/proc/{child.pid}/ns/net").samefile("/proc/self/ns/net")

        process.wait_for(has_namespace, timeout=30, what="the switch to start")
        self._ip(
            "link set lo up",
            # A bridge with no address of its own takes a port's, and changes it as ports go.
            f"link add {_BRIDGE} address 02:77:00:00:{self.lab.subnet:02x}:01 type bridge",
            f"address add {gateway(self.lab.subnet)}/24 dev {_BRIDGE}",
            f"link set {_BRIDGE} up",
            *(f"link add {name} up type bridge" for name in self._bridges if name != _BRIDGE),
            *self._storage_router(),
            *self._site_bridges(),
        )
        if self.lab.sites:
            self.connect_sites()

    def connect_sites(self) -> None:
        """As the lab's state says. Isolated ports reach all others, but not each other."""
        apart = any("link" in cuts for cuts in self.lab.sites.values())
        commands = []
        for site, cuts in self.lab.sites.items():
            for bridge in self._bridges:
                uplink = f"link set {bridge_at(site, bridge)}-up"
                if "all" in cuts:
                    commands.append(f"{uplink} nomaster")
                else:
                    commands.append(f"{uplink} master {bridge}")
                    commands.append(f"{uplink} type bridge_slave isolated {_ON_OFF[apart]}")
        self._ip(*commands)

    def join(self, other: "Switch") -> None:
        """Let the machines of two labs reach each other."""
        here, there = f"lab{other.lab.subnet}", f"lab{self.lab.subnet}"
        other.remove_port(there)
        self._ip(f"link add {here} type veth peer name {there} netns {other.pid}")
        for switch, port, far in ((self, here, other), (other, there, self)):
            subnet = far.lab.subnet
            switch._ip(
                f"link set {port} up",
                f"route replace {address(subnet, 0)}/24 via {gateway(subnet)} dev {port} onlink",
            )

    def connect(self, port: str, connected: bool, bridge: str = _BRIDGE) -> None:
        """A disconnected port keeps its carrier, so the machine learns only by silence."""
        self.plug({port: bridge if connected else None})

    def plug(self, bridges: Mapping[str, str | None]) -> None:
        """By port."""
        masters = {port: f"master {to}" if to else "nomaster" for port, to in bridges.items()}
        self._ip(*(f"link set {port} mtu {PORT_MTU} up {to}" for port, to in masters.items()))

    def drop_one_way(self, port: str, direction: Direction | None) -> None:
        inward, outward = (_DROP_ALL_BUT_ARP if direction == w else _PASS for w in ("in", "out"))
        self._filter(port, 2, inward, outward)

    def drop_mesh(self, port: str, dropped: bool) -> None:
        program = _DROP_MESH if dropped else f"1,{_GO_ON}"
        self._filter(port, 1, program, program)

    def _filter(self, port: str, rank: int, inward: str, outward: str) -> None:
        commands = [f"qdisc replace dev {port} clsact"]
        for hook, program in (("egress", inward), ("ingress", outward)):
            place = f"dev {port} {hook} pref {rank} handle 1"
            commands.append(f'filter replace {place} bpf direct-action bytecode "{program}"')
        self._batch("tc", *commands)

    def unplug(self, port: str) -> None:
        self._ip(f"link set {port} down")

    def set_mtu(self, port: str, mtu: int) -> None:
        self._ip(f"link set {port} mtu {mtu}")

    def remove_port(self, port: str, *more: str) -> None:
        """The kernel removes a dead namespace's links by itself, but only after a while."""
        script = "".join(f"link delete {each}\n" for each in (port, *more) if self.has_port(each))
        if script:
            argv = self._in_namespace(["ip", "-force", "-batch", "-"])
            process.run(argv, input=script.encode(), timeout=30)

    def run(self, argv: process.Argv) -> bytes:
        return process.check(self._in_namespace(argv), doing=f"run {argv[0]} in the lab's switch")

    def has_port(self, port: str) -> bool:
        lines = Path(f"/proc/{self.pid}/net/dev").read_text().splitlines()
        return any(line.partition(":")[0].strip() == port for line in lines)

    @property
    def _bridges(self) -> list[str]:
        return sorted({name for name in BRIDGES.values() if self.lab.hci or name != "storage"})

    def _storage_router(self) -> list[str]:
        """By which the witness reaches the hosts' storage adapters."""
        if not self.lab.hci:
            return []
        return [
            f"link set storage address 02:77:00:04:{self.lab.subnet:02x}:01",
            f"address add {storage_address(self.lab.subnet, 1)}/24 dev storage",
        ]

    def _site_bridges(self) -> list[str]:
        names = [bridge_at(site, bridge) for site in self.lab.sites for bridge in self._bridges]
        return [
            command
            for name in names
            for command in (
                f"link add {name} up type bridge",
                f"link add {name}-up type veth peer name {name}-in",
                f"link set {name}-in mtu {PORT_MTU} up master {name}",
                f"link set {name}-up mtu {PORT_MTU} up",
            )
        ]

    @property
    def _scope(self) -> cgroups.Cgroup:
        return cgroups.scope(self.home, self.lab.name, "switch")

    def _in_namespace(self, argv: process.Argv) -> list[str]:
        tools = Tools(self.home, self.lab.images.tools)
        return tools.command(argv, before=[launch.JoinNetwork(self.pid)])

    def _ip(self, *commands: str) -> None:
        self._batch("ip", *commands)

    def _batch(self, program: str, *commands: str) -> None:
        process.check(
            self._in_namespace([program, "-batch", "-"]),
            input="\n".join([*commands, ""]).encode(),
            doing=f"configure the switch of the lab {self.lab.name}",
        )
