"""The caller's own role applies to another estate's objects, by their place in the replica."""

import dataclasses
from typing import Any

from msgspec.structs import replace

from moorage_commandd.fleet.replicas import Replicas
from moorage_commandd.people.guard import gains
from moorage_core.api.capabilities import READ
from moorage_core.api.operation import Operation
from moorage_core.contracts.access import Scope
from moorage_core.contracts.common import EstateId
from moorage_core.contracts.fleet import EditVm
from moorage_core.errors import Forbidden, NotFound
from moorage_core.public.callers import Caller

Far = Operation[Any, Any]


async def require_role(replicas: Replicas, far: Far, request: Any, caller: Caller) -> None:
    rights, needed = caller.rights_in(request.estate), far.permission
    folder = request.folder if isinstance(request, EditVm) else None
    if rights.allow(needed) and folder is None:
        return
    if "/vms/{id}" not in far.path:
        raise Forbidden(f"This needs the capability {needed} on the whole fleet.")
    unseen = NotFound(f"There is no VM {request.id} in that estate.")
    try:
        vm = await replicas.vm(request.estate, request.id)
    except NotFound:
        raise unseen from None
    place = Scope(cluster_id=vm.cluster_id, folder=vm.folder)
    if not rights.allow(needed, place):
        if not rights.allow(READ, place):
            raise unseen
        raise Forbidden(f"This needs the capability {needed} on that VM.")
    if folder is not None:
        there = replace(place, folder=folder)
        if not rights.allow(needed, there):
            raise Forbidden(f"This needs the capability {needed} where it would move to.")
        for each in gains(_unlimited(caller, request.estate), place, there):
            raise Forbidden(f"The move would give you {each} on it, which you lack where it is.")


def _unlimited(caller: Caller, estate: EstateId) -> Caller:
    """With all that the user holds in that estate, as a narrow token would hide what they gain."""
    rights = dataclasses.replace(caller, rights=caller.user.rights).rights_in(estate)
    return dataclasses.replace(caller, user=replace(caller.user, rights=rights))
