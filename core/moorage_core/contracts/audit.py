"""Searching, exporting and verifying the audit record."""

from datetime import datetime
from typing import Annotated, Literal
from uuid import UUID

from msgspec import Meta

from moorage_core.contracts.common import NO_CONTROLS, Record, Request, Text
from moorage_core.contracts.tasks import AuditOutcome, Paged

ExportFormat = Literal["json", "csv"]
ZonedTime = Annotated[
    datetime, Meta(tz=True, description="a time with its zone, such as 2030-01-31T08:00:00Z")
]
Head = Annotated[
    str,
    Meta(
        pattern=NO_CONTROLS + r"[0-9]{1,18}:[0-9A-Fa-f]{64}$",
        description="an entry's number, a colon and its hash, as a verification gives it",
    ),
]


class ListAudit(Paged, frozen=True, kw_only=True):
    """From `since` to just before `until`. `search` looks in actor, source, action and detail."""

    actor: Text | None = None
    action: Text | None = None
    outcome: AuditOutcome | None = None
    since: ZonedTime | None = None
    until: ZonedTime | None = None
    search: Text | None = None
    request_id: UUID | None = None


# A struct cannot have two bases with fields, so this one repeats the filters.
class ExportAudit(Request, frozen=True, kw_only=True):
    """The filters of the list, with no pages. With `format=csv` the reply is `text/csv`."""

    format: ExportFormat = "json"
    actor: Text | None = None
    action: Text | None = None
    outcome: AuditOutcome | None = None
    since: ZonedTime | None = None
    until: ZonedTime | None = None
    search: Text | None = None
    request_id: UUID | None = None


class VerifyAudit(Request, frozen=True, kw_only=True):
    """Only the `head` of an earlier verification can show that the record was cut or rewritten."""

    head: Head | None = None


class AuditVerdict(Record, frozen=True, kw_only=True):
    """`faults` has a sentence for each of the first 20 of `fault_count`."""

    intact: bool
    entries: int
    head: str
    faults: list[str]
    fault_count: int
