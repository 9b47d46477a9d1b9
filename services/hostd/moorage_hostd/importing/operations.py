"""Wires import and export to their operations."""

from moorage_hostd.parts import Parts


def answer_imports(parts: Parts) -> None:
    pass
