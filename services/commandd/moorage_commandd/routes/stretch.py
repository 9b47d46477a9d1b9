"""A cluster's sites: their state, readiness and maintenance, and where VMs prefer to run."""

from collections.abc import Awaitable, Callable
from functools import partial

from moorage_commandd.database import Database
from moorage_commandd.ha import observed
from moorage_commandd.hci.pooling import Pooling
from moorage_commandd.links import Links
from moorage_commandd.liveness import Notice
from moorage_commandd.poller import Poller
from moorage_commandd.routes.gate import ControllerGate
from moorage_commandd.stretch.backend import StorageBackend
from moorage_commandd.stretch.file_backends import LocalFiles, SharedFiles
from moorage_commandd.stretch.pool_backend import PoolBackend
from moorage_commandd.stretch.probing import Prober
from moorage_commandd.stretch.stretching import Stretching
from moorage_commandd.stretch.watch import Watch
from moorage_commandd.tasks.plan import Plan
from moorage_commandd.tasks.runner import Runner
from moorage_commandd.tasks.steps import Step
from moorage_commandd.tasks.store import TaskStore
from moorage_core.api.controller import ControllerApi
from moorage_core.contracts.stretch import ClusterStretch, PreferSite, SetSites, StretchJob, VmCover
from moorage_core.contracts.tasks import Target, Task
from moorage_core.public.callers import Caller
from moorage_core.public.events import Events
from moorage_core.service import Unit


def add_stretch_routes(
    gate: ControllerGate,
    unit: Unit,
    database: Database,
    links: Links,
    poller: Poller,
    runner: Runner,
    tasks: TaskStore,
    events: Events,
    pooling: Pooling,
) -> Watch:
    """Call it before the runner resumes. It also starts the watch, whose alarms are live."""
    scale = unit.config.deadline_scale
    shared = SharedFiles(partial(observed.members_in_short, database))
    backends: dict[str, StorageBackend] = {
        "hci": PoolBackend(pooling),
        "nfs": shared,
        "shared-directory": shared,
        "local": LocalFiles(),
    }
    prober = Prober(links, pooling.node, scale)
    watch = Watch(database, backends, prober, poller, tasks, events, scale)
    stretching = Stretching(database, set(backends.values()), watch, prober, runner, events)
    runner.stretcher = stretching.run

    async def set_sites(request: SetSites, caller: Caller) -> ClusterStretch:
        layout = await stretching.set_sites(request)
        title = f"Set the sites of {layout.name}"
        await tasks.note(Notice("cluster.sites", title, layout.target, None), caller.origin)
        return await stretching.show(layout.id)

    async def prefer(request: PreferSite, caller: Caller) -> VmCover:
        cover, site = await stretching.prefer(request)
        title = f"Let {cover.vm} prefer {f'the site {site}' if site else 'neither site'}"
        target = Target(kind="vm", id=cover.vm_id, name=cover.vm)
        await tasks.note(Notice("vm.site", title, target, None), caller.origin)
        return cover

    async def probed(
        planner: Callable[[StretchJob], Awaitable[Plan[Step]]], request: StretchJob, caller: Caller
    ) -> Task:
        return await runner.submit_prepared(request, caller.origin, lambda: planner(request))

    gate.answer(ControllerApi.get_stretch, lambda ref, _: stretching.show(ref.id))
    gate.answer(ControllerApi.set_sites, set_sites)
    gate.answer(ControllerApi.check_stretch, lambda ref, _: stretching.check(ref.id))
    gate.answer(ControllerApi.enable_stretch, partial(probed, stretching.plan_enable))
    gate.answer(ControllerApi.disable_stretch, partial(probed, stretching.plan_disable))
    gate.submit(ControllerApi.evacuate_site, lambda _, job: stretching.plan_evacuate(job))
    gate.submit(ControllerApi.return_site, lambda _, job: stretching.plan_return(job))
    gate.answer(ControllerApi.prefer_site, prefer)
    unit.tasks.create_task(watch.keep_up())
    return watch
