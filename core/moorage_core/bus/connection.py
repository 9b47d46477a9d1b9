"""The connection to the system bus, and how errors cross it."""

import asyncio
import select
import socket
from typing import Any, NoReturn

from dbus_fast import BusType, Message, MessageType
from dbus_fast.aio import MessageBus

from moorage_core.errors import (
    FAMILY,
    Busy,
    Failed,
    Forbidden,
    MoorageError,
    Timeout,
    Unavailable,
)

_STANDARD = "org.freedesktop.DBus.Error."
_GONE = {_STANDARD + name for name in ("ServiceUnknown", "NameHasNoOwner", "NoReply")}
_WRITE_PATIENCE_MS = 10_000
_CLOSED = "The system bus closed the connection."


def error_name(error: type[MoorageError]) -> str:
    return "io.moorage.Error." + error.code.title().replace("-", "")


_ERRORS = {error_name(member): member for member in FAMILY.values()} | {
    _STANDARD + "AccessDenied": Forbidden,
    _STANDARD + "LimitsExceeded": Busy,
}


class _PatientSocket:
    """dbus-fast 2.44 takes a full socket buffer for a broken connection.

    A burst of signals, or a call behind a large reply, fills it. So wait for the daemon.
    """

    def __init__(self, inner: socket.socket) -> None:
        self._inner = inner
        self._writable = select.poll()
        self._writable.register(inner, select.POLLOUT)

    def __getattr__(self, name: str) -> Any:
        self._writable.poll(_WRITE_PATIENCE_MS)
        return getattr(self._inner, name)


async def connect_to_system_bus(tasks: asyncio.TaskGroup) -> MessageBus:
    """Losing the bus ends the unit, which systemd then starts afresh."""
    bus = MessageBus(bus_type=BusType.SYSTEM, negotiate_unix_fd=True)
    writer: Any = bus._writer
    writer.sock = _PatientSocket(writer.sock)
    await bus.connect()
    tasks.create_task(_fail_on_disconnect(bus))
    return bus


async def call(bus: MessageBus, message: Message, timeout_s: float) -> list[Any]:
    """dbus-fast gives a call no deadline of its own."""
    try:
        async with asyncio.timeout(timeout_s):
            reply = await bus.call(message)
    except TimeoutError:
        raise Timeout(f"{message.destination} did not answer in {timeout_s:g} s.") from None
    except (OSError, EOFError):
        raise Unavailable(_CLOSED) from None
    assert reply is not None
    if reply.message_type is not MessageType.ERROR:
        return reply.body
    if reply.error_name in _GONE:
        raise Unavailable(f"The service {message.destination} is not running.")
    raise _ERRORS.get(str(reply.error_name), Failed)(*reply.body[:1])


async def call_systemd(
    bus: MessageBus, member: str, signature: str, body: list[Any], timeout_s: float
) -> list[Any]:
    message = Message(
        destination="org.freedesktop.systemd1",
        path="/org/freedesktop/systemd1",
        interface="org.freedesktop.systemd1.Manager",
        member=member,
        signature=signature,
        body=body,
    )
    return await call(bus, message, timeout_s)


async def _fail_on_disconnect(bus: Any) -> NoReturn:
    await asyncio.shield(bus.wait_for_disconnect())
    raise Unavailable(_CLOSED)
