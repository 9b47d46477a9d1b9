"""Reads hosts' leases, and the VMs that may need the engine, from the inventory."""

from collections.abc import Collection
from typing import Any

from moorage_commandd.database import Queries
from moorage_commandd.ha.world import Copy, Member, Sight
from moorage_core.contracts.common import ClusterId, HostId, VmId

_MEMBERS = """
    SELECT v.id, v.name, v.cluster_id, coalesce(c.ha_enabled, false) AS ha_enabled, v.liveness,
        v.stale, {leases} AS leases
    FROM host_views v JOIN host_reports r ON r.host_id = v.id
    LEFT JOIN clusters c ON c.id = v.cluster_id WHERE {where} ORDER BY v.name, v.id"""
_LEASES = "r.leases"
# Without the lists that grow with a cluster and its VMs: they are nearly all of a report.
_LEASES_LESS = """r.leases - 'holds' - 'members' || jsonb_build_object('datastores', ARRAY(
    SELECT each - {} FROM jsonb_array_elements(r.leases -> 'datastores') each))"""
_WITH_TAKERS = _LEASES_LESS.format("'beats'")
_SHORT_LEASES = _LEASES_LESS.format("'beats' - 'takers'")

# With HA off everywhere, this reads no VM at all.
_COPIES = """
    WITH troubled AS (
        SELECT h.id FROM hosts h
        JOIN clusters c ON c.id = h.cluster_id AND c.ha_enabled
        JOIN host_reports r ON r.host_id = h.id
        WHERE r.liveness = 'unreachable' OR r.leases -> 'quarantined' = 'true'
        OR r.leases @? '$.datastores[*] ? (@.state != "renewing")'
        OR r.datastores @? '$[*] ? (@.kind != "local" && @.state != "ready")'),
    wanted AS (
        SELECT unnest(%(vms)s::uuid[]) AS id
        UNION SELECT v.id FROM troubled t JOIN vm_reports v ON v.host_id = t.id
            WHERE v.report @> '{"protected": true}'
        UNION SELECT id FROM vm_reports
            WHERE departed_at IS NOT NULL AND bound_for IN (SELECT id FROM troubled)
        UNION SELECT id FROM vm_reports WHERE EXISTS (SELECT FROM clusters WHERE ha_enabled)
            GROUP BY id HAVING count(*) > 1
        UNION SELECT g.id FROM vm_ghosts g JOIN host_reports r USING (host_id)
            WHERE NOT g.outlived OR r.current_until > now())
    SELECT id, CASE WHEN departed_at IS NULL THEN host_id ELSE coalesce(bound_for, host_id) END
        AS host_id, report AS vm, false AS ghost, false AS outlived, bound_for IS NOT NULL AS moving
    FROM vm_reports JOIN wanted USING (id)
    UNION ALL SELECT id, host_id, report, true, outlived, false
    FROM vm_ghosts JOIN wanted USING (id)
    ORDER BY id, host_id"""


async def members_of(queries: Queries, cluster: ClusterId) -> list[Member]:
    return await queries.rows(Member, _members("c.id = %(id)s"), {"id": cluster})


async def members_in_short(queries: Queries, cluster: ClusterId) -> list[Member]:
    """Without their holds, their takers, and their peers' heartbeats."""
    return await queries.rows(Member, _members("c.id = %(id)s", _SHORT_LEASES), {"id": cluster})


async def protected_members(queries: Queries) -> list[Member]:
    """In short too, for alarms."""
    return await queries.rows(Member, _members("c.ha_enabled", _SHORT_LEASES))


async def all_members(queries: Queries) -> list[Member]:
    return await queries.rows(Member, _members("true"))


async def look(queries: Queries, vms: list[VmId]) -> Sight:
    copies = await queries.rows(Copy, _COPIES, {"vms": vms})
    if not copies:
        return Sight()
    return Sight(await _with_peers(queries, {copy.host_id for copy in copies}), copies)


async def protected_counts(queries: Queries, hosts: Collection[HostId]) -> dict[HostId, int]:
    rows = await queries.rows(
        dict[str, Any],
        """SELECT host_id, count(*) FROM vm_reports
        WHERE report @> '{"protected": true}' AND host_id = ANY(%(ids)s::uuid[]) GROUP BY 1""",
        {"ids": list(hosts)},
    )
    return {row["host_id"]: row["count"] for row in rows}


async def _with_peers(queries: Queries, hosts: Collection[HostId]) -> list[Member]:
    among = """v.id = ANY(%(ids)s::uuid[])
        OR c.id IN (SELECT cluster_id FROM hosts WHERE id = ANY(%(ids)s::uuid[]))"""
    return await queries.rows(Member, _members(among, _WITH_TAKERS), {"ids": list(hosts)})


def _members(where: str, leases: str = _LEASES) -> str:
    return _MEMBERS.format(where=where, leases=leases)
