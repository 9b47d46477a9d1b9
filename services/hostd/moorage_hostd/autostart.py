"""Starts the VMs that ask for it, in their order, once in each boot of the host."""

import asyncio
import logging
from collections.abc import Callable
from pathlib import Path

import msgspec

from moorage_core.contracts.common import VmId
from moorage_core.contracts.host import HostFacts, HostVm
from moorage_core.errors import Failed
from moorage_core.failures import as_moorage_error
from moorage_core.journal import log_fields
from moorage_core.state import StateFile
from moorage_core.vm_rules import delay_after, start_waves
from moorage_hostd.datastores import Datastores
from moorage_hostd.own_disk import on_own_disk
from moorage_hostd.power import Power
from moorage_hostd.vm_watch import VmWatch

log = logging.getLogger(__name__)

_READING_PATIENCE_S = 120
_STORAGE_PATIENCE_S = 300


class _Queue(msgspec.Struct, frozen=True):
    """Stored, so that a restart of hostd neither forgets a VM nor starts one that was stopped."""

    boot_id: str
    waiting: list[VmId]


class Autostart:
    def __init__(
        self,
        state_dir: Path,
        watch: VmWatch,
        datastores: Datastores,
        power: Power,
        facts: Callable[[], HostFacts],
        networks_are_up: Callable[[HostVm], bool] = lambda _: True,
    ) -> None:
        self._file = StateFile(state_dir / "autostart.json", _Queue)
        self._watch = watch
        self._datastores = datastores
        self._power = power
        self._facts = facts
        self._networks_are_up = networks_are_up
        self._writing = asyncio.Lock()

    async def run(self) -> None:
        await self._watch.until(lambda: not self._watch.ledger.unread, _READING_PATIENCE_S)
        await self._watch.until(lambda: True, None)
        boot_id, vms = self._facts().boot_id, self._watch.ledger.vms
        try:
            stored = self._file.read()
        except Failed as error:
            log.error("No VM is started, as it is not known which already were: %s", error)
            stored = _Queue(boot_id, [])
        if stored and stored.boot_id == boot_id:
            waiting = set(stored.waiting) & vms.keys()
        else:
            waiting = {vm.id for vm in vms.values() if vm.autostart}
        give_up_at = asyncio.get_running_loop().time() + _STORAGE_PATIENCE_S
        waves = start_waves(vms[id] for id in waiting)

        async def store() -> None:
            async with self._writing:
                try:
                    await on_own_disk(self._file.write, _Queue(boot_id, sorted(waiting)))
                except Failed as error:  # A full disk must keep no VM down.
                    log.error("%s cannot be written: %s", self._file.path, error)

        async def start(vm: HostVm) -> None:
            with log_fields(vm=vm.id):
                await self._start(vm, give_up_at)
            waiting.remove(vm.id)
            await store()

        await store()
        for wave in waves:
            await asyncio.gather(*map(start, wave))
            await asyncio.sleep(delay_after(wave))

    async def _start(self, vm: HostVm, give_up_at: float) -> None:
        def is_ready() -> bool:
            homes = self._datastores.holding(vm)
            return all(each.status.state == "ready" for each in homes) and self._networks_are_up(vm)

        clock = asyncio.get_running_loop().time
        while not is_ready() and clock() < give_up_at:  # noqa: ASYNC110
            await asyncio.sleep(0.5)
        await self._watch.until(lambda: True, None)
        try:
            now = self._watch.find(vm.id)
            if now and now.autostart and now.state in ("stopped", "suspended"):
                await self._power.start_now(vm.id)
                log.info("%s was started with the host", now.name)
        except Exception as error:
            log.error("%s was not started with the host: %s", vm.name, as_moorage_error(error))
