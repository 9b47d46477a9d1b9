"""Which VMs have their memory on a datastore. It is kept on the host, and read from memory."""

import logging
from pathlib import Path
from uuid import UUID

import msgspec

from moorage_core.contracts.common import VmId
from moorage_core.errors import Failed
from moorage_core.state import StateFile
from moorage_hostd.own_disk import on_own_disk

log = logging.getLogger(__name__)


class Suspension(msgspec.Struct, frozen=True):
    """libvirt would otherwise take `definition` from the memory file, which others can write.

    `disk_times` are the disks' modification times, noted once the memory is known to be whole.
    """

    definition: str
    had_agent: bool
    disk_times: list[int] | None = None


class Suspensions:
    def __init__(self, state_dir: Path) -> None:
        self._folder = state_dir / "suspended"
        self._folder.mkdir(exist_ok=True)
        self._all: dict[VmId, Suspension] = {}
        for path in self._folder.glob("*.json"):
            try:
                if found := StateFile(path, Suspension).read():
                    self._all[VmId(UUID(path.stem))] = found
            except Failed as error:
                log.error("A suspended VM counts as stopped: %s", error)

    def find(self, id: VmId) -> Suspension | None:
        return self._all.get(id)

    def unfinished(self) -> list[VmId]:
        return [id for id, each in self._all.items() if each.disk_times is None]

    def holds_memory_of(self, id: VmId, stopped_by_saving: bool) -> bool:
        """For a VM with no process. libvirt knows why it stopped only until libvirt restarts."""
        found = self._all.get(id)
        return found is not None and (stopped_by_saving or found.disk_times is not None)

    async def keep(self, id: VmId, suspension: Suspension) -> None:
        await on_own_disk(self._file(id).write, suspension)
        self._all[id] = suspension

    async def forget(self, id: VmId) -> None:
        await on_own_disk(self._file(id).remove)
        self._all.pop(id, None)

    def _file(self, id: VmId) -> StateFile[Suspension]:
        return StateFile(self._folder / f"{id}.json", Suspension)
