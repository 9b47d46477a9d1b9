"""Importing and exporting VMs."""

from moorage_commandd.parts import Parts


def add_import_routes(parts: Parts) -> None:
    pass
