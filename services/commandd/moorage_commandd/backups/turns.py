"""Keeps pruning apart from all else in a repository, and a host to a few transfers at once.

restic's own lock does not do: a restore takes none, so that a full repository still restores.
"""

import asyncio
import time
from collections import Counter
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager
from uuid import UUID

from moorage_commandd.tasks.means import Means
from moorage_core.contracts.common import HostId
from moorage_core.errors import Cancelled

AT_ONCE_ON_A_HOST = 2
_STARVED_S = 6 * 3600
_LOOK_S = 0.5


async def pause(means: Means, seconds: float, message: str) -> None:
    await means.report(None, message)
    until = time.monotonic() + seconds
    while not means.progress.cancel_requested:
        if (left := until - time.monotonic()) <= 0:
            return
        await asyncio.sleep(min(left, _LOOK_S))
    raise Cancelled("It was cancelled before it finished.")


class Turns:
    def __init__(self) -> None:
        self._users: Counter[UUID] = Counter()
        self._lookers: Counter[UUID] = Counter()
        self._alone: Counter[UUID] = Counter()
        self._starved: Counter[UUID] = Counter()

    def has_tasks(self, repository: UUID) -> bool:
        return bool(self._users[repository] or self._alone[repository])

    def in_use(self, repository: UUID) -> bool:
        return self.has_tasks(repository) or bool(self._lookers[repository])

    @contextmanager
    def looking(self, repository: UUID) -> Iterator[None]:
        """For work that is no task, and so does not wait: it begins only if not `in_use`."""
        with _counted(self._lookers, repository):
            yield

    @asynccontextmanager
    async def sharing(
        self, means: Means, repository: UUID, *, urgent: bool = False
    ) -> AsyncIterator[None]:
        def free() -> bool:
            return not self._alone[repository] and (urgent or not self._starved[repository])

        await _wait(means, "repository", free, "Waiting while the repository is pruned or checked")
        with _counted(self._users, repository):
            await means.save()
            yield

    @asynccontextmanager
    async def alone(self, means: Means, repository: UUID) -> AsyncIterator[None]:
        """It waits for a lull. Only if none comes are new backups held back for it."""
        patient_until, message = time.monotonic() + _STARVED_S, "Waiting for the repository"
        while self.in_use(repository) and "repository" not in means.progress.memo:
            with _counted(self._starved, repository, int(time.monotonic() > patient_until)):
                await pause(means, _LOOK_S, message)
        means.progress.memo["repository"] = ""
        with _counted(self._alone, repository):
            await means.save()
            yield

    @asynccontextmanager
    async def on(self, means: Means, host: HostId) -> AsyncIterator[None]:
        message = "Waiting for the host's other backups"
        await _wait(means, f"on {host}", lambda: self._users[host] < AT_ONCE_ON_A_HOST, message)
        with _counted(self._users, host):
            await means.save()
            yield


async def _wait(means: Means, mark: str, free: Callable[[], bool], message: str) -> None:
    """A task that had its turn before a restart still has it: its job runs on."""
    while mark not in means.progress.memo and not free():
        await pause(means, _LOOK_S, message)
    means.progress.memo[mark] = ""


@contextmanager
def _counted(counter: Counter[UUID], key: UUID, by: int = 1) -> Iterator[None]:
    counter[key] += by
    try:
        yield
    finally:
        counter[key] -= by
