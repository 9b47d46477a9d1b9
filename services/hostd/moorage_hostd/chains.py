"""What this host remembers of a VM's last backup in each repository, to read only changes next.

It is never needed to restore, and losing it costs one full backup. These calls block.
"""

import shutil
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec.structs import replace

from moorage_core.contracts.common import VmId
from moorage_core.contracts.restore_points import FullReason
from moorage_core.errors import Failed
from moorage_core.state import StateFile

FOLDER = Path("/var/lib/moorage/hostd/chains")
MAX_CHAINS = 4
# On the pool a mark takes ever more room, so one that is out of use is given up.
_LAPSES_AFTER_S = 60 * 86400


class Link(msgspec.Struct, frozen=True):
    path: str
    size_bytes: int
    stamps: bytes


class Chain(msgspec.Struct, frozen=True):
    """`mark` names what records each disk's changes since `point_id`: see `marks.py`."""

    point_id: str
    mark: str
    disks: dict[str, Link]
    broken: FullReason | None = None


class Seen(msgspec.Struct, frozen=True):
    """A disk as it is now. `marks` says of each whether it can be trusted."""

    path: Path
    size_bytes: int
    marks: dict[str, bool]


def why_full(chain: Chain, disks: Mapping[str, Seen]) -> FullReason | None:
    if chain.broken:
        return chain.broken
    for device, now in disks.items():
        if (then := chain.disks.get(device)) is None:
            return "disks"
        if then.path != str(now.path):
            return "moved"
        if then.size_bytes != now.size_bytes:
            return "resized"
    return None if all(each.marks.get(chain.mark) for each in disks.values()) else "crashed"


def read_chains(vm: VmId) -> dict[str, Chain]:
    """By repository, the least recently used first."""
    found = {}
    for path in sorted((FOLDER / str(vm)).glob("*.json"), key=lambda each: each.stat().st_mtime_ns):
        with suppress(Failed):
            if chain := StateFile(path, Chain).read():
                lapsed = time.time() - path.stat().st_mtime > _LAPSES_AFTER_S
                found[path.stem] = replace(chain, mark="", broken="disks") if lapsed else chain
    return found


def keep_chain(vm: VmId, repository: str, chain: Chain) -> None:
    """Each costs a bitmap or a snapshot, so those of repositories that fell out of use go."""
    (FOLDER / str(vm)).mkdir(0o700, parents=True, exist_ok=True)
    _file(vm, repository).write(chain)
    for unused in [*read_chains(vm)][:-MAX_CHAINS]:
        _file(vm, unused).remove()


def break_chains(vm: VmId, why: FullReason) -> None:
    for repository, chain in read_chains(vm).items():
        _file(vm, repository).write(replace(chain, broken=why))


def forget_chains(vm: VmId) -> None:
    """Once it is elsewhere, this host cannot know what is done to its disks."""
    with suppress(FileNotFoundError):
        shutil.rmtree(FOLDER / str(vm))


def _file(vm: VmId, repository: str) -> StateFile[Chain]:
    return StateFile(FOLDER / str(vm) / f"{repository}.json", Chain)
