"""Backs one VM up, on whichever host has it."""

from contextlib import suppress
from uuid import UUID

import msgspec

from moorage_commandd.backups import catalogue, repositories, selection
from moorage_commandd.backups.repositories import Opened
from moorage_commandd.backups.works import Works
from moorage_commandd.database import Queries
from moorage_commandd.inventory import datastores, hosts, vms
from moorage_commandd.tasks.delegated import Delegated
from moorage_commandd.tasks.means import Means
from moorage_commandd.tasks.plan import Plan
from moorage_commandd.tasks.steps import Step
from moorage_core.api.capabilities import MANAGE_BACKUPS
from moorage_core.api.host import HostApi
from moorage_core.contracts.backup_catalogue import TakeBackup
from moorage_core.contracts.common import HostId, VmId
from moorage_core.contracts.restore_points import BackUpVm, ListPoints, OutcomeRef
from moorage_core.contracts.tasks import Target
from moorage_core.errors import Cancelled, Conflict, Failed, Forbidden, NotFound
from moorage_core.failures import as_moorage_error
from moorage_core.public.rights import Rights
from moorage_core.public.wording import Heading

KIND = "vm.backup"


class Order(msgspec.Struct, frozen=True):
    id: VmId
    repository_id: UUID
    job_id: UUID | None = None
    limit_kib_s: int | None = None
    full: bool = False
    quiesce: bool | None = None


def plan(order: Order, name: str) -> Plan[Step]:
    """It names no host, so maintenance does not wait for it: it follows its VM."""
    heading = Heading(KIND, f"Back up {name}", Target(kind="vm", id=order.id, name=name))
    return Plan(heading, [Delegated.to(KIND, order, lane=KIND)])


async def plan_asked(queries: Queries, request: TakeBackup, rights: Rights) -> Plan[Step]:
    vm = await vms.get_vm(queries, request.id)
    if not await selection.subjects(queries, vm.id):
        raise Conflict(
            f"{vm.name} is a restore test's copy, or the controller runs in it. "
            "The controller has a backup of its own: see `moorage controller backup`."
        )
    await hosts.get_answering_host(queries, vm.host_id)
    if request.repository_id and rights.allow(MANAGE_BACKUPS):
        repository = (await repositories.get_repository(queries, request.repository_id)).id
    else:
        repository = await repositories.default_id(queries)
        if request.repository_id not in (None, repository):
            raise Forbidden(f"Another repository than the default needs {MANAGE_BACKUPS}.")
    order = Order(vm.id, repository, None, request.limit_kib_s, request.full, request.quiesce)
    return plan(order, vm.name)


async def require_reach(queries: Queries, repository: Opened, host: HostId) -> None:
    id = repository.access.datastore_id
    if id and all(each.host_id != host for each in await datastores.sightings_of(queries, id)):
        name = (await hosts.get_host(queries, host)).name
        raise Conflict(f"{name} does not have the datastore of the repository {repository.name}.")


async def _note_failure(queries: Queries, order: Order, detail: str) -> None:
    await queries.execute(
        """INSERT INTO backup_failures (vm_id, repository_id, detail)
        SELECT %(id)s, id, %(detail)s FROM backup_repositories WHERE id = %(repository_id)s
        ON CONFLICT (vm_id, repository_id) DO UPDATE SET at = now(), detail = excluded.detail""",
        msgspec.structs.asdict(order) | {"detail": detail},
    )


async def take(works: Works, means: Means, order: Order) -> None:
    try:
        async with works.turns.sharing(means, order.repository_id):
            await _take(works, means, order)
    except Cancelled:
        raise
    except Exception as raised:
        error = as_moorage_error(raised)
        await _note_failure(works.database, order, str(error))
        raise error from None
    else:
        await works.database.execute(
            "DELETE FROM backup_failures WHERE (vm_id, repository_id) = (%(vm)s, %(repository)s)",
            {"vm": order.id, "repository": order.repository_id},
        )
    finally:
        works.changed()


async def _take(works: Works, means: Means, order: Order) -> None:
    database, repository = works.database, await works.repositories.open(order.repository_id)
    request = BackUpVm(
        id=order.id,
        repository=repository.access,
        has_points=await catalogue.newest(database, order.id, repository.id) is not None,
        label=catalogue.label(means.progress.id, order.job_id),
        limit_kib_s=order.limit_kib_s,
        full=order.full,
        quiesce=order.quiesce,
    )

    async def home() -> HostId:
        for vm in await vms.copies_of(database, order.id):
            return vm.host_id
        raise Cancelled("The VM has been deleted.")

    async def attempt(means: Means, host: HostId) -> None:
        await require_reach(database, repository, host)
        async with works.turns.on(means, host):
            await means.run_job(host, HostApi.back_up_vm, request)
        await _note_point(means, host, repository, request)

    await works.persevere(means, home, attempt)


async def _note_point(means: Means, host: HostId, repository: Opened, request: BackUpVm) -> None:
    with suppress(NotFound):  # The host has restarted since, and only the repository knows.
        asked = OutcomeRef(job_id=means.job_id)
        if made := (await means.call(host, HostApi.get_backup_outcome, asked)).backup:
            means.progress.warning = made.note
            await catalogue.note(means.database, repository.id, [made.point])
            return
    listing = ListPoints(repository=repository.access, vm_id=request.id)
    points = (await means.call(host, HostApi.list_points, listing)).items
    if all(each.label != request.label for each in points):
        raise Failed(f"The host reported a backup that {repository.name} does not hold.")
    await catalogue.note(means.database, repository.id, points)
