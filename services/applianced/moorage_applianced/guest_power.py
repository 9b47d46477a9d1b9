"""A host's VMs, stopped and started through hostd."""

import asyncio
from contextlib import suppress

from moorage_core.api.host import HostApi
from moorage_core.contracts.common import Job, Nothing, VmId, WaitForJob
from moorage_core.contracts.host import AT_REST, HaltVm, HostVm, ReadInventory, VmJob, VmState
from moorage_core.errors import MoorageError, error_from_code
from moorage_core.vm_rules import start_waves

RETRY_S = 3
_AT_ONCE = 32
_LOOKS = 10
_ORDER_KEPT_FOR_S = 180


class GuestPower:
    def __init__(self, host: HostApi, deadline_scale: float) -> None:
        self._host = host
        self._scale = deadline_scale
        self._free = asyncio.Semaphore(_AT_ONCE)
        # The bus refuses a client that has more than 128 calls under way.
        self._looking = asyncio.Semaphore(_AT_ONCE)

    async def running(self) -> list[HostVm]:
        return [vm for vm in (await self._host.list_vms(Nothing())).vms if vm.state not in AT_REST]

    async def described(self) -> list[HostVm]:
        """Unlike `running`, this does not fail over one VM that libvirt cannot describe."""
        return (await self._host.get_inventory(ReadInventory())).vms

    async def running_once_known(self) -> list[HostVm]:
        """hostd or libvirt may only be restarting."""
        for _ in range(_LOOKS - 1):
            with suppress(MoorageError):
                return await self.running()
            await asyncio.sleep(RETRY_S)
        return await self.running()

    async def shut_down_in_order(self, vms: list[HostVm]) -> dict[VmId, str]:
        """Returns why some still run. A slow guest holds the next wave up only for its share."""
        waves = start_waves(vms)
        stops: dict[VmId, asyncio.Task[str | None]] = {}
        async with asyncio.TaskGroup() as stopping:
            for wave in reversed(waves):
                stops |= {vm.id: stopping.create_task(self._shut_down(vm)) for vm in wave}
                share_s = _ORDER_KEPT_FOR_S / len(waves)
                await asyncio.wait([stops[vm.id] for vm in wave], timeout=share_s)
        return {id: problem for id, stop in stops.items() if (problem := stop.result())}

    async def start(self, id: VmId) -> None:
        async with self._free:
            await self._follow(await self._host.start_vm(VmJob(id=id)))

    async def power_off(self, id: VmId) -> None:
        """Spares one that is or may be suspended, as that would discard its memory."""
        async with self._free:
            if await self._state_of(id) in ("running", "stopping", "paused", "sleeping"):
                await self._follow(await self._host.stop_vm(HaltVm(id=id, force=True)))

    async def _shut_down(self, vm: HostVm) -> str | None:
        request = HaltVm(id=vm.id, timeout_s=min(int(120 * self._scale), 450))
        try:
            state = await self._state_of(vm.id)
            if state in AT_REST:
                return None
            if state in ("paused", "sleeping"):
                await self.start(vm.id)
            async with self._free:
                await self._follow(await self._host.stop_vm(request))
        except MoorageError as error:
            return str(error) if vm.name in str(error) else f"{vm.name}: {error}"
        return None

    async def _state_of(self, id: VmId) -> VmState:
        """Once any saving of its memory has ended."""
        while True:
            async with self._looking:
                vm = next((each for each in await self.described() if each.id == id), None)
            if vm is None or vm.state != "suspending":
                return vm.state if vm else "unknown"
            await asyncio.sleep(1)

    async def _follow(self, job: Job) -> None:
        """hostd bounds each of its jobs."""
        while job.state == "running":
            job = await self._host.get_job(WaitForJob(id=job.id, wait_s=10))
        if job.error:
            raise error_from_code(job.error.code, job.error.detail)
