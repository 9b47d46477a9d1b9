"""Restores a point as a new VM, or over the VM that it was taken of."""

from dataclasses import replace
from uuid import UUID, uuid4

import msgspec

from moorage_commandd.backups import catalogue, placing
from moorage_commandd.backups.catalogue import Entry
from moorage_commandd.backups.repositories import if_up_to_date
from moorage_commandd.backups.taking import require_reach
from moorage_commandd.backups.works import Works
from moorage_commandd.database import Queries
from moorage_commandd.inventory import hosts, vms
from moorage_commandd.people import guard
from moorage_commandd.tasks import vm_plans
from moorage_commandd.tasks.delegated import Delegated
from moorage_commandd.tasks.means import Means
from moorage_commandd.tasks.plan import Plan
from moorage_commandd.tasks.steps import Step
from moorage_commandd.tasks.store import is_unfinished
from moorage_core.api.capabilities import MANAGE_BACKUPS, MANAGE_VMS, POWER_VMS, READ
from moorage_core.api.host import HostApi
from moorage_core.contracts.access import Scope
from moorage_core.contracts.backup_catalogue import RestoreBackup, RestoreBackupInPlace
from moorage_core.contracts.common import ClusterId, DatastoreId, HostId, VmId
from moorage_core.contracts.fleet import CreateVm, Host, StartVm
from moorage_core.contracts.hardware import NewHardware, NewNic
from moorage_core.contracts.host import HaltVm, VmJob
from moorage_core.contracts.restore_points import (
    PointContents,
    PointRef,
    RestoreAsVm,
    RestoreInPlace,
)
from moorage_core.contracts.tasks import Target, Task
from moorage_core.errors import Conflict, Forbidden, Invalid, MoorageError
from moorage_core.public.callers import Caller
from moorage_core.public.rights import Rights
from moorage_core.public.wording import Heading

AS_NEW, IN_PLACE = "vm.restore", "vm.restore-in-place"


class Order(msgspec.Struct, frozen=True):
    id: VmId
    repository_id: UUID
    snapshot: str
    networks: list[str] | None
    start: bool


class AsNew(Order, frozen=True):
    name: str
    folder: str
    host_id: HostId
    datastore_id: DatastoreId


class InPlace(Order, frozen=True):
    force: bool


async def submit(
    works: Works, request: RestoreBackup | RestoreBackupInPlace, caller: Caller
) -> Task:
    """The repository is read first, since no other task is accepted while a planner runs."""
    entry = await catalogue.get_entry(works.database, request.id, caller.rights)
    contents = await works.contents(entry)

    async def plan() -> Plan[Step]:
        if isinstance(request, RestoreBackup):
            return await _plan_new(works.database, request, caller, entry, contents)
        return await _plan_in_place(works.database, request, caller.rights, entry, contents)

    return await works.runner.submit(request, caller.origin, plan)


def _networks(chosen: list[str] | None, contents: PointContents) -> list[str]:
    if chosen is not None and len(chosen) != len(contents.networks):
        raise Invalid(f"`networks` must name one for each of its {len(contents.networks)} NICs.")
    return chosen or contents.networks


async def _plan_new(
    queries: Queries, request: RestoreBackup, caller: Caller, entry: Entry, contents: PointContents
) -> Plan[Step]:
    id = entry.report.vm_id if request.as_original else VmId(uuid4())
    if await vms.copies_of(queries, id) or await is_unfinished(queries, AS_NEW, id):
        raise Conflict(f"{entry.report.vm_name} is still here. Restore it in place, or as a copy.")
    networks = _networks(request.networks, contents)
    folder = entry.place.folder if request.folder is None else request.folder
    like = CreateVm(
        name=request.name,
        host_id=request.host_id,
        datastore_id=request.datastore_id,
        vcpus=contents.vcpus,
        memory_mib=contents.memory_mib,
        hardware=NewHardware(nics=[NewNic(network=each) for each in networks]),
        start=request.start,
    )
    clusters = {each.cluster_id for each in await hosts.all_hosts(queries)}
    allowed = {each for each in clusters if _may_restore(caller, entry, each, folder)}
    if clusters and not allowed:
        raise Forbidden(
            f"A restored VM needs {MANAGE_VMS} where it goes and {READ} on the cluster, "
            "and must give you no more than you have on the original."
        )
    if request.cluster_id:
        allowed &= {request.cluster_id}
    elif entry.cluster_id and entry.cluster_id in allowed and not request.host_id:
        allowed = {entry.cluster_id}

    def permitted(host: Host) -> bool:
        return host.cluster_id in allowed

    found = await placing.place(queries, entry, like, permitted)
    source = id, entry.repository_id, entry.report.id, request.networks, request.start
    order = AsNew(*source, request.name, folder, found.host.id, found.datastore.id)
    target = Target(kind="vm", id=id, name=request.name)
    title = f"Restore {entry.report.vm_name} as {request.name} on {found.host.name}"
    heading = Heading(AS_NEW, f"{title}, from {entry.when}", target)
    return Plan(heading, [Delegated.to(AS_NEW, order, found.host.id)])


def _may_restore(caller: Caller, entry: Entry, cluster: ClusterId | None, folder: str) -> bool:
    rights, there = caller.rights, Scope(cluster_id=cluster, folder=folder)
    return rights.allow(MANAGE_BACKUPS) or (
        rights.allow(MANAGE_VMS, there)
        and _sees_cluster(rights, cluster)
        and not guard.gains(caller, entry.place, there)
    )


def _sees_cluster(rights: Rights, id: ClusterId | None) -> bool:
    return any(rights.allow(each, Scope(cluster_id=id)) for each in (READ, MANAGE_VMS))


async def _plan_in_place(
    queries: Queries,
    request: RestoreBackupInPlace,
    rights: Rights,
    entry: Entry,
    contents: PointContents,
) -> Plan[Step]:
    if not entry.vm_exists:
        raise Conflict(f"{entry.report.vm_name} is not in this estate. Restore it as a new VM.")
    vm = await vms.get_sole_vm(queries, entry.report.vm_id)
    if (request.force or request.start) and not rights.allow(POWER_VMS, entry.place):
        raise Forbidden(f"Powering {vm.name} off or on needs the capability {POWER_VMS}.")
    if request.networks and not _sees_cluster(rights, vm.cluster_id):
        raise Forbidden(f"Putting a VM on a network needs {READ} on its host's cluster.")
    await placing.require_fit(queries, entry, vm, _networks(request.networks, contents))
    if vm.state != "stopped" and not request.force:
        raise Conflict(f"{vm.name} is {vm.state}. Stop it first, or restore with `force`.")
    order = InPlace(
        vm.id, entry.repository_id, entry.report.id, request.networks, request.start, request.force
    )
    target = Target(kind="vm", id=vm.id, name=vm.name)
    heading = Heading(IN_PLACE, f"Restore {vm.name} in place, to {entry.when}", target)
    return Plan(heading, [Delegated.to(IN_PLACE, order, vm.host_id)])


async def restore_new(works: Works, means: Means, order: AsNew) -> None:
    if "restored" not in means.progress.memo:
        async with works.turns.sharing(means, order.repository_id, urgent=True):
            request = RestoreAsVm(
                repository=(await works.repositories.open(order.repository_id)).access,
                point_id=order.snapshot,
                id=order.id,
                name=order.name,
                folder=order.folder,
                datastore_id=order.datastore_id,
                networks=order.networks,
            )
            with if_up_to_date(means.links, order.host_id):
                await means.run_job(order.host_id, HostApi.restore_as_vm, request)
    await _finish(works, means, order, order.host_id)


async def restore_in_place(works: Works, means: Means, order: InPlace) -> None:
    # It may have waited for its turn behind a migration.
    host = (await vms.get_sole_vm(works.database, order.id)).host_id
    if "restored" not in means.progress.memo:
        async with works.turns.sharing(means, order.repository_id, urgent=True):
            repository = await works.repositories.open(order.repository_id)
            await require_reach(works.database, repository, host)
            if order.force and "stopped" not in means.progress.memo:
                # No VM is powered off for a point that its host cannot read.
                point = PointRef(repository=repository.access, point_id=order.snapshot)
                with if_up_to_date(means.links, host):
                    await means.call(host, HostApi.describe_point, point)
                halt = HaltVm(id=order.id, force=True)
                await replace(means, part="stop").run_job(host, HostApi.stop_vm, halt)
                means.progress.memo["stopped"] = ""
            request = RestoreInPlace(
                repository=repository.access,
                point_id=order.snapshot,
                id=order.id,
                networks=order.networks,
            )
            with if_up_to_date(means.links, host):
                await means.run_job_once(host, HostApi.restore_in_place, request)
    await _finish(works, means, order, host)


async def _finish(works: Works, means: Means, order: Order, host: HostId) -> None:
    means.progress.memo["restored"] = ""
    await means.save()
    await works.poller.poll_now(host)
    works.changed()
    if order.start:
        try:
            # It is admitted only now, as the cluster may have filled up meanwhile.
            await vm_plans.plan_start(works.database, StartVm(id=order.id))
            await replace(means, part="start").run_job(host, HostApi.start_vm, VmJob(id=order.id))
        except MoorageError as error:
            raise type(error)(
                f"The VM was restored, and is kept, but not started. {error}"
            ) from None
        await works.poller.poll_now(host)
