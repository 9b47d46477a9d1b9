"""Stores what a poll found. A failed poll erases nothing."""

from msgspec.structs import replace

from moorage_commandd.database import Database, as_json
from moorage_commandd.inventory import departures, ghosts
from moorage_commandd.liveness import Verdict
from moorage_core.contracts.common import HostId
from moorage_core.contracts.host import Inventory
from moorage_core.contracts.leases import DatastoreLease
from moorage_core.timing import TIMINGS

_PARTS = ("facts", "load", "datastores", "networks", "leases", "mobility")
_CALM_S = TIMINGS["fast"].renew_s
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
    now, before = _parts_of(inventory), _parts_of(stored) if stored else {}
    changed = [name for name in _PARTS if name not in before or now[name] != before[name]]
    values = {name: as_json(now[name]) for name in changed}
    update = f"""UPDATE host_reports SET {"".join(f"{name} = %({name})s, " for name in changed)}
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


def _parts_of(inventory: Inventory) -> dict[str, object]:
    parts = {name: getattr(inventory, name) for name in _PARTS}
    if leases := inventory.leases:
        parts["leases"] = replace(leases, datastores=list(map(_steadied, leases.datastores)))
    return parts


def _steadied(lease: DatastoreLease) -> DatastoreLease:
    """Ages under one renewal count as that, or calm leases would differ at each poll."""
    beats = [replace(b, still_s=_CALM_S) if b.still_s < _CALM_S else b for b in lease.beats]
    return replace(lease, beats=beats, silent_s=max(lease.silent_s, _CALM_S))


async def store_failure(database: Database, host: HostId, verdict: Verdict) -> None:
    await database.execute(
        """UPDATE host_reports
        SET liveness = %(liveness)s, problem = %(problem)s, current_until = '-infinity'
        WHERE host_id = %(host)s""",
        {"host": host, "liveness": verdict.liveness, "problem": as_json(verdict.problem)},
    )
