"""`moorage task` and `moorage audit`."""

from typing import Annotated
from uuid import UUID

import typer

from moorage_cli.calls import with_api
from moorage_cli.output import Json, local_time, print_details, print_list, print_result
from moorage_cli.waiting import run_task
from moorage_core.contracts.audit import ListAudit
from moorage_core.contracts.common import TaskId
from moorage_core.contracts.tasks import ListTasks, Task, TaskRef, WaitForTask

tasks = typer.Typer(no_args_is_help=True)

TaskArgument = Annotated[UUID, typer.Argument(help="As `task list` shows it.")]
Limit = Annotated[int, typer.Option(help="How many of the newest to show, up to 1000.")]
Offset = Annotated[int, typer.Option(help="How many of the newest to skip.")]


@tasks.command("list")
def list_tasks(
    active: Annotated[bool, typer.Option("--active", help="Only unfinished ones.")] = False,
    limit: Limit = 30,
    offset: Offset = 0,
    as_json: Json = False,
) -> None:
    """List tasks and health changes, newest first."""
    request = ListTasks(active=active, limit=limit, offset=offset)
    print_list(
        with_api(lambda api: api.list_tasks(request)).items,
        {
            "started": lambda task: local_time(task.created_at),
            "task": lambda task: task.title,
            "state": _state,
            "by": lambda task: task.actor,
            "id": lambda task: task.id,
        },
        "No tasks.",
        as_json,
    )


@tasks.command()
def show(id: TaskArgument, as_json: Json = False) -> None:
    """Show one task."""
    task = with_api(lambda api: api.get_task(WaitForTask(id=TaskId(id))))
    details = {
        "Task": task.title,
        "State": _state(task),
        "Doing": task.message or None,
        "Error": task.error and task.error.detail,
        "Warning": task.warning or None,
        "By": task.actor,
        "Started": local_time(task.created_at),
        "Ended": task.finished_at and local_time(task.finished_at),
    }
    print_details(task, details, as_json)


@tasks.command()
def wait(id: TaskArgument, as_json: Json = False) -> None:
    """Wait for a task, and fail if it does."""
    run_task(lambda api: api.get_task(WaitForTask(id=TaskId(id))), False, as_json)


@tasks.command()
def cancel(id: TaskArgument, as_json: Json = False) -> None:
    """Ask a task to stop at its next safe point."""
    task = with_api(lambda api: api.cancel_task(TaskRef(id=TaskId(id))))
    print_result(task, f"{task.title}: asked to stop.", as_json)


def audit(limit: Limit = 30, offset: Offset = 0, as_json: Json = False) -> None:
    """List the audit record, newest first."""
    print_audit(ListAudit(limit=limit, offset=offset), as_json)


def print_audit(request: ListAudit, as_json: bool) -> None:
    print_list(
        with_api(lambda api: api.list_audit(request)).items,
        {
            "time": lambda entry: local_time(entry.at),
            "who": lambda entry: entry.actor,
            "from": lambda entry: entry.source,
            "action": lambda entry: entry.action,
            "outcome": lambda entry: entry.outcome,
            "detail": lambda entry: entry.detail,
        },
        "No entries.",
        as_json,
    )


def _state(task: Task) -> str:
    state = f"running, {task.percent}%" if task.state == "running" else task.state
    return f"{state}, with a warning" if task.warning else state
