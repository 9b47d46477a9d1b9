"""Lets the VMs go on that QEMU paused for want of room, once there is some."""

from typing import NoReturn

import libvirt

from moorage_core.contracts.common import VmId
from moorage_hostd.datastores import Datastores
from moorage_hostd.hypervisor import Domain
from moorage_hostd.tending import keep_tending
from moorage_hostd.turns import Turns
from moorage_hostd.vm_watch import NO_ROOM, VmWatch

_LOOK_INTERVAL_S = 2
# With less, the guest would stop again at once.
_ENOUGH_MIB = 16


async def resume_when_there_is_room(
    watch: VmWatch, datastores: Datastores, turns: Turns
) -> NoReturn:
    def waiting() -> list[VmId]:
        return [vm.id for vm in watch.ledger.vms.values() if vm.fault == NO_ROOM]

    async def resume(id: VmId) -> None:
        home = datastores.home_of(watch.get(id))
        if home and home.status.space and home.status.space.free_mib >= _ENOUGH_MIB:
            async with turns.at(id):
                await home.libvirt.on_vm(id, _resume_after_error)

    await keep_tending(waiting, resume, _LOOK_INTERVAL_S, "The VM {} could not be resumed")


def _resume_after_error(domain: Domain) -> None:
    if domain.state() == [libvirt.VIR_DOMAIN_PAUSED, libvirt.VIR_DOMAIN_PAUSED_IOERROR]:
        domain.resume()
