"""cephd beside a drive that does not answer."""

import asyncio
import os
import threading
from contextlib import suppress

from moorage_cephd.drives import Drives
from moorage_core.drives import Drive


def test_a_hung_drive_holds_one_thread_however_often_it_is_asked_about(tmp_path):
    node = tmp_path / "sdb"
    os.mkfifo(node)  # Opening it blocks until there is a writer.
    drive = Drive(node, ["wwn-1"], "Spare", 2**40, False, False, False, "S1")
    drives, before = Drives(tmp_path, deadline_scale=0.01), set(threading.enumerate())

    async def scenario():
        for _ in range(20):
            assert await drives.refusal(drive) == "It does not answer."
            assert await drives.remains(drive) is None

    try:
        asyncio.run(scenario())
        assert len(set(threading.enumerate()) - before) == 1
    finally:
        with suppress(OSError):
            os.close(os.open(node, os.O_WRONLY | os.O_NONBLOCK))
