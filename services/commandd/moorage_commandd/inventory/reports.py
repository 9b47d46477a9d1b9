"""Stores what a poll found. A failed poll erases nothing."""

from moorage_commandd.database import Database, as_json
from moorage_commandd.inventory import departures, ghosts
from moorage_commandd.liveness import Verdict
from moorage_core.contracts.common import HostId
from moorage_core.contracts.host import Inventory

_PARTS = ("facts", "load", "datastores", "networks", "leases", "mobility")
_UNFLUSHED = " AND set_config('synchronous_commit', 'off', true) = 'off'"


async def store_report(
    database: Database,
    host: HostId,
    inventory: Inventory,
    current_for_s: float,
    stored: Inventory | None = None,
) -> None:
    """What is the same in the `stored` report is not written again.

    A poll with no news of VMs does not wait for the disk, so a crash of the database can undo it.
    After one, leave `stored` out.
    """
    values = {name: as_json(part) for name, part in _changed_parts(inventory, stored).items()}
    update = f"""UPDATE host_reports SET {"".join(f"{name} = %({name})s, " for name in values)}
        liveness = 'online', problem = NULL, retired_on = '{{}}', observed_at = now(),
        current_until = now() + make_interval(secs => %(current_for_s)s)
        WHERE host_id = %(host)s"""
    parameters = {"host": host, "current_for_s": current_for_s, **values}
    if not (inventory.vms or inventory.complete or inventory.unread):
        await database.execute(update + _UNFLUSHED, parameters)
        return
    async with database.transaction() as queries:
        vms, replaces = [], False
        if inventory.vms or inventory.complete:
            replaces = await ghosts.lock(queries, host, inventory)
            vms = await ghosts.sift(queries, host, inventory)
            await departures.take_note(queries, host, [vm.id for vm in vms])
        await queries.execute(update, parameters)
        if inventory.complete:
            await departures.keep_only(queries, host, [vm.id for vm in vms] + inventory.unread)
        if inventory.unread:
            await queries.execute(
                """UPDATE vm_reports SET report = report || '{"state": "unknown"}'
                WHERE host_id = %(host)s AND id = ANY(%(unread)s::uuid[])""",
                {"host": host, "unread": inventory.unread},
            )
        if vms:
            await queries.execute(
                """INSERT INTO vm_reports (id, host_id, report)
                SELECT (vm ->> 'id')::uuid, %(host)s, vm FROM jsonb_array_elements(%(vms)s) vm
                ON CONFLICT (id, host_id) DO UPDATE SET report = excluded.report, departed_at = NULL
                WHERE vm_reports.report <> excluded.report OR vm_reports.departed_at IS NOT NULL""",
                {"host": host, "vms": as_json(vms)},
            )
        if replaces:
            await ghosts.displace(queries, host, inventory)


def _changed_parts(inventory: Inventory, stored: Inventory | None) -> dict[str, object]:
    parts = {name: getattr(inventory, name) for name in _PARTS}
    if stored:
        before = {name: getattr(stored, name) for name in _PARTS}
        parts = {name: part for name, part in parts.items() if part != before[name]}
    # A host of an older release sends calm leases at each poll, with other ages.
    if "leases" in parts and inventory.leases:
        parts["leases"] = inventory.leases.steadied()
        if stored and stored.leases and stored.leases.steadied() == parts["leases"]:
            del parts["leases"]
    return parts


async def store_failure(database: Database, host: HostId, verdict: Verdict) -> None:
    await database.execute(
        """UPDATE host_reports
        SET liveness = %(liveness)s, problem = %(problem)s, current_until = '-infinity'
        WHERE host_id = %(host)s""",
        {"host": host, "liveness": verdict.liveness, "problem": as_json(verdict.problem)},
    )
