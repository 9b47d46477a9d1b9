"""A VM's UEFI variables and TPM state: used on the host's own disk, and mirrored to its folder.

libvirt neither saves nor migrates a TPM whose state is on shared storage unless swtpm is newer than
Debian's, and it cannot move either file while the VM runs. So the working copy has one path on
every host. It is the truth while the VM is defined here, and the folder's is for whoever is next.
"""

import shutil
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

from moorage_core.concurrency import Locks
from moorage_core.contracts.common import VmId
from moorage_core.contracts.host import HostVm
from moorage_core.state import sync_path, write_atomically
from moorage_hostd.datastores import Datastores
from moorage_hostd.layout import SHARED_MODE, vm_tpm, vm_variables, working_firmware
from moorage_hostd.own_disk import on_own_disk
from moorage_hostd.ownership import require_held
from moorage_hostd.tending import keep_tending
from moorage_hostd.vm_record import read_small_file
from moorage_hostd.vm_watch import VmWatch

# What the guest wrote in the last interval is lost with its host.
_MIRROR_INTERVAL_S = 0.25


def copy_firmware_state(vm: VmId, source: Path, target: Path) -> None:
    _write(vm, target, _read(vm, source))


def read_working_copy(vm: VmId) -> dict[str, bytes]:
    return _read(vm, working_firmware(vm))


def write_working_copy(vm: VmId, states: dict[str, bytes]) -> None:
    discard_working_copy(vm)
    if states:
        draft = _draft(vm)
        draft.mkdir()
        _write(vm, draft, states)
        sync_path(draft.rename(working_firmware(vm)).parent)


def discard_working_copy(vm: VmId) -> None:
    """By a rename, since half of one would be mirrored as the loss of the other half."""
    with suppress(FileNotFoundError):
        shutil.rmtree(_draft(vm))
    with suppress(FileNotFoundError):
        draft = working_firmware(vm).rename(_draft(vm))
        sync_path(draft.parent)
        shutil.rmtree(draft)


def has_firmware_state(vm: HostVm) -> bool:
    return vm.firmware == "uefi" or vm.tpm


class Firmware:
    def __init__(self, watch: VmWatch, datastores: Datastores) -> None:
        self._watch = watch
        self._datastores = datastores
        self._copying = Locks()
        self._mirrored: dict[VmId, list[int]] = {}

    async def sync(self, vm: HostVm) -> None:
        """Makes the two equal. Callers hold the VM's lock."""
        home = self._datastores.home_of(vm)
        if home and has_firmware_state(vm):
            if working_firmware(vm.id).exists():
                await self._mirror(vm)
            else:
                await home.files.run(
                    lambda: _take_working_copy(vm.id, home.layout.vm_folder(vm.id))
                )

    async def discard(self, id: VmId) -> None:
        async with self._copying.of(id):
            await on_own_disk(discard_working_copy, id)

    async def keep_mirroring(self) -> NoReturn:
        def changed() -> list[VmId]:
            vms = self._watch.ledger.vms
            self._mirrored = {id: at for id, at in self._mirrored.items() if id in vms}
            having = (vm.id for vm in vms.values() if has_firmware_state(vm))
            return [id for id in having if _written_at(id) not in ([], self._mirrored.get(id))]

        async def mirror(id: VmId) -> None:
            if (vm := self._watch.ledger.vms.get(id)) and not self._copying.of(id).locked():
                await self._mirror(vm)

        failure = "The firmware state in the folder of {} is behind"
        await keep_tending(changed, mirror, _MIRROR_INTERVAL_S, failure)

    async def _mirror(self, vm: HostVm) -> None:
        async with self._copying.of(vm.id):
            home, working = self._datastores.home_of(vm), working_firmware(vm.id)
            if home and (written_at := _written_at(vm.id)):
                await home.require_ready()
                await require_held(home, vm)
                folder = home.layout.vm_folder(vm.id)
                await home.files.run(lambda: copy_firmware_state(vm.id, working, folder))
                self._mirrored[vm.id] = written_at


def _take_working_copy(vm: VmId, folder: Path) -> None:
    write_working_copy(vm, _read(vm, folder))
    working_firmware(vm).mkdir(exist_ok=True)


def _read(vm: VmId, folder: Path) -> dict[str, bytes]:
    states = {}
    for file in _files(vm, folder):
        state = read_small_file(file)
        while state != (again := read_small_file(file)):  # The guest was writing it.
            state = again
        if state is not None:
            states[file.name] = state
    return states


def _write(vm: VmId, folder: Path, states: dict[str, bytes]) -> None:
    """A TPM that had no state yet has none afterwards."""
    for file in _files(vm, folder):
        if file.name not in states:
            file.unlink(missing_ok=True)
        elif states[file.name] != read_small_file(file):
            write_atomically(file, states[file.name], mode=SHARED_MODE)


def _files(vm: VmId, folder: Path) -> tuple[Path, Path]:
    return vm_variables(folder), vm_tpm(folder, vm)


def _draft(vm: VmId) -> Path:
    return working_firmware(vm).with_suffix(".draft")


def _written_at(vm: VmId) -> list[int]:
    times = []
    for file in _files(vm, working_firmware(vm)):
        with suppress(FileNotFoundError):
            times.append(file.stat().st_mtime_ns)
    return times
