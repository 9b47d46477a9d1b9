"""Installs a controller in a new VM. After a crash it goes on, and after a failure the VM goes."""

import asyncio
import socket
from contextlib import suppress
from functools import partial
from pathlib import Path

import libvirt
from lxml import etree
from msgspec.structs import replace

from moorage_core.api.operation import Deadline
from moorage_core.contracts.common import Job, JobId, VmId
from moorage_core.contracts.deploying import InstallController
from moorage_core.contracts.host import VmRef
from moorage_core.contracts.network import ManagementSettings
from moorage_core.errors import Failed, MoorageError
from moorage_core.jobs import Jobs, Progress
from moorage_core.service import Unit
from moorage_core.state import StateFile
from moorage_hostd import controller_install
from moorage_hostd.consoles import Consoles
from moorage_hostd.creating import Creating
from moorage_hostd.datastores import Datastores
from moorage_hostd.deleting import Deleting
from moorage_hostd.device_xml import SEED_DRIVE, as_text, child, drives
from moorage_hostd.hardware_xml import read_hardware, write_hardware
from moorage_hostd.hypervisor import AS_STORED, Domain, destroy
from moorage_hostd.images import find_disc
from moorage_hostd.layout import vm_seed
from moorage_hostd.own_disk import Underway
from moorage_hostd.ownership import update_record
from moorage_hostd.power import Power
from moorage_hostd.settings_xml import with_settings
from moorage_hostd.turns import Turns
from moorage_hostd.vm_watch import VmWatch

_INSTALL_MINUTES, _BOOT_MINUTES = 30, 15
_SHUT_DOWN = [libvirt.VIR_DOMAIN_SHUTOFF, libvirt.VIR_DOMAIN_SHUTOFF_SHUTDOWN]
# A controller's console shows its certificate's fingerprint once it has one.
_SIGN_OF_LIFE = b"SHA-256"


class Deploying:
    def __init__(
        self,
        unit: Unit,
        watch: VmWatch,
        datastores: Datastores,
        turns: Turns,
        jobs: Jobs,
        creating: Creating,
        deleting: Deleting,
        power: Power,
        consoles: Consoles,
    ) -> None:
        self._underway = Underway(StateFile(unit.state_dir / "deployments.json", dict[VmId, JobId]))
        self._watch = watch
        self._datastores = datastores
        self._turns = turns
        self._jobs = jobs
        self._creating = creating
        self._deleting = deleting
        self._power = power
        self._consoles = consoles

    async def install(self, request: InstallController) -> Job:
        work = partial(self._install, request, controller_install.network_of(request))
        return self._jobs.start(request.job_id, "install_controller", work)

    async def finish_interrupted(self) -> None:
        interrupted = dict(self._underway.all)
        await self._watch.until(lambda: not self._watch.ledger.unread & interrupted.keys(), None)
        for id, job in interrupted.items():
            if self._watch.find(id):
                self._jobs.start(job, "install_controller", partial(self._see_through, id))
            elif not self._jobs.find(job):
                self._underway.advance(id, None)

    async def _install(
        self, request: InstallController, network: ManagementSettings, progress: Progress
    ) -> None:
        from moorage_core.passwords import Passwords  # Nothing else in hostd needs it.

        progress.report(2, "Checking the ISO's signature")
        disc = await find_disc(self._datastores, request.iso_id)
        assert disc
        assert disc.datastore_id
        check = partial(controller_install.require_controller_release, Path(disc.path))
        await self._datastores.get(disc.datastore_id).files.run(check, Deadline.TRANSFER)
        password_hash = await Passwords().hash(request.admin_password)
        answers = controller_install.answers(request.hostname, password_hash, network)
        self._underway.begin(request.id, progress.job.id)
        try:
            await self._creating.create_with_seed(
                request.id,
                controller_install.definition(request),
                partial(controller_install.write_answers, answers),
                progress,
            )
        except MoorageError:
            self._underway.advance(request.id, None)
            raise
        await self._see_through(request.id, progress)

    async def _see_through(self, id: VmId, progress: Progress) -> None:
        try:
            if self._watch.get(id).cloud_init:  # The answers are still in it.
                await self._run_installer(id, progress)
            await self._remove_installer(id)
            progress.report(80, "Starting the controller")
            await self._power.start_now(id)
        except MoorageError:
            with suppress(MoorageError):
                await self._discard_unless_installed(id, progress)
            self._underway.advance(id, None)
            raise
        self._underway.advance(id, None)
        await progress.cancellable(self._await_console(id))

    async def _run_installer(self, id: VmId, progress: Progress) -> None:
        def stopped() -> bool:
            vm = self._watch.ledger.vms.get(id)
            return vm is None or vm.state == "stopped"

        progress.report(20, "Installing the controller")
        if not await self._has_shut_down(id):
            await self._power.start_now(id)
        if not await progress.cancellable(self._watch.until(stopped, _INSTALL_MINUTES * 60)):
            raise Failed(
                f"The installer did not finish in {_INSTALL_MINUTES} minutes. "
                "Try again, and watch the VM's console for the cause."
            )
        if not await self._has_shut_down(id):
            raise Failed("The VM was powered off before the installer had finished.")

    async def _has_shut_down(self, id: VmId) -> bool:
        hypervisor = self._datastores.libvirt_for(self._watch.get(id))
        return bool(await hypervisor.on_vm(id, lambda domain: domain.state()) == _SHUT_DOWN)

    async def _remove_installer(self, id: VmId) -> None:
        def redefine(domain: Domain) -> None:
            stored = etree.fromstring(domain.XMLDesc(AS_STORED))
            if (seed := drives(stored, "cdrom").get(SEED_DRIVE)) is None:
                return
            child(stored, "devices").remove(seed)
            before = read_hardware(stored, stored, lambda _: None)
            write_hardware(stored, before, replace(before, disc=None, boot_order=["disk"]))
            first = {"autostart": True, "start_order": 1, "revision": vm.revision + 1}
            domain.connect().defineXML(with_settings(as_text(stored), first))

        async with self._turns.at(id, afresh=True) as vm:
            await self._datastores.libvirt_for(vm).on_vm(id, redefine, Deadline.LONG)
            await self._watch.refresh(id)
            await update_record(self._datastores, self._watch.get(id))
            if home := self._datastores.home_of(vm):
                seed_file = vm_seed(home.layout.vm_folder(id))
                await home.files.run(partial(seed_file.unlink, missing_ok=True))

    async def _discard_unless_installed(self, id: VmId, progress: Progress) -> None:
        if (vm := self._watch.get(id)).cloud_init:
            await self._datastores.libvirt_for(vm).on_vm(id, destroy, Deadline.LONG)
            await self._deleting.delete_now(id, progress)

    async def _await_console(self, id: VmId) -> None:
        ours, theirs = socket.socketpair()
        with ours, suppress(TimeoutError):
            with theirs:
                await self._consoles.open_serial(VmRef(id=id), theirs)
            ours.setblocking(False)
            heard = b""
            async with asyncio.timeout(_BOOT_MINUTES * 60):
                while more := await asyncio.get_running_loop().sock_recv(ours, 4096):
                    if _SIGN_OF_LIFE in (heard := heard[-len(_SIGN_OF_LIFE) :] + more):
                        return
        raise Failed(
            "The controller's VM was started, but was not seen to come up. Look at its console."
        )
