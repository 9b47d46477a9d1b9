"""What must hold once a round's faults are mended. Each check returns what does not, yet."""

from collections import Counter
from collections.abc import Iterator, Sequence
from uuid import UUID

from moorage_core.api.controller import ControllerApi
from moorage_core.contracts import fleet, snapshots
from moorage_core.contracts.backup_catalogue import ListBackups, TakeBackup
from moorage_core.contracts.host import DatastoreRef
from moorage_core.contracts.tasks import MAX_PAGE, ListTasks, WaitForTask
from moorage_lab.bench.machine import run_in
from moorage_lab.lab import Lab
from moorage_lab.soak.operator import Accepted


async def unhealthy(api: ControllerApi) -> list[str]:
    hosts = (await api.list_hosts(fleet.ListHosts())).items
    for host in hosts:
        if host.quarantined:  # As it should be, after so many resets.
            await api.end_host_quarantine(fleet.HostRef(id=host.id))
    stores = (await api.list_datastores(fleet.ListDatastores())).items
    mounts = [(store.name, each) for store in stores for each in store.mounts]
    return [
        *(f"{h.name} is {h.liveness}." for h in hosts if h.stale or h.liveness != "online"),
        *(f"{name} is {m.state} on {m.host}." for name, m in mounts if m.state != "ready"),
    ]


async def stuck_tasks(api: ControllerApi) -> list[str]:
    active = (await api.list_tasks(ListTasks(active=True, limit=MAX_PAGE))).items
    return [f"The task {each.title} is {each.state}. {each.message}" for each in active]


async def orphans(lab: Lab, api: ControllerApi) -> list[str]:
    found = [f"{path} is left." for path in lab.folder.glob("shared/staging/*/*")]
    for store in (await api.list_datastores(fleet.ListDatastores())).items:
        left = await api.list_orphans(DatastoreRef(id=store.id))
        found += [f"The VM {each.name} is an orphan on {store.name}." for each in left.vms]
        found += [f"{each.path} is an orphan on {store.name}." for each in left.disks]
    return found


async def differences(lab: Lab, api: ControllerApi) -> list[str]:
    """Between the inventory and libvirt. A VM that two hosts define is one."""
    vms = (await api.list_vms(fleet.ListVms(limit=MAX_PAGE))).items
    shown = {(str(vm.id), vm.host, vm.state) for vm in vms}
    defined = {
        (id, host, state)
        for host in lab.hosts
        for state, flag in (("running", "running"), ("paused", "paused"), ("stopped", "shutoff"))
        for id in run_in(lab, host, "virsh", "list", "--all", "--uuid", f"--state-{flag}").split()
    }
    twice = [id for id, count in Counter(id for id, _, _ in defined).items() if count > 1]
    return [
        *(f"Only the inventory has {each}." for each in shown - defined),
        *(f"Only libvirt has {each}." for each in defined - shown),
        *(f"Two hosts define {id}." for id in twice),
        *(f"{vm.name} is {vm.state}. {vm.fault}" for vm in vms if vm.state == "paused"),
    ]


async def lost_requests(accepted: Sequence[Accepted], api: ControllerApi) -> list[str]:
    ended = [Accepted(a.request, await api.get_task(WaitForTask(id=a.task.id))) for a in accepted]
    vms = (await api.list_vms(fleet.ListVms(limit=MAX_PAGE))).items
    lost = list(undone(ended, vms))
    for task in (each.task for each in ended if isinstance(each.request, TakeBackup)):
        points = await api.list_backups(ListBackups(task_id=task.id))
        if task.state == "succeeded" and not points.total:
            lost.append(f"The task {task.title} succeeded, and made no restore point.")
    return lost


def undone(accepted: Sequence[Accepted], vms: Sequence[fleet.Vm]) -> Iterator[str]:
    """What succeeded must show, unless a later request, even a failed one, may have undone it."""
    by_id: dict[UUID | None, fleet.Vm] = {vm.id: vm for vm in vms}
    names = {vm.name for vm in vms}
    doomed = {e.task.target.name for e in accepted if isinstance(e.request, fleet.DeleteVm)}
    for at, each in enumerate(accepted):
        request, task = each.request, each.task
        later = [type(e.request) for e in accepted[at + 1 :] if e.task.target == task.target]
        vm = by_id.get(task.target.id)
        if task.state != "succeeded":
            continue
        if isinstance(request, fleet.CreateVm | fleet.CloneVm):
            done = request.name in names or request.name in doomed
        elif isinstance(request, fleet.DeleteVm):
            done = vm is None
        elif vm is None:
            done = task.target.name in doomed
        else:
            done = _shows(request, vm, later)
        if not done:
            yield f"The task {task.title} succeeded, and its result is gone."


def _shows(request: object, vm: fleet.Vm, later: list[type]) -> bool:
    match request:
        case fleet.EditVm():
            return vm.notes == request.notes or fleet.EditVm in later
        case fleet.StopVm():
            return vm.state == "stopped" or fleet.StartVm in later
        case snapshots.CreateSnapshot():
            names = [each.name for each in vm.snapshots]
            return request.name in names or snapshots.DeleteSnapshot in later
        case snapshots.RevertSnapshot():
            return True
        case snapshots.DeleteSnapshot():
            return request.snapshot_id not in [each.id for each in vm.snapshots]
        case _ if type(request) is fleet.StartVm and vm.protected:
            return vm.state == "running" or bool({fleet.StopVm, fleet.DeleteVm} & set(later))
    return True
