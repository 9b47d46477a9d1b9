"""The restore test: a point is restored, booted with no network, and removed."""

from datetime import UTC, datetime
from uuid import UUID

import msgspec

from moorage_commandd.backups import catalogue, placing
from moorage_commandd.backups.catalogue import Entry
from moorage_commandd.backups.works import Works
from moorage_commandd.database import Queries, as_json
from moorage_commandd.tasks.delegated import Delegated
from moorage_commandd.tasks.means import Means
from moorage_commandd.tasks.plan import Plan
from moorage_commandd.tasks.steps import Step
from moorage_core.api.host import HostApi
from moorage_core.contracts.backup_catalogue import BootBackup, BootScreenshot, RestoreTest
from moorage_core.contracts.common import DatastoreId, HostId
from moorage_core.contracts.fleet import CreateVm
from moorage_core.contracts.hardware import NewHardware
from moorage_core.contracts.host import VmRef
from moorage_core.contracts.restore_points import BootOutcome, BootPoint, OutcomeRef
from moorage_core.contracts.tasks import Target
from moorage_core.errors import Cancelled, Failed, MoorageError, NotFound
from moorage_core.public.rights import Rights
from moorage_core.public.wording import Heading

KIND = "vm.restore-test"


class Order(msgspec.Struct, frozen=True):
    point: UUID
    timeout_s: int
    limit_kib_s: int | None = None


def plan(entry: Entry, timeout_s: int, limit_kib_s: int | None = None) -> Plan[Step]:
    target = Target(kind="vm", id=entry.report.vm_id, name=entry.report.vm_name)
    step = Delegated.to(KIND, Order(entry.id, timeout_s, limit_kib_s), lane=KIND)
    return Plan(Heading(KIND, f"Test {entry}", target), [step])


async def plan_asked(queries: Queries, request: BootBackup, rights: Rights) -> Plan[Step]:
    return plan(await catalogue.get_entry(queries, request.id, rights), request.timeout_s)


async def screenshot(queries: Queries, request: VmRef) -> BootScreenshot:
    sql = "SELECT screenshot FROM vm_backups WHERE vm_id = %(id)s"
    if png := await queries.value(sql, {"id": request.id}):
        return BootScreenshot(png=png)
    raise NotFound("No restore test has kept a screenshot of that VM.")


async def prove(works: Works, means: Means, order: Order) -> None:
    database = works.database
    entry = await catalogue.get_entry(database, order.point)
    try:
        async with works.turns.sharing(means, entry.repository_id):
            outcome = await _boot(works, means, entry, order)
    except Cancelled:
        raise
    except MoorageError as error:
        # That may be no fault of the point's, so the point is not marked.
        outcome = BootOutcome(booted=False, seconds=0, detail=str(error), screenshot=b"")
    else:
        sql = "UPDATE restore_points SET booted = %(booted)s WHERE id = %(id)s"
        await database.execute(sql, {"id": entry.id, "booted": outcome.booted})
    test = RestoreTest(
        at=datetime.now(UTC),
        taken_at=entry.taken_at,
        booted=outcome.booted,
        detail=outcome.detail,
        has_screenshot=bool(outcome.screenshot),
    )
    await database.execute(
        """UPDATE vm_backups SET test = %(test)s, screenshot = %(png)s,
            backup_booted_at = CASE WHEN %(ok)s THEN now() ELSE backup_booted_at END
        WHERE vm_id = %(vm)s""",
        {
            "vm": entry.report.vm_id,
            "test": as_json(test),
            "png": outcome.screenshot,
            "ok": outcome.booted,
        },
    )
    works.changed()
    if not outcome.booted:
        raise Failed(outcome.detail)


async def _boot(works: Works, means: Means, entry: Entry, order: Order) -> BootOutcome:
    memo, contents = means.progress.memo, await works.contents(entry)
    access = (await works.repositories.open(entry.repository_id)).access
    like = CreateVm(
        name=f"a copy of {entry.report.vm_name}",
        vcpus=contents.vcpus,
        memory_mib=contents.memory_mib,
        hardware=NewHardware(nics=[]),
        start=True,
    )

    async def choose() -> HostId:
        """In the VM's own cluster, where its data may lie."""
        found = await placing.place(
            works.database, entry, like, lambda host: entry.cluster_id in (None, host.cluster_id)
        )
        memo[f"datastore on {found.host.id}"] = str(found.datastore.id)
        return found.host.id

    async def attempt(means: Means, host: HostId) -> BootOutcome:
        request = BootPoint(
            repository=access,
            point_id=entry.report.id,
            datastore_id=DatastoreId(UUID(memo[f"datastore on {host}"])),
            timeout_s=order.timeout_s,
            limit_kib_s=order.limit_kib_s,
        )
        async with works.turns.on(means, host):
            await means.run_job(host, HostApi.boot_point, request)
        await works.poller.poll_now(host)
        asked = OutcomeRef(job_id=means.job_id)
        if outcome := (await means.call(host, HostApi.get_backup_outcome, asked)).boot:
            return outcome
        raise Failed("The host did not say how the test ended.")

    return await works.persevere(means, choose, attempt, anywhere=True)
