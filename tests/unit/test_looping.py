import asyncio

import pytest

from moorage_commandd.looping import Loop, repeat
from moorage_core.concurrency import until_one_ends
from moorage_core.errors import Unavailable


def test_a_wake_during_the_work_brings_another_round() -> None:
    rounds, again = 0, asyncio.Event()

    async def work() -> None:
        nonlocal rounds
        rounds += 1
        (loop.wake if rounds == 1 else again.set)()

    loop = Loop("Work", work)
    asyncio.run(asyncio.wait_for(until_one_ends(loop.run(), again.wait()), 5))

    assert rounds == 2


def test_a_failure_is_logged_once_for_as_long_as_it_lasts(
    caplog: pytest.LogCaptureFixture,
) -> None:
    failures, done = ["Away.", "Away.", "Full.", "", "Full."], asyncio.Event()

    async def work() -> None:
        if not failures:
            done.set()
        elif failure := failures.pop(0):
            raise Unavailable(failure)

    asyncio.run(asyncio.wait_for(until_one_ends(repeat("Not done", work, 0), done.wait()), 5))

    assert caplog.messages == ["Not done: Away.", "Not done: Full.", "Not done: Full."]
