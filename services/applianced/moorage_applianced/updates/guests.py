"""A host's VMs across the reboot into another release."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import Path
from typing import TypeVar

from moorage_applianced.guest_power import RETRY_S, GuestPower
from moorage_core.api.host import HostApi
from moorage_core.contracts.common import Nothing, VmId
from moorage_core.errors import Conflict, Failed, MoorageError, NotFound
from moorage_core.listing import some_of
from moorage_core.state import StateFile
from moorage_core.vm_rules import delay_after, start_waves

log = logging.getLogger(__name__)
T = TypeVar("T")

_NAMED = 10


class Guests:
    def __init__(self, host: HostApi, state_dir: Path, deadline_scale: float) -> None:
        self._host = host
        # Whichever release settles reads it, so this format must stay.
        self._stopped = StateFile(state_dir / "stopped-vms.json", list[VmId])
        self._scale = deadline_scale
        self._power = GuestPower(host, deadline_scale)
        self._turn = asyncio.Lock()

    async def require_none_running(self) -> None:
        try:
            running = await self._power.running()
        except MoorageError as error:
            raise Conflict(
                f"It is not known whether VMs are running. {error} "
                "Ask for them to be stopped, to reboot all the same."
            ) from None
        if running:
            raise Conflict(
                f"VMs are running: {some_of(sorted(vm.name for vm in running))}. "
                "Shut them down, or ask for them to be stopped and started again."
            )

    async def stop_all(self) -> None:
        async with self._turn:
            try:
                running = await self._power.running_once_known()
            except MoorageError as error:
                # Another release may be the only way to mend hostd.
                log.warning("The VMs are left to the shutdown: %s", error)
                return
            ids = {*(self._stopped.read() or []), *(vm.id for vm in running)}
            await asyncio.to_thread(self._stopped.write, sorted(ids))
            if problems := await self._power.shut_down_in_order(running):
                raise Failed(" ".join(list(problems.values())[:_NAMED]))
            await self.require_none_running()

    async def start_again(self) -> None:
        async with self._turn:
            if (ids := self._stopped.read()) is None:
                return
            try:
                vms = (await self._patiently(partial(self._host.list_vms, Nothing()))).vms
            except MoorageError as error:
                log.error("The VMs are started in no order: %s", error)
                vms = []
            waves = start_waves(vm for vm in vms if vm.id in ids)
            for number, wave in enumerate(waves, 1):
                await asyncio.gather(*(self._start(vm.id) for vm in wave))
                if number < len(waves):
                    await asyncio.sleep(delay_after(wave))
            await asyncio.gather(*map(self._start, set(ids) - {vm.id for vm in vms}))
            await asyncio.to_thread(self._stopped.remove)

    async def _start(self, id: VmId) -> None:
        try:
            await self._patiently(partial(self._power.start, id))
        except MoorageError as error:
            log.error("The VM %s was not started again after the update: %s", id, error)

    async def _patiently(self, attempt: Callable[[], Awaitable[T]]) -> T:
        """hostd, and then a VM's datastore, may still be coming up."""
        clock = asyncio.get_running_loop().time
        give_up_at = clock() + 120 * self._scale
        while True:
            try:
                return await attempt()
            except MoorageError as error:
                if isinstance(error, NotFound) or clock() > give_up_at:
                    raise
            await asyncio.sleep(RETRY_S)
