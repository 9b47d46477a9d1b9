"""Ways in by a DNS name: a host's node door, and a controller's front door."""

from datetime import datetime
from typing import Annotated, Literal
from uuid import UUID

from msgspec import Meta, field

from moorage_core.contracts.certificates import AcmeServer, Pem
from moorage_core.contracts.common import EstateId, HostId, Password, Record, Request, Text

DOOR_PORT = 8443
MAX_ADMITTED = 8192

TsigAlgorithm = Literal["hmac-sha256", "hmac-sha384", "hmac-sha512"]
Port = Annotated[int, Meta(ge=1, le=65535, description="a port from 1 to 65535")]


class Rfc2136(Request, frozen=True, kw_only=True):
    """The zone's primary server, and the TSIG key that may update it."""

    server: Text
    port: Port = 53
    key_name: Text
    algorithm: TsigAlgorithm = "hmac-sha256"


class Cloudflare(Request, frozen=True, kw_only=True):
    zone_id: Annotated[
        str, Meta(pattern=r"^[0-9a-f]{32}$(?!\n)", description="32 hexadecimal digits")
    ]


class ZoneSettings(Request, frozen=True, kw_only=True):
    """It has one provider. `acme` certifies its doors, `propagation_s` after a proof is written."""

    name: Text
    rfc2136: Rfc2136 | None = None
    cloudflare: Cloudflare | None = None
    acme: AcmeServer
    propagation_s: Annotated[int, Meta(ge=0, le=300, description="from 0 to 300 seconds")] = 30


class SetZone(Request, frozen=True, kw_only=True):
    """`secret` is the TSIG key in base64, or the API token. It is kept if the provider is."""

    zone: ZoneSettings
    secret: Password | None = None


class ZoneRef(Request, frozen=True, kw_only=True):
    name: Text


class OpenNodeDoor(Request, frozen=True, kw_only=True):
    """`name` is pointed at `address`, which is by default the one that the host was paired at."""

    id: HostId
    name: Text
    address: Text | None = None


class FrontDoorTiming(Request, frozen=True, kw_only=True):
    """How long the owner must be silent, then answer again, and how long a claim lasts."""

    takeover_s: Annotated[int, Meta(ge=10, le=3600, description="from 10 to 3600 seconds")] = 180
    hand_back_s: Annotated[int, Meta(ge=5, le=3600, description="from 5 to 3600 seconds")] = 120
    lapse_s: Annotated[int, Meta(ge=60, le=86400, description="from 60 to 86400 seconds")] = 600


class FrontDoorSettings(Request, frozen=True, kw_only=True):
    """`address` is the IP address at which people reach this controller."""

    name: Text
    address: Text
    timing: FrontDoorTiming = field(default_factory=FrontDoorTiming)


class StandInRef(Request, frozen=True, kw_only=True):
    id: EstateId


class ShareFrontDoor(StandInRef, frozen=True, kw_only=True):
    """That estate gets the zone's credentials, and everyone's roles.

    With `verifiers`, it also gets password hashes and the keys of second factors.
    """

    verifiers: bool = False


class StandIn(StandInRef, frozen=True, kw_only=True):
    """`name` is the one that is offered. `address` is where people reach this controller."""

    name: Text
    address: Text


class NodeDoor(Record, frozen=True, kw_only=True):
    """`state` is `unknown` until the host has answered, and whenever it does not."""

    id: HostId
    host: str
    name: str
    address: str
    state: Literal["open", "closing", "unknown"]
    admits: int
    valid_until: datetime | None
    problem: str


class Pointing(Record, frozen=True, kw_only=True):
    """What the zone's provider last answered. `holder` names the estate whose claim lives."""

    addresses: list[str]
    holder: str | None


class FrontDoorShare(Record, frozen=True, kw_only=True):
    """`ready` is that estate's own word, that it has agreed and has its certificate."""

    id: EstateId
    estate: str
    verifiers: bool
    ready: bool


class FrontDoor(Record, frozen=True, kw_only=True):
    """`pointing` is null while the zone cannot be read."""

    settings: FrontDoorSettings
    pointing: Pointing | None
    valid_until: datetime | None
    shares: list[FrontDoorShare]
    problem: str


class OwnerProbes(Record, frozen=True, kw_only=True):
    """`for_s` is how long either has answered, or both have failed."""

    direct: bool
    through_hosts: bool
    for_s: int


class OfferedDoor(Record, frozen=True, kw_only=True):
    """Another estate's front door. It has an `address` once this one has agreed to stand in."""

    id: EstateId
    estate: str
    name: str
    state: Literal["offered", "preparing", "ready", "standing-in"]
    timing: FrontDoorTiming
    address: str | None = None
    probes: OwnerProbes | None = None
    pointing: Pointing | None = None
    valid_until: datetime | None = None
    problem: str = ""


class Doors(Record, frozen=True, kw_only=True):
    zones: list[ZoneSettings]
    nodes: list[NodeDoor]
    front: FrontDoor | None
    offered: list[OfferedDoor]


# What estates tell each other.


class DoorsCard(Record, frozen=True, kw_only=True):
    """`issuers` signed the doors of `nodes`. The rest is said to the estate that it is for.

    `offers` withdraws the front door even while the mesh brings no new bundle.
    """

    nodes: Annotated[dict[UUID, Text], Meta(max_length=1024)] = field(default_factory=dict)
    issuers: Pem = ""
    stands_in: bool = False
    offers: bool = False


class ControllerHeard(Record, frozen=True, kw_only=True):
    """How long ago a host was last polled, by its own clock. Null if not since it started."""

    ago_s: float | None


# What the controller asks of a host.


class DoorName(Request, frozen=True, kw_only=True):
    name: Text


class DoorChain(DoorName, frozen=True, kw_only=True):
    pem: Pem


class AdmitToDoor(Request, frozen=True, kw_only=True):
    addresses: Annotated[list[Text], Meta(max_length=MAX_ADMITTED)]
