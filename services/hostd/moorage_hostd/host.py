"""The host as a whole. Reads come from memory, and wait on neither libvirt nor storage."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial

from msgspec.structs import replace

from moorage_core.api.operation import Deadline
from moorage_core.bus.objects import Objects
from moorage_core.contracts.common import Done, HostId, Nothing
from moorage_core.contracts.devices import IommuGroups
from moorage_core.contracts.host import (
    AttachDatastore,
    DatastoreRef,
    HostDatastore,
    HostDatastores,
    HostFacts,
    HostVms,
    Inventory,
    ReadInventory,
)
from moorage_core.contracts.leases import LeaseStatus, Restart
from moorage_core.contracts.moves import Mobility
from moorage_core.errors import Conflict, MoorageError
from moorage_hostd.datastores import Datastores
from moorage_hostd.facts import LoadMeter, read_facts, reserved_mib
from moorage_hostd.hypervisor import Hypervisor
from moorage_hostd.network import Networks, ensure_network
from moorage_hostd.passthrough import list_groups
from moorage_hostd.vm_watch import VmWatch


class Host:
    def __init__(
        self,
        id: HostId,
        watch: VmWatch,
        datastores: Datastores,
        objects: Objects,
        networks: Networks,
    ) -> None:
        self.mobility: Callable[[], Mobility] = Mobility
        self.leases: Callable[[], LeaseStatus | None] = lambda: None
        self.restarts: Callable[[], list[Restart]] = list
        self._networks = networks
        self._id = id
        self._watch = watch
        self._datastores = datastores
        self._objects = objects
        self._load = LoadMeter()
        self._facts: HostFacts | None = None

    async def prepare(self, libvirt: Hypervisor) -> None:
        self._facts = await libvirt.call(partial(read_facts, self._id), Deadline.LONG)
        self._objects.publish(self._id, self._facts)
        await libvirt.call(ensure_network)
        for datastore in self._datastores:
            with suppress(MoorageError):  # Each job tries again, and says why it cannot.
                await datastore.disks.open_to(libvirt)

    def facts(self) -> HostFacts:
        self._watch.require_current()
        assert self._facts is not None
        if (kept_mib := reserved_mib()) != self._facts.reserved_mib:
            self._facts = replace(self._facts, reserved_mib=kept_mib)
            self._objects.publish(self._id, self._facts)
        return self._facts

    async def get_facts(self, _: Nothing) -> HostFacts:
        return self.facts()

    async def get_inventory(self, request: ReadInventory) -> Inventory:
        vms, complete = self._watch.ledger.since(request.since)
        return Inventory(
            cursor=self._watch.ledger.cursor,
            complete=complete,
            facts=self.facts(),
            load=self._load.read(),
            vms=vms,
            unread=sorted(self._watch.ledger.unread),
            datastores=[each.status for each in self._datastores],
            networks=self._networks.all(),
            mobility=self.mobility(),
            leases=self.leases(),
            restarts=self.restarts(),
        ).pared_for(request)

    async def list_vms(self, _: Nothing) -> HostVms:
        return HostVms(vms=self._watch.all())

    async def list_pci(self, _: Nothing) -> IommuGroups:
        return IommuGroups(groups=await list_groups(self._watch.all()))

    async def list_datastores(self, _: Nothing) -> HostDatastores:
        return HostDatastores(datastores=[each.status for each in self._datastores])

    async def add_datastore(self, request: AttachDatastore) -> HostDatastore:
        self._watch.require_current()
        added = await self._datastores.add(request)
        for vm in list(self._watch.ledger.vms.values()):
            if any(disk.datastore_id is None for disk in vm.disks):
                await self._watch.refresh(vm.id)
        return added

    async def remove_datastore(self, request: DatastoreRef) -> Done:
        if moves := self.mobility().moves:  # Their VMs may be in no list.
            raise Conflict(f"{moves[0].name} is moving to or from this host. Let that end first.")
        await self._datastores.remove(request.id, self._watch.all())
        return Done()
