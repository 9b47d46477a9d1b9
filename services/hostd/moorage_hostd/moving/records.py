"""What a host keeps of each move until it is settled, whatever restarts meanwhile."""

from pathlib import Path
from typing import Generic, TypeVar

import msgspec

from moorage_core.contracts.common import DatastoreId, HostId, MoveId, VmId
from moorage_core.contracts.moves import Verdict
from moorage_core.state import StateFile
from moorage_hostd.own_disk import on_own_disk


class _Move(msgspec.Struct, frozen=True, kw_only=True):
    """`resume` says that the guest should be running when all is over."""

    id: MoveId
    vm_id: VmId
    name: str
    datastore_id: DatastoreId
    resume: bool = False
    verdict: Verdict | None = None


class Departure(_Move, frozen=True, kw_only=True):
    """With `copied`, the destination has a folder of its own."""

    peer_id: HostId
    ticket: str
    live: bool
    copied: bool = False


class Arrival(_Move, frozen=True, kw_only=True):
    """`definition` is there once the source has offered the VM.

    `abandoned` says that the verdict `left` is this host's own guess, as the source had died.
    """

    peer_id: HostId
    ticket: str
    copy: bool
    networks: dict[str, str]
    definition: str = ""
    abandoned: bool = False


class Transfer(_Move, frozen=True, kw_only=True):
    """To another datastore of this host."""

    target_id: DatastoreId


R = TypeVar("R", Departure, Arrival, Transfer)


class Records(Generic[R]):
    def __init__(self, folder: Path, kind: type[R]) -> None:
        folder.mkdir(mode=0o700, exist_ok=True)
        self._folder = folder
        self._kind: type[R] = kind
        stored = (StateFile(path, kind).read() for path in folder.glob("*.json"))
        self.all: dict[MoveId, R] = {each.id: each for each in stored if each}

    async def keep(self, record: R) -> R:
        await on_own_disk(self._file(record.id).write, record)
        self.all[record.id] = record
        return record

    async def drop(self, id: MoveId) -> None:
        await on_own_disk(self._file(id).remove)
        self.all.pop(id, None)

    def _file(self, id: MoveId) -> StateFile[R]:
        return StateFile(self._folder / f"{id}.json", self._kind)
