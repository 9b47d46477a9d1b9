"""Reads Ceph's maps, and judges what is safe by them. No I/O."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Any, Literal
from uuid import UUID

from moorage_core.contracts.ceph import MonitorReport, PoolDiskId, SiteId
from moorage_core.contracts.common import HostId

Json = dict[str, Any]
Shape = Literal["hosts", "pair", "sites"]

RULES: dict[Shape, int] = {"hosts": 0, "pair": 1, "sites": 2}
# Stretch mode takes replicated pools only, and itself sets each to four copies.
COPIES: dict[Shape, int] = {"hosts": 3, "pair": 4, "sites": 4}
WEIGHT_OF_A_TIB = 0x10000


@dataclass(frozen=True)
class Osd:
    """`weight` is CRUSH's own whole number. One that is not placed yet has no `host`."""

    number: int
    id: PoolDiskId
    up: bool
    counted: bool
    host: HostId | None
    weight: int

    @property
    def name(self) -> str:
        return f"osd.{self.number}"

    @property
    def draining(self) -> bool:
        return self.host is not None and self.weight == 0


@dataclass(frozen=True)
class Layout:
    """`hosts` gives each host's site. `parts` are the RADOS pools, by name."""

    osds: list[Osd]
    hosts: dict[HostId, SiteId | None]
    sites: set[SiteId]
    parts: dict[str, Json]
    stretched: bool

    @property
    def shape(self) -> Shape | None:
        if self.stretched:
            return "sites"
        if "disks" not in self.parts:
            return None
        # The rule of `sites` comes some time before stretch mode does.
        return "pair" if self.parts["disks"]["crush_rule"] == RULES["pair"] else "hosts"

    def find(self, id: PoolDiskId) -> Osd | None:
        return next((each for each in self.osds if each.id == id), None)


def read_layout(osd_map: Json, crush: Json) -> Layout:
    def buckets(kind: str) -> Iterable[tuple[UUID, Json]]:
        for each in crush["buckets"]:
            if each["type_name"] == kind and "~" not in each["name"]:
                yield UUID(each["name"]), each

    site_of = {i["id"]: SiteId(id) for id, each in buckets("datacenter") for i in each["items"]}
    places: dict[int, tuple[HostId | None, int]] = {
        i["id"]: (HostId(id), i["weight"]) for id, each in buckets("host") for i in each["items"]
    }
    return Layout(
        osds=[
            Osd(
                each["osd"],
                PoolDiskId(UUID(each["uuid"])),
                bool(each["up"]),
                bool(each["in"]),
                *places.get(each["osd"], (None, 0)),
            )
            for each in osd_map["osds"]
        ],
        hosts={HostId(id): site_of.get(each["id"]) for id, each in buckets("host")},
        sites={SiteId(id) for id, _ in buckets("datacenter")},
        parts={each["pool_name"]: each for each in osd_map["pools"]},
        stretched=osd_map["stretch_mode"]["stretch_mode_enabled"],
    )


def read_monitors(monitor_map: Json, quorum: Collection[str]) -> list[MonitorReport]:
    monitors = []
    for each in monitor_map["mons"]:
        site = each["crush_location"].strip("{}").partition("=")[2]
        monitors.append(
            MonitorReport(
                node_id=HostId(UUID(each["name"])),
                address=bare_address(each["public_addrs"]["addrvec"][0]["addr"]),
                in_quorum=each["name"] in quorum,
                site_id=SiteId(UUID(site)) if site else None,
            )
        )
    return monitors


def bare_address(endpoint: str) -> str:
    return endpoint.rpartition(":")[0].strip("[]")


def weight_of(size_mib: int) -> int:
    return max(1, size_mib * WEIGHT_OF_A_TIB // 2**20)


def quorum_without(monitors: Collection[MonitorReport], stopped: Collection[HostId]) -> bool:
    left = sum(each.in_quorum and each.node_id not in stopped for each in monitors)
    return 2 * left > len(monitors)


def holds_all_copies(layout: Layout, shape: Shape, without: Osd | None = None) -> bool:
    """Whether the disks that take data are spread as the shape needs."""
    takers = [each.host for each in layout.osds if each.weight and each != without]
    hosts = [each for each in layout.hosts if each in takers]
    if shape == "hosts":
        return len(hosts) >= COPIES[shape]
    if shape == "pair":
        return sum(takers.count(each) >= 2 for each in hosts) >= 2
    sites = [layout.hosts[each] for each in hosts]
    return sum(sites.count(each) >= 2 for each in layout.sites) == 2


def is_active(state: str) -> bool:
    words = state.split("+")
    return "active" in words and "stale" not in words


def is_readable_without(shares: Iterable[Json], osd: Osd) -> bool:
    """A share that still names the disk has not been heard from since the disk stopped."""
    return all(
        is_active(each["state"])
        and "unfound" not in each["state"]
        and osd.number not in each["acting"]
        for each in shares
    )
