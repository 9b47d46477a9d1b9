"""Operations on another estate's objects: the twins of those on our own."""

from typing import Any

from msgspec import Struct

from moorage_core.api.capabilities import MANAGE_ESTATES, READ
from moorage_core.api.controller_backups import BackupOperations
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

    get_reach = Operation(
        "GET /reach",
        Nothing,
        ReachReport,
        MANAGE_ESTATES,
        "List the estates that hold reach into this one, and those into which it has reach",
    )
    far_list_hosts = twin(Operation("GET /hosts", fleet.ListHosts, fleet.Hosts, READ, "List hosts"))
    far_list_vms = twin(Near.list_vms)
    far_get_vm = twin(Near.get_vm)
    far_start_vm = twin(Near.start_vm)
    far_stop_vm = twin(Near.stop_vm)
    far_reboot_vm = twin(Near.reboot_vm)
    far_reset_vm = twin(Near.reset_vm)
    far_pause_vm = twin(Near.pause_vm)
    far_suspend_vm = twin(Near.suspend_vm)
    far_resume_vm = twin(Near.resume_vm)
    far_get_guest = twin(Near.get_guest)
    far_run_in_guest = twin(Near.run_in_guest)
    far_read_guest_file = twin(Near.read_guest_file)
    far_write_guest_file = twin(Near.write_guest_file)
    far_open_console = twin(Near.open_console)
    far_open_serial = twin(Near.open_serial)
    far_create_ticket = twin(Near.create_ticket)
    far_redeem_ticket = twin(Near.redeem_ticket)

    # Relayed to the owner
    far_edit_vm = twin(Near.edit_vm)
    far_create_snapshot = twin(Near.create_snapshot)
    far_revert_snapshot = twin(Near.revert_snapshot)
    far_delete_snapshot = twin(Near.delete_snapshot)
    far_list_affinity_rules = twin(Rules.list_affinity_rules)
    far_create_affinity_rule = twin(Rules.create_affinity_rule)
    far_edit_affinity_rule = twin(Rules.edit_affinity_rule)
    far_delete_affinity_rule = twin(Rules.delete_affinity_rule)
    far_list_backup_jobs = twin(BackupOperations.list_backup_jobs)
    far_edit_backup_job = twin(BackupOperations.edit_backup_job)
