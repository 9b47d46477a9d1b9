"""Wires backup and restore to their operations."""

from moorage_hostd.parts import Parts


def answer_backups(parts: Parts) -> None:
    pass
