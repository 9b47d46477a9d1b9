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


@pytest.mark.parametrize(("pause_first", "rounds"), [(False, 1), (True, 0)])
def test_the_first_round_can_wait_for_a_pause(pause_first: bool, rounds: int) -> None:
    done = []

    async def work() -> None:
        done.append(True)

    repeating = repeat("Not done", work, 60, pause_first=pause_first)
    asyncio.run(until_one_ends(repeating, asyncio.sleep(0.01)))

    assert len(done) == rounds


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
