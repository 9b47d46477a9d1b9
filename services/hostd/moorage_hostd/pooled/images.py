"""The images that pointers stand for, by way of `worker.py`."""

import asyncio
import errno
import logging
import os
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any
from uuid import UUID

import msgspec

from moorage_core import pool
from moorage_core.api.operation import Deadline
from moorage_core.errors import Conflict, Failed, Timeout, Unavailable
from moorage_core.state import StateFile
from moorage_hostd.layout import SHARED_MODE, plain_size
from moorage_hostd.pooled.names import PART, image_of

log = logging.getLogger(__name__)

# Or a client would wait for ever on a pool with no quorum, and log into qemu-img's answers.
_CLIENT_OPTIONS = (
    "--client_mount_timeout=15 --rados_mon_op_timeout=30 --rados_osd_op_timeout=120 "
    "--rbd_concurrent_management_ops=32 --log_to_stderr=false --err_to_stderr=false"
)


class Pointer(msgspec.Struct, frozen=True):
    token: UUID


class Facts(msgspec.Struct, frozen=True):
    size_bytes: int
    modified_at: int
    used_bytes: int = 0


class _Answer(msgspec.Struct):
    result: Any = None
    errno: int = 0


def client_environment() -> dict[str, str]:
    return {**os.environ, "CEPH_KEYRING": str(pool.keyring(PART)), "CEPH_ARGS": _CLIENT_OPTIONS}


def pointer_file(disk: Path) -> StateFile[Pointer]:
    return StateFile(disk, Pointer, mode=SHARED_MODE)


def token_of(disk: Path) -> UUID:
    plain_size(disk)
    if (pointer := pointer_file(disk).read()) is None:
        raise Failed(f"{disk} is missing.")
    return pointer.token


def describe(disk: Path) -> Facts:
    """It blocks, so it runs in a lane."""
    asking = ask_about(disk, token_of(disk), "describe", Deadline.LONG)
    return msgspec.convert(asyncio.run(asking), Facts)


async def ask_about(
    disk: Path, token: UUID, action: str, deadline: Deadline, **more: object
) -> Any:
    return await ask(action, str(disk), deadline, name=image_of(disk), token=token, **more)


async def ask(action: str, what: str, deadline: Deadline, **arguments: object) -> Any:
    process = await asyncio.create_subprocess_exec(
        *(sys.executable, "-I", "-m", "moorage_hostd.pooled.worker", pool.CONF, PART, action),
        stdin=asyncio.subprocess.PIPE,
        stdout=asyncio.subprocess.PIPE,
        stderr=asyncio.subprocess.PIPE,
        env=client_environment(),
    )
    try:
        async with asyncio.timeout(deadline.value):
            said, detail = await process.communicate(msgspec.json.encode(arguments))
    except TimeoutError:
        raise Timeout(f"The pool did not answer in {deadline.value} s.") from None
    finally:
        with suppress(ProcessLookupError):
            process.kill()
        await process.wait()
    try:
        answer = msgspec.json.decode(said, type=_Answer)
    except msgspec.DecodeError:
        answer = _Answer(errno=errno.EIO)
    if not answer.errno:
        return answer.result
    log.warning("%s failed for %s: %s", action, what, detail[-1000:].decode(errors="replace"))
    if answer.errno == errno.ENOENT:
        raise Failed(f"The pool does not hold the data of {what}.")
    if answer.errno == errno.EEXIST:
        raise Conflict(
            f"The pool already holds a disk for {what}. Another host is making or removing it, "
            "or went down while it did, and clears it away when it is back."
        )
    raise Unavailable(f"The pool could not work on {what}: {os.strerror(answer.errno)}.")
