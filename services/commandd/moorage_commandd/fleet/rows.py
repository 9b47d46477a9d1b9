"""VMs, hosts and tasks of several estates, each list from one query."""

from collections.abc import Mapping
from typing import Any

import msgspec
from msgspec.structs import asdict

from moorage_commandd.database import Queries, where
from moorage_commandd.inventory import vms as own_vms
from moorage_commandd.people.sight import Sight
from moorage_commandd.tasks.store import TASK_COLUMNS
from moorage_core.contracts.common import EstateId, VmId
from moorage_core.contracts.fleet import Host, ListVms, Vm
from moorage_core.contracts.merged import ListFleetTasks
from moorage_core.contracts.replicas import HostRecord

Row = dict[str, Any]
Sights = Mapping[EstateId, Sight]

_VMS = """(
    SELECT %(own)s::uuid AS estate_id, v.id, v.report, v.name, v.state, v.vcpus::numeric,
        v.memory_mib::numeric, v.host_id, h.name AS host, h.cluster COLLATE "default", h.cluster_id,
        h.stale, h.age_s, NULL AS guest_agent, NULL AS fault, v.words, v.folder
    FROM vm_reports v JOIN host_views h ON h.id = v.host_id
    UNION ALL SELECT estate, id, report, name, state, (report -> 'vcpus')::numeric,
        (report -> 'memory_mib')::numeric, host_id, host, cluster, cluster_id,
        stale, age_s, guest_agent, fault, words_of(report), coalesce(report ->> 'folder', '')
    FROM far_vm_views f
    -- So that one host's list does not work out where every VM is.
    WHERE %(host_id)s::uuid IS NULL OR (f.estate, f.id) IN (
        SELECT estate, id FROM far_vm_reports WHERE host_id = %(host_id)s
        UNION SELECT estate, id FROM far_records WHERE host_id = %(host_id)s)
    ) v CROSS JOIN LATERAL (SELECT v.host AS name, v.cluster_id) h"""
_OF_A_VM = """v.report, v.state, v.guest_agent, v.fault, v.host_id, v.host, v.cluster,
    v.cluster_id, v.stale, v.age_s"""
_FOLDER = "v.folder"


def _in_sight(folder: str) -> str:
    """A condition on `v`, which needs `_parameters`. Ids can be the same in two estates."""
    return f"""v.estate_id = ANY(%(estates)s::uuid[]) AND EXISTS (
        SELECT FROM unnest(%(estates)s::uuid[], %(clusters)s::uuid[], %(folders)s::text[])
            seen(estate, cluster, folder)
        WHERE seen.estate = v.estate_id AND (seen.cluster IS NULL OR seen.cluster = v.cluster_id)
        AND (seen.folder = '' OR starts_with({folder} || '/', seen.folder || '/')))"""


def _parameters(own: EstateId, sights: Sights) -> dict[str, Any]:
    seen = [(estate, scope) for estate, sight in sights.items() for scope in sight.scopes]
    return {
        "own": own,
        "estates": [estate for estate, _ in seen],
        "clusters": [scope.cluster_id for _, scope in seen],
        "folders": [scope.folder for _, scope in seen],
    }


def _and(asked: str, condition: str) -> str:
    return f"{asked} {'AND' if asked else 'WHERE'} {condition}"


async def vms(
    queries: Queries, request: ListVms, own: EstateId, sights: Sights
) -> tuple[list[Row], int]:
    asked = _and(where(request, **own_vms.conditions(request)), _in_sight(_FOLDER))
    found, total = await queries.page(
        Row,
        f"""SELECT v.estate_id, {_OF_A_VM}, b.backed_up_at, b.backup_booted_at FROM {_VMS}
        LEFT JOIN vm_backups b ON v.estate_id = %(own)s AND b.vm_id = v.id {asked}""",
        f"{own_vms.order(request)}, v.estate_id <> %(own)s, v.estate_id, v.host_id",
        request,
        **_parameters(own, sights),
    )
    return [_vm_fields(row) for row in found], total


async def far_vm(queries: Queries, estate: EstateId, id: VmId) -> Vm | None:
    sql = f"SELECT {_OF_A_VM} FROM far_vm_views v WHERE estate = %(estate)s AND id = %(id)s"
    row = await queries.row(Row, sql, {"estate": estate, "id": id})
    return msgspec.convert(_vm_fields(row), Vm) if row else None


def _vm_fields(row: Row) -> Row:
    """Our own VMs' reports already say what a far one's host is asked for."""
    told = {k: v for k, v in row.items() if v is not None or k not in ("guest_agent", "fault")}
    return dict(row["report"], **told)


async def vms_by_folder(queries: Queries, own: EstateId, sights: Sights) -> list[Row]:
    sql = f"""SELECT v.estate_id, {_FOLDER} AS folder, count(*) FROM {_VMS}
        WHERE {_in_sight(_FOLDER)} GROUP BY 1, 2"""
    return await queries.rows(Row, sql, _parameters(own, sights) | {"host_id": None})


async def far_hosts(queries: Queries, estate: EstateId, sight: Sight) -> list[Host]:
    found = await queries.rows(
        Row,
        f"""SELECT h.id, h.body, coalesce(h.facts, h.body -> 'facts') AS facts, h.load, h.problem,
            h.stale, h.age_s, CASE WHEN h.stale THEN 'unreachable' ELSE 'online' END AS liveness,
            false AS needs_pairing, coalesce(n.vms, 0) AS vm_count,
            coalesce(n.running, 0) AS running_vm_count
        FROM far_host_views h LEFT JOIN (
            SELECT host_id, count(*) AS vms, count(*) FILTER (WHERE state = 'running') AS running
            FROM far_vm_views WHERE estate = %(estate)s GROUP BY host_id) n ON n.host_id = h.id
        WHERE h.estate = %(estate)s AND {sight.of_place("h.cluster_id")} ORDER BY h.name, h.id""",
        {"estate": estate, **sight.parameters},
    )
    return [
        msgspec.convert(asdict(msgspec.convert(row["body"], HostRecord)) | row, Host)
        for row in found
    ]


async def tasks(
    queries: Queries, request: ListFleetTasks, own: EstateId, sights: Sights
) -> tuple[list[Row], int]:
    """A far task has no place, so only those who see all of its estate see it."""
    asked = where(
        request,
        target_id="v.task -> 'target' ->> 'id' = %(target_id)s::text",
        active="v.task -> 'finished_at' = 'null'" if request.active else "true",
        search="""strpos(lower(concat_ws(chr(10), v.task ->> 'title', v.task ->> 'actor')
            COLLATE by_label), lower(%(search)s COLLATE by_label)) > 0""",
    )
    found, total = await queries.page(
        Row,
        f"""SELECT v.estate_id, v.task, v.stale, v.age_s FROM (
            SELECT %(own)s::uuid AS estate_id, id, created_at, cluster_id, folder,
                (SELECT to_jsonb(shown) FROM (SELECT {TASK_COLUMNS}) shown) AS task,
                false AS stale, 0 AS age_s FROM tasks
            UNION ALL SELECT estate, id, created_at, NULL, '', task, stale, age_s
            FROM far_tasks JOIN replica_views USING (estate)) v
        {_and(asked, _in_sight("v.folder"))}""",
        "v.created_at DESC, v.estate_id, v.id",
        request,
        **_parameters(own, sights),
    )
    return [row["task"] | row for row in found], total
