"""Tasks, the event stream and the audit record."""

from datetime import datetime
from typing import Annotated, Literal, TypeVar
from uuid import UUID

from msgspec import Meta

from moorage_core.contracts.common import Label, Record, Request, TaskId, WaitSeconds
from moorage_core.errors import Problem

TaskState = Literal["queued", "running", "undoing", "succeeded", "failed", "cancelled"]
TargetKind = Literal["vm", "host", "cluster", "datastore", "controller", "switch"]
AuditOutcome = Literal["requested", "accepted", "succeeded", "failed", "cancelled", "refused"]
MAX_PAGE = 1000
T = TypeVar("T")


class Paged(Request, frozen=True, kw_only=True):
    offset: Annotated[int, Meta(ge=0, lt=2**31, description="a count of rows to skip")] = 0
    limit: Annotated[int, Meta(ge=1, le=MAX_PAGE, description="from 1 to 1000 rows")] = 100


def page_of(matches: list[T], request: Paged) -> list[T]:
    return matches[request.offset : request.offset + request.limit]


class TaskRequest(Request, frozen=True, kw_only=True):
    """A request sent again with the same `idempotency_key` returns its first task."""

    idempotency_key: Label | None = None


class Target(Record, frozen=True, kw_only=True, omit_defaults=True):
    """Another estate's VM has a `far_id`, `ESTATE_ID/VM_ID`, and an `id` that is made of that."""

    kind: TargetKind
    id: UUID | None
    name: str
    far_id: str = ""


class Task(Record, frozen=True, kw_only=True):
    """Work by an operator, or something that the controller did or noticed (actor `system`).

    One that succeeded can have a `warning`, of what went wrong all the same.
    """

    id: TaskId
    kind: str
    title: str
    target: Target
    actor: str
    state: TaskState
    percent: int
    message: str
    error: Problem | None
    cancellable: bool
    created_at: datetime
    finished_at: datetime | None
    warning: str = ""


class Tasks(Record, frozen=True, kw_only=True):
    items: list[Task]
    total: int


class ListTasks(Paged, frozen=True, kw_only=True):
    target_id: UUID | None = None
    active: bool = False


class TaskRef(Request, frozen=True, kw_only=True):
    id: TaskId


class WaitForTask(TaskRef, frozen=True, kw_only=True):
    """With `wait_s`, the reply waits for an active task's next change."""

    wait_s: WaitSeconds = 0


class Event(Record, frozen=True, kw_only=True):
    """`task` carries the task; `inventory` says to read again; `ping` comes when all is quiet."""

    kind: Literal["task", "inventory", "ping"]
    task: Task | None = None


class AuditEntry(Record, frozen=True, kw_only=True):
    """A change writes `requested` before it acts, and its outcome afterwards."""

    sequence: int
    at: datetime
    actor: str
    source: str
    action: str
    request_id: UUID
    outcome: AuditOutcome
    detail: str
    hash: str = ""


class AuditEntries(Record, frozen=True, kw_only=True):
    items: list[AuditEntry]
    total: int
