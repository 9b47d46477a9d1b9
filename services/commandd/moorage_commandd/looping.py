"""Background work that comes round again, and outlives its own failures."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import NoReturn

from moorage_core.failures import as_moorage_error

log = logging.getLogger(__name__)


async def doze(woken: asyncio.Event, seconds: float | None) -> None:
    """Sleeps until it is woken, or for that long."""
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            await woken.wait()


class Loop:
    """`work` returns the seconds until it is due again, or None to wait for `wake`.

    A wake during the work brings another round. A failure is logged once, however long it lasts.
    """

    def __init__(
        self,
        subject: str,
        work: Callable[[], Awaitable[float | None]],
        *,
        retry_s: float = 5,
        woken: asyncio.Event | None = None,
    ) -> None:
        self._subject = subject
        self._work = work
        self._retry_s = retry_s
        self._woken = woken or asyncio.Event()

    def wake(self) -> None:
        self._woken.set()

    async def run(self) -> NoReturn:
        failure = None
        while True:
            self._woken.clear()
            try:
                pause_s, failure = await self._work(), None
            except Exception as raised:
                pause_s = self._retry_s
                if failure != (failure := str(as_moorage_error(raised))):
                    log.warning("%s: %s", self._subject, failure)
            await asyncio.sleep(0)  # Work that wakes itself, and never waits, must not hog the CPU.
            await doze(self._woken, pause_s)


async def repeat(
    subject: str,
    work: Callable[[], Awaitable[object]],
    pause_s: float,
    woken: asyncio.Event | None = None,
    *,
    pause_first: bool = False,
) -> NoReturn:
    """A `Loop` with the same pause after each round.

    `pause_first` is for work that would misjudge hosts which have not been polled yet.
    """

    async def paced() -> float:
        await work()
        return pause_s

    if pause_first:
        await asyncio.sleep(pause_s)
    await Loop(subject, paced, retry_s=pause_s, woken=woken).run()
