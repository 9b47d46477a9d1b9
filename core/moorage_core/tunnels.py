"""Who asks through the mesh. meshd writes the list, and bridged reads it for each request."""

from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING
from uuid import UUID

import msgspec

from moorage_core.contracts.common import EstateId
from moorage_core.state import StateFile

if TYPE_CHECKING:
    from aiohttp import web


class Asker(msgspec.Struct, frozen=True):
    """`own` is true of a node of this estate. A controller's `node` is its estate's id."""

    estate: EstateId
    node: UUID
    own: bool


class Tunnels(msgspec.Struct, frozen=True):
    """An address is listed only while the firewall takes it from its peer's tunnel alone."""

    own: list[str] = []
    askers: dict[str, Asker] = {}


TUNNELS = StateFile(Path("/run/moorage-meshd/tunnels.json"), Tunnels, mode=0o644)


def asker_of(http: "web.BaseRequest") -> Asker | None:
    """None for a request from loopback, or from outside the mesh."""
    try:
        written = TUNNELS.path.stat()
    except FileNotFoundError:
        return None
    tunnels = _read(written.st_ino, written.st_mtime_ns, written.st_size)
    here, there = (
        http.get_extra_info(end, ("",))[0].removeprefix("::ffff:")
        for end in ("sockname", "peername")
    )
    return tunnels.askers.get(there) if here in tunnels.own else None


@lru_cache(maxsize=1)
def _read(*_version: int) -> Tunnels:
    return TUNNELS.read() or Tunnels()
