"""Threads for calls that may block for ever, kept apart so that one fault stalls one lane."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

from moorage_core.api.operation import Deadline
from moorage_core.errors import Failed, Timeout

T = TypeVar("T")


class Lane:
    def __init__(self, waits_on: str, threads: int, deadline_scale: float) -> None:
        self._waits_on = waits_on
        self._scale = deadline_scale
        self._free = asyncio.Semaphore(threads)
        self._pool = ThreadPoolExecutor(threads)
        self._busy = 0

    @property
    def is_idle(self) -> bool:
        return self._busy == 0

    async def run(self, work: Callable[[], T], deadline: Deadline = Deadline.CALL) -> T:
        """Work that has not begun by the deadline never will. Work that has may still land."""
        seconds = deadline.value * self._scale
        limit = asyncio.timeout(seconds)
        try:
            async with limit:
                await self._free.acquire()
                self._busy += 1
                running = asyncio.get_running_loop().run_in_executor(self._pool, work)
                running.add_done_callback(self._release)
                return await asyncio.shield(running)
        except OSError as error:
            if limit.expired():
                raise Timeout(f"{self._waits_on} did not answer in {seconds:g} s.") from None
            where = f" ({error.filename})" if error.filename else ""
            raise Failed(f"{self._waits_on} reported: {error.strerror or error}{where}.") from None

    def _release(self, finished: asyncio.Future[Any]) -> None:
        finished.exception()  # Nobody may be waiting for it any more.
        self._busy -= 1
        self._free.release()
