"""Room on a datastore for the length of a job."""

from collections.abc import AsyncIterator, Coroutine, Iterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar
from uuid import UUID, uuid5

from moorage_core.api.operation import Deadline
from moorage_core.concurrency import until_one_ends
from moorage_core.errors import MoorageError
from moorage_hostd.backing_up.room import fail_when_nearly_full
from moorage_hostd.datastore import Datastore
from moorage_hostd.lanes import Lane
from moorage_hostd.staging import Staging

T = TypeVar("T")


@asynccontextmanager
async def scratch(staging: Staging, datastore: Datastore, job: UUID) -> AsyncIterator[Path]:
    """A stage that is never committed, so that the sweep clears it after a crash."""
    id = uuid5(job, "scratch")
    async with staging.locks.of(id):
        await staging.settle(datastore, id)
        async with staging.stage(datastore, id) as stage:
            yield stage
        with suppress(MoorageError):
            await staging.settle(datastore, id)


async def while_there_is_room(datastore: Datastore, work: Coroutine[Any, Any, object]) -> None:
    """How much a thin disk takes is not known beforehand, and a full datastore pauses its VMs."""
    await until_one_ends(work, fail_when_nearly_full(datastore))


async def in_steps(lane: Lane, steps: Iterator[T]) -> AsyncIterator[T]:
    """Blocking work that can be given up between its steps, and that keeps no thread to itself."""
    while (result := await lane.run(lambda: next(steps, None), Deadline.LONG)) is not None:
        yield result
