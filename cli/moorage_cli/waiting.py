"""Waits for a task, with progress on standard error."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Annotated

import typer
from msgspec.structs import replace
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

from moorage_cli.calls import with_api
from moorage_cli.output import print_json, print_result, printable, say
from moorage_core.api.controller import ControllerApi
from moorage_core.contracts.distributed import SwitchWork
from moorage_core.contracts.firewall import RuleSetWork
from moorage_core.contracts.tasks import Task, WaitForTask
from moorage_core.errors import Failed, MoorageError
from moorage_core.following import follow_task

NoWait = Annotated[bool, typer.Option("--no-wait", help="Return once the task is accepted.")]
Submit = Callable[[ControllerApi], Awaitable[Task]]

_FOLLOWED_AT_ONCE = 8


def progress_bar() -> Progress:
    console = Console(stderr=True)
    return Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TaskProgressColumn(),
        TimeElapsedColumn(),
        console=console,
        transient=True,
        disable=not console.is_terminal,
    )


async def wait_for(api: ControllerApi, task: Task) -> Task:
    with progress_bar() as bar:
        row = bar.add_task("", total=100)

        def show(now: Task) -> None:
            text = ": ".join(filter(None, (now.title, now.message)))
            bar.update(row, description=printable(text), completed=now.percent)

        task = await follow_task(api, task, show)
    _warn(task)
    return task


async def wait_for_each(
    api: ControllerApi, tasks: list[Task]
) -> list[tuple[Task, MoorageError | None]]:
    """Each task as it was last seen, and why it did not succeed. One failure stops no other."""
    following = asyncio.Semaphore(_FOLLOWED_AT_ONCE)
    with progress_bar() as bar:
        row = bar.add_task(f"Tasks: {len(tasks)}", total=len(tasks))

        async def follow(task: Task) -> tuple[Task, MoorageError | None]:
            async with following:
                try:
                    return await follow_task(api, task), None
                except MoorageError as error:
                    with suppress(MoorageError):
                        task = await api.get_task(WaitForTask(id=task.id))
                    return task, error
                finally:
                    bar.advance(row)

        outcomes = await asyncio.gather(*map(follow, tasks))
    for task, _ in outcomes:
        _warn(task)
    return outcomes


def _warn(task: Task) -> None:
    if task.warning:
        say(f"Warning: {task.title}: {task.warning}")


def print_task(task: Task, as_json: bool) -> None:
    outcome = "done" if task.state == "succeeded" else f"{task.state} as the task {task.id}"
    print_result(task, f"{task.title}: {outcome}.", as_json)


def finish_task(submit: Submit, no_wait: bool) -> Task:
    async def run(api: ControllerApi) -> Task:
        task = await submit(api)
        return task if no_wait else await wait_for(api, task)

    return with_api(run)


def run_task(submit: Submit, no_wait: bool, as_json: bool) -> None:
    print_task(finish_task(submit, no_wait), as_json)


def run_tasks(
    submit: Callable[[ControllerApi], Awaitable[list[Task]]],
    if_none: str,
    no_wait: bool,
    as_json: bool,
    json_of: Callable[[list[Task]], object] = list,
) -> None:
    """Prints every outcome, the failures too, and fails if any task did."""

    async def run(api: ControllerApi) -> list[tuple[Task, MoorageError | None]]:
        tasks = await submit(api)
        return [(task, None) for task in tasks] if no_wait else await wait_for_each(api, tasks)

    outcomes = with_api(run)
    if as_json:
        print_json(json_of([task for task, _ in outcomes]))
    elif not outcomes:
        print(printable(if_none))
    for task, error in outcomes:
        if error:
            say(f"{task.title}: {error}")
        elif not as_json:
            print_task(task, as_json=False)
    if failures := sum(error is not None for _, error in outcomes):
        raise Failed(f"{failures} of {len(outcomes)} tasks did not succeed.")


def run_work(
    submit: Callable[[ControllerApi], Awaitable[SwitchWork | RuleSetWork]],
    recorded: str,
    no_wait: bool,
    as_json: bool,
) -> None:
    """For a change that the controller records at once, and that a task takes to each host."""
    work = with_api(submit)
    if not as_json:
        print(printable(recorded), flush=True)

    async def accepted(_: ControllerApi) -> list[Task]:
        return work.tasks

    run_tasks(accepted, "No host was told.", no_wait, as_json, lambda now: replace(work, tasks=now))
