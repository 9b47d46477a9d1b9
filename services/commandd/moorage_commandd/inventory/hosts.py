"""Hosts, as last observed."""

from psycopg.errors import ForeignKeyViolation

from moorage_commandd.database import Queries
from moorage_commandd.liveness import TERMINAL_CODES
from moorage_commandd.people.sight import EVERYTHING, Sight
from moorage_core.contracts.common import ClusterId, HostId
from moorage_core.contracts.fleet import Host, Hosts, ListHosts, MoveHost
from moorage_core.errors import Conflict, NotFound

# A heartbeat counts as moving for some seconds after its host has died. So it must have moved
# since the host stopped answering, by more than the time that a poll and a look at it take.
_ISOLATED = """CASE WHEN liveness = 'unreachable' THEN h.id IN (
    SELECT mine.host_id FROM host_reports other,
        jsonb_path_query(other.leases, '$.datastores[*].beats[*] ? (@.moving == true)') beat,
        host_reports mine
    WHERE other.current_until > now() AND beat ->> 'host_id' = mine.host_id::text
    AND mine.liveness = 'unreachable'
    AND other.observed_at - make_interval(secs => (beat ->> 'still_s')::int)
        > mine.observed_at + interval '8 seconds') ELSE false END"""
_SELECT = f"""
    SELECT id, name, address, fingerprint, revision, cluster_id, cluster, liveness, problem,
        facts, load, networks, stale, age_s, {_ISOLATED} AS isolated,
        (SELECT maintenance FROM hosts WHERE id = h.id),
        (SELECT provider FROM hosts WHERE id = h.id),
        (SELECT coalesce(leases -> 'quarantined' = 'true', false) FROM host_reports
            WHERE host_id = h.id) AS quarantined,
        coalesce(problem ->> 'code' = ANY(%(terminal)s), false) AS needs_pairing,
        (SELECT count(*) FROM vm_reports WHERE host_id = h.id) AS vm_count,
        (SELECT count(*) FROM vm_reports WHERE host_id = h.id AND state = 'running')
            AS running_vm_count
    FROM host_views h"""
_TERMINAL = {"terminal": list(TERMINAL_CODES)}


async def list_hosts(queries: Queries, request: ListHosts, sight: Sight = EVERYTHING) -> Hosts:
    select = _SELECT + sight.where(
        request,
        "h.cluster_id",
        name="name = %(name)s",
        search="strpos(lower(name || ' ' || address), lower(%(search)s)) > 0",
        cluster_id="cluster_id = %(cluster_id)s",
    )
    items, total = await queries.page(
        Host, select, "name, id", request, **_TERMINAL, **sight.parameters
    )
    return Hosts(items=items, total=total)


async def all_hosts(queries: Queries) -> list[Host]:
    return await queries.rows(Host, _SELECT + " ORDER BY name, id", _TERMINAL)


async def members_of(queries: Queries, cluster: ClusterId | None) -> list[Host]:
    members = " WHERE cluster_id = %(cluster)s ORDER BY name, id"
    return await queries.rows(Host, _SELECT + members, {"cluster": cluster, **_TERMINAL})


async def get_host(queries: Queries, id: HostId) -> Host:
    host = await queries.row(Host, _SELECT + " WHERE id = %(id)s", {"id": id, **_TERMINAL})
    if host is None:
        raise NotFound(f"There is no host {id}.")
    return host


async def get_answering_host(queries: Queries, id: HostId) -> Host:
    """Refuses at once work that could only wait and fail."""
    host = await get_host(queries, id)
    if host.problem:
        raise Conflict(f"{host.name} is {host.liveness}. {host.problem.detail}")
    return host


async def move_host(queries: Queries, request: MoveHost) -> Host:
    try:
        moved = await queries.execute(
            "UPDATE hosts SET cluster_id = %(cluster)s, revision = revision + 1"
            " WHERE id = %(id)s AND revision = %(revision)s",
            {"id": request.id, "cluster": request.cluster_id, "revision": request.revision},
        )
    except ForeignKeyViolation:
        raise NotFound(f"There is no cluster {request.cluster_id}.") from None
    host = await get_host(queries, request.id)
    if not moved:
        raise Conflict(f"Someone else changed {host.name} meanwhile. Look again, then retry.")
    return host
