"""How far an estate has come from one host to a protected cluster. Nothing is ticked by hand."""

import msgspec

from moorage_commandd.database import Queries
from moorage_core.contracts.checklist import Checklist, ChecklistStep
from moorage_core.contracts.common import ClusterId, Nothing

# The cluster that is furthest on.
_STANDING = """
    WITH chosen AS (
        SELECT id, ha_enabled FROM clusters c
        ORDER BY ha_enabled DESC, (SELECT count(*) FROM hosts WHERE cluster_id = c.id) DESC, name
        LIMIT 1),
    members AS (
        SELECT r.* FROM host_reports r JOIN hosts h ON h.id = r.host_id
        WHERE h.cluster_id = (SELECT id FROM chosen))
    SELECT (SELECT id FROM chosen) AS cluster_id,
        EXISTS (SELECT FROM hosts) AS host,
        EXISTS (SELECT FROM vm_reports) AS vm,
        (SELECT count(*) > 1 FROM members) AS cluster,
        EXISTS (
            SELECT FROM members, jsonb_array_elements(datastores) store
            WHERE store ->> 'kind' <> 'local' GROUP BY store ->> 'id'
            HAVING count(*) > 1 AND count(*) = (SELECT count(*) FROM members)) AS storage,
        (SELECT count(*) > 1 AND bool_and(coalesce(mobility ->> 'address', '') <> '')
            FROM members) AS migration,
        coalesce((SELECT ha_enabled FROM chosen), false) AS ha,
        EXISTS (SELECT FROM vm_reports JOIN members USING (host_id)
            WHERE report @> '{"protected": true}') AS protected,
        EXISTS (SELECT FROM backup_jobs WHERE next_run_at IS NOT NULL) AS backups,
        EXISTS (SELECT FROM backup_schedule) AS own_backups"""


class Standing(msgspec.Struct, frozen=True):
    cluster_id: ClusterId | None
    host: bool
    vm: bool
    cluster: bool
    storage: bool
    migration: bool
    ha: bool
    protected: bool
    backups: bool
    own_backups: bool


# By the field that says it is done: the title, the advice, the page and the command.
_STEPS = {
    "host": ("Pair a host", "Its console shows its address and fingerprint.", "/hosts", "host add"),
    "vm": ("Create a VM", "From an image or an ISO, or import one.", "/vms", "vm create"),
    "cluster": (
        "Put two or more hosts in a cluster",
        "VMs move and fail over within one.",
        "/hosts",
        "cluster create",
    ),
    "storage": (
        "Give them storage to share",
        "An NFS export, or their own disks pooled by HCI.",
        "{cluster}/datastores",
        "datastore add",
    ),
    "migration": (
        "Give them a network for migration",
        "Attach each to a switch, with a migration adapter.",
        "{cluster}/switches",
        "switch create",
    ),
    "ha": (
        "Turn on high availability",
        "It first checks watchdogs, locking and room.",
        "{cluster}/availability",
        "cluster ha enable",
    ),
    "protected": (
        "Protect a VM",
        "Only protected VMs restart when their host dies.",
        "/vms",
        "vm edit --protected",
    ),
    "backups": (
        "Schedule backups of VMs",
        "Add a repository, then a job.",
        "/backups",
        "backup job create",
    ),
    "own_backups": (
        "Schedule backups of the controller",
        "They hold its keys, people and settings.",
        "/settings/controller-backups",
        "controller backup schedule",
    ),
}


async def read_checklist(queries: Queries, _: Nothing) -> Checklist:
    (standing,) = await queries.rows(Standing, _STANDING)
    steps = []
    for key, (title, advice, page, command) in _STEPS.items():
        if "{" in page and standing.cluster_id is None:
            page = "/hosts"
        step = ChecklistStep(
            key=key,
            title=title,
            done=getattr(standing, key),
            advice=advice,
            page=page.format(cluster=f"/clusters/{standing.cluster_id}"),
            command=f"moorage {command}",
        )
        steps.append(step)
    return Checklist(steps=steps)
