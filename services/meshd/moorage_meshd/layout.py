"""What a plan means for one node: its WireGuard settings, routes and firewall rules."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from ipaddress import IPv4Network

from moorage_core.contracts.mesh import (
    INTERFACE,
    PORT,
    MeshPeer,
    MeshPlan,
    segment_of,
    tcp_packet_bytes,
)
from moorage_core.errors import Conflict, Invalid
from moorage_core.network_settings import unicast
from moorage_core.tunnels import Asker, Tunnels

TABLE = "inet moorage_mesh"
PORT_CHAIN = "inet moorage mesh_port"
NO_RULES = f"add table {TABLE}\ndelete table {TABLE}\nflush chain {PORT_CHAIN}\n"
# It holds a NAT's mapping open, and has a node that rebooted shake hands at once.
_KEEPALIVE_S = 25
_HEADERS = 40


@dataclass(frozen=True)
class Observed:
    """`routes` gives each segment's source address, and `peers` each key's allowed addresses."""

    up: bool
    mtu: int
    addresses: frozenset[str]
    routes: Mapping[str, str]
    public_key: str
    port: int
    peers: Mapping[str, frozenset[str]]
    guarded: bool


class Layout:
    def __init__(self, plan: MeshPlan, public_key: str) -> None:
        own = next((each for each in plan.peers if each.public_key == public_key), None)
        if own is None:
            raise Conflict("The plan was not made for this node's present key.")
        addresses = [address for peer in plan.peers for address in peer.addresses]
        keys = {peer.public_key for peer in plan.peers}
        if len(set(addresses)) < len(addresses) or len(keys) < len(plan.peers):
            raise Invalid("Two peers have the same address or the same key.")
        self.plan, self.own = plan, own
        self.peers: list[MeshPeer] = [each for each in plan.peers if each is not own]
        self.segments = sorted({segment_of(each) for each in addresses})

    def require_room(self, routes: Mapping[str, str]) -> None:
        """`routes` gives the interface of each network that the node reaches by other means."""
        for segment in map(IPv4Network, self.segments):
            if not segment.is_private or segment.is_loopback:
                raise Invalid(f"{segment} is not a private network.")
            for network, device in routes.items():
                # A wider route, as to all of 10.0.0.0/8, only loses this part.
                if IPv4Network(network).prefixlen >= 16 and segment.overlaps(IPv4Network(network)):
                    raise Conflict(
                        f"The mesh's {segment} overlaps {network}, which is on {device}. "
                        "Give the mesh another base."
                    )
        for peer in self.plan.peers:
            host, _, port = peer.endpoint.rpartition(":")
            if host and not (unicast(host.strip("[]")) and 0 < int(port) < 65536):
                raise Invalid(f"{peer.endpoint} is not one machine's address and a port.")
            if segment_of(host) in self.segments:
                raise Conflict(
                    f"A node's own address, {host}, lies in the mesh. Give the mesh another base."
                )

    def wireguard(self, private_key: str) -> str:
        lines = ["[Interface]", f"PrivateKey = {private_key}", f"ListenPort = {PORT}"]
        for peer in self.peers:
            lines += [
                "[Peer]",
                f"PublicKey = {peer.public_key}",
                f"AllowedIPs = {', '.join(f'{each}/32' for each in peer.addresses)}",
                *([f"Endpoint = {peer.endpoint}"] if peer.endpoint else []),
                f"PersistentKeepalive = {_KEEPALIVE_S}",
            ]
        return "\n".join([*lines, ""])

    def link_commands(self, addresses: Iterable[str], segments: Iterable[str]) -> list[str]:
        """For ip, given what the interface has. Nothing goes before its successor is there."""
        on, own = f"dev {INTERFACE}", self.own.addresses
        return [
            f"link set {on} mtu {self.plan.mtu} up",
            # With this scope, nothing takes it for an address at which people reach the node.
            *(f"address replace {each}/32 {on} scope link" for each in own),
            *(f"route replace {each} {on} src {own[0]}" for each in self.segments),
            *(f"route delete {each} {on}" for each in segments if each not in self.segments),
            *(f"address delete {each}/32 {on}" for each in addresses if each not in own),
        ]

    def rules(self) -> str:
        """A drop here is final. What is left is then judged by the appliance's own table.

        WireGuard vouches for a source address only on its own interface, so no other may bring one.
        """
        tunnel, segments = f'"{INTERFACE}"', f"{{ {', '.join(self.segments)} }}"
        own = f"{{ {', '.join(self.own.addresses)} }}"
        size = tcp_packet_bytes(self.plan.mtu) - _HEADERS
        clamp = f"tcp flags syn tcp option maxseg size > {size} tcp option maxseg size set {size}"
        return f"""{NO_RULES}add rule {PORT_CHAIN} udp dport {PORT} accept
table {TABLE} {{
    chain input {{
        type filter hook input priority filter - 1
        iifname {tunnel} goto from_peers
        iif lo ip saddr {own} accept
        ip saddr {segments} drop
        iif != lo ip daddr {own} drop
    }}
    chain from_peers {{
        ip daddr != {own} drop
        {clamp}
        ct direction reply accept
        ct state related accept
        icmp type echo-request accept
        tcp dport 443 accept
        drop
    }}
    chain output {{
        type filter hook output priority filter - 1
        oifname {tunnel} {clamp}
        oifname != {{ {tunnel}, "lo" }} ip daddr {segments} reject
    }}
    chain forward {{
        type filter hook forward priority filter - 1
        iifname {tunnel} drop
        oifname {tunnel} drop
    }}
}}
"""

    def tunnels(self) -> Tunnels:
        askers = {
            address: Asker(peer.estate, peer.id, peer.estate == self.own.estate)
            for peer in self.peers
            for address in peer.addresses
        }
        return Tunnels(self.own.addresses, askers)

    def fault(self, seen: Observed) -> str:
        """How the node differs from the plan, if it does."""
        peers = {peer.public_key: frozenset(peer.addresses) for peer in self.peers}
        link = seen.up, seen.mtu, seen.addresses, seen.routes
        own = self.own.addresses
        if (seen.public_key, seen.port) != (self.own.public_key, PORT):
            return "Its mesh interface had lost its key or its port."
        if seen.peers != peers:
            return "Its mesh peers were not those of the plan."
        if link != (True, self.plan.mtu, frozenset(own), dict.fromkeys(self.segments, own[0])):
            return "Its mesh interface was down, or had other addresses or routes than planned."
        return "" if seen.guarded else "Its firewall had lost the mesh's rules."


def in_both(one: Tunnels, other: Tunnels) -> Tunnels:
    """What holds throughout a change from one to the other."""
    askers = {at: each for at, each in one.askers.items() if other.askers.get(at) == each}
    return Tunnels([each for each in one.own if each in other.own], askers)
