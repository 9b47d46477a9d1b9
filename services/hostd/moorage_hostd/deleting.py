"""Deleting a VM. It is safe to repeat, and to interrupt at any point."""

from functools import partial

from moorage_core.contracts.common import Job, VmId
from moorage_core.contracts.host import HostVm, VmJob
from moorage_core.errors import Conflict, MoorageError, NotFound
from moorage_core.jobs import Jobs, Progress
from moorage_core.journal import log_fields
from moorage_hostd.datastore import Datastore
from moorage_hostd.datastores import Datastores
from moorage_hostd.hypervisor import Hypervisor
from moorage_hostd.ownership import no_longer_here
from moorage_hostd.staging import Staging, has_disk_in, undefine_stopped
from moorage_hostd.vm_watch import VmWatch


class Deleting:
    def __init__(
        self,
        watch: VmWatch,
        datastores: Datastores,
        staging: Staging,
        jobs: Jobs,
        libvirt: Hypervisor,
    ) -> None:
        self._watch = watch
        self._datastores = datastores
        self._staging = staging
        self._jobs = jobs
        self._libvirt = libvirt

    async def delete(self, request: VmJob) -> Job:
        self._watch.require_current()
        with log_fields(vm=request.id):
            work = partial(self.delete_now, request.id)
            return self._jobs.start(request.job_id, "delete_vm", work)

    async def delete_now(self, id: VmId, progress: Progress | None = None) -> None:
        async with self._staging.custody.turn(id):
            await self._watch.refresh(id)
            vm = self._watch.find(id)
            if vm is None:
                return
            if vm.state != "stopped":
                verb = "Power it off" if vm.state == "suspended" else "Stop it"
                raise Conflict(f"{vm.name} is {vm.state}. {verb} before deleting it.")
            homes = await self._homes(vm)
            try:
                await self._tear_down(id, homes)
            except MoorageError as error:
                if isinstance(error, Conflict) or not homes:
                    raise
                raise type(error)(
                    f"{error} The deletion of {vm.name} had begun, and may finish by itself."
                ) from None

    async def _tear_down(self, id: VmId, homes: list[Datastore]) -> None:
        for home in homes:
            await home.files.run(partial(home.layout.retire, id, home.layout.vm_folder(id)))
        try:
            await self._libvirt.on_vm(id, undefine_stopped)
        except Conflict:  # Someone started it with virsh this instant, so it keeps its disks.
            for home in homes:
                await home.files.run(partial(home.layout.commit, id, home.layout.vm_folder(id)))
            raise
        except NotFound:
            pass
        await self._watch.refresh(id)
        for home in homes:
            await self._staging.settle(home, id)

    async def _homes(self, vm: HostVm) -> list[Datastore]:
        """Where the VM has disks of its own. Any other disk is left alone."""
        homes = [each for each in self._datastores if has_disk_in(vm, each.layout.vm_folder(vm.id))]
        for home in homes:
            await home.require_ready()
            if not await self._staging.custody.take_if_ours(vm.id, home):
                raise no_longer_here(vm)
            for other in self._watch.all():
                if other.id != vm.id and has_disk_in(other, home.layout.vm_folder(vm.id)):
                    raise Conflict(f"{other.name} also uses a disk of {vm.name}.")
        return homes
