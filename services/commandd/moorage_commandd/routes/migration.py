"""Moving VMs, and a cluster's settings for it."""

import time

from msgspec.structs import replace

from moorage_commandd.liveness import Notice
from moorage_commandd.mobility.checking import Checking
from moorage_commandd.mobility.settings import ClusterSettings
from moorage_commandd.routes.gate import ControllerGate
from moorage_commandd.tasks.plan import Plan
from moorage_commandd.tasks.runner import Runner
from moorage_commandd.tasks.steps import Migrate, Step
from moorage_commandd.tasks.store import TaskStore
from moorage_core.api.controller import ControllerApi
from moorage_core.contracts.migration import (
    CheckMigration,
    ClusterMigration,
    Fits,
    MigrateVm,
    SetMigrationSettings,
)
from moorage_core.contracts.tasks import Target, Task
from moorage_core.public import wording
from moorage_core.public.callers import Caller
from moorage_core.public.events import Events


def add_migration_routes(
    gate: ControllerGate,
    checking: Checking,
    settings: ClusterSettings,
    runner: Runner,
    tasks: TaskStore,
    events: Events,
) -> None:
    async def prepare(request: MigrateVm) -> Plan[Step]:
        survey, site = await checking.require_fit(request)
        datastore = site.datastore(survey.wanted) if survey.copies else None
        heading = wording.migrate_vm(survey.vm, site.name, datastore.name if datastore else None)
        return Plan(heading, [Migrate(survey.source.id, request, time.time())])

    async def migrate_vm(request: MigrateVm, caller: Caller) -> Task:
        return await runner.submit_prepared(
            request, caller.origin, lambda: prepare(request), gate.admitted
        )

    async def set_settings(request: SetMigrationSettings, caller: Caller) -> ClusterMigration:
        cluster = await settings.change(request)
        events.inventory_changed()
        title = f"Change the migration settings of {cluster.name}"
        if not request.encrypt_data:
            title += ", with guest memory and disks sent in the clear"
        target = Target(kind="cluster", id=cluster.id, name=cluster.name)
        await tasks.note(Notice("cluster.migration", title, target, None), caller.origin)
        return await settings.show(cluster.id)

    async def check_migration(request: CheckMigration, caller: Caller) -> Fits:
        fits = await checking.destinations(request)
        return replace(fits, hosts=await gate.only(caller, fits.hosts, lambda fit: fit.host_id))

    gate.answer(ControllerApi.check_migration, check_migration)
    gate.answer(ControllerApi.migrate_vm, migrate_vm)
    gate.answer(ControllerApi.get_migration_settings, lambda ref, _: settings.show(ref.id))
    gate.answer(ControllerApi.set_migration_settings, set_settings)
