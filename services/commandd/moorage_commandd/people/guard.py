"""Keeps a request within its caller's scopes: the object that it is about, and all that it names.

Ids are random, so every id in a request is looked up, whichever field holds it.
"""

import re
from collections.abc import Iterable, Iterator
from itertools import product
from typing import Any
from uuid import UUID

import msgspec
from msgspec.structs import astuple, replace

from moorage_commandd.database import Queries
from moorage_commandd.ha import own_vm
from moorage_commandd.inventory import vms
from moorage_commandd.people.sight import Located, Sight, locate
from moorage_core.api import capabilities as can
from moorage_core.api.controller import ControllerApi
from moorage_core.api.controller_availability import AvailabilityOperations
from moorage_core.api.controller_hci import HciOperations
from moorage_core.api.controller_migration import MigrationOperations
from moorage_core.api.controller_networks import NetworkOperations
from moorage_core.api.controller_quorum import QuorumOperations
from moorage_core.api.controller_scheduling import SchedulingOperations
from moorage_core.api.controller_storage import StorageOperations
from moorage_core.api.controller_stretch import StretchOperations
from moorage_core.api.controller_upkeep import UpkeepOperations
from moorage_core.api.controller_vms import VmOperations
from moorage_core.api.operation import Operation
from moorage_core.contracts import fleet
from moorage_core.contracts.access import Scope
from moorage_core.contracts.common import VmId
from moorage_core.contracts.declarations import DeclareDatastore
from moorage_core.contracts.firewall import SetFirewall
from moorage_core.contracts.hardware import HardwareChange
from moorage_core.contracts.migration import MigrateVm
from moorage_core.errors import Forbidden, NotFound
from moorage_core.public.callers import Caller
from moorage_core.public.rights import FLEET, Rights

_KINDS = {
    "vms": "VM",
    "hosts": "host",
    "clusters": "cluster",
    "datastores": "datastore",
    "switches": "switch",
    "tasks": "task",
    "failovers": "failover",
}
_ABOUT_ONE = re.compile(rf"{ControllerApi.prefix}/({'|'.join(_KINDS)})/{{id}}")
_REVIEWED = (
    ControllerApi,
    VmOperations,
    StorageOperations,
    NetworkOperations,
    MigrationOperations,
    AvailabilityOperations,
    SchedulingOperations,
    UpkeepOperations,
    QuorumOperations,
    HciOperations,
    StretchOperations,
)
TIED: list[Operation[Any, Any]] = [
    ControllerApi.create_vm,
    ControllerApi.create_switch,
    ControllerApi.add_datastore,
    *(
        each
        for api in _REVIEWED
        for each in vars(api).values()
        if isinstance(each, Operation) and _ABOUT_ONE.match(each.path)
    ),
]
FILTERED: list[Operation[Any, Any]] = [ControllerApi.list_tasks, ControllerApi.watch_events]

_ALL = Rights.of(can.GRANTABLE)
_INTO_A_VM = (can.USE_CONSOLES, can.RUN_IN_GUESTS, can.MANAGE_VMS, can.MIGRATE_VMS)
_ON_VMS = (can.POWER_VMS, *_INTO_A_VM, can.BACK_UP_VMS)
# These show the VMs of every cluster that has the datastore.
_OF_ALL_ITS_USERS = (ControllerApi.list_files, ControllerApi.list_orphans)


def anywhere(caller: Caller, capability: str, located: Located) -> bool:
    return any(caller.rights.allow(capability, place) for place in located.places)


def require_seen(caller: Caller, capability: str, id: UUID | None, located: Located) -> None:
    """In the words that are used of what does not exist."""
    if not anywhere(caller, can.READ, located) and not anywhere(caller, capability, located):
        raise NotFound(f"There is no {located.kind} {id}.")


def require_held(caller: Caller, capability: str, located: Located) -> None:
    if not all(caller.rights.allow(capability, place) for place in located.places):
        shared = ", in every cluster that has it" if len(located.places) > 1 else ""
        raise Forbidden(f"This needs the capability {capability} on that {located.kind}{shared}.")


async def check(
    queries: Queries, operation: Operation[Any, Any], request: Any, caller: Caller
) -> None:
    needed, rights = operation.permission, caller.rights
    if (needed == can.READ and rights.allow(needed)) or _ALL.held <= rights.held:
        return
    named = await locate(queries, _ids_in(request))
    subject = Located()
    if about := _ABOUT_ONE.match(operation.path):
        kind = _KINDS[about[1]]
        subject = named.pop(request.id, subject)
        if subject.kind != kind:
            subject = Located(kind)
        require_seen(caller, needed, request.id, subject)
        if operation.changes_something or operation in _OF_ALL_ITS_USERS or needed != can.READ:
            require_held(caller, needed, subject)

    for_a_vm = subject.kind == "VM" or isinstance(request, fleet.CreateVm)
    for id, other in named.items():
        require_seen(caller, needed, id, other)
        # What a VM uses need only be seen. Any other request acts on what it names.
        if not for_a_vm and needed != can.READ and other.kind in ("host", "cluster", "VM"):
            require_held(caller, needed, other)

    guarded = subject.kind == "VM" and needed in _INTO_A_VM
    if guarded and not rights.allow(can.UPDATE_CONTROLLER):
        await _refuse_own_vm(queries, request.id)
    await _check_particulars(queries, operation, request, caller, subject, named)


async def _check_particulars(
    queries: Queries,
    operation: Operation[Any, Any],
    request: Any,
    caller: Caller,
    subject: Located,
    named: dict[UUID, Located],
) -> None:
    needed = operation.permission
    match request:
        case fleet.EditVm():
            for place in subject.places:
                if request.folder is not None:
                    _require_move(caller, needed, place, replace(place, folder=request.folder))
                if request.hardware:
                    _require_hardware(caller, request.hardware, replace(place, folder=""))
        case MigrateVm() if request.host_id in named:
            (there,) = named[request.host_id].places
            for place in subject.places:
                _require_move(caller, needed, place, replace(there, folder=place.folder))
        case fleet.MoveHost():
            (place,) = subject.places
            there = Scope(cluster_id=request.cluster_id)
            _require_move(caller, needed, place, there, can.SCOPED)
            _require_no_gain_in_any_folder(caller, place, there)
        case fleet.RegisterVm():
            hosts = named[request.host_id].places if request.host_id in named else subject.places
            for here, there in product(subject.places, hosts):
                _require_no_gain_in_any_folder(caller, here, there)
        case fleet.AddDatastore(path=None, nfs=None):
            pass  # A host's own disk.
        case fleet.AddDatastore() | DeclareDatastore() if not caller.rights.allow(needed):
            raise Forbidden(
                f"A directory or an export could be another cluster's, so this needs {needed} "
                "on the whole fleet."
            )
        case SetFirewall() if not Sight.of(caller).has_a_cluster:
            vm = await vms.get_vm(queries, request.id)
            wanted = {id for each in request.filters for id in each.rule_set_ids}
            for id in wanted - {each.id for each in vm.rule_sets}:
                raise NotFound(f"There is no rule set {id}.")


async def _refuse_own_vm(queries: Queries, id: VmId) -> None:
    """Whoever can boot it from another disc, or copy its disk, has every secret of the fleet."""
    if own_vm.among(await vms.copies_of(queries, id)):
        raise Forbidden(f"The controller runs in that VM, so this needs {can.UPDATE_CONTROLLER}.")


def _require_hardware(caller: Caller, change: HardwareChange, host: Scope) -> None:
    allow = caller.rights.allow
    if (change.pci_devices or change.pinned_cpus) and not allow(can.MANAGE_HOSTS, host):
        raise Forbidden(f"Giving a VM a host's devices or CPUs needs {can.MANAGE_HOSTS} on it.")
    joins = change.add_nics or change.connect_nics
    if joins and not (allow(can.READ, host) or allow(can.MANAGE_VMS, host)):
        raise Forbidden(f"Putting a VM on a network needs {can.READ} on its host's cluster.")


def _require_move(
    caller: Caller, needed: str, here: Scope, there: Scope, at_stake: Iterable[str] = _ON_VMS
) -> None:
    if not caller.rights.allow(needed, there):
        where = "the whole fleet" if there == FLEET else "the place that it would move to"
        raise Forbidden(f"This needs the capability {needed} on {where}.")
    _require_no_gain(caller, here, there, at_stake)


def _require_no_gain_in_any_folder(caller: Caller, here: Scope, there: Scope) -> None:
    for folder in {scope.folder for _, scope in caller.user.rights.held}:
        _require_no_gain(
            caller, replace(here, folder=folder), replace(there, folder=folder), _ON_VMS
        )


def _require_no_gain(caller: Caller, here: Scope, there: Scope, at_stake: Iterable[str]) -> None:
    for each in gains(caller, here, there, at_stake):
        raise Forbidden(f"The move would give you {each} on it, which you lack where it is.")


def gains(
    caller: Caller, here: Scope, there: Scope, at_stake: Iterable[str] = _ON_VMS
) -> list[str]:
    """By the user's rights, as a narrow token would hide what they gain."""
    allow = caller.user.rights.allow
    return [each for each in at_stake if allow(each, there) and not allow(each, here)]


def _ids_in(value: object) -> Iterator[UUID]:
    if isinstance(value, UUID):
        yield value
    elif isinstance(value, msgspec.Struct):
        yield from _ids_in(astuple(value))
    elif isinstance(value, list | tuple):
        for each in value:
            yield from _ids_in(each)
