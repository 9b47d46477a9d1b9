"""Turns HOST:SERIAL into a disk that can be pooled, or one that is."""

from collections.abc import Sequence
from typing import TypeVar

from moorage_cli.calls import with_api
from moorage_cli.lookup import cluster_named
from moorage_core.contracts.ceph import Drive
from moorage_core.contracts.common import ClusterId
from moorage_core.contracts.fleet import ClusterRef
from moorage_core.contracts.hci import (
    Candidate,
    Candidates,
    ChosenDisk,
    ClusterHci,
    HciDisk,
    HciHost,
)
from moorage_core.errors import Conflict, Invalid, NotFound, Unavailable

D = TypeVar("D", Drive, HciDisk)
H = TypeVar("H", Candidate, HciDisk, HciHost)
Choice = tuple[Candidate, Drive]


def cluster_id(cluster: str) -> ClusterId:
    return cluster_named(cluster).id


def hci_of(cluster: str) -> ClusterHci:
    request = ClusterRef(id=cluster_id(cluster))
    return with_api(lambda api: api.get_hci(request))


def enabled_hci_of(cluster: str) -> ClusterHci:
    if (now := hci_of(cluster)).state == "off":
        raise Conflict(f"{now.cluster} has no pooled storage. Begin with `moorage hci enable`.")
    return now


def candidates_of(cluster: ClusterId) -> Candidates:
    return with_api(lambda api: api.list_hci_candidates(ClusterRef(id=cluster)))


def is_eligible(drive: Drive) -> bool:
    return not drive.refusal and not drive.pool_disk_id


def choose(hosts: Sequence[Candidate], typed: Sequence[str], all_eligible: bool) -> list[Choice]:
    if typed and all_eligible:
        raise Invalid("Name disks or pass --all-eligible, and not both.")
    if all_eligible:
        hosts = list(map(_readable, hosts))
        return [(host, drive) for host in hosts for drive in host.drives if is_eligible(drive)]
    choices = []
    for text in typed:
        name, serial = _split(text)
        if not (named := on_host(hosts, name)):
            raise NotFound(f"The cluster has no host with the name or id {name!r}.")
        host = _readable(named[0])
        drive = _one(host.drives, serial, f"{host.host} has", "candidates")
        # One that is pooled may be named again, which is how interrupted work is resumed.
        if drive.refusal and not drive.pool_disk_id:
            raise Conflict(f"{host.host}:{serial} cannot be pooled. {drive.refusal}")
        if (host, drive) not in choices:
            choices.append((host, drive))
    return choices


def as_chosen(choices: Sequence[Choice]) -> list[ChosenDisk]:
    return [
        ChosenDisk(host_id=host.host_id, disk_id=drive.disk_id, serial=drive.serial)
        for host, drive in choices
    ]


def pooled_disk(now: ClusterHci, typed: str) -> HciDisk:
    for disk in now.disks:
        if str(disk.id) == typed.lower():
            return disk
    name, serial = _split(typed)
    return _one(on_host(now.disks, name), serial, f"On {name}, the pool has", "disks")


def on_host(items: Sequence[H], typed: str) -> list[H]:
    found = [each for each in items if each.host == typed] or [
        each for each in items if typed.lower() in (each.host.lower(), str(each.host_id))
    ]
    if len({each.host_id for each in found}) > 1:
        raise Conflict(f"More than one host is named {typed!r}. Use its id.")
    return found


def _readable(host: Candidate) -> Candidate:
    if host.problem:
        raise Unavailable(f"The disks of {host.host} are not known. {host.problem}")
    return host


def _split(typed: str) -> tuple[str, str]:
    host, _, serial = (part.strip() for part in typed.partition(":"))
    if not host or not serial:
        raise Invalid(f"Name a disk as HOST:SERIAL, such as host1:S4EWNX0N; not as {typed!r}.")
    return host, serial


def _one(disks: Sequence[D], typed: str, holder: str, listing: str) -> D:
    found = [each for each in disks if typed in (each.serial, each.disk_id)] or [
        each for each in disks if typed.lower() in (each.serial.lower(), each.disk_id.lower())
    ]
    if not found:
        raise NotFound(f"{holder} no disk with the serial {typed!r}. See `moorage hci {listing}`.")
    if len(found) > 1:
        ids = ", ".join(each.disk_id for each in found)
        raise Conflict(f"{holder} several disks with the serial {typed!r}. Use an id: {ids}.")
    return found[0]
