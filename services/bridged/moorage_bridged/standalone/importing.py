"""A standalone host's imports and exports."""

import asyncio
from collections.abc import AsyncIterable, AsyncIterator, Awaitable, Callable
from dataclasses import dataclass
from functools import partial

from moorage_bridged.standalone.inventory import OwnInventory, Snapshot
from moorage_bridged.standalone.tasks import LocalTasks, OwnWork, follow_job
from moorage_core.api.controller import ControllerApi
from moorage_core.api.host import HostApi
from moorage_core.bus.client import BusClient
from moorage_core.contracts.common import MIB, Job
from moorage_core.contracts.fleet import CreateVm, Host, StartVm
from moorage_core.contracts.host import VmJob
from moorage_core.contracts.imports import ImportPlan, ImportVms, JobStream, PackageSurvey
from moorage_core.contracts.tasks import Task, TaskRequest
from moorage_core.http.streams import BusUploader, call_with_stream
from moorage_core.placement.creation import Placement, place
from moorage_core.public.callers import Caller
from moorage_core.public.gate import Gate
from moorage_core.public.importing import Transfers, accept_import, export_heading, prepare_import
from moorage_core.public.vigil import Report
from moorage_core.public.wording import Heading


@dataclass(frozen=True)
class _ThisHost:
    api: HostApi
    seen: Snapshot

    async def survey(self, request: ImportVms) -> PackageSurvey:
        return await self.api.survey_package(request.source)

    async def hosts(self) -> list[Host]:
        return [self.seen.host]

    async def owner_of(self, mac: str) -> str | None:
        return next((vm.name for vm in self.seen.vms for nic in vm.nics if nic.mac == mac), None)

    async def place(self, request: ImportVms, like: CreateVm) -> Placement:
        return place(like, [self.seen.host], self.seen.datastores, {})


@dataclass(frozen=True)
class _BusCarrier:
    bus: BusClient

    async def send(self, job: JobStream, body: AsyncIterable[bytes]) -> None:
        await BusUploader(self.bus).upload(HostApi.send_package, job, body)

    async def fetch(self, job: JobStream) -> AsyncIterator[bytes]:
        async with call_with_stream(self.bus, HostApi.fetch_export, job) as (_, stream):
            while chunk := await asyncio.get_running_loop().sock_recv(stream, MIB):
                yield chunk


def add_import_routes(
    gate: Gate, inventory: OwnInventory, tasks: LocalTasks, bus: BusClient
) -> None:
    host, transfers = HostApi(bus), Transfers(gate, tasks)

    def start(
        request: TaskRequest, caller: Caller, heading: Heading, begin: Callable[[], Awaitable[Job]]
    ) -> Task:
        async def run(report: Report, cancelled: Callable[[], bool]) -> None:
            job = await begin()
            with transfers.offering(task.id, _BusCarrier(bus), job.id):
                await follow_job(host, job, report, cancelled)

        task = tasks.start(request, caller.user.name, OwnWork(heading, run))
        return task

    async def plan_import(request: ImportVms, _: Caller) -> ImportPlan:
        return (await prepare_import(request, _ThisHost(host, await inventory.read())))[0]

    async def import_vms(request: ImportVms, caller: Caller) -> Task:
        if earlier := tasks.earlier(request, caller.user.name):
            return earlier
        heading, _, work = await accept_import(request, _ThisHost(host, await inventory.read()))
        return start(request, caller, heading, partial(host.import_vms, work))

    async def export_vm(request: StartVm, caller: Caller) -> Task:
        heading = export_heading((await inventory.read()).vm(request.id))
        return start(request, caller, heading, partial(host.export_vm, VmJob(id=request.id)))

    gate.answer(ControllerApi.plan_import, plan_import)
    gate.answer(ControllerApi.import_vms, import_vms)
    gate.answer(ControllerApi.export_vm, export_vm)
