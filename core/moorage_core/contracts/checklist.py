"""The steps from one host to a protected cluster."""

from moorage_core.contracts.common import Record


class ChecklistStep(Record, frozen=True, kw_only=True):
    """`page` is where in the web UI it is done, and `command` how from the CLI."""

    key: str
    title: str
    done: bool
    advice: str
    page: str
    command: str


class Checklist(Record, frozen=True, kw_only=True):
    steps: list[ChecklistStep]
