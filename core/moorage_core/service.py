"""The life of a unit: start-up, readiness, the service watchdog and shutdown."""

import asyncio
import logging
import os
import signal
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import NoReturn

import sdnotify

from moorage_core.config import Config, read_config
from moorage_core.journal import log_to_journal

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Unit:
    """`tasks` owns all background work. If any of it fails, systemd restarts the unit."""

    config: Config
    state_dir: Path
    tasks: asyncio.TaskGroup


Serve = Callable[[Unit], AbstractAsyncContextManager[None]]


def run_unit(name: str, serve: Serve) -> NoReturn:
    """The unit is ready once `serve` has been entered."""
    log_to_journal(f"moorage-{name}")
    status = 1
    try:
        asyncio.new_event_loop().run_until_complete(_run(serve))
    except asyncio.CancelledError:
        status = 0
    except Exception:
        log.exception("%s cannot go on", name)
    # A normal exit joins every thread, and one may be stuck on a hung mount.
    os._exit(status)


async def _run(serve: Serve) -> None:
    main = asyncio.current_task()
    assert main is not None
    asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, main.cancel)
    # Without `debug` it swallows errors. It encodes as Latin-1, so it is sent no user's text.
    systemd = sdnotify.SystemdNotifier(debug=True)
    state_dir = Path(os.environ["STATE_DIRECTORY"].split(":")[0])
    async with asyncio.TaskGroup() as tasks, serve(Unit(read_config(), state_dir, tasks)):
        systemd.notify("READY=1")
        # Fed from the event loop itself, so that a blocked loop starves it.
        while True:
            systemd.notify("WATCHDOG=1")
            await asyncio.sleep(int(os.environ["WATCHDOG_USEC"]) / 1e6 / 4)
