"""Checks a request about a VM against the inventory, and turns it into steps."""

from collections import Counter
from collections.abc import Collection
from uuid import uuid4

import msgspec

from moorage_commandd.database import Queries
from moorage_commandd.inventory import datastores, hosts, retirements, vms
from moorage_commandd.scheduling.admission import Admission, admit
from moorage_commandd.scheduling.snapshot import unfinished_claims
from moorage_commandd.tasks import steps
from moorage_commandd.tasks.plan import Plan
from moorage_commandd.tasks.steps import Step
from moorage_commandd.tasks.store import is_unfinished
from moorage_core.api.host import HostApi
from moorage_core.contracts.common import ClusterId, HostId, VmId
from moorage_core.contracts.fleet import (
    CloneVm,
    CreateVm,
    DeleteVm,
    EditVm,
    Host,
    RegisterVm,
    StartVm,
    StopVm,
)
from moorage_core.contracts.hardware import NewNic, plain_mac
from moorage_core.contracts.host import HaltVm, VmJob
from moorage_core.contracts.restore_points import RESTORE_TEST_TAG
from moorage_core.contracts.storage import StoredVm
from moorage_core.errors import Conflict, Invalid
from moorage_core.placement.creation import MAX_REASONS, placements
from moorage_core.placement.fit import refusal
from moorage_core.public import orphans, wording
from moorage_core.public.vm_jobs import VmVerb, copy_job
from moorage_core.vm_rules import require_free_macs

_TRIES_IN_A_CLUSTER = 5
"""Each may be a search of the reserve, during which no other task is accepted."""


async def plan_create(
    queries: Queries,
    request: CreateVm,
    favoured: Collection[HostId] = (),
    cluster: ClusterId | None = None,
) -> Plan[Step]:
    """The `favoured` hosts are tried first, and only those of the `cluster`, if one is given."""
    await _require_free_macs(queries, request.hardware.nics or [], None)
    fleet = [h for h in await hosts.all_hosts(queries) if cluster in (None, h.cluster_id)]
    stores = await datastores.all_datastores(queries)
    allotted_mib = {} if request.host_id else await _allotted_mib(queries, fleet)
    id, admission, refusals = VmId(uuid4()), Admission(queries), []
    tries: Counter[ClusterId | None] = Counter()
    for placement in placements(request, fleet, stores, allotted_mib, favoured):
        host = placement.host
        tries[host.cluster_id] += 1
        if host.cluster_id and tries[host.cluster_id] > _TRIES_IN_A_CLUSTER:
            continue
        work: list[Step] = [steps.CreateVm(host.id, placement.definition(id, request))]
        if request.start:
            work.append(steps.StartVm(host.id, VmJob(id=id)))
        if not (reasons := (await admission.judge(work)).reasons):
            return Plan(wording.create_vm(id, request.name, host), work)
        refusals.append(refusal(host.name, request.name, reasons))
    raise Conflict(" ".join(refusals[:MAX_REASONS]))


async def _allotted_mib(queries: Queries, fleet: list[Host]) -> dict[HostId, int]:
    """With the VMs that are being created, so that a batch of them is spread."""
    allotted = Counter(await vms.allotted_memory_mib(queries))
    for claim in await unfinished_claims(queries, [host.id for host in fleet]):
        if isinstance(claim, steps.CreateVm):
            allotted[claim.host] += claim.request.memory_mib
    return allotted


async def plan_clone(queries: Queries, request: CloneVm) -> Plan[Step]:
    source = await vms.get_sole_vm(queries, request.id)
    await hosts.get_answering_host(queries, source.host_id)
    id, job = copy_job(request)
    work: list[Step] = [steps.CloneVm(source.host_id, job)]
    if request.start:
        work.append(steps.StartVm(source.host_id, VmJob(id=id)))
    return await admit(queries, Plan(wording.clone_vm(source, id, request.name), work))


async def plan_start(queries: Queries, request: StartVm) -> Plan[Step]:
    vm = await vms.get_sole_vm(queries, request.id)
    await hosts.get_answering_host(queries, vm.host_id)
    step = steps.StartVm(vm.host_id, VmJob(id=vm.id))
    return await admit(queries, Plan(wording.start_vm(vm), [step]))


async def plan_stop(queries: Queries, request: StopVm) -> Plan[Step]:
    vm = await vms.get_vm(queries, request.id)
    await hosts.get_answering_host(queries, vm.host_id)
    halt = HaltVm(id=vm.id, force=request.force, timeout_s=request.timeout_s)
    return Plan(wording.stop_vm(vm, request.force), [steps.StopVm(vm.host_id, halt)])


async def plan_job(verb: VmVerb, queries: Queries, request: StartVm) -> Plan[Step]:
    vm = await vms.get_sole_vm(queries, request.id)
    await hosts.get_answering_host(queries, vm.host_id)
    if isinstance(request, EditVm) and request.hardware:
        await _require_free_macs(queries, request.hardware.add_nics, vm.id)
    if isinstance(request, EditVm) and RESTORE_TEST_TAG in (request.tags or ()):
        raise Invalid(f"The tag {RESTORE_TEST_TAG} is kept for the copies that restore tests make.")
    job = msgspec.to_builtins(verb.job_for(vm, request))
    step = steps.RunJob(vm.host_id, verb.on_host.name, job)
    return await admit(queries, Plan(verb.heading(vm, request), [step]))


async def plan_delete(queries: Queries, request: DeleteVm) -> Plan[Step]:
    vm = await vms.get_sole_vm(queries, request.id)
    await hosts.get_answering_host(queries, vm.host_id)
    work: list[Step] = [steps.DeleteVm(vm.host_id, VmJob(id=vm.id))]
    if request.force:
        work.insert(0, steps.StopVm(vm.host_id, HaltVm(id=vm.id, force=True)))
    return Plan(wording.delete_vm(vm, request.force), work)


async def plan_register(
    queries: Queries, request: RegisterVm, stored: list[StoredVm]
) -> Plan[Step]:
    datastore = await datastores.get_datastore(queries, request.id)
    # In this order: such a task ends only once its host has reported the VM.
    if await is_unfinished(queries, wording.REGISTER, request.vm_id):
        raise Conflict("Another task is registering that VM.")
    retired = await retirements.retired_on(queries, request.id)
    copies = await vms.copies_of(queries, request.vm_id)
    orphans.require_unregistered(request.vm_id, orphans.unforsaken(copies, stored, retired))
    vm = orphans.stored_vm(datastore, stored, request.vm_id)
    fleet = await hosts.all_hosts(queries)
    orphans.require_owner_in_sight(vm, [host for host in fleet if host.id not in retired])
    mount = orphans.mount_to_register_on(datastore, vm, request.host_id)
    if (await hosts.get_host(queries, mount.host_id)).maintenance != "no":
        raise Conflict(f"{mount.host} is in maintenance. Choose another host.")
    job = msgspec.to_builtins(orphans.register_job(request))
    step = steps.RunJob(mount.host_id, HostApi.register_vm.name, job)
    return Plan(wording.register_vm(vm, mount.host), [step])


async def _require_free_macs(queries: Queries, nics: list[NewNic], owner: VmId | None) -> None:
    """A host checks its own VMs again, and knows no others."""
    for mac in (plain_mac(nic.mac) for nic in nics if nic.mac):
        found = await vms.vms_with(queries, {"nics": [{"mac": mac}]})
        require_free_macs([mac], (vm for vm in found if vm.id != owner))
