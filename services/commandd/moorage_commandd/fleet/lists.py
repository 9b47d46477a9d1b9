"""The merged lists, as one caller may see them."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, TypeVar

import msgspec
from msgspec.structs import asdict

from moorage_commandd.federation.estates import Estates
from moorage_commandd.fleet import rows
from moorage_commandd.fleet.replicas import Replicas
from moorage_commandd.fleet.sources import id_of
from moorage_commandd.fleet.viewpoint import Part, Seen, estates_seen
from moorage_commandd.inventory import hosts
from moorage_commandd.parts import Parts
from moorage_commandd.routes.monitoring import visible_alarms
from moorage_core import __version__
from moorage_core.contracts import merged
from moorage_core.contracts.access import Scope
from moorage_core.contracts.common import EstateId
from moorage_core.contracts.monitoring import Alarm
from moorage_core.contracts.tasks import Paged, page_of
from moorage_core.public.callers import Caller
from moorage_core.public.folders import folder_tree
from moorage_core.public.ordering import as_people_count
from moorage_core.public.rights import covers

T = TypeVar("T")
_Estates = dict[EstateId, Seen]


class _Told(msgspec.Struct):
    """What a far controller last said."""

    estate: EstateId
    release: str
    alarms: list[Alarm]
    alarms_left_out: int
    stale: bool
    age_s: int


@dataclass(frozen=True)
class Lists:
    parts: Parts
    estates: Estates
    replicas: Replicas

    async def of_estates(self, request: Paged, caller: Caller) -> merged.FleetEstates:
        found = [
            merged.FleetEstate(
                id=each.id,
                name=each.name,
                far=each.far,
                replicated=not each.far or each.follower is not None,
                silences=each.silences("activity", "records", "hosts"),
            )
            for each in estates_seen(self.estates, self.replicas, caller).values()
        ]
        return merged.FleetEstates(items=page_of(found, request), total=len(found))

    async def of_vms(self, request: merged.ListFleetVms, caller: Caller) -> merged.FleetVms:
        seen = await self._seen(caller, request.estate_id)
        found, total = await rows.vms(self.parts.database, request, self.estates.id, _sights(seen))
        items = _marked(merged.FleetVm, found, seen)
        return merged.FleetVms(items=items, total=total, gaps=_gaps(seen, "records", "hosts"))

    async def of_folders(self, request: Paged, caller: Caller) -> merged.FleetFolders:
        seen = await self._seen(caller)
        counts, owners = Counter[str](), defaultdict[str, set[EstateId]](set)
        for row in await rows.vms_by_folder(self.parts.database, self.estates.id, _sights(seen)):
            counts[path := row["folder"]] += row["count"]
            while path:
                owners[path].add(row["estate_id"])
                path = path.rpartition("/")[0]
        tree = folder_tree(counts, request)
        items = [
            merged.FleetFolder(
                **asdict(folder),
                id=id_of("folder", folder.path),
                estates=[each.name for each in seen.values() if each.id in owners[folder.path]],
            )
            for folder in tree.items
        ]
        return merged.FleetFolders(items=items, total=tree.total, gaps=_gaps(seen, "records"))

    async def of_hosts(self, request: merged.ListFleetHosts, caller: Caller) -> merged.FleetHosts:
        seen = await self._seen(caller, request.estate_id)
        found = [
            host
            for host in await self._hosts(seen)
            if request.name in (None, host.name)
            and request.cluster_id in (None, host.cluster_id)
            and request.provider in (None, host.provider)
            and _matches(request.search, host.name, host.address, host.provider)
        ]
        found.sort(key=lambda host: (not host.provider, as_people_count(host.provider)))
        gaps = _gaps(seen, "records", "hosts")
        return merged.FleetHosts(items=page_of(found, request), total=len(found), gaps=gaps)

    async def of_tasks(self, request: merged.ListFleetTasks, caller: Caller) -> merged.FleetTasks:
        seen = _with_activity(await self._seen(caller, request.estate_id))
        database, own = self.parts.database, self.estates.id
        found, total = await rows.tasks(database, request, own, _sights(seen))
        items = _marked(merged.FleetTask, found, seen)
        return merged.FleetTasks(items=items, total=total, gaps=_gaps(seen, "activity"))

    async def of_alarms(self, request: merged.SearchFleet, caller: Caller) -> merged.FleetAlarms:
        seen = _with_activity(await self._seen(caller, request.estate_id))
        told, gaps = await self._told(seen), _gaps(seen, "activity")
        if self.estates.id in seen:
            survey = await self.parts.centre.result().look()
            ours = await visible_alarms(self.parts.gate, caller, survey.alarms)
            told.insert(0, _Told(self.estates.id, __version__, ours, 0, False, 0))
        found = [
            merged.FleetAlarm(**asdict(alarm), **seen[e.estate].mark, stale=e.stale, age_s=e.age_s)
            for e in told
            for alarm in e.alarms
            if _matches(request.search, alarm.kind, alarm.target.name, alarm.message)
        ]
        severities = {(each.estate_id, each.id): each.severity for each in found}
        found.sort(  # A consequence stays behind its cause.
            key=lambda a: severities.get((a.estate_id, a.cause_id or ""), a.severity) != "critical"
        )
        for each in told:
            if each.alarms_left_out:
                gaps.append(seen[each.estate].gap(f"It has {each.alarms_left_out} more alarms."))
        return merged.FleetAlarms(items=page_of(found, request), total=len(found), gaps=gaps)

    async def of_versions(
        self, request: merged.SearchFleet, caller: Caller
    ) -> merged.FleetVersions:
        seen = await self._seen(caller, request.estate_id)
        told = await self._told(_with_activity(seen))
        if self.estates.id in seen:
            told.insert(0, _Told(self.estates.id, __version__, [], 0, False, 0))
        machines = [
            asdict(each)
            | {"id": each.estate, "estate_id": each.estate, "version": each.release}
            | {"name": "controller", "kind": "controller"}
            for each in told
        ] + [
            asdict(host) | {"kind": "host", "version": host.facts.version}
            for host in await self._hosts(seen)
        ]
        place = {id: index for index, id in enumerate(seen)}
        found = [
            each
            for each in _marked(merged.FleetVersion, machines, seen)
            if _matches(request.search, each.name, each.version)
        ]
        found.sort(key=lambda each: place[each.estate_id])
        gaps = _gaps(seen, "activity", "records", "hosts")
        return merged.FleetVersions(items=page_of(found, request), total=len(found), gaps=gaps)

    async def _seen(self, caller: Caller, only: EstateId | None = None) -> _Estates:
        seen = estates_seen(self.estates, self.replicas, caller, only)
        await self.replicas.first_reads(seen)
        return seen

    async def _hosts(self, seen: _Estates) -> list[merged.FleetHost]:
        found: list[merged.FleetHost] = []
        for each in seen.values():
            if each.far:
                its = await rows.far_hosts(self.parts.database, each.id, each.sight)
            else:
                its = [
                    host
                    for host in await hosts.all_hosts(self.parts.database)
                    if any(covers(s, Scope(cluster_id=host.cluster_id)) for s in each.sight.scopes)
                ]
            found += (merged.FleetHost(**asdict(host), **each.mark) for host in its)
        return found

    async def _told(self, seen: _Estates) -> list[_Told]:
        sql = "SELECT * FROM replica_views WHERE estate = ANY(%(ids)s) AND release IS NOT NULL"
        return await self.parts.database.rows(_Told, sql + " ORDER BY estate", {"ids": list(seen)})


def _sights(seen: _Estates) -> rows.Sights:
    return {id: each.sight for id, each in seen.items()}


def _with_activity(seen: _Estates) -> _Estates:
    """A far estate's tasks and alarms are for those who see all of it."""
    return {id: each for id, each in seen.items() if each.whole or not each.far}


def _gaps(seen: _Estates, *parts: Part) -> list[merged.Gap]:
    return [gap for each in seen.values() for gap in each.gaps(*parts)]


def _marked(kind: type[T], found: Iterable[dict[str, Any]], seen: _Estates) -> list[T]:
    return [msgspec.convert(row | seen[row["estate_id"]].mark, kind) for row in found]


def _matches(search: str | None, *texts: str) -> bool:
    return not search or any(search.casefold() in text.casefold() for text in texts)
