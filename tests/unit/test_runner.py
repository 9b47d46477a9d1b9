"""How the runner accepts tasks, and takes them up again after a start."""

import asyncio
import sys
from types import SimpleNamespace
from unittest.mock import AsyncMock, Mock
from uuid import uuid4

import pytest

from moorage_commandd.tasks.plan import Plan
from moorage_commandd.tasks.steps import EndMaintenance, Step
from moorage_commandd.tasks.store import Progress, system_origin
from moorage_core.contracts.common import Nothing
from moorage_core.contracts.tasks import Target
from moorage_core.errors import Conflict
from moorage_core.public.wording import Heading

HOST = Target(kind="host", id=uuid4(), name="host1")
PLAN = Plan[Step](Heading("host.maintenance-exit", "Exit", HOST), [EndMaintenance(HOST.id)])


@pytest.fixture
def run(monkeypatch):
    monkeypatch.setitem(sys.modules, "sdnotify", Mock())  # Only appliances have it.
    from moorage_commandd.tasks.runner import Runner

    async def main(scenario, store):
        async with asyncio.timeout(5), asyncio.TaskGroup() as tasks:
            unit = SimpleNamespace(tasks=tasks, config=SimpleNamespace(deadline_scale=1))
            runner = Runner(unit, store, None, AsyncMock(), None, None, None, None)
            runner.caretaker = AsyncMock()
            await scenario(runner)

    return lambda scenario, store: asyncio.run(main(scenario, store))


def test_a_task_that_only_another_release_can_read_fails_and_the_others_go_on(run):
    foreign, own = (
        Progress(uuid4(), "any", HOST, "ada", "here", uuid4(), [{"step": tag, "host": HOST.id}])
        for tag in ("of-a-later-release", "exit-maintenance")
    )
    store = AsyncMock(unfinished=AsyncMock(return_value=[foreign, own]))
    run(lambda runner: runner.resume(), store)
    assert (foreign.state, own.state) == ("failed", "succeeded")
    assert "Another release" in foreign.error.detail
    store.save.assert_any_await(foreign)


def test_other_tasks_are_accepted_while_a_plan_is_prepared_and_it_is_then_checked_again(run):
    store, recheck = AsyncMock(), AsyncMock(side_effect=Conflict("Another came first."))

    async def scenario(runner):
        async def prepare():
            await runner.submit(Nothing(), system_origin(), PLAN.as_it_is)
            return PLAN

        with pytest.raises(Conflict, match="came first"):
            await runner.submit_prepared(Nothing(), system_origin(), prepare, recheck)

    run(scenario, store)
    recheck.assert_awaited_once_with(PLAN)
    store.add.assert_awaited_once()
