import multiprocessing
import os
import resource
from functools import partial
from pathlib import Path

import pytest
from hypothesis import settings

from moorage_core.errors import MoorageError

# Several times what any case needs. They catch what is quadratic or unbounded.
ROOM_BYTES, CPU_S = 128 * 2**20, 5

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture
def capped(tmp_path):
    """Runs a function under a cap on memory and time, in a folder of the test's own."""
    return partial(_in_a_child, folder=tmp_path)


def _in_a_child(work, folder):
    """Returns the sentence of its refusal, or None."""
    context = multiprocessing.get_context("fork")
    ours, theirs = context.Pipe()

    def child():
        os.chdir(folder)
        held = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_AS, (held + ROOM_BYTES,) * 2)
        resource.setrlimit(resource.RLIMIT_CPU, (CPU_S,) * 2)
        try:
            work()
        except MoorageError as error:
            theirs.send(str(error)[:2000])
        else:
            theirs.send(None)

    process = context.Process(target=child)
    process.start()
    process.join(120)
    process.kill()
    assert process.exitcode == 0, "It crashed, or ran out of memory or time."
    return ours.recv()
