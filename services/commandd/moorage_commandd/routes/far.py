"""Operations on another estate's objects."""

from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any

from moorage_commandd.far import edits, lists, power
from moorage_commandd.far.consoles import add_console_routes
from moorage_commandd.far.guests import FarGuests
from moorage_commandd.far.holding import require_reach
from moorage_commandd.far.hosts import FarHosts
from moorage_commandd.far.reach import Reach
from moorage_commandd.far.roles import Far, require_role
from moorage_commandd.federation.estates import Estates
from moorage_commandd.federation.relay import ask_owner
from moorage_commandd.fleet.replicas import Replicas
from moorage_commandd.mobility.authority import load_authority
from moorage_commandd.parts import Parts
from moorage_core.api.controller import ControllerApi
from moorage_core.api.controller_far import FarOperations, recast
from moorage_core.api.operation import PUBLIC
from moorage_core.api.reach import FarHostApi
from moorage_core.api.relayed import is_relayed
from moorage_core.contracts.tasks import Task
from moorage_core.public.callers import Caller
from moorage_core.public.vm_jobs import VmVerb

_LISTS: dict[Far, Callable[[Replicas, Any, Caller], Awaitable[Any]]] = {
    ControllerApi.far_list_vms: lists.vms,
    ControllerApi.far_list_hosts: lists.hosts,
}
_QUESTIONS = (
    FarHostApi.get_guest,
    FarHostApi.run_in_guest,
    FarHostApi.read_guest_file,
    FarHostApi.write_guest_file,
)


async def add_far_routes(
    parts: Parts, estates: Estates, far_hosts: FarHosts, replicas: Replicas
) -> Reach:
    gate, guests = parts.gate, FarGuests(estates, far_hosts, replicas)
    reach = Reach(parts, estates, far_hosts, await load_authority(parts.database, parts.sealer))
    await reach.begin()

    async def check(far: Far, request: Any, caller: Caller) -> None:
        await require_role(replicas, far, request, caller)
        estate = estates.get(request.estate)
        if far.changes_something:
            require_reach(estate)

    async def switch(verb: VmVerb, request: Any, caller: Caller) -> Task:
        near = recast(request, verb.public)
        planner = partial(power.plan, guests, verb, request.estate, near)
        return await parts.runner.submit_prepared(request, caller.origin, planner)

    async def relay(near: Far, request: Any, caller: Caller) -> Any:
        asked = request.estate, recast(request, near), caller.origin
        if near.reply is Task:
            planner = partial(edits.plan, guests, near, *asked)
            return await parts.runner.submit_prepared(request, caller.origin, planner)
        reply = await ask_owner(estates, request.estate, near, *asked[1:])
        if near.changes_something:
            await replicas.refresh(request.estate)
        return reply

    async def ask(far: Far, request: Any, caller: Caller) -> Any:
        vm = await guests.find(request.estate, request.id)
        return await guests.ask(request.estate, vm.host_id, far, request, caller.origin.actor)

    gate.filters(*_LISTS)
    for far in FarOperations.operations():
        if "estate" in far.path_fields and far not in _LISTS and far.permission != PUBLIC:
            gate.checks(far, partial(check, far))
    gate.answer(ControllerApi.get_reach, lambda _, __: reach.report())
    for far, read in _LISTS.items():
        gate.answer(far, partial(read, replicas))
    gate.answer(ControllerApi.far_get_vm, lambda vm, _: replicas.vm(vm.estate, vm.id))
    parts.runner.delegate(power.WORKER, power.FarJob, partial(power.carry_out, guests))
    for verb in power.VERBS:
        gate.answer(_twin(verb.public), partial(switch, verb))
    parts.runner.delegate(edits.WORKER, edits.FarEdit, partial(edits.follow, guests))
    for near in filter(is_relayed, ControllerApi.operations()):
        if near not in (ControllerApi.get_vm, ControllerApi.get_task):
            gate.answer(_twin(near), partial(relay, near))
    for question in _QUESTIONS:
        gate.answer(_twin(question), partial(ask, question))
    add_console_routes(gate, guests, parts.unit.config.deadline_scale)
    return reach


def _twin(namesake: Far) -> Far:
    far: Far = getattr(ControllerApi, f"far_{namesake.name}")
    return far
