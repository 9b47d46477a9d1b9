"""Random work by the public API, and a record of all that the controller accepted."""

import asyncio
import random
import threading
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass

from moorage_core.api.controller import ControllerApi
from moorage_core.contracts import fleet, snapshots
from moorage_core.contracts.backup_catalogue import TakeBackup
from moorage_core.contracts.common import VmId
from moorage_core.contracts.migration import MigrateVm
from moorage_core.contracts.tasks import Task
from moorage_core.errors import MoorageError

_MOST_VMS = 8
_PAUSE_S = 0.7
# restic spends a second of CPU on its key at each run.
_BACKUP_ODDS = 0.4


@dataclass(frozen=True)
class Accepted:
    request: object
    task: Task


class Operator:
    """It moves and backs up the `writers`, and does all else to VMs of its own."""

    def __init__(self, seed: int) -> None:
        self.accepted: list[Accepted] = []
        self.refused = 0
        self._chance = random.Random(seed)
        self._serial = 0

    async def work(
        self, api: ControllerApi, writers: Collection[VmId], stop: threading.Event
    ) -> None:
        while not stop.is_set():
            with suppress(TimeoutError):
                async with asyncio.timeout(5):
                    try:
                        await self._act(api, writers)
                    except MoorageError:
                        self.refused += 1
            await asyncio.sleep(_PAUSE_S)

    async def _act(self, api: ControllerApi, writers: Collection[VmId]) -> None:
        vms = (await api.list_vms(fleet.ListVms())).items
        hosts = (await api.list_hosts(fleet.ListHosts())).items
        self._serial += 1
        chance, name, host = self._chance, f"soak-{self._serial}", self._chance.choice(hosts)
        vm = chance.choice(vms)
        own = [each for each in vms if each.id not in writers]
        choices: list[tuple[str, object]] = [("migrate_vm", MigrateVm(id=vm.id, host_id=host.id))]
        if chance.random() < _BACKUP_ODDS:
            choices.append(("take_backup", TakeBackup(id=vm.id)))
        if len(own) < _MOST_VMS:
            create = fleet.CreateVm(
                name=name,
                host_id=host.id,
                memory_mib=32,
                disk_mib=16,
                protected=chance.random() < 0.5,
            )
            choices.append(("create_vm", create))
        if own:
            choices += self._for_own(chance.choice(own), name, room=len(own) < _MOST_VMS)
        operation, request = chance.choice(choices)
        self.accepted.append(Accepted(request, await getattr(api, operation)(request)))

    def _for_own(self, vm: fleet.Vm, name: str, *, room: bool) -> list[tuple[str, object]]:
        choices: list[tuple[str, object]] = [
            ("edit_vm", fleet.EditVm(id=vm.id, revision=vm.revision, notes=name)),
            ("delete_vm", fleet.DeleteVm(id=vm.id, force=True)),
            ("create_snapshot", snapshots.CreateSnapshot(id=vm.id, name=name)),
        ]
        if vm.state == "stopped":
            choices += [("start_vm", fleet.StartVm(id=vm.id))] * 2
            choices += [("clone_vm", fleet.CloneVm(id=vm.id, name=name))] * room
        else:
            choices.append(("stop_vm", fleet.StopVm(id=vm.id, force=True)))
        if vm.snapshots:
            id = self._chance.choice(vm.snapshots).id
            choices += [
                ("delete_snapshot", snapshots.DeleteSnapshot(id=vm.id, snapshot_id=id)),
                ("revert_snapshot", snapshots.RevertSnapshot(id=vm.id, snapshot_id=id)),
            ]
        return choices
