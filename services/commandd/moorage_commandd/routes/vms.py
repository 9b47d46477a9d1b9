"""VMs, their guests and their consoles."""

from collections.abc import AsyncIterator, Coroutine
from contextlib import asynccontextmanager
from functools import partial
from typing import Any

from aiohttp import web

from moorage_commandd.database import Database
from moorage_commandd.inventory import hosts, vms
from moorage_commandd.links import Link, Links
from moorage_commandd.people import creating
from moorage_commandd.routes.gate import ControllerGate
from moorage_commandd.tasks import vm_plans
from moorage_core.api.controller import ControllerApi
from moorage_core.concurrency import until_one_ends
from moorage_core.contracts.common import HostId, VmId
from moorage_core.contracts.deploying import DeployController
from moorage_core.contracts.host import VmRef
from moorage_core.contracts.tasks import Task
from moorage_core.errors import Unsupported
from moorage_core.http.relay import WebSocket, messages, pump
from moorage_core.public.callers import Caller
from moorage_core.public.consoles import OpenConsole, Relay, add_console_routes
from moorage_core.public.questions import add_question_routes
from moorage_core.public.vm_jobs import VM_VERBS


def add_vm_routes(
    gate: ControllerGate, database: Database, links: Links, deadline_scale: float
) -> None:
    async def reach(id: HostId) -> Link:
        return links.get((await hosts.get_answering_host(database, id)).id)

    async def reach_host_of(id: VmId) -> Link:
        return await reach((await vms.get_vm(database, id)).host_id)

    @asynccontextmanager
    async def connect(console: OpenConsole, request: VmRef) -> AsyncIterator[Relay]:
        async with await (await reach_host_of(request.id)).open_socket(console, request) as host:
            yield partial(relay_console, host)

    gate.read_visible(ControllerApi.list_vms, vms.list_vms)
    gate.read_visible(ControllerApi.list_folders, vms.list_folders)
    gate.read(ControllerApi.get_vm, lambda queries, ref: vms.get_vm(queries, ref.id))
    gate.submit_as(ControllerApi.create_vm, creating.plan_create)
    gate.submit(ControllerApi.clone_vm, vm_plans.plan_clone)
    gate.submit(ControllerApi.start_vm, vm_plans.plan_start)
    gate.submit(ControllerApi.stop_vm, vm_plans.plan_stop)
    gate.submit(ControllerApi.delete_vm, vm_plans.plan_delete)
    for verb in VM_VERBS:
        gate.submit(verb.public, partial(vm_plans.plan_job, verb))
    gate.answer(ControllerApi.deploy_controller, _refuse_second_controller)
    add_question_routes(gate, reach, reach_host_of)
    add_console_routes(gate, connect, lambda ref: reach_host_of(ref.id), deadline_scale)


async def relay_console(
    host: WebSocket, viewer: web.WebSocketResponse, ended: Coroutine[Any, Any, None]
) -> None:
    await until_one_ends(
        pump(messages(viewer), host.send_bytes), pump(messages(host), viewer.send_bytes), ended
    )
    await viewer.close()


async def _refuse_second_controller(_: DeployController, __: Caller) -> Task:
    raise Unsupported("This is a controller. Deploy one from a host that has none.")
