"""Takes one order from the connection on its standard input. It stops when hostd hangs up."""

import os
import signal
import socket
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import msgspec

from moorage_core.contracts.hardware import MAX_DISKS
from moorage_core.errors import Cancelled, Failed
from moorage_core.failures import as_moorage_error
from moorage_hostd.repository import orders, upkeep
from moorage_hostd.repository.confining import confine
from moorage_hostd.repository.restic import Restic


def _carry_out(
    order: orders.Order, restic: Restic, disks: list[int], say: Callable[[object], None]
) -> object:
    def report(percent: int, message: str) -> None:
        say(orders.Step(percent, message))

    match work := order.work:
        case orders.Open():
            return upkeep.open_repository(restic, work)
        case orders.List():
            return upkeep.list_points(restic, work)
        case orders.Forget():
            upkeep.forget(restic, work)
        case orders.Check():
            upkeep.check(restic, work)
        case orders.FetchFiles():
            from moorage_hostd.repository.fetching import fetch_files

            return fetch_files(restic, work.point_id)
        case orders.FetchDisks():
            from moorage_hostd.repository.fetching import fetch_disks

            fetch_disks(restic, work, disks, report)
        case orders.Store():
            from moorage_hostd.repository.storing import Storing

            *disks, kernel = disks
            return Storing(restic, work, order.folder, report).run(disks, kernel)
    return None


def main() -> None:
    # restic sends this to learn whether a lock's process lives, and a pid may be ours by now.
    signal.signal(signal.SIGHUP, signal.SIG_IGN)
    hostd = socket.socket(fileno=0)
    disks = socket.recv_fds(hostd, 1, MAX_DISKS, socket.MSG_CMSG_CLOEXEC)[1]
    line = hostd.makefile("rb").readline(orders.MAX_LINE_BYTES)
    if not line.endswith(b"\n"):
        return
    order = msgspec.json.decode(line, type=orders.Order)
    restic = Restic(order)

    def say(message: object) -> None:
        with suppress(OSError):
            hostd.sendall(msgspec.json.encode(message) + b"\n")

    def stop_with_hostd() -> None:
        with suppress(OSError):
            hostd.recv(1)
        restic.stop(Cancelled("hostd has hung up."))

    try:
        folder = Path(order.folder) if order.folder else None
        kernel = confine(folder, str(order.host_id), isinstance(order.work, orders.Store))
        threading.Thread(target=stop_with_hostd, daemon=True).start()
        say(orders.Result(_carry_out(order, restic, [*disks, *filter(None, [kernel])], say)))
    except Exception as raised:
        unclear = isinstance(raised, msgspec.DecodeError)
        error = Failed("restic gave no clear answer.") if unclear else as_moorage_error(raised)
        say(orders.Failure(error.code, str(error)))
        if restic.was_killed:
            restic.unlock()


if __name__ == "__main__":
    main()
    os._exit(0)  # The file system's thread never ends.
