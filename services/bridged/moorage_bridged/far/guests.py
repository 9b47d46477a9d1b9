"""Power, consoles, programs and files, for an estate that holds reach. Each use is on record."""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from typing import Any
from uuid import UUID, uuid4, uuid5

from aiohttp import web
from msgspec.structs import replace

from moorage_bridged.far.entrance import Entrance
from moorage_bridged.far.grants import Grants
from moorage_bridged.far.uses import Act, Uses
from moorage_bridged.streams import relay
from moorage_core.api.controller_far import recast
from moorage_core.api.host import ENTER_GUESTS, POWER_VMS, HostApi
from moorage_core.api.operation import Operation
from moorage_core.api.reach import FarHostApi
from moorage_core.bus.client import BusClient
from moorage_core.contracts.common import Job, JobId, Nothing, VmId, WaitForJob
from moorage_core.contracts.host import HostVm
from moorage_core.contracts.reach import Grant
from moorage_core.contracts.tasks import AuditOutcome
from moorage_core.errors import Forbidden, MoorageError, NotFound
from moorage_core.failures import as_moorage_error
from moorage_core.http import server
from moorage_core.http.relay import accept_socket
from moorage_core.http.streams import call_with_stream
from moorage_core.public.gate import describe
from moorage_core.service import Unit

log = logging.getLogger(__name__)

Far = Operation[Any, Any]


def holds_the_controller(vm: HostVm, grant: Grant) -> bool:
    return vm.id in grant.controller_vms or any(n.mac in grant.controller_macs for n in vm.nics)


class Guests:
    def __init__(
        self, unit: Unit, bus: BusClient, entrance: Entrance, grants: Grants, uses: Uses
    ) -> None:
        self._unit = unit
        self._bus = bus
        self._entrance = entrance
        self._grants = grants
        self._uses = uses

    async def get_vm(self, http: web.Request) -> web.Response:
        _, request = await self._admit(FarHostApi.get_vm, http)
        return server.json_reply(await self._vm(request.id))

    async def power(self, far: Far, http: web.Request) -> web.Response:
        grant, request = await self._admit(far, http)
        theirs = request.job_id or uuid4()
        ours = _job_id(grant, theirs)
        async with self._on_record(far, grant, request, http, ours) as act:
            job = await self._bus.call(_own(far), recast(request, _own(far), job_id=ours))
        self._unit.tasks.create_task(self._note_the_end(act, job))
        return server.json_reply(replace(job, id=theirs))

    async def job(self, far: Far, http: web.Request) -> web.Response:
        grant, request = await self._admit(far, http)
        ours = recast(request, _own(far), id=_job_id(grant, request.id))
        return server.json_reply(replace(await self._bus.call(_own(far), ours), id=request.id))

    async def look(self, far: Far, http: web.Request) -> web.Response:
        _, request = await self._admit(far, http)
        return server.json_reply(await self._bus.call(_own(far), recast(request, _own(far))))

    async def enter(self, far: Far, http: web.Request) -> web.Response:
        grant, request = await self._admit(far, http)
        async with self._on_record(far, grant, request, http, uuid4()) as act:
            reply = await self._bus.call(_own(far), recast(request, _own(far)))
        await self._note_outcome(act, "succeeded")
        return server.json_reply(reply)

    async def console(self, far: Far, http: web.Request) -> web.StreamResponse:
        grant, request = await self._admit(far, http)
        async with AsyncExitStack() as held:
            async with self._on_record(far, grant, request, http, uuid4()) as act:
                opening = call_with_stream(self._bus, _own(far), recast(request, _own(far)))
                _, stream = await held.enter_async_context(opening)
                viewer = await accept_socket(http, self._unit.config.deadline_scale)
            try:
                return await relay(viewer, stream, self._grants.until_withdrawn(grant.estate))
            finally:
                await self._note_outcome(act, "succeeded", "The console was closed.")

    async def _admit(self, far: Far, http: web.Request) -> tuple[Grant, Any]:
        return self._entrance.holder(http), await server.read_request(far, http)

    async def _vm(self, id: VmId) -> HostVm:
        for vm in (await HostApi(self._bus).list_vms(Nothing())).vms:
            if vm.id == id:
                return vm
        raise NotFound(f"The VM {id} is not on that host. It may have moved.")

    @asynccontextmanager
    async def _on_record(
        self, far: Far, grant: Grant, request: Any, http: web.Request, id: UUID
    ) -> AsyncIterator[Act]:
        """What cannot be put on record is not done."""
        own = _own(far)
        self._uses.require_room(vital=own.permission == POWER_VMS or own.stream == "socket")
        vm = await self._vm(request.id)
        actor = f"{request.actor}@{grant.name}"
        act = Act(id, grant.estate, actor, server.source_of(http), far.name, vm.name)
        await self._uses.note(act, "requested", describe(recast(request, own)))
        try:
            if own.permission == ENTER_GUESTS and holds_the_controller(vm, grant):
                raise Forbidden(
                    f"Its estate's controller runs in {vm.name}, so no other estate may enter it."
                )
            yield act
        except Exception as raised:
            error = as_moorage_error(raised)
            await self._note_outcome(act, "refused" if error.status < 500 else "failed", str(error))
            raise error from None

    async def _note_the_end(self, act: Act, job: Job) -> None:
        try:
            while job.state == "running":
                job = await HostApi(self._bus).get_job(WaitForJob(id=job.id, wait_s=5))
        except MoorageError as error:
            await self._note_outcome(act, "accepted", f"Its end was not seen: {error}")
        else:
            await self._note_outcome(act, job.state, job.error.detail if job.error else "")

    async def _note_outcome(self, act: Act, outcome: AuditOutcome, detail: str = "") -> None:
        try:
            await asyncio.shield(self._uses.note(act, outcome, detail))
        except OSError as error:  # The caller must still learn what happened.
            log.warning("That outcome is in the journal alone: %s", error)


def _own(far: Far) -> Far:
    own: Far = getattr(HostApi, far.name)
    return own


def _job_id(grant: Grant, theirs: UUID) -> JobId:
    """So that an estate can read and cancel its own jobs, and no others."""
    return JobId(uuid5(grant.estate, str(theirs)))
