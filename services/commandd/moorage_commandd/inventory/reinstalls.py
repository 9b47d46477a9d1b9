"""Knows a reinstalled host by its hardware, and hands it the entry that it had.

It keeps its new id. Leases name their holder by id, so two installations must never share one.
"""

from moorage_commandd.database import Queries
from moorage_commandd.links import Link
from moorage_core.api.host import HostApi
from moorage_core.contracts.common import HostId, Nothing
from moorage_core.contracts.reinstalls import Reinstall, Reinstalls

# Most of the ids must match: some makers give one address to the BMC's link on every board.
_MATCHES = """
    SELECT old.host_id AS id, old.facts ->> 'hostname' AS name, new.host_id AS successor_id,
        new.facts ->> 'hostname' AS successor, h.address AS successor_address,
        shared.ids AS hardware_ids,
        (SELECT count(*) FROM vm_reports v WHERE host_id = old.host_id AND NOT EXISTS (
            SELECT FROM vm_reports WHERE id = v.id AND host_id <> v.host_id)) AS vms_left
    FROM host_reports old
    JOIN hosts h ON h.first_paired_at > old.observed_at AND h.id <> old.host_id
    JOIN host_reports new ON new.host_id = h.id AND new.liveness = 'online',
    LATERAL (SELECT ARRAY(SELECT unnest(old.hardware_ids)
        INTERSECT SELECT unnest(new.hardware_ids) ORDER BY 1) AS ids) shared
    WHERE old.liveness = 'unreachable'
        AND 2 * cardinality(shared.ids) > cardinality(old.hardware_ids)
    ORDER BY name, id"""

# In this order, since a host that changes its cluster leaves its switches.
_HAND_OVER = (
    """UPDATE hosts new SET cluster_id = coalesce(old.cluster_id, new.cluster_id),
        revision = new.revision + 1, provider = coalesce(nullif(new.provider, ''), old.provider),
        maintenance = CASE WHEN old.maintenance = 'in' AND NOT EXISTS (
            SELECT FROM vm_reports WHERE host_id = new.id AND state IN ('running', 'paused'))
            THEN 'in' ELSE new.maintenance END
    FROM hosts old WHERE new.id = %(new)s AND old.id = %(old)s""",
    """UPDATE switch_members SET host_id = %(new)s WHERE host_id = %(old)s
    AND switch_id NOT IN (SELECT switch_id FROM switch_members WHERE host_id = %(new)s)""",
    """UPDATE sites SET host_ids = array_replace(array_remove(host_ids, %(new)s), %(old)s, %(new)s)
    WHERE EXISTS (SELECT FROM sites WHERE %(old)s = ANY(host_ids))""",
    """UPDATE affinity_rules SET revision = revision + 1,
        host_ids = array_replace(array_remove(host_ids, %(new)s), %(old)s, %(new)s)
    WHERE %(old)s = ANY(host_ids)""",
    """UPDATE acme_enrolments SET host_id = %(new)s WHERE host_id = %(old)s
    AND NOT EXISTS (SELECT FROM acme_enrolments WHERE host_id = %(new)s)""",
    """UPDATE tasks SET target = jsonb_set(target, '{id}', to_jsonb(%(new)s::uuid))
    WHERE target ->> 'id' = %(old)s::uuid::text AND finished_at IS NOT NULL""",
    "DELETE FROM hosts WHERE id = %(old)s",
)


async def note_hardware(queries: Queries, link: Link) -> None:
    """The permanent addresses of its NICs."""
    nics = (await HostApi(link).get_networking(Nothing())).nics
    await queries.execute(
        "UPDATE host_reports SET hardware_ids = %(ids)s WHERE host_id = %(id)s",
        {"id": link.peer.id, "ids": sorted({nic.mac for nic in nics})},
    )


async def list_reinstalls(queries: Queries, _: Nothing) -> Reinstalls:
    return Reinstalls(items=await queries.rows(Reinstall, _MATCHES))


async def hand_over(queries: Queries, old: HostId, new: HostId) -> None:
    """Call it in a transaction."""
    for sql in _HAND_OVER:
        await queries.execute(sql, {"old": old, "new": new})
