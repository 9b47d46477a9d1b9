"""The host's id, which hostd makes and keeps, where the host's other units can read it."""

from pathlib import Path

from moorage_core.contracts.common import HostId
from moorage_core.state import StateFile

_PUBLISHED = StateFile(Path("/run/moorage-hostd/host-id.json"), HostId, mode=0o644)


def publish_host_id(id: HostId) -> None:
    _PUBLISHED.write(id)
    _PUBLISHED.path.chmod(_PUBLISHED.mode)  # hostd's mask would hide it from applianced.


def published_host_id() -> HostId | None:
    return _PUBLISHED.read()


def read_boot_id() -> str:
    return Path("/proc/sys/kernel/random/boot_id").read_text().strip()
