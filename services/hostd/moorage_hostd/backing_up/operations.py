"""Wires backup and restore to their operations."""

from typing import NoReturn

from moorage_core.api.host_backups import HostBackupOperations
from moorage_core.errors import Unsupported
from moorage_hostd.parts import Parts


def answer_backups(parts: Parts) -> None:
    async def refuse(request: object) -> NoReturn:
        raise Unsupported("This host cannot back VMs up.")

    for operation in HostBackupOperations.operations():
        parts.server.answer(operation, refuse)
