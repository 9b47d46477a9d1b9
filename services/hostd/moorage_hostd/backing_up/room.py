"""Stops a backup or a restore before it fills a datastore, which would halt the guests on it."""

import asyncio
from typing import NoReturn

from moorage_core.contracts.common import MIB
from moorage_core.errors import Failed
from moorage_hostd.datastore import Datastore
from moorage_hostd.repository.orders import reserve_bytes

_LOOK_INTERVAL_S = 0.5


def free_bytes(datastore: Datastore) -> int | None:
    return datastore.status.space.free_mib * MIB if datastore.status.space else None


async def fail_when_nearly_full(datastore: Datastore, at_most: int | None = None) -> NoReturn:
    """`at_most` lowers what must stay free."""
    while True:
        if space := datastore.status.space:
            reserve = reserve_bytes(space.capacity_mib * MIB)
            if space.free_mib * MIB < min(reserve, reserve if at_most is None else at_most):
                raise Failed(
                    f"The datastore {datastore.status.name} is nearly full, "
                    "and what is left is kept for its VMs."
                )
        await asyncio.sleep(_LOOK_INTERVAL_S)
        await datastore.survey()
