"""Reads a cluster's VMs. No other task is accepted meanwhile, so only what changed is read."""

import zlib
from collections.abc import Collection
from dataclasses import InitVar, dataclass, field

import msgspec

from moorage_commandd.database import Queries
from moorage_commandd.inventory.sites import Site
from moorage_commandd.scheduling import guests
from moorage_core.contracts.common import ClusterId, HostId, VmId
from moorage_core.contracts.host import HostVm
from moorage_core.placement import Guest

# One statement, so that a VM that changes hosts is seen once. A row's xmin changes when it does.
_REPORTS = """
    WITH chosen AS (
        SELECT DISTINCT ON (v.id) v.id, v.host_id, v.xmin::text AS writer
        FROM vm_reports v JOIN host_views h ON h.id = v.host_id
        WHERE v.host_id = ANY(%(hosts)s::uuid[]) OR v.id = ANY(%(vms)s::uuid[])
        ORDER BY v.id, h.stale, v.state = 'stopped', h.name),
    by_host AS (
        SELECT host_id, array_agg(id) AS ids,
            md5(host_id || string_agg(id || writer, ' ' ORDER BY id)) AS version
        FROM chosen GROUP BY host_id)
    SELECT host_id, version, CASE WHEN version <> ALL(%(known)s::text[]) THEN (
        SELECT json_agg(report ORDER BY id)::text FROM vm_reports
        WHERE host_id = b.host_id AND id = ANY(b.ids)) END AS reports
    FROM by_host b ORDER BY host_id"""


class _Row(msgspec.Struct):
    host_id: HostId
    version: str
    reports: str | None


@dataclass
class Residents:
    """One host's VMs, or their JSON. The whole fleet's are kept, so they are kept packed."""

    host_id: HostId
    reports: InitVar[list[HostVm] | str]
    _setting: object = None
    _guests: list[Guest] = field(default_factory=list)

    def __post_init__(self, reports: list[HostVm] | str) -> None:
        text = reports.encode() if isinstance(reports, str) else msgspec.json.encode(reports)
        self._packed = zlib.compress(text, level=1)

    def unpacked(self) -> list[HostVm]:
        return msgspec.json.decode(zlib.decompress(self._packed), type=list[HostVm])

    def guests(self, site: Site) -> list[Guest]:
        if (setting := guests.setting(site)) != self._setting:
            self._guests = [guests.reported(each, site) for each in self.unpacked()]
            self._setting = setting
        return self._guests


_last_read: dict[ClusterId, dict[str, Residents]] = {}


async def read(
    queries: Queries, cluster: ClusterId, members: list[HostId], visitors: Collection[VmId]
) -> list[Residents]:
    known = _last_read.get(cluster, {})
    values = {"hosts": members, "vms": list(visitors), "known": list(known)}
    _last_read[cluster] = found = {
        row.version: Residents(row.host_id, row.reports) if row.reports else known[row.version]
        for row in await queries.rows(_Row, _REPORTS, values)
    }
    return list(found.values())
