"""Another estate's objects, from the replica, as far as the caller may see them."""

from typing import Any

from moorage_commandd.fleet.replicas import Replicas
from moorage_commandd.people.sight import Sight
from moorage_core.api.capabilities import READ
from moorage_core.api.controller import ControllerApi
from moorage_core.api.controller_far import recast
from moorage_core.contracts.fleet import Hosts, Vms
from moorage_core.contracts.tasks import page_of
from moorage_core.public.callers import Caller


async def vms(replicas: Replicas, request: Any, caller: Caller) -> Vms:
    sight = Sight(caller.rights_in(request.estate).scopes(READ))
    near = recast(request, ControllerApi.list_vms)
    found = await replicas.list_vms(request.estate, near, sight)
    if request.name and sight.scopes and not found.total:  # It may only just have been made.
        await replicas.refresh(request.estate)
        return await replicas.list_vms(request.estate, near, sight)
    return found


async def hosts(replicas: Replicas, request: Any, caller: Caller) -> Hosts:
    sight = Sight(caller.rights_in(request.estate).scopes(READ))
    search = (request.search or "").casefold()
    found = [
        host
        for host in await replicas.hosts(request.estate, sight)
        if request.name in (None, host.name)
        and request.cluster_id in (None, host.cluster_id)
        and search in host.name.casefold()
    ]
    return Hosts(items=page_of(found, request), total=len(found))
