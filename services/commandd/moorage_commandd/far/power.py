"""Powers another estate's VM: a task of this controller's, and a job on the VM's own host."""

from dataclasses import replace
from typing import Any, TypeVar, cast
from uuid import uuid5

import msgspec
from msgspec import structs

from moorage_commandd.far.guests import FarGuests
from moorage_commandd.federation.estates import Joined
from moorage_commandd.links import Links, Peer
from moorage_commandd.tasks.delegated import Delegated
from moorage_commandd.tasks.means import Means
from moorage_commandd.tasks.plan import Plan
from moorage_commandd.tasks.steps import Step
from moorage_core.api.capabilities import POWER_VMS
from moorage_core.api.controller import ControllerApi
from moorage_core.api.host import HostApi
from moorage_core.api.operation import Operation, Req
from moorage_core.api.reach import FarHostApi
from moorage_core.contracts.common import EstateId, HostId, Job
from moorage_core.contracts.fleet import StartVm
from moorage_core.contracts.host import AT_REST
from moorage_core.contracts.tasks import Target, Task
from moorage_core.errors import Conflict
from moorage_core.public import wording
from moorage_core.public.vm_jobs import VM_VERBS, VmVerb
from moorage_core.public.wording import Heading

Work = TypeVar("Work", Job, Task)

_LONGEST_TEXT = 2000
WORKER = "far-power"
VERBS = (
    VmVerb(ControllerApi.start_vm, HostApi.start_vm, lambda vm, _: wording.start_vm(vm)),
    VmVerb(ControllerApi.stop_vm, HostApi.stop_vm, lambda vm, r: wording.stop_vm(vm, r.force)),
    *(verb for verb in VM_VERBS if verb.public.permission == POWER_VMS),
)


class FarJob(msgspec.Struct, frozen=True):
    """`operation` is its name in `HostApi`. The task is seen by whoever sees `folder`."""

    estate: EstateId
    host_id: HostId
    host_name: str
    folder: str
    operation: str
    job: dict[str, Any]


def far_heading(near: Heading, estate: Joined) -> Heading:
    """The VM may have the id of one of ours, whose tasks this must not meet."""
    id = near.target.id
    target = Target(
        kind="vm", id=uuid5(estate.id, str(id)), name=near.target.name, far_id=f"{estate.id}/{id}"
    )
    return replace(near, title=f"{near.title} in {estate.name}", target=target)


async def plan(guests: FarGuests, verb: VmVerb, estate: EstateId, request: StartVm) -> Plan[Step]:
    vm = await guests.find(estate, request.id)
    if verb.on_host is HostApi.start_vm and vm.state in AT_REST:
        hosts = await guests.replicas.hosts(estate)
        if any(host.id == vm.host_id and host.maintenance != "no" for host in hosts):
            raise Conflict(f"{vm.name} is on {vm.host}, which is in maintenance.")
    job = msgspec.to_builtins(verb.job_for(vm, request))
    work = FarJob(estate, vm.host_id, vm.host, vm.folder, verb.on_host.name, job)
    heading = far_heading(verb.heading(vm, request), guests.estates.get(estate))
    return Plan(heading, [Delegated.to(WORKER, work)])


async def carry_out(guests: FarGuests, means: Means, work: FarJob) -> None:
    own = getattr(HostApi, work.operation)
    far = replace(means, links=cast(Links, _FarLink(guests, work, means.progress.actor)))
    try:
        await far.run_job(work.host_id, own, msgspec.convert(work.job, own.request))
    finally:
        await guests.replicas.refresh(work.estate, work.host_id)


def tamed(theirs: Work) -> Work:
    """Fit to be stored with a task of ours, whatever the other estate sent."""
    error = theirs.error
    return structs.replace(
        theirs,
        percent=min(max(theirs.percent, 0), 100),
        message=theirs.message.replace("\0", "")[:_LONGEST_TEXT],
        error=error and structs.replace(error, detail=error.detail[:_LONGEST_TEXT]),
    )


class _FarLink:
    """Stands for the links and for the one link, so that a far job is followed like a near one."""

    def __init__(self, guests: FarGuests, work: FarJob, actor: str) -> None:
        self._guests = guests
        self._work = work
        self._actor = actor
        self.peer = Peer(work.host_id, work.host_name, "", "")

    def get(self, _: HostId) -> "_FarLink":
        return self

    async def call(self, own: Operation[Req, Job], request: Req) -> Job:
        far: Operation[Any, Job] = getattr(FarHostApi, own.name)
        work = self._work
        return tamed(await self._guests.ask(work.estate, work.host_id, far, request, self._actor))
