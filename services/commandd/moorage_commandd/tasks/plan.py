"""What a task is made of, and the order in which its steps are done and undone."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import Generic, Protocol, Self, TypeVar

from msgspec.structs import replace

from moorage_commandd.tasks.store import Progress
from moorage_core.errors import Cancelled
from moorage_core.failures import as_moorage_error
from moorage_core.public.wording import Heading

S = TypeVar("S")
Means = TypeVar("Means", contravariant=True)


class Reversible(Protocol[Means]):
    """After a crash either method is called again, so both must be safe to repeat."""

    async def do(self, means: Means, /) -> None: ...

    async def undo(self, means: Means, /) -> str | None:
        """A step that is kept returns a sentence which says what remains."""


@dataclass(frozen=True)
class Plan(Generic[S]):
    heading: Heading
    steps: Sequence[S]

    async def as_it_is(self) -> Self:
        """The planner of a plan that is already made."""
        return self


async def carry_out(
    progress: Progress,
    steps: Sequence[Reversible[Means]],
    means: Means,
    save: Callable[[], Awaitable[None]],
) -> None:
    """Goes on from wherever `progress` stands, and leaves it ended, but not yet saved."""
    # A step that may have begun before a crash is repeated, so that its outcome is known.
    may_have_begun = progress.state == "running"
    if progress.state == "queued":
        progress.state = "running"
        await save()
    while progress.state == "running" and progress.steps_done < len(steps):
        try:
            if progress.cancel_requested and not may_have_begun:
                raise Cancelled("It was cancelled before it finished.")
            may_have_begun = False
            await steps[progress.steps_done].do(means)
            progress.steps_done += 1
            progress.percent = 100 * progress.steps_done // len(steps)
        except Exception as raised:
            progress.state, progress.error = "undoing", as_moorage_error(raised).problem()
        if progress.steps_done < len(steps):
            await save()

    while progress.error and progress.steps_done:
        try:
            remains = await steps[progress.steps_done - 1].undo(means)
        except Exception as raised:
            remains = f"An earlier step could not be undone: {as_moorage_error(raised)}"
        if remains:
            progress.error = replace(progress.error, detail=f"{progress.error.detail} {remains}")
        progress.steps_done -= 1
        await save()

    progress.message = ""
    if progress.error is None:
        progress.state = "succeeded"
    else:
        progress.state = "cancelled" if progress.error.code == Cancelled.code else "failed"
