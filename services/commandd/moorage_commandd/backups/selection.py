"""Which VMs a job takes, and in what order."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import accumulate, zip_longest

import msgspec

from moorage_commandd.database import Queries
from moorage_commandd.ha import own_vm
from moorage_core.contracts.backup_jobs import NO_BACKUP_TAG, VmSelection
from moorage_core.contracts.common import HostId, VmId
from moorage_core.contracts.restore_points import RESTORE_TEST_TAG

_NAMED = 5


class Subject(msgspec.Struct, frozen=True):
    """A VM that can be backed up. It has `lost` its backups if it had some, and has none."""

    id: VmId
    name: str
    host_id: HostId
    stale: bool = False
    folder: str = ""
    tags: list[str] = []
    backed_up: bool = False
    lost: bool = False

    @property
    def opted_out(self) -> bool:
        return NO_BACKUP_TAG in map(str.casefold, self.tags)


class Selector:
    """Of what any of the selections takes."""

    def __init__(self, selections: Iterable[VmSelection]) -> None:
        every = list(selections)
        self._ids = {id for each in every for id in each.vm_ids}
        self._tags = {tag.casefold() for each in every for tag in each.tags}
        self._folders = {folder for each in every for folder in each.folders}
        self._all = "" in self._folders or any(each.all_vms for each in every)

    def takes(self, vm: Subject) -> bool:
        around = accumulate(vm.folder.split("/"), lambda outer, inner: f"{outer}/{inner}")
        tagged = not self._tags.isdisjoint(map(str.casefold, vm.tags))
        matches = self._all or tagged or not self._folders.isdisjoint(around)
        return vm.id in self._ids or (matches and not vm.opted_out)


def few(names: list[str]) -> str:
    more = f" and {len(names) - _NAMED} more" if len(names) > _NAMED else ""
    return ", ".join(names[:_NAMED]) + more


def spread(vms: Iterable[Subject]) -> list[Subject]:
    """Host by host in turn, and last those whose host is silent, which may be back by then."""
    by_host = defaultdict(list)
    for vm in vms:
        by_host[vm.host_id].append(vm)
    mixed = (vm for row in zip_longest(*by_host.values()) for vm in row if vm)
    return sorted(mixed, key=lambda vm: vm.stale)


async def subjects(queries: Queries, id: VmId | None = None) -> list[Subject]:
    """Not a restore test's copy, nor the controller's VM, whose disk holds every secret."""
    return await _subjects(queries, "v.id = %(id)s" if id else "true", id)


async def in_doubt(queries: Queries) -> list[Subject]:
    """Those that have no backup, or whose last backup or restore test failed."""
    return await _subjects(
        queries,
        """(b.backed_up_at IS NULL OR b.test -> 'booted' = 'false'
            OR v.id IN (SELECT vm_id FROM backup_failures))""",
    )


async def _subjects(queries: Queries, condition: str, id: VmId | None = None) -> list[Subject]:
    found = await queries.rows(
        Subject,
        f"""SELECT DISTINCT ON (v.id) v.id, v.name, v.host_id, h.stale, v.folder,
            coalesce(v.report -> 'tags', '[]') AS tags, b.backed_up_at IS NOT NULL AS backed_up,
            b.vm_id IS NOT NULL AND b.backed_up_at IS NULL AS lost
        FROM vm_reports v JOIN host_views h ON h.id = v.host_id
        LEFT JOIN vm_backups b ON b.vm_id = v.id
        WHERE {condition} AND NOT jsonb_path_exists(v.report,
            '$.nics[*].mac ? (@ == $own[*])', jsonb_build_object('own', %(macs)s::text[]))
        ORDER BY v.id, h.stale""",
        {"id": id, "macs": own_vm.own_macs()},
    )
    return sorted((vm for vm in found if RESTORE_TEST_TAG not in vm.tags), key=lambda vm: vm.name)
