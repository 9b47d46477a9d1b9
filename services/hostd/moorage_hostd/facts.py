"""What this machine is, and how busy."""

import os
import re
import socket
import time
from contextlib import suppress
from pathlib import Path
from uuid import uuid4

import msgspec
from lxml import etree

from moorage_core import __version__, pool
from moorage_core.contracts.common import HostId
from moorage_core.contracts.host import HostFacts, HostLoad
from moorage_core.errors import Failed
from moorage_core.host_identity import read_boot_id
from moorage_core.state import StateFile
from moorage_hostd.hypervisor import Connection

_FEWEST_TICKS = 100


class Identity(msgspec.Struct):
    id: HostId


def load_host_id(state_dir: Path) -> HostId:
    file = StateFile(state_dir / "identity.json", Identity)
    identity = file.read()
    if identity is None:
        identity = Identity(HostId(uuid4()))
        file.write(identity)
    return identity.id


def read_facts(id: HostId, libvirtd: Connection) -> HostFacts:
    capabilities = etree.fromstring(libvirtd.getCapabilities())
    has_kvm = capabilities.find("guest/arch[@name='x86_64']/domain[@type='kvm']") is not None
    model = re.search(r"^model name\s*: (.*)$", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    qemu, library = _version(libvirtd.getVersion()), _version(libvirtd.getLibVersion())
    return HostFacts(
        id=id,
        hostname=socket.gethostname(),
        version=__version__,
        kernel=os.uname().release,
        hypervisor=f"QEMU {qemu}, libvirt {library}",
        accelerator="kvm" if has_kvm else "emulation",
        cpu_model=model[1] if model else "unknown",
        cpus=os.sysconf("SC_NPROCESSORS_ONLN"),
        memory_mib=_memory_mib()["MemTotal"],
        boot_id=read_boot_id(),
    )


def reserved_mib() -> int:
    """It changes as the pool gives this host more or less to do."""
    with suppress(Failed, OSError):
        if access := pool.access_file().read():
            return access.reserved_mib
    return 0


class LoadMeter:
    """CPU use is the average since the previous reading, and unknown at the first."""

    def __init__(self) -> None:
        self._ticks = cpu_ticks()
        self._cpu_percent: float | None = None

    def read(self) -> HostLoad:
        now = cpu_ticks()
        total, idle = now[0] - self._ticks[0], now[1] - self._ticks[1]
        if total >= _FEWEST_TICKS:
            self._ticks = now
            self._cpu_percent = round(min(100.0, max(0.0, 100 * (total - idle) / total)), 1)
        return HostLoad(
            cpu_percent=self._cpu_percent,
            memory_used_mib=memory_used_mib(),
            clock=int(time.time()),
            uptime_s=int(float(Path("/proc/uptime").read_text().split()[0])),
        )


def cpu_ticks() -> tuple[int, int]:
    """All ticks, and the idle ones. The guest columns are already counted in `user`."""
    with Path("/proc/stat").open() as stat:
        ticks = [int(word) for word in stat.readline().split()[1:9]]
    return sum(ticks), ticks[3] + ticks[4]


def memory_used_mib() -> int:
    memory = _memory_mib()
    return memory["MemTotal"] - memory["MemAvailable"]


def _memory_mib() -> dict[str, int]:
    found = re.findall(r"^(Mem\w+):\s+(\d+) kB", Path("/proc/meminfo").read_text(), re.MULTILINE)
    return {name: int(kib) // 1024 for name, kib in found}


def _version(number: int) -> str:
    return f"{number // 1_000_000}.{number // 1000 % 1000}.{number % 1000}"
