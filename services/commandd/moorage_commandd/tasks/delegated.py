"""A step that a feature does itself. It is stored, so a worker's name and request never change."""

from typing import Any

import msgspec

from moorage_commandd.tasks.means import Means
from moorage_core.contracts.common import HostId


class Delegated(msgspec.Struct, frozen=True, tag_field="step", tag="delegated"):
    """A task's only step, so its worker cleans up after its own failure.

    It takes none of a host's slots. `host` is polled before the task ends.
    With a `lane`, it takes turns only with those of its target's tasks that are in the same.
    """

    worker: str
    request: dict[str, Any]
    host: HostId | None = None
    lane: str = ""

    @classmethod
    def to(
        cls, worker: str, request: msgspec.Struct, host: HostId | None = None, lane: str = ""
    ) -> "Delegated":
        return cls(worker, msgspec.to_builtins(request), host, lane)

    async def do(self, means: Means) -> None:
        await means.workers[self.worker](means, self.request)

    async def undo(self, means: Means) -> str | None:
        return None
