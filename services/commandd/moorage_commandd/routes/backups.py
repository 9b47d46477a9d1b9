"""Backups of VMs."""

from moorage_commandd.parts import Parts


def add_backup_routes(parts: Parts) -> None:
    pass
