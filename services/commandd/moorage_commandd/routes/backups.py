"""Backups of VMs."""

from collections.abc import Awaitable, Callable
from functools import partial

from moorage_commandd.backups import (
    catalogue,
    jobs,
    proving,
    repositories,
    restoring,
    running,
    taking,
    tending,
)
from moorage_commandd.backups.watch import Watch, vm_status
from moorage_commandd.backups.works import Works
from moorage_commandd.database import Queries
from moorage_commandd.parts import Parts
from moorage_commandd.routes.gate import ControllerGate
from moorage_core.api.controller import ControllerApi
from moorage_core.api.operation import Operation, Rep, Req
from moorage_core.contracts import backup_catalogue as contracts
from moorage_core.contracts.common import Done
from moorage_core.contracts.tasks import Paged, page_of
from moorage_core.errors import Conflict
from moorage_core.public.callers import Caller

api = ControllerApi


def add_backup_routes(parts: Parts) -> None:
    works, delegate = Works(parts), parts.runner.delegate
    delegate(taking.KIND, taking.Order, partial(taking.take, works))
    delegate(proving.KIND, proving.Order, partial(proving.prove, works))
    delegate(restoring.AS_NEW, restoring.AsNew, partial(restoring.restore_new, works))
    delegate(restoring.IN_PLACE, restoring.InPlace, partial(restoring.restore_in_place, works))
    delegate(tending.WORKER, tending.Order, partial(tending.tend, works))
    delegate(running.WORKER, running.Order, partial(running.run, works))
    _add_repository_routes(parts.gate, works)
    _add_job_routes(parts.gate, works)
    _add_point_routes(parts.gate, works)
    watch = Watch(works)
    parts.alarms.append(lambda: watch.alarms)
    parts.loops.extend([watch.keep_up, partial(tending.keep_scanning, works)])


def _add_repository_routes(gate: ControllerGate, works: Works) -> None:
    database = works.database

    async def list_all(request: Paged, _: Caller) -> contracts.Repositories:
        found = await repositories.all_repositories(database)
        return contracts.Repositories(items=page_of(found, request), total=len(found))

    async def reveal(request: contracts.RepositoryRef, _: Caller) -> contracts.RepositoryKey:
        return contracts.RepositoryKey(
            repository=await repositories.get_repository(database, request.id),
            password=(await works.repositories.open(request.id)).access.password,
        )

    async def add(request: contracts.AddRepository, caller: Caller) -> contracts.RepositoryKey:
        added = await works.repositories.add(request)
        if request.password:
            await tending.scan_quietly(works, added.id)
        works.changed()
        return await reveal(contracts.RepositoryRef(id=added.id), caller)

    async def edit(request: contracts.EditRepository, _: Caller) -> contracts.Repository:
        await works.repositories.edit(request)
        works.changed()
        return await repositories.get_repository(database, request.id)

    async def remove(request: contracts.RepositoryRef, _: Caller) -> Done:
        if works.turns.has_tasks(request.id):
            raise Conflict("Tasks are using that repository. Wait for them, or cancel them.")
        await works.repositories.remove(request.id)
        await catalogue.recount(database)
        works.changed()
        return Done()

    gate.answer(api.list_repositories, list_all)
    gate.answer(api.add_repository, add)
    gate.answer(api.edit_repository, edit)
    gate.answer(api.remove_repository, remove)
    gate.answer(api.reveal_repository_key, reveal)
    gate.submit(api.scan_repository, partial(tending.plan, "scan"))
    gate.submit(api.prune_repository, partial(tending.plan, "prune"))
    gate.submit(api.check_backups, partial(tending.plan, "check"))


def _add_job_routes(gate: ControllerGate, works: Works) -> None:
    def change(
        operation: Operation[Req, Rep], work: Callable[[Queries, Req], Awaitable[Rep]]
    ) -> None:
        async def answer(request: Req, _: Caller) -> Rep:
            reply = await work(works.database, request)
            works.changed()
            return reply

        gate.answer(operation, answer)

    gate.read(api.list_backup_jobs, jobs.list_jobs)
    gate.read(api.get_backup_job, lambda queries, request: jobs.get_job(queries, request.id))
    change(api.create_backup_job, jobs.create_job)
    change(api.edit_backup_job, jobs.edit_job)
    change(api.delete_backup_job, jobs.delete_job)
    gate.submit(api.run_backup_job, running.plan)


def _add_point_routes(gate: ControllerGate, works: Works) -> None:
    async def list_points(request: contracts.ListBackups, caller: Caller) -> contracts.Backups:
        return await catalogue.list_backups(works.database, request, caller.rights)

    async def describe(request: contracts.BackupRef, caller: Caller) -> contracts.BackupDetails:
        entry = await catalogue.get_entry(works.database, request.id, caller.rights)
        return contracts.BackupDetails(
            backup=entry.shown(),
            contents=await works.contents(entry),
            folder=entry.place.folder,
            cluster_id=entry.cluster_id,
            vm_exists=entry.vm_exists,
        )

    gate.read(api.get_vm_backups, vm_status)
    gate.read(api.get_boot_screenshot, proving.screenshot)
    gate.submit_as(api.take_backup, taking.plan_asked)
    gate.tie(api.get_vm_backups, api.get_boot_screenshot, api.take_backup)

    gate.answer(api.list_backups, list_points)
    gate.answer(api.get_backup, describe)
    gate.answer(api.restore_backup, partial(restoring.submit, works))
    gate.answer(api.restore_backup_in_place, partial(restoring.submit, works))
    gate.submit_as(api.boot_backup, proving.plan_asked)
    gate.filters(api.list_backups, api.get_backup, api.boot_backup)
    gate.filters(api.restore_backup, api.restore_backup_in_place)
    gate.submit(api.delete_backup, tending.plan_delete)
