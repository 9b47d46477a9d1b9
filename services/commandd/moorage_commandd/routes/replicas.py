"""All estates' objects in one list."""

from moorage_commandd.far.hosts import FarHosts
from moorage_commandd.federation.estates import Estates
from moorage_commandd.fleet import verdicts
from moorage_commandd.fleet.ledger import Ledger
from moorage_commandd.fleet.lists import Lists
from moorage_commandd.fleet.logs import LogSearch
from moorage_commandd.fleet.placement import PlacementHealth
from moorage_commandd.fleet.publisher import Publisher
from moorage_commandd.fleet.replicas import Replicas
from moorage_commandd.fleet.sharing import answer_estates
from moorage_commandd.fleet.viewpoint import estates_seen
from moorage_commandd.inventory import hosts
from moorage_commandd.parts import Parts
from moorage_core.api.controller import ControllerApi
from moorage_core.contracts.common import EstateId
from moorage_core.contracts.fleet import Host
from moorage_core.contracts.merged import SetHostProvider, Verdict, VerdictOf
from moorage_core.public.callers import Caller


async def add_replica_routes(parts: Parts, estates: Estates, far_hosts: FarHosts) -> Replicas:
    gate, database, api = parts.gate, parts.database, ControllerApi
    ledger, placement = Ledger(database), PlacementHealth(database)
    publisher = Publisher(parts, estates, ledger)
    replicas = Replicas(parts, estates, far_hosts, ledger)
    lists, logs = Lists(parts, estates, replicas), LogSearch(parts, estates, replicas)

    async def follow_consents(_: EstateId) -> None:
        await replicas.follow_consents()
        await publisher.follow_consents()

    async def get_verdict(request: VerdictOf, caller: Caller) -> Verdict:
        name = estates.get(request.id).name
        if request.id in replicas.followers:
            await replicas.refresh(request.id)
            await publisher.sweep()
        for gap in estates_seen(estates, replicas, caller, request.id)[request.id].gaps("records"):
            return verdicts.unread(f"{name}: {gap.detail}")
        return await verdicts.judge(database, request.id, name)

    async def set_host_provider(request: SetHostProvider, _: Caller) -> Host:
        await database.execute(
            "UPDATE hosts SET provider = %(provider)s WHERE id = %(id)s",
            {"id": request.id, "provider": request.provider or ""},
        )
        parts.events.inventory_changed()
        return await hosts.get_host(database, request.id)

    gate.answer(api.list_fleet_estates, lists.of_estates)
    gate.answer(api.list_fleet_vms, lists.of_vms)
    gate.answer(api.list_fleet_folders, lists.of_folders)
    gate.answer(api.list_fleet_hosts, lists.of_hosts)
    gate.answer(api.list_fleet_tasks, lists.of_tasks)
    gate.answer(api.list_fleet_alarms, lists.of_alarms)
    gate.answer(api.list_fleet_versions, lists.of_versions)
    gate.answer(api.search_fleet_logs, logs.everywhere)
    gate.filters(api.list_fleet_estates, api.list_fleet_vms, api.list_fleet_folders)
    gate.filters(api.list_fleet_hosts, api.list_fleet_tasks, api.list_fleet_alarms)
    gate.filters(api.list_fleet_versions, api.search_fleet_logs)
    gate.answer(api.get_verdict, get_verdict)
    gate.answer(api.set_host_provider, set_host_provider)
    gate.tie(api.set_host_provider)

    answer_estates(parts, estates, ledger, publisher, logs)
    estates.watchers.append(follow_consents)
    parts.alarms.append(lambda: placement.alarms)
    parts.loops.extend([publisher.keep_up, placement.keep_watch])
    await replicas.follow_consents()
    return replicas
