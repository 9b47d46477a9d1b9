"""Room on a datastore for the length of a job."""

import asyncio
from collections.abc import AsyncIterator, Coroutine, Iterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar
from uuid import UUID, uuid5

from moorage_core.api.operation import Deadline
from moorage_core.concurrency import until_one_ends
from moorage_core.errors import Conflict, MoorageError
from moorage_hostd.datastore import Datastore
from moorage_hostd.lanes import Lane
from moorage_hostd.staging import Staging

T = TypeVar("T")
SPARE_MIB = 256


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

    async def watch() -> None:
        while not (space := datastore.status.space) or space.free_mib >= SPARE_MIB:  # noqa: ASYNC110
            await asyncio.sleep(0.5)
        raise Conflict(f"The datastore {datastore.status.name} has too little room left.")

    await until_one_ends(work, watch())


async def in_steps(lane: Lane, steps: Iterator[T]) -> AsyncIterator[T]:
    """Blocking work that can be given up between its steps, and that keeps no thread to itself."""
    while (result := await lane.run(lambda: next(steps, None), Deadline.LONG)) is not None:
        yield result
