"""Importing and exporting VMs."""

import msgspec
from msgspec.structs import replace

from moorage_commandd.database import Queries
from moorage_commandd.importing.carrying import LinkCarrier
from moorage_commandd.importing.destination import FleetDestination
from moorage_commandd.inventory import hosts, vms
from moorage_commandd.parts import Parts
from moorage_commandd.tasks.delegated import Delegated
from moorage_commandd.tasks.means import Means
from moorage_commandd.tasks.plan import Plan
from moorage_commandd.tasks.steps import Step
from moorage_core.api.controller import ControllerApi
from moorage_core.api.host import HostApi
from moorage_core.contracts.common import HostId, Job
from moorage_core.contracts.fleet import StartVm
from moorage_core.contracts.host import VmJob, VmRef
from moorage_core.contracts.imports import ConvertPackage, ImportPlan, ImportVms
from moorage_core.contracts.tasks import Task
from moorage_core.errors import Failed
from moorage_core.public.callers import Caller
from moorage_core.public.importing import Transfers, accept_import, export_heading, prepare_import


class _Import(msgspec.Struct, frozen=True):
    """The host's request is sealed, since an appliance's properties hold its passwords."""

    host_id: HostId
    sealed: bytes


def add_import_routes(parts: Parts) -> None:
    gate, runner, database = parts.gate, parts.runner, parts.database
    transfers = Transfers(gate, parts.tasks)

    async def plan_import(request: ImportVms, caller: Caller) -> ImportPlan:
        return (await prepare_import(request, FleetDestination(parts, caller)))[0]

    async def prepare(request: ImportVms, caller: Caller) -> Plan[Step]:
        heading, host, work = await accept_import(request, FleetDestination(parts, caller))
        sealed = parts.sealer.seal(host.id, msgspec.json.encode(work).decode())
        return Plan(heading, [Delegated.to("import", _Import(host.id, sealed), host.id)])

    async def import_vms(request: ImportVms, caller: Caller) -> Task:
        return await runner.submit_prepared(
            request, caller.origin, lambda: prepare(request, caller)
        )

    async def plan_export(queries: Queries, request: StartVm) -> Plan[Step]:
        vm = await vms.get_sole_vm(queries, request.id)
        await hosts.get_answering_host(queries, vm.host_id)
        return Plan(export_heading(vm), [Delegated.to("export", VmRef(id=vm.id))])

    async def transfer(means: Means, host: HostId, job: Job) -> bool:
        """False if the host lost the job."""
        with transfers.offering(means.progress.id, LinkCarrier(parts.links.get(host)), job.id):
            return await means.follow(host, job)

    async def run_import(means: Means, stored: _Import) -> None:
        host = stored.host_id
        if (text := parts.sealer.unseal(host, stored.sealed)) is None:
            raise Failed("The controller's key has changed since this import began.")
        work = replace(msgspec.json.decode(text, type=ConvertPackage), job_id=means.job_id)
        if work.source.files:
            if await transfer(means, host, await means.call(host, HostApi.import_vms, work)):
                return
            # With no files, the host only finds that all is done, or else clears away what is.
            work = replace(work, source=replace(work.source, files=[]))
        await means.run_job(host, HostApi.import_vms, work)

    async def run_export(means: Means, vm: VmRef) -> None:
        host = (await vms.get_sole_vm(database, vm.id)).host_id
        job = await means.call(host, HostApi.export_vm, VmJob(id=vm.id, job_id=means.job_id))
        if not await transfer(means, host, job):
            raise Failed("A restart interrupted the export. Start it again.")

    runner.delegate("import", _Import, run_import)
    runner.delegate("export", VmRef, run_export)
    gate.filters(ControllerApi.plan_import, ControllerApi.import_vms)
    gate.filters(ControllerApi.send_package, ControllerApi.fetch_export)
    gate.tie(ControllerApi.export_vm)
    gate.answer(ControllerApi.plan_import, plan_import)
    gate.answer(ControllerApi.import_vms, import_vms)
    gate.submit(ControllerApi.export_vm, plan_export)
