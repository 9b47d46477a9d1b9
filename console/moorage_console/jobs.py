"""Waiting at the screen for a service's job."""

from collections.abc import Awaitable, Callable

from moorage_console.views.display import Display
from moorage_console.views.pages import Notice
from moorage_core.contracts.common import Job, WaitForJob
from moorage_core.errors import error_from_code


async def follow(
    display: Display,
    title: str,
    sentence: str,
    job: Job,
    get_job: Callable[[WaitForJob], Awaitable[Job]],
) -> None:
    """Raises the job's error."""

    async def wait() -> None:
        now = await get_job(WaitForJob(id=job.id, wait_s=1))
        if now.error:
            raise error_from_code(now.error.code, now.error.detail)
        page.update([sentence, now.message])
        if now.state != "running":
            page.finish(True)

    page = Notice(title, "Any key stops waiting, and the work goes on", [sentence])
    await display.show(page, wait)
