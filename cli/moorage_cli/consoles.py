"""`moorage vm serial` and `vm ticket`."""

import asyncio
import os
import select
import sys
import termios
import time
import tty
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated

import typer

from moorage_cli.calls import with_client
from moorage_cli.far_estate import FAR
from moorage_cli.lookup import VmArgument, find_vm
from moorage_cli.output import Json, print_json, print_result, say
from moorage_core.api.controller import ControllerApi
from moorage_core.contracts.consoles import CreateTicket
from moorage_core.contracts.host import VmRef
from moorage_core.errors import Unreachable

if TYPE_CHECKING:
    from aiohttp import ClientWebSocketResponse

    from moorage_core.http.client import HttpClient

app = typer.Typer()

LEAVE = b"\x1d"
QUIET_S = 2.0
_INPUT_POLL_S = 0.1


@app.command()
def serial(
    vm: VmArgument,
    as_json: Annotated[
        bool, typer.Option("--json", help="Print the guest's output at the end, as one value.")
    ] = False,
) -> None:
    """Use a VM's serial port, in place of whoever has it. Ctrl-] leaves.

    With piped input it ends once that has ended, and the guest has been quiet for 2 seconds.
    """
    heard = bytearray()
    keys = sys.stdin.fileno()
    at_terminal = os.isatty(keys)

    async def run(client: "HttpClient") -> None:
        found = await find_vm(ControllerApi(client), vm)
        async with await client.open_socket(ControllerApi.open_serial, VmRef(id=found.id)) as port:
            if at_terminal:
                say(f"On the serial port of {found.name}. Ctrl-] leaves.")
            with _raw(keys) if at_terminal else nullcontext():
                left = await Conversation(port, keys, heard.extend if as_json else _show).hold()
        if not left:
            say("The serial port closed. The VM may have stopped, or someone else opened it.")

    with_client(run)
    if as_json:
        print_json({"output": heard.decode(errors="replace")})


@app.command()
def ticket(
    vm: VmArgument,
    serial: Annotated[bool, typer.Option("--serial", help="The serial port, not VNC.")] = False,
    as_json: Json = False,
) -> None:
    """Print a WebSocket URL that opens a VM's console once, within 30 seconds, with no token."""

    async def run(client: "HttpClient") -> None:
        api = ControllerApi(client)
        id = (await find_vm(api, vm)).id
        given = await api.create_ticket(CreateTicket(id=id, kind="serial" if serial else "screen"))
        path = ControllerApi.redeem_ticket.path.format(ticket=given.ticket)
        if estate := FAR.get():
            path = ControllerApi.far_redeem_ticket.path.format(
                estate=estate.id, ticket=given.ticket
            )
        url = str(client.url.with_scheme("wss").with_path(path))
        result = {"url": url, "ticket": given.ticket, "expires_in_s": given.expires_in_s}
        print_result(result, url, as_json)

    with_client(run)


@dataclass
class Conversation:
    """Carries bytes between the file descriptor `keys` and a guest's serial port."""

    port: "ClientWebSocketResponse"
    keys: int
    show: Callable[[bytes], None]
    quiet_s: float = QUIET_S
    _active_at: float = 0

    async def hold(self) -> bool:
        """Whether it was this side that ended it."""
        speaking, listening = (
            asyncio.create_task(self._speak()),
            asyncio.create_task(self._listen()),
        )
        try:
            done, _ = await asyncio.wait((speaking, listening), return_when="FIRST_COMPLETED")
        finally:
            speaking.cancel()
            listening.cancel()
            await asyncio.wait((speaking, listening))
        for task in done:
            task.result()
        return listening not in done

    async def _speak(self) -> None:
        at_terminal = os.isatty(self.keys)
        while (typed := await asyncio.to_thread(self._read)) != b"":
            if typed is None:
                continue
            typed, leaving, _ = typed.partition(LEAVE) if at_terminal else (typed, b"", b"")
            # The listener reports a closed socket, with its reason.
            with suppress(ConnectionError):
                await self.port.send_bytes(typed)
            if leaving:
                return
        self._active_at = time.monotonic()
        while (rest_s := self._active_at + self.quiet_s - time.monotonic()) > 0:  # noqa: ASYNC110
            await asyncio.sleep(rest_s)

    async def _listen(self) -> None:
        from aiohttp import WSCloseCode, WSMsgType

        while (message := await self.port.receive()).type in (WSMsgType.BINARY, WSMsgType.TEXT):
            if message.type is WSMsgType.BINARY:
                self.show(message.data)
                self._active_at = time.monotonic()
        if message.type is not WSMsgType.CLOSE:
            raise Unreachable("The connection to the serial port broke.")
        if message.data != WSCloseCode.OK:
            raise Unreachable(message.extra or "The serial port was closed from the other side.")

    def _read(self) -> bytes | None:
        """In a thread, since the event loop cannot watch a file; briefly, so that it can end."""
        ready, _, _ = select.select([self.keys], [], [], _INPUT_POLL_S)
        return os.read(self.keys, 4096) if ready else None


def _show(output: bytes) -> None:
    sys.stdout.buffer.write(output)
    sys.stdout.buffer.flush()


@contextmanager
def _raw(terminal: int) -> Iterator[None]:
    before = termios.tcgetattr(terminal)
    try:
        tty.setraw(terminal, termios.TCSADRAIN)
        yield
    finally:
        termios.tcsetattr(terminal, termios.TCSADRAIN, before)
        say("")
