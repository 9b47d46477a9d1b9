"""Measures the host and its VMs every ten seconds. The figures are kept in memory alone."""

import asyncio
import os
import re
import time
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

import libvirt

from moorage_core.api.operation import Deadline
from moorage_core.contracts.common import DatastoreId, VmId
from moorage_core.contracts.host import HostVm
from moorage_core.contracts.monitoring import (
    LatestSamples,
    ReadLatestSamples,
    ReadSamples,
    ReadVmSamples,
    Samples,
)
from moorage_core.errors import MoorageError
from moorage_hostd.datastore import Datastore
from moorage_hostd.datastores import Datastores
from moorage_hostd.facts import cpu_ticks, memory_used_mib
from moorage_hostd.hypervisor import Connection, Hypervisor
from moorage_hostd.series import INTERVAL_S, Reading, Series
from moorage_hostd.vm_watch import VmWatch

_SECTOR_BYTES = 512
_STATS = (
    libvirt.VIR_DOMAIN_STATS_CPU_TOTAL
    | libvirt.VIR_DOMAIN_STATS_BALLOON
    | libvirt.VIR_DOMAIN_STATS_INTERFACE
)


class Sampling:
    def __init__(self, watch: VmWatch, datastores: Datastores, hypervisor: Hypervisor) -> None:
        self._watch = watch
        self._datastores = datastores
        self._hypervisor = hypervisor
        self._host = Series()
        self._vms: dict[VmId, Series] = {}
        self._in_libvirt: set[DatastoreId | None] = set()

    async def of_host(self, request: ReadSamples) -> Samples:
        return self._host.read(request.span, int(time.time()))

    async def of_vm(self, request: ReadVmSamples) -> Samples:
        self._watch.get(request.id)
        return self._vms.get(request.id, Series()).read(request.span, int(time.time()))

    async def latest(self, request: ReadLatestSamples) -> LatestSamples:
        now = int(time.time())
        return LatestSamples(
            vms=[series.latest(id, request.count, now) for id, series in self._vms.items()]
        )

    async def run(self) -> NoReturn:
        while True:
            with suppress(OSError):  # A device went away as it was read.
                self._host.add(_read_host())
            known = self._watch.ledger.vms
            self._vms = {id: series for id, series in self._vms.items() if id in known}
            by_home: dict[Datastore | None, list[HostVm]] = {}
            for vm in known.values():
                if vm.state in ("running", "paused"):
                    by_home.setdefault(self._datastores.home_of(vm), []).append(vm)
            readings = (self._read_vms(home, vms) for home, vms in by_home.items())
            await asyncio.gather(asyncio.sleep(INTERVAL_S), *readings)

    async def _read_vms(self, home: Datastore | None, vms: list[HostVm]) -> None:
        """A datastore that hangs holds one thread, and leaves a gap for its own VMs alone."""
        key = home.attachment.id if home else None
        if key in self._in_libvirt or (home and home.status.state != "ready"):
            return

        def read(libvirtd: Connection) -> None:
            self._in_libvirt.add(key)
            try:
                for vm in vms:
                    if reading := _read_vm(libvirtd, vm):
                        found.append((vm.id, reading))
            finally:
                self._in_libvirt.discard(key)

        found: list[tuple[VmId, Reading]] = []
        with suppress(MoorageError):
            await (home.vm_reads if home else self._hypervisor).call(read, Deadline.POLL)
        for id, reading in found.copy():
            self._vms.setdefault(id, Series()).add(reading)


def _read_vm(libvirtd: Connection, vm: HostVm) -> Reading | None:
    """`None` for one that has just stopped, or is busy with a job."""
    try:
        domain = libvirtd.lookupByUUID(vm.id.bytes)
        at_once = libvirt.VIR_CONNECT_GET_ALL_DOMAINS_STATS_NOWAIT
        ((_, stats),) = libvirtd.domainListGetStats([domain], _STATS, at_once)
        if not {"cpu.time", "balloon.rss"} <= stats.keys():
            return None
        # With the other statistics, QEMU would look at each file, and a hung ISO stop the guest.
        _, read, _, written, _ = domain.blockStats("")
    except (libvirt.libvirtError, ValueError):
        return None
    received, sent = (
        sum(value for name, value in stats.items() if re.fullmatch(rf"net.*{way}\.bytes", name))
        for way in ("rx", "tx")
    )
    counts, cpu_s = (read, written, received, sent), stats["cpu.time"] / 1e9
    memory_mib = stats["balloon.rss"] // 1024
    return Reading(time.monotonic(), int(time.time()), cpu_s, vm.vcpus, memory_mib, counts)


def _read_host() -> Reading:
    """Only real disks and NICs count, or what passes a bridge or a mapper would count twice."""
    disks = [each.parent / "stat" for each in Path("/sys/block").glob("*/device")]
    stats = [list(map(int, each.read_text().split())) for each in disks]
    nics = [each for each in Path("/sys/class/net").iterdir() if _is_uplink(each)]
    received, sent = (
        sum(int((nic / "statistics" / name).read_text()) for nic in nics)
        for name in ("rx_bytes", "tx_bytes")
    )
    read, written = (_SECTOR_BYTES * sum(each[column] for each in stats) for column in (2, 6))
    total, idle = cpu_ticks()
    return Reading(
        time.monotonic(),
        int(time.time()),
        (total - idle) / os.sysconf("SC_CLK_TCK"),
        os.sysconf("SC_NPROCESSORS_ONLN"),
        memory_used_mib(),
        (read, written, received, sent),
    )


def _is_uplink(nic: Path) -> bool:
    derived = any(any(nic.glob(sign)) for sign in ("bridge", "tun_flags", "lower_*"))
    return nic.is_dir() and nic.name != "lo" and not derived
