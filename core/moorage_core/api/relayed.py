"""The requests that one estate may have another carry out. A denial wins over the list."""

import re
from typing import Any

from moorage_core.api import capabilities as can
from moorage_core.api.operation import PUBLIC, Operation

RELAYED = (
    "PATCH /vms/{id}",
    "POST /vms/{id}/snapshots",
    "POST /vms/{id}/snapshots/{snapshot_id}/revert",
    "DELETE /vms/{id}/snapshots/{snapshot_id}",
    "GET /clusters/{id}/affinity-rules",
    "POST /clusters/{id}/affinity-rules",
    "PATCH /clusters/{id}/affinity-rules/{rule_id}",
    "DELETE /clusters/{id}/affinity-rules/{rule_id}",
    "GET /backup-jobs",
    "PATCH /backup-jobs/{id}",
    "GET /tasks/{id}",
)

DENIED = (
    # These take cloud-init, which runs as root, or put a copy of a disk in a new VM or a file.
    r"POST /vms(/\{id\}/clone)?",
    r".*(import|export|restore|register).*",
    # Appliances: their logs, users, certificates, updates and backups.
    r"\w+ /(hosts|controller).*",
    # Files, and the keys to them.
    r"\w+ /(datastores|backups|backup-repositories).*",
    # So that no estate is a way on to a third.
    r"\w+ /(estate|fleet|mesh).*",
)
DENIED_CAPABILITIES = frozenset(
    {
        PUBLIC,
        # Only the reach token leads into a guest.
        *(can.RUN_IN_GUESTS, can.USE_CONSOLES),
        *(can.MANAGE_PEOPLE, can.MANAGE_HOST_USERS, can.UPDATE_HOSTS, *can.PERSONAL),
        *can.FLEET_WIDE.keys() - {can.MANAGE_BACKUPS},
    }
)


def is_denied(operation: Operation[Any, Any]) -> bool:
    by_route = any(re.fullmatch(each, operation.route) for each in DENIED)
    return by_route or operation.permission in DENIED_CAPABILITIES or bool(operation.stream)


def is_relayed(operation: Operation[Any, Any]) -> bool:
    return operation.route in RELAYED and not is_denied(operation)
