"""Which operations the relay carries, and which of their fields another estate may set."""

from typing import Any

from msgspec import Struct, structs

from moorage_core.api.controller import ControllerApi
from moorage_core.api.operation import Operation
from moorage_core.api.relayed import is_relayed
from moorage_core.contracts.backup_jobs import EditBackupJob
from moorage_core.contracts.fleet import EditVm
from moorage_core.contracts.hardware import HardwareChange
from moorage_core.errors import Forbidden
from moorage_core.http.client import chosen_fields

OPERATIONS = {(op.method, op.path): op for op in ControllerApi.operations() if is_relayed(op)}

# A peer that holds reach runs programs in the guest. So it may not hand the guest anything of the
# owner's: a device, a host's CPU, a network, an ISO, or a disk that the owner has detached.
# A field that is added later stays out until it is named here.
FIELDS: dict[type[Struct], set[str]] = {
    EditVm: {
        *("id", "idempotency_key", "revision", "name", "notes", "tags", "folder", "template"),
        *("protected", "priority", "autostart", "start_order", "start_delay_s", "hardware"),
    },
    # The rest could send the owner's backups elsewhere, or delete them: a few runs in a row push
    # out every older point.
    EditBackupJob: {"id", "revision", "name", "enabled", "test_schedule", "no_tests"},
    HardwareChange: {
        *("vcpus", "memory_mib", "cores_per_socket", "threads_per_core", "cpu_model", "boot_order"),
        *("eject", "insert_guest_tools", "add_disks", "grow_disks", "detach_disks", "remove_nics"),
    },
}


def require_relayed_fields(request: Struct, owner: str) -> None:
    allowed = FIELDS.get(type(request))
    if allowed and (refused := chosen_fields(request).keys() - allowed):
        raise Forbidden(
            f"Another estate may not set `{min(refused)}`. Make that change at {owner} itself."
        )
    for value in structs.astuple(request):
        if isinstance(value, Struct):
            require_relayed_fields(value, owner)


def listed(method: str, path: str) -> Operation[Any, Any]:
    if (method, path) not in OPERATIONS:
        raise Forbidden(f"{method} {path} is not relayed between estates. Do that at the owner.")
    return OPERATIONS[method, path]
