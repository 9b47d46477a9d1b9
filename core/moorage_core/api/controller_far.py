"""Operations on another estate's objects: the twins of those on our own."""

from typing import Any

from msgspec import Struct

from moorage_core.api.capabilities import MANAGE_ESTATES, READ
from moorage_core.api.controller_scheduling import SchedulingOperations as Rules
from moorage_core.api.controller_vms import VmOperations as Near
from moorage_core.api.operation import Api, Operation, Rep
from moorage_core.contracts import fleet
from moorage_core.contracts.common import EstateId, Nothing
from moorage_core.contracts.reach import ReachReport, extended

_TWINS: dict[str, Operation[Any, Any]] = {}


def twin(near: Operation[Any, Rep]) -> Operation[Any, Rep]:
    """Declare it as `far_NAME`. If it replies a task, that is one of this controller's."""
    method, path = near.route.split()
    far = _TWINS[near.route] = Operation(
        f"{method} /estates/{{estate}}{path}",
        extended(near.request, "estate", EstateId),
        near.reply,
        near.permission,
        f"{near.summary}, in another estate",
        deadline=near.deadline,
        stream=near.stream,
    )
    return far


def twin_of(near: Operation[Any, Rep]) -> Operation[Any, Rep] | None:
    return _TWINS.get(near.route)


def recast(request: Struct, operation: Operation[Any, Any], **more: object) -> Any:
    """That operation's request, from the fields that it shares with this one, and `more`."""
    given = {name: getattr(request, name) for name in request.__struct_fields__} | more
    names = operation.request.__struct_fields__
    return operation.request(**{name: given[name] for name in names if name in given})


class FarOperations(Api):
    prefix = "/api/v1"

