"""Starts the tasks that take a stored change to each host."""

from collections.abc import Iterable

from moorage_commandd.tasks.plan import Plan
from moorage_commandd.tasks.runner import Runner
from moorage_commandd.tasks.steps import Step
from moorage_core.contracts.common import Nothing
from moorage_core.contracts.tasks import Task
from moorage_core.errors import Busy, Unavailable
from moorage_core.public.callers import Origin


async def submit_each(runner: Runner, origin: Origin, plans: Iterable[Plan[Step]]) -> list[Task]:
    try:
        return [await runner.submit(Nothing(), origin, each.as_it_is) for each in plans]
    except (Busy, Unavailable) as error:
        raise type(error)(f"The change is stored, but not every host was told. {error}") from None
