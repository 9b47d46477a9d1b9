"""The WireGuard mesh."""

from ipaddress import IPv4Network
from typing import Annotated, Literal
from uuid import UUID

from msgspec import Meta, field

from moorage_core.contracts.common import EstateId, Record, Request, Text

INTERFACE = "moorage0"
PORT = 51820
DEFAULT_BASE = "10.43.0.0/16"
DEFAULT_MTU = 1420
MAX_NODES = 254
MAX_PEERS = 4000
MAX_TARGETS = 256
KEY_PATTERN = r"^[A-Za-z0-9+/]{42}[AEIMQUYcgkosw048]=$(?!\n)"

_OCTET = r"(25[0-5]|2[0-4][0-9]|1[0-9][0-9]|[1-9]?[0-9])"
Address = Annotated[
    str, Meta(pattern=rf"^{_OCTET}(\.{_OCTET}){{3}}$(?!\n)", description="an IPv4 address")
]
Mtu = Annotated[int, Meta(ge=576, le=8920, description="from 576 to 8920 bytes")]
MemberState = Literal["joining", "joined", "leaving", "failed", "unknown"]
Check = Literal[
    "answers", "link", "gateway", "dns", "time", "clock", "certificate", "management", "mesh"
]
Outcome = Literal["passed", "failed", "skipped"]
Driver = Literal["kernel", "wireguard-go"]


def segment_of(address: str) -> str:
    """The /24 that holds a node's address. Each estate has its own."""
    return f"{address.rpartition('.')[0]}.0/24"


def base_of(segment: str) -> str:
    return str(IPv4Network(segment).supernet(new_prefix=16))


def tcp_packet_bytes(mtu: int) -> int:
    """TCP is clamped to a size that nearly every path carries, even one that drops in silence."""
    return min(mtu, 1280)


# What estates tell each other.


class MeshNode(Record, frozen=True, kw_only=True):
    """It has two `addresses` while its estate renumbers. The first is the one to call."""

    id: UUID
    addresses: list[str]
    public_key: str
    endpoint: str


class MeshCard(Record, frozen=True, kw_only=True):
    """A claim, of which the reader admits what it can. No address in it is called unchecked.

    `segments` are the writer's, the one to call first, and it is giving up `leaving`. Its other
    estates hold those that are `taken`. `routed` are the reader's segments as the writer's nodes
    have them, out of those that it has `heard` of. It is unknown while its nodes are being told.
    """

    nodes: list[MeshNode] = field(default_factory=list)
    segments: list[str] = field(default_factory=list)
    leaving: str | None = None
    taken: list[str] = field(default_factory=list)
    heard: list[str] = field(default_factory=list)
    routed: list[str] | None = None


# What a controller asks of a node.


class MeshFacts(Record, frozen=True, kw_only=True):
    interface: str = INTERFACE
    port: int = PORT


class MeshPeer(Request, frozen=True, kw_only=True):
    """With no `endpoint`, it is known from where its own packets come."""

    estate: EstateId
    id: UUID
    public_key: Annotated[str, Meta(pattern=KEY_PATTERN, description="a WireGuard public key")]
    addresses: Annotated[
        list[Address], Meta(min_length=1, max_length=2, description="one or two IPv4 addresses")
    ]
    endpoint: Annotated[
        str,
        Meta(
            pattern=r"^(([0-9.]{7,15}|\[[0-9a-f:.]{2,45}\]):[0-9]{1,5})?$(?!\n)",
            description="an IP address and a port",
        ),
    ] = ""


class MeshPlan(Request, frozen=True, kw_only=True):
    """Every node of an estate gets the same, and finds itself among the `peers` by its key."""

    digest: Text
    mtu: Mtu
    peers: Annotated[list[MeshPeer], Meta(max_length=MAX_PEERS, description="at most 4,000 peers")]


class TunnelStatus(Record, frozen=True, kw_only=True):
    """`digest` is that of the plan in force. A `fault` is kept until a plan is next sent.

    `heard` counts the peers that shook hands lately. `draining` counts the connections on the
    node's second address.
    """

    public_key: str
    digest: str = ""
    driver: Driver | None = None
    peers: int = 0
    heard: int = 0
    draining: int = 0
    fault: str = ""


class Echo(Request, frozen=True, kw_only=True):
    padding: Annotated[str, Meta(max_length=16384, description="at most 16,384 characters")]


class ProbePaths(Request, frozen=True, kw_only=True):
    addresses: Annotated[
        list[Text], Meta(max_length=MAX_TARGETS, description="at most 256 IP addresses")
    ]


class ProbedPath(Record, frozen=True, kw_only=True):
    """Of packets up to `mtu` bytes, `works` is the largest that came back, or 0.

    `failure` says why there was no connection to the HTTPS port.
    """

    mtu: int
    works: int
    failure: str = ""


class ProbedPaths(Record, frozen=True, kw_only=True):
    """In the order that was asked."""

    items: list[ProbedPath]


# The public API.


class EnableMesh(Request, frozen=True, kw_only=True):
    """What is left out stays as it is. Another `base` renumbers the estate."""

    base: Text | None = None
    mtu: Mtu | None = None


class SetMeshEndpoint(Request, frozen=True, kw_only=True):
    """Where other estates send this node's packets. With none, to its own address."""

    id: UUID
    endpoint: Text = ""


class MeshMember(Record, frozen=True, kw_only=True):
    """`tunnel` is its last answer, and absent if it gave none to the last question.

    `calls` is the way by which the controller now reaches a host.
    """

    id: UUID
    name: str
    kind: Literal["controller", "host"]
    addresses: list[str]
    endpoint: str
    public_endpoint: str
    state: MemberState
    tunnel: TunnelStatus | None = None
    calls: Literal["mesh", "https"] | None = None
    problem: str = ""


class MeshEstate(Record, frozen=True, kw_only=True):
    """What was admitted of its card. The `problem` says why that is not all."""

    id: EstateId
    name: str
    segments: list[str]
    nodes: int
    problem: str = ""


class MeshStatus(Record, frozen=True, kw_only=True):
    """It is `on` if it is `enabled`, or if a joined estate has agreed on it."""

    on: bool
    enabled: bool
    base: str
    mtu: int
    segments: list[str]
    renumbering: str
    nodes: list[MeshMember]
    estates: list[MeshEstate]


class DoctorFinding(Record, frozen=True, kw_only=True):
    node: str
    check: Check
    outcome: Outcome
    detail: str


class Diagnosis(Record, frozen=True, kw_only=True):
    """`pairs` counts the paths that were tried, from one node to another."""

    findings: list[DoctorFinding]
    pairs: int
