"""Pooled storage."""

from collections.abc import Awaitable, Callable
from typing import Any

from moorage_commandd.hci.pooling import Pooling
from moorage_commandd.routes.gate import ControllerGate
from moorage_commandd.tasks.plan import Plan
from moorage_commandd.tasks.runner import Runner
from moorage_commandd.tasks.steps import Step
from moorage_core.api.controller import ControllerApi
from moorage_core.api.operation import Operation, Req
from moorage_core.concurrency import Locks
from moorage_core.contracts.tasks import Task
from moorage_core.public.callers import Caller


def add_hci_routes(gate: ControllerGate, pooling: Pooling, runner: Runner) -> None:
    orders, turns = pooling.orders, Locks()

    def submit(
        operation: Operation[Req, Task], planner: Callable[[Req], Awaitable[Plan[Step]]]
    ) -> None:
        async def accept(request: Any, caller: Caller) -> Task:
            async def prepare() -> Plan[Step]:
                await orders.require_idle(request.id)
                return await planner(request)

            async with turns.of(request.id):
                return await runner.submit_prepared(
                    request, caller.origin, prepare, lambda _: orders.require_idle(request.id)
                )

        gate.answer(operation, accept)

    gate.answer(ControllerApi.get_hci, lambda ref, _: pooling.show(ref.id))
    gate.answer(ControllerApi.get_hci_samples, lambda ref, _: pooling.samples(ref.id))
    gate.answer(ControllerApi.list_hci_candidates, lambda r, _: pooling.surveying.candidates(r.id))
    gate.answer(ControllerApi.plan_hci, lambda request, _: orders.preview(request))
    submit(ControllerApi.enable_hci, orders.enable)
    submit(ControllerApi.disable_hci, orders.disable)
    submit(ControllerApi.add_hci_disks, orders.add_disks)
    submit(ControllerApi.drain_hci_disk, orders.drain)
    submit(ControllerApi.refill_hci_disk, orders.refill)
    submit(ControllerApi.remove_hci_disk, orders.remove)
    submit(ControllerApi.replace_hci_disk, orders.replace)
    submit(ControllerApi.add_hci_host, orders.add_host)
    submit(ControllerApi.decommission_hci_host, orders.decommission)
