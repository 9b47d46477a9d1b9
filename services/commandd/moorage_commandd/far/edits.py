"""Edits to another estate's records. Its controller works, and a task of ours follows."""

import asyncio
from functools import partial
from typing import Any

import msgspec

from moorage_commandd.far.guests import FarGuests
from moorage_commandd.far.power import far_heading, tamed
from moorage_commandd.federation.relay import ask_owner
from moorage_commandd.tasks.delegated import Delegated
from moorage_commandd.tasks.means import JOB_LIMIT_S, PATIENCE_S, Means
from moorage_commandd.tasks.plan import Plan
from moorage_commandd.tasks.steps import Step
from moorage_core.api.controller import ControllerApi
from moorage_core.api.operation import Operation
from moorage_core.contracts.common import EstateId, TaskId
from moorage_core.contracts.tasks import Task, WaitForTask
from moorage_core.errors import Timeout, Unavailable, error_from_code
from moorage_core.public.callers import Origin
from moorage_core.public.vm_jobs import VM_VERBS

WORKER = "far-edit"
_HEADINGS = {verb.public: verb.heading for verb in VM_VERBS}


class FarEdit(msgspec.Struct, frozen=True):
    """`task` is the owner's. Ours is seen by whoever sees `folder`."""

    estate: EstateId
    folder: str
    task: TaskId


async def plan(
    guests: FarGuests, near: Operation[Any, Task], estate: EstateId, request: Any, origin: Origin
) -> Plan[Step]:
    """The owner is asked at once, so that its refusal is the request's."""
    vm = await guests.replicas.vm(estate, request.id)
    heading = far_heading(_HEADINGS[near](vm, request), guests.estates.get(estate))
    theirs = await ask_owner(guests.estates, estate, near, request, origin)
    return Plan(heading, [Delegated.to(WORKER, FarEdit(estate, vm.folder, theirs.id))])


async def follow(guests: FarGuests, means: Means, edit: FarEdit) -> None:
    progress, clock = means.progress, asyncio.get_running_loop().time
    origin = Origin(progress.actor, progress.source, progress.request_id)
    owner, wait = guests.estates.get(edit.estate).name, WaitForTask(id=edit.task, wait_s=2)
    ask = partial(ask_owner, guests.estates, edit.estate)
    began = heard = clock()
    while clock() < began + JOB_LIMIT_S:
        try:
            task = tamed(await ask(ControllerApi.get_task, wait, origin))
        except Unavailable as silence:
            if clock() > heard + PATIENCE_S * means.deadline_scale:
                raise Unavailable(f"{silence} Whether it made the change is not known.") from None
            await means.report(None, f"Waiting for {owner} to answer")
            await asyncio.sleep(1)
            continue
        heard = clock()
        if task.finished_at:
            await guests.replicas.refresh(edit.estate)
            if task.error:
                raise error_from_code(task.error.code, task.error.detail)
            return
        message = f"Only {owner} can cancel it now" if progress.cancel_requested else task.message
        await means.report(task.percent, message)
        await asyncio.sleep(0.1)
    raise Timeout(f"The task of {owner} has not ended in 24 hours.")
