"""Serves a disk that no VM has open, over NBD, to one client."""

import asyncio
import socket
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from uuid import uuid4

from moorage_core.api.operation import Deadline
from moorage_core.errors import Failed
from moorage_hostd import qemu_img
from moorage_hostd.pooled.images import client_environment

EXPORTS = Path("/run/moorage-hostd/exports")
_LOOK_INTERVAL_S = 0.005


def prepare_exports() -> None:
    """Those that end in `.nbd` are a VM's own, and outlive hostd."""
    EXPORTS.mkdir(exist_ok=True)
    for left in EXPORTS.glob("*.socket"):
        left.unlink()


@asynccontextmanager
async def served(
    disk: Path, name: str, *options: str, snapshot: str | None = None
) -> AsyncIterator[socket.socket]:
    layers, path = qemu_img.layers_of(disk), EXPORTS / f"{uuid4()}.socket"
    if snapshot:
        layers["file"]["snapshot"] = snapshot
    process = await asyncio.create_subprocess_exec(
        *("qemu-nbd", f"--socket={path}", f"--export-name={name}", "--cache=none", *options),
        *(f"--format={layers['driver']}", qemu_img.as_name(layers)),
        stderr=asyncio.subprocess.PIPE,
        env=client_environment(),
    )
    assert process.stderr
    try:
        with socket.socket(socket.AF_UNIX) as client:
            if not await _connect(client, path, process):
                cause = (await process.stderr.read(4096)).decode(errors="replace")
                raise Failed(f"{disk} cannot be opened: {cause.rpartition(': ')[2].strip()[:300]}.")
            yield client
    finally:
        with suppress(ProcessLookupError, TimeoutError):
            process.terminate()
            await asyncio.wait_for(process.wait(), Deadline.CALL.value)
        with suppress(ProcessLookupError):
            process.kill()
        path.unlink(missing_ok=True)


async def _connect(client: socket.socket, path: Path, server: asyncio.subprocess.Process) -> bool:
    """It listens before it opens the disk, and greets only afterwards."""
    client.setblocking(False)
    with suppress(TimeoutError):
        async with asyncio.timeout(Deadline.LONG.value):
            while server.returncode is None and client.connect_ex(str(path)):  # noqa: ASYNC110
                await asyncio.sleep(_LOOK_INTERVAL_S)
            while server.returncode is None:
                with suppress(OSError):
                    if client.recv(1, socket.MSG_PEEK):
                        return True
                await asyncio.sleep(_LOOK_INTERVAL_S)
            return False
    raise Failed("qemu-nbd did not open the disk in ten minutes.")
