"""Datastores, gathered from the reports of the hosts that use them."""

from moorage_commandd.database import Queries
from moorage_commandd.people.sight import EVERYTHING, Sight
from moorage_core.contracts.common import DatastoreId
from moorage_core.contracts.fleet import Datastore, Datastores, ListDatastores
from moorage_core.errors import NotFound
from moorage_core.public.datastores import Sighting, gather_datastore, matching_datastores

_SIGHTINGS = """
    SELECT name AS host, id AS host_id, stale, age_s, report
    FROM host_views, jsonb_array_elements(datastores) report"""


async def all_datastores(queries: Queries, sight: Sight = EVERYTHING) -> list[Datastore]:
    """With the mounts of the hosts that are in sight."""
    # Just after a rename, hosts differ on the name. That must not change the order of the mounts.
    order = """ ORDER BY
        min((report ->> 'name') COLLATE by_label) OVER (PARTITION BY report ->> 'id'), name, id"""
    sightings: dict[DatastoreId, list[Sighting]] = {}
    sql = f"{_SIGHTINGS} WHERE {sight.of_place('cluster_id')}{order}"
    for row in await queries.rows(Sighting, sql, sight.parameters):
        sightings.setdefault(row.report.id, []).append(row)
    return [gather_datastore(each) for each in sightings.values()]


async def sightings_of(
    queries: Queries, id: DatastoreId, sight: Sight = EVERYTHING
) -> list[Sighting]:
    having = f" WHERE report ->> 'id' = %(id)s AND {sight.of_place('cluster_id')} ORDER BY name, id"
    return await queries.rows(Sighting, _SIGHTINGS + having, {"id": str(id), **sight.parameters})


async def list_datastores(
    queries: Queries, request: ListDatastores, sight: Sight = EVERYTHING
) -> Datastores:
    return matching_datastores(await all_datastores(queries, sight), request)


async def get_datastore(queries: Queries, id: DatastoreId, sight: Sight = EVERYTHING) -> Datastore:
    if sightings := await sightings_of(queries, id, sight):
        return gather_datastore(sightings)
    raise NotFound(f"There is no datastore {id}.")
