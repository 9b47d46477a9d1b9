"""The routes that import and export VMs, with or without a controller."""

import asyncio
import re
from collections.abc import AsyncIterable, AsyncIterator, Iterator
from contextlib import contextmanager, suppress
from typing import Protocol
from urllib.parse import quote

from aiohttp import web
from msgspec.structs import replace

from moorage_core.api.controller import ControllerApi
from moorage_core.api.operation import Operation
from moorage_core.concurrency import until_one_ends
from moorage_core.contracts.common import Done, JobId, TaskId
from moorage_core.contracts.fleet import CreateVm, Host, Vm
from moorage_core.contracts.hardware import NewHardware, NewNic
from moorage_core.contracts.imports import (
    ConvertPackage,
    ImportPlan,
    ImportVms,
    JobStream,
    PackageSurvey,
)
from moorage_core.contracts.tasks import Target, Task, TaskRef
from moorage_core.errors import Conflict, Invalid, MoorageError, NotFound, error_from_code
from moorage_core.http.server import json_reply, read_upload
from moorage_core.placement.creation import MAX_REASONS, Placement
from moorage_core.public.callers import Caller
from moorage_core.public.gate import Gate
from moorage_core.public.wording import Heading

IMPORT, EXPORT = "vm.import", "vm.export"
_LOOK_INTERVAL_S = 0.1


class Destination(Protocol):
    """What an import asks of the fleet, or of a host alone, for one caller."""

    async def survey(self, request: ImportVms) -> PackageSurvey:
        """Of a package on a datastore."""

    async def hosts(self) -> list[Host]: ...

    async def owner_of(self, mac: str) -> str | None: ...

    async def place(self, request: ImportVms, like: CreateVm) -> Placement: ...


async def prepare_import(
    request: ImportVms, to: Destination
) -> tuple[ImportPlan, tuple[Host, ConvertPackage] | None]:
    """With the work for a host, if the plan has no problem."""
    # They load lxml, which an estate that imports nothing need not keep in memory.
    from moorage_core.packages.package import survey_upload
    from moorage_core.packages.planning import mac_clash, plan_import

    networks = {network.name for host in await to.hosts() for network in host.networks}
    if request.source.datastore_id is None:
        survey = await asyncio.to_thread(survey_upload, request.source, request.descriptor)
    elif request.source.files or request.descriptor:
        raise Invalid("A package is either on `source.datastore_id` or in `source.files`.")
    else:
        survey = await to.survey(request)
    plan, vms = await asyncio.to_thread(
        plan_import, survey, request.choices, request.folder, networks
    )
    problems = plan.problems + [
        mac_clash(vm, nic.mac, owner)
        for vm in plan.vms
        for nic in vm.nics
        if nic.mac and (owner := await to.owner_of(nic.mac))
    ]
    wanted = dict.fromkeys(nic.network for vm in plan.vms for nic in vm.nics)
    like = CreateVm(
        name=plan.vms[0].name,
        host_id=request.host_id,
        datastore_id=request.datastore_id,
        memory_mib=max(vm.memory_mib for vm in plan.vms),
        hardware=NewHardware(nics=[NewNic(network=each) for each in wanted]),
        folder=request.folder,
    )
    try:
        place = await to.place(request, like)
    except Conflict as refusal:
        return replace(plan, problems=[*problems, str(refusal)]), None
    plan = replace(plan, problems=problems, host=place.host.name, datastore=place.datastore.name)
    work = ConvertPackage(source=request.source, datastore_id=place.datastore.id, vms=vms)
    return plan, None if problems else (place.host, work)


async def accept_import(
    request: ImportVms, to: Destination
) -> tuple[Heading, Host, ConvertPackage]:
    plan, ready = await prepare_import(request, to)
    if ready is None:
        raise Conflict(" ".join(plan.problems[:MAX_REASONS]))
    host, work = ready
    first, *others = work.vms
    title = f"Import {first.name}{f' and {len(others)} more' if others else ''} on {host.name}"
    return Heading(IMPORT, title, Target(kind="vm", id=first.id, name=first.name)), host, work


def export_heading(vm: Vm) -> Heading:
    if vm.state != "stopped":
        raise Conflict(
            f"{vm.name} is {vm.state}. Shut it down to export it, or restore a backup of it as a "
            "new VM and export that."
        )
    return Heading(EXPORT, f"Export {vm.name}", Target(kind="vm", id=vm.id, name=vm.name))


class Carrier(Protocol):
    """Moves bytes to and from a host's jobs."""

    async def send(self, job: JobStream, body: AsyncIterable[bytes]) -> None: ...

    def fetch(self, job: JobStream) -> AsyncIterator[bytes]: ...


class TaskBoard(Protocol):
    async def get(self, id: TaskId, /) -> Task: ...


class Transfers:
    """Joins the request that carries a package to the job of its task, once."""

    def __init__(self, gate: Gate, tasks: TaskBoard) -> None:
        self._gate = gate
        self._tasks = tasks
        self._offers: dict[TaskId, tuple[Carrier, JobStream] | None] = {}
        gate.respond(ControllerApi.send_package, self._receive)
        gate.respond(ControllerApi.fetch_export, self._deliver)

    @contextmanager
    def offering(self, task: TaskId, carrier: Carrier, job: JobId) -> Iterator[None]:
        self._offers[task] = carrier, JobStream(job_id=job)
        try:
            yield
        finally:
            del self._offers[task]

    async def _take(self, task: Task, kind: str, caller: Caller) -> tuple[Carrier, JobStream]:
        if (task.kind, task.actor) != (kind, caller.origin.actor):
            raise NotFound(f"There is no task {task.id}.")
        while task.id not in self._offers and not task.finished_at:
            await asyncio.sleep(_LOOK_INTERVAL_S)
            task = await self._tasks.get(task.id)
        if task.error:
            raise error_from_code(task.error.code, task.error.detail)
        if not (offer := self._offers.get(task.id)):
            raise Conflict("That task's transfer has already begun. Start another task.")
        self._offers[task.id] = None
        return offer

    async def _receive(self, request: TaskRef, caller: Caller, http: web.Request) -> web.Response:
        carrier, job = await self._take(await self._tasks.get(request.id), IMPORT, caller)
        await carrier.send(job, read_upload(http))
        return json_reply(Done())

    async def _deliver(
        self, request: TaskRef, caller: Caller, http: web.Request
    ) -> web.StreamResponse:
        task = await self._tasks.get(request.id)
        carrier, job = await self._take(task, EXPORT, caller)
        name = quote(re.sub(r"[/\\]", "_", task.target.name), safe="")
        response = web.StreamResponse(headers={"Content-Type": "application/x-tar"})
        response.headers["Content-Disposition"] = f"attachment; filename*=UTF-8''{name}.ova"
        whole = False

        async def send() -> None:
            nonlocal whole
            await response.prepare(http)
            async for chunk in carrier.fetch(job):
                await response.write(chunk)
            while not (ended := await self._tasks.get(task.id)).finished_at:  # noqa: ASYNC110
                await asyncio.sleep(_LOOK_INTERVAL_S)
            whole = ended.state == "succeeded"

        async def until_hung_up() -> None:
            """Nothing is written while disks are packed, so no write would notice."""
            while http.transport:  # noqa: ASYNC110
                await asyncio.sleep(1)

        doing: tuple[Operation[TaskRef, Done], TaskRef] = ControllerApi.fetch_export, request
        with suppress(ConnectionError, MoorageError):
            await until_one_ends(send(), until_hung_up(), self._gate.until_ended(caller, doing))
        if not whole and http.transport:
            http.transport.abort()  # Or a part would look like the whole.
        return response
