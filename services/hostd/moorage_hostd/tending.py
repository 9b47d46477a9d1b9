"""Background work for each of many things, none of which may hold up the others."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Hashable, Iterable
from typing import NoReturn, TypeVar

from moorage_core.failures import as_moorage_error

log = logging.getLogger(__name__)
K = TypeVar("K", bound=Hashable)


async def keep_tending(
    due: Callable[[], Iterable[K]],
    tend: Callable[[K], Awaitable[None]],
    interval_s: float,
    failure: str,
) -> NoReturn:
    """Each key has one try under way at most. `failure` takes the key, and is logged once."""
    tries: dict[K, asyncio.Task[str]] = {}

    async def attempt(key: K, said: str) -> str:
        try:
            await tend(key)
        except Exception as raised:
            if str(raised) != said:
                log.warning("%s: %s", failure.format(key), as_moorage_error(raised))
            return str(raised)
        return ""

    async with asyncio.TaskGroup() as work:
        while True:
            ended = {key: tries.pop(key).result() for key in list(tries) if tries[key].done()}
            for key in set(due()) - tries.keys():
                tries[key] = work.create_task(attempt(key, ended.get(key, "")))
            await asyncio.sleep(interval_s)
