"""The streams that jobs wait for. Each comes with a call of its own, after the job's."""

import asyncio
import socket
from collections.abc import Iterator
from contextlib import contextmanager

from moorage_core.contracts.common import Done, JobId
from moorage_core.contracts.imports import JobStream
from moorage_core.errors import Conflict, Failed
from moorage_core.jobs import Progress

_PATIENCE_S = 60


class Streams:
    def __init__(self, deadline_scale: float) -> None:
        self._patience_s = _PATIENCE_S * deadline_scale
        self._awaited: dict[JobId, asyncio.Future[socket.socket]] = {}

    async def attach(self, request: JobStream, stream: socket.socket) -> Done:
        awaited = self._awaited.get(request.job_id)
        if awaited is None or awaited.done():
            raise Conflict("That job waits for no stream.")
        stream.setblocking(False)
        awaited.set_result(stream.dup())
        return Done()

    @contextmanager
    def expected(self, job: JobId) -> Iterator[None]:
        """Begins before the job first waits, and so before its caller hears of it."""
        awaited = self._awaited[job] = asyncio.get_running_loop().create_future()
        try:
            yield
        finally:
            del self._awaited[job]
            if awaited.done() and not awaited.cancelled():
                awaited.result().close()

    async def arrival(self, progress: Progress, what: str) -> socket.socket:
        progress.report(0, f"Waiting for the {what} to begin")
        waiting = asyncio.wait_for(self._awaited[progress.job.id], self._patience_s)
        try:
            return await progress.cancellable(waiting)
        except TimeoutError:
            raise Failed(f"The {what} did not begin in {self._patience_s:g} s.") from None
