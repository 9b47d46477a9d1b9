"""The host's own disk. It does not hang as a datastore may, but it can be full."""

import asyncio
import logging
from collections.abc import Callable
from typing import Generic, ParamSpec, TypeVar

from moorage_core.contracts.common import VmId
from moorage_core.errors import Failed
from moorage_core.state import StateFile

log = logging.getLogger(__name__)
P = ParamSpec("P")
T = TypeVar("T")


async def on_own_disk(work: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    try:
        return await asyncio.to_thread(work, *args, **kwargs)
    except OSError as error:
        raise _failure(error) from None


class Underway(Generic[T]):
    """What is left to do for each VM, stored so that it is done after a crash too."""

    def __init__(self, file: StateFile[dict[VmId, T]]) -> None:
        self._file = file
        self.all = file.read() or {}

    def begin(self, id: VmId, work: T) -> None:
        """Work that cannot be stored must not begin."""
        try:
            self._file.write(self.all | {id: work})
        except OSError as error:
            raise _failure(error) from None
        self.all[id] = work

    def advance(self, id: VmId, rest: T | None) -> None:
        """What is done is done. If that cannot be stored, a restart repeats it."""
        if self.all.get(id) == rest:
            return
        if rest is None:
            del self.all[id]
        else:
            self.all[id] = rest
        try:
            self._file.write(self.all)
        except OSError as error:
            log.warning("%s is out of date: %s", self._file.path, error.strerror)


def _failure(error: OSError) -> Failed:
    return Failed(f"This host's own disk reported: {error.strerror or error}.")
