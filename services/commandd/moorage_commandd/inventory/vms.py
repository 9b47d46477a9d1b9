"""VMs, as their hosts last reported them."""

from typing import Any

import msgspec

from moorage_commandd.capacity import Running
from moorage_commandd.database import Queries, as_json
from moorage_commandd.people.sight import EVERYTHING, Sight
from moorage_core.contracts.common import DatastoreId, HostId, VmId
from moorage_core.contracts.fleet import Folders, ListVms, Vm, Vms
from moorage_core.contracts.host import HostVm
from moorage_core.contracts.tasks import Paged
from moorage_core.errors import Conflict, NotFound
from moorage_core.public.folders import folder_tree

_Row = dict[str, Any]
_FROM = "FROM vm_reports v JOIN host_views h ON h.id = v.host_id"
# PostgreSQL drops a left join that no condition uses.
_COUNTED = "FROM vm_reports v LEFT JOIN hosts h ON h.id = v.host_id"
_SELECT = f"""
    SELECT v.report::text, v.host_id, h.name AS host, h.cluster, h.cluster_id, h.stale, h.age_s,
        b.backed_up_at, b.backup_booted_at
    {_FROM} LEFT JOIN vm_backups b ON b.vm_id = v.id"""
_TAGS = "jsonb_array_elements_text(v.report -> 'tags')"
_FOLDER = "v.folder"
# At any depth: a disk, a detached disk or a disc, now or in `next_start`.
_USING = """jsonb_path_exists(v.report, '$.**.datastore_id ? (@ == $id)',
    jsonb_build_object('id', %(datastore_id)s::uuid))"""
_SORT_COLUMNS = {
    "name": "v.name",
    "state": "v.state",
    "host": "h.name",
    "vcpus": "v.vcpus",
    "memory_mib": "v.memory_mib",
}


async def list_vms(queries: Queries, request: ListVms, sight: Sight = EVERYTHING) -> Vms:
    where = sight.where(request, "h.cluster_id", _FOLDER, **conditions(request))
    values, by = msgspec.structs.asdict(request) | sight.parameters, order(request)
    # Only the page's own reports are read, however far down the list it is.
    among = f"{_FROM if request.sort == 'host' else _COUNTED}{where}"
    page = f"SELECT v.id, v.host_id {among} ORDER BY {by} LIMIT %(limit)s OFFSET %(offset)s"
    on_page = f" JOIN ({page}) page ON (page.id, page.host_id) = (v.id, v.host_id) ORDER BY {by}"
    rows = await queries.rows(_Row, _SELECT + on_page, values)
    total = await queries.value(f"SELECT count(*) {_COUNTED}{where}", values)
    return Vms(items=[_vm(row) for row in rows], total=total)


def conditions(request: ListVms) -> dict[str, str]:
    """For each field of the request, on a VM `v` and its host `h`."""
    return {
        "name": "v.name = %(name)s",
        "search": """(strpos(v.words, lower(%(search)s COLLATE by_label) COLLATE "C") > 0
            OR length(%(search)s) = 36 AND v.id::text = lower(%(search)s))""",
        "tag": "lower(%(tag)s COLLATE by_label)"
        f" IN (SELECT lower(t COLLATE by_label) FROM {_TAGS} t)",
        "cluster_id": "h.cluster_id = %(cluster_id)s",
        "host_id": "v.host_id = %(host_id)s",
        "state": "v.state = %(state)s",
        "datastore_id": _USING,
        "folder": f"starts_with({_FOLDER} || '/', %(folder)s || '/')" if request.folder else "true",
        "template": """(v.report @> '{"template": true}') = %(template)s""",
    }


def order(request: ListVms) -> str:
    return f"{_SORT_COLUMNS[request.sort]} {'DESC' if request.descending else ''}, v.name, v.id"


async def get_vm(queries: Queries, id: VmId) -> Vm:
    return (await all_copies(queries, id))[0]


async def get_sole_vm(queries: Queries, id: VmId) -> Vm:
    """For what would touch the disks: two definitions of one VM share them."""
    vm, *others = await all_copies(queries, id)
    if others:
        raise Conflict(
            f"{vm.name} is defined on both {vm.host} and {others[0].host}, which could give its "
            "disk two writers. If one of them was reinstalled, remove its old entry with "
            "`moorage host remove ID --force`."
        )
    return vm


async def vms_with(queries: Queries, hardware: dict[str, object]) -> list[Vm]:
    """Some of those that have this now, or will at their next start."""
    having = " WHERE v.report @> %(part)s OR v.report -> 'next_start' @> %(part)s LIMIT 10"
    rows = await queries.rows(_Row, _SELECT + having, {"part": as_json(hardware)})
    return [_vm(row) for row in rows]


async def vms_among_or_using(queries: Queries, ids: list[VmId], datastore: DatastoreId) -> list[Vm]:
    having = f" WHERE v.id = ANY(%(ids)s::uuid[]) OR {_USING}"
    rows = await queries.rows(_Row, _SELECT + having, {"ids": ids, "datastore_id": datastore})
    return [_vm(row) for row in rows]


async def troubled_vms(queries: Queries) -> list[Vm]:
    having = " WHERE NOT h.stale AND (v.state = 'crashed' OR v.report ->> 'fault' <> '')"
    return [_vm(row) for row in await queries.rows(_Row, _SELECT + having)]


async def list_folders(queries: Queries, request: Paged, sight: Sight = EVERYTHING) -> Folders:
    sql = f"""SELECT {_FOLDER} AS folder, count(*)
        FROM vm_reports v JOIN hosts h ON h.id = v.host_id
        WHERE {sight.of_place("h.cluster_id", _FOLDER)} GROUP BY 1"""
    rows = await queries.rows(_Row, sql, sight.parameters)
    return folder_tree({row["folder"]: row["count"] for row in rows}, request)


async def running_by_host(queries: Queries) -> list[Running]:
    return await queries.rows(
        Running,
        """SELECT host_id, count(*) AS vms, sum(vcpus) AS vcpus,
            sum(memory_mib)::bigint AS memory_mib
        FROM vm_reports WHERE state = 'running' GROUP BY host_id""",
    )


async def allotted_memory_mib(queries: Queries) -> dict[HostId, int]:
    rows = await queries.rows(
        _Row,
        """SELECT host_id, sum(memory_mib)::bigint AS mib FROM vm_reports
        WHERE NOT report @> '{"template": true}' GROUP BY host_id""",
    )
    return {row["host_id"]: row["mib"] for row in rows}


async def copies_of(queries: Queries, id: VmId) -> list[Vm]:
    best = " ORDER BY h.stale, v.state = 'stopped', h.name"
    rows = await queries.rows(_Row, _SELECT + " WHERE v.id = %(id)s" + best, {"id": id})
    return [_vm(row) for row in rows]


async def all_copies(queries: Queries, id: VmId) -> list[Vm]:
    if copies := await copies_of(queries, id):
        return copies
    raise NotFound(f"There is no VM {id}.")


def _vm(row: _Row) -> Vm:
    # Straight from the text, with no dicts built on the way.
    report = msgspec.json.decode(row.pop("report"), type=HostVm)
    return Vm(**msgspec.structs.asdict(report), **row)
