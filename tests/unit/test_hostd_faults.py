"""hostd's parts when a disk is full, or a piece of work hangs."""

import asyncio
import errno
import os
from uuid import uuid4

import pytest

from moorage_core.concurrency import until_one_ends
from moorage_core.contracts.common import VmId
from moorage_core.errors import Failed
from moorage_core.state import StateFile
from moorage_hostd.own_disk import Underway, on_own_disk
from moorage_hostd.tending import keep_tending

VM = VmId(uuid4())


def no_room(*_):
    raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


@pytest.fixture
def file(tmp_path):
    return StateFile(tmp_path / "underway.json", dict[VmId, str])


def test_a_full_own_disk_is_named_as_the_cause():
    with pytest.raises(Failed, match="own disk reported: No space left on device"):
        asyncio.run(on_own_disk(no_room))


def test_work_under_way_is_found_after_a_restart_until_it_is_done(file):
    Underway(file).begin(VM, "resume and thaw")
    Underway(file).advance(VM, "thaw")
    assert Underway(file).all == {VM: "thaw"}
    Underway(file).advance(VM, None)
    assert Underway(file).all == {}


def test_work_that_cannot_be_stored_is_refused_at_every_try(file, monkeypatch):
    underway = Underway(file)
    monkeypatch.setattr(os, "fsync", no_room)
    for _ in range(2):
        with pytest.raises(Failed, match="No space left"):
            underway.begin(VM, "thaw")
    assert underway.all == {}


def test_work_that_is_done_ends_on_a_full_disk_too(file, monkeypatch):
    underway = Underway(file)
    underway.begin(VM, "thaw")
    monkeypatch.setattr(os, "fsync", no_room)
    underway.advance(VM, None)
    assert underway.all == {}


def test_work_that_hangs_or_fails_holds_up_no_other_and_is_logged_once(caplog):
    tries = {"hangs": 0, "fails": 0}

    async def scenario():
        enough = asyncio.Event()

        async def tend(key):
            tries[key] += 1
            if key == "hangs":
                await asyncio.Event().wait()
            if tries[key] == 3:
                enough.set()
            raise Failed("It is full.")

        await until_one_ends(keep_tending(lambda: tries, tend, 0, "{} must wait"), enough.wait())

    asyncio.run(asyncio.wait_for(scenario(), 10))
    assert tries["hangs"] == 1
    assert caplog.messages == ["fails must wait: It is full."]
