"""Where this estate's records come from, VMs apart. None of them may hold a secret."""

from collections.abc import Awaitable, Callable, Mapping
from functools import partial
from typing import Any
from uuid import UUID, uuid5

from moorage_commandd.database import Queries

Source = Callable[[], Awaitable[Mapping[UUID, object]]]

_NAMES = UUID("8d0e5b0c-6c1f-4f0b-9a57-3f6f1d2c7e41")
_SQL = {
    "host": """SELECT id, v.name, v.address, v.fingerprint, v.revision, v.cluster, v.cluster_id,
        h.provider, h.maintenance, v.facts, v.networks FROM host_views v JOIN hosts h USING (id)""",
    "cluster": "SELECT id, name, revision FROM clusters",
    "affinity-rule": "SELECT * FROM affinity_rules",
    "rule-set": "SELECT id, name, revision, rules FROM rule_sets",
    "backup-job": """SELECT j.id, j.name, j.revision, r.name AS repository,
        terms -> 'enabled' AS enabled, terms -> 'selection' AS selection,
        terms -> 'schedule' AS schedule, terms -> 'retention' AS retention,
        terms -> 'test_schedule' AS test_schedule
        FROM backup_jobs j JOIN backup_repositories r ON r.id = j.repository_id""",
    "schedule": """SELECT c.id, 'Controller backup' AS name, datastore_id, every_hours, keep
        FROM backup_schedule, controller c""",
}
_NAMED_BY_VMS = {
    "folder": "SELECT ARRAY(SELECT DISTINCT folder FROM own_records WHERE folder <> '')",
    "tag": "SELECT ARRAY(SELECT DISTINCT jsonb_array_elements_text(tags) FROM own_records)",
}


def id_of(kind: str, name: str) -> UUID:
    """A folder or a tag is nothing but its name, so it has the same id in every estate."""
    return uuid5(_NAMES, f"{kind}:{name}")


def built_in(queries: Queries) -> dict[str, Source]:
    async def read(sql: str) -> dict[UUID, object]:
        return {row.pop("id"): row for row in await queries.rows(dict[str, Any], sql)}

    return {kind: partial(read, sql) for kind, sql in _SQL.items()}


async def named_by_vms(queries: Queries) -> dict[str, dict[UUID, object]]:
    found = {kind: set(await queries.value(sql)) for kind, sql in _NAMED_BY_VMS.items()}
    for path in list(found["folder"]):
        while path := path.rpartition("/")[0]:
            found["folder"].add(path)
    return {
        kind: {id_of(kind, name): {"name": name} for name in names} for kind, names in found.items()
    }
