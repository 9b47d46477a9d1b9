"""The caller's own role applies to another estate's objects, by their place in the replica."""

from typing import Any

from msgspec.structs import replace

from moorage_commandd.fleet.replicas import Replicas
from moorage_core.api.capabilities import READ
from moorage_core.api.operation import Operation
from moorage_core.contracts.access import Scope
from moorage_core.contracts.fleet import EditVm
from moorage_core.errors import Forbidden, NotFound
from moorage_core.public.callers import Caller

Far = Operation[Any, Any]


async def require_role(replicas: Replicas, far: Far, request: Any, caller: Caller) -> None:
    rights, needed = caller.rights_in(request.estate), far.permission
    if rights.allow(needed):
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
    # A move could gain the caller rights on the VM.
    moves = isinstance(request, EditVm) and request.folder is not None
    if moves and not rights.allow(needed, replace(place, folder="")):
        raise Forbidden(f"Moving a far VM to another folder needs {needed} on more than folders.")
