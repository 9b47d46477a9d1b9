"""Chooses the host and datastore for a restored VM."""

from collections.abc import Callable
from uuid import uuid4

from moorage_commandd.backups import repositories
from moorage_commandd.backups.catalogue import Entry
from moorage_commandd.database import Queries
from moorage_commandd.inventory import datastores, hosts, vms
from moorage_commandd.scheduling.admission import Admission
from moorage_commandd.tasks import steps
from moorage_commandd.tasks.steps import Step
from moorage_core.contracts.common import MIB, VmId
from moorage_core.contracts.fleet import CreateVm, Datastore, Host, Vm
from moorage_core.contracts.hardware import DEFAULT_NETWORK
from moorage_core.contracts.host import VmJob
from moorage_core.errors import Conflict
from moorage_core.placement.creation import MAX_REASONS, Placement, placements
from moorage_core.placement.fit import refusal
from moorage_core.public.alarms import FULL_MIB
from moorage_core.sizes import show_mib


async def place(
    queries: Queries, entry: Entry, like: CreateVm, permitted: Callable[[Host], bool]
) -> Placement:
    """As for a new VM `like` that, but in reach of the repository, and with room for the data."""
    on = (await repositories.get_repository(queries, entry.repository_id)).datastore_id
    reaching = filter(permitted, await repositories.require_hosts(queries, on))
    fleet = [each for each in reaching if like.host_id in (None, each.id)]
    if not fleet:
        raise Conflict(f"No host there that answers can reach the repository {entry.repository}.")
    if like.start and not (fleet := [each for each in fleet if _free_mib(each) > like.memory_mib]):
        raise Conflict(f"No host there has {show_mib(like.memory_mib)} of memory free.")
    stores = await _roomy(queries, entry, like, fleet)
    admission, id, refusals = Admission(queries), VmId(uuid4()), []
    for found in placements(like, fleet, stores, await vms.allotted_memory_mib(queries)):
        work: list[Step] = [steps.CreateVm(found.host.id, found.definition(id, like))]
        if like.start:
            work.append(steps.StartVm(found.host.id, VmJob(id=id)))
        if not (reasons := (await admission.judge(work)).reasons):
            return found
        refusals.append(refusal(found.host.name, like.name, reasons))
        if len(refusals) == MAX_REASONS:
            break
    raise Conflict(" ".join(refusals))


async def require_fit(queries: Queries, entry: Entry, vm: Vm, networks: list[str]) -> None:
    """In place. The host would find the same, but only once the VM has been powered off."""
    host = await hosts.get_answering_host(queries, vm.host_id)
    known = {name for each in host.networks for name in (each.key, each.name.casefold())}
    for name in networks:
        if name.casefold() not in {DEFAULT_NETWORK, *known}:
            raise Conflict(f"{host.name} has no network {name}. Name one for each of the NICs.")
    for id in {disk.datastore_id for disk in vm.disks if disk.datastore_id}:
        home = await datastores.get_datastore(queries, id)
        if home.space and home.space.free_mib < _needed_mib(entry):
            needed = show_mib(_needed_mib(entry))
            raise Conflict(f"The old disks stay meanwhile, so {home.name} needs {needed} free.")


def _needed_mib(entry: Entry) -> int:
    return entry.report.data_bytes // MIB + FULL_MIB


def _free_mib(host: Host) -> int:
    return host.facts.memory_mib - (host.load.memory_used_mib if host.load else 0)


async def _roomy(
    queries: Queries, entry: Entry, like: CreateVm, fleet: list[Host]
) -> list[Datastore]:
    """The original's first. One that filled up would pause the VMs that are on it."""
    ids, needed_mib = {each.id for each in fleet}, _needed_mib(entry)
    offered = [
        each
        for each in await datastores.all_datastores(queries)
        if like.datastore_id in (None, each.id) and any(m.host_id in ids for m in each.mounts)
    ]
    roomy = [each for each in offered if each.space and each.space.free_mib >= needed_mib]
    if offered and not roomy:
        raise Conflict(f"No datastore there has the {show_mib(needed_mib)} free that this needs.")
    original = await vms.copies_of(queries, entry.report.vm_id)
    homes = {disk.datastore_id for vm in original for disk in vm.disks}
    return sorted(roomy, key=lambda each: each.id not in homes)
