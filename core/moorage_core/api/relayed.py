"""The requests that one estate may have another carry out. A denial wins over the list."""

import re
from typing import Any

from moorage_core.api.operation import Operation

RELAYED = (
    "GET /vms/{id}",
    "PATCH /vms/{id}",
    "POST /vms/{id}/snapshots",
    "POST /vms/{id}/snapshots/{snapshot_id}/revert",
    "DELETE /vms/{id}/snapshots/{snapshot_id}",
    "GET /clusters/{id}/affinity-rules",
    "POST /clusters/{id}/affinity-rules",
    "PATCH /clusters/{id}/affinity-rules/{rule_id}",
    "DELETE /clusters/{id}/affinity-rules/{rule_id}",
    "GET /tasks/{id}",
)

DENIED = (
    # Into a guest, where only the reach token leads.
    r"\w+ /vms/\{id\}/(exec|files|console|serial).*",
    r"\w+ /consoles.*",
    # These take cloud-init, which runs as root, or put a copy of a disk in a new VM.
    r"POST /vms(/\{id\}/clone)?",
    r".*(import|restore|register).*",
    # Appliances: their logs, users, certificates, updates and backups.
    r"\w+ /(hosts|controller).*",
    # Files, and the keys to them.
    r"\w+ /(datastores|backups|backup-repositories).*",
    # Who may do what, and where reports are sent.
    r"\w+ /(session|setup|account|tokens|users|groups|roles|grants|sign-in|audit|channels).*",
    # Federation itself, so that no estate is a way on to a third.
    r"\w+ /(estate|fleet|mesh|federation|dns|door|front-door).*",
)


def is_denied(route: str) -> bool:
    return any(re.fullmatch(each, route) for each in DENIED)


def is_relayed(operation: Operation[Any, Any]) -> bool:
    return operation.route in RELAYED and not is_denied(operation.route)
