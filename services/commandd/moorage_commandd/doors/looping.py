"""A loop that sleeps for as long as it has nothing to look after."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from contextlib import suppress

from moorage_core.failures import as_moorage_error

log = logging.getLogger(__name__)

_RETRY_S = 5


class Loop:
    """`work` returns the seconds until it is due again, or None to wait for `wake`."""

    def __init__(self, subject: str, work: Callable[[], Awaitable[float | None]]) -> None:
        self._subject = subject
        self._work = work
        self._woken = asyncio.Event()

    def wake(self) -> None:
        self._woken.set()

    async def run(self) -> None:
        while True:
            self._woken.clear()
            try:
                pause_s = await self._work()
            except Exception as raised:
                log.warning("%s: %s", self._subject, as_moorage_error(raised))
                pause_s = _RETRY_S
            with suppress(TimeoutError):
                await asyncio.wait_for(self._woken.wait(), pause_s)
