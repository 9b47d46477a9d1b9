"""The WireGuard interface: the kernel's where it has one, and otherwise wireguard-go's."""

import asyncio
import json
import socket
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from dbus_fast.aio import MessageBus

from moorage_core.api.operation import Deadline
from moorage_core.bus.connection import call_systemd
from moorage_core.contracts.mesh import INTERFACE, Driver
from moorage_core.errors import Failed
from moorage_core.programs import run_program
from moorage_meshd.layout import NO_RULES, PORT_CHAIN, TABLE, Layout, Observed

_USER_SPACE = "moorage-wireguard.service"
_CONTROL = Path(f"/run/wireguard/{INTERFACE}.sock")
_SESSION_S = 180
"""WireGuard uses no handshake for longer."""


@dataclass(frozen=True)
class Reading:
    observed: Observed
    driver: Driver
    heard: int


class Interface:
    """The caller sets the deadline."""

    def __init__(self, bus: MessageBus, deadline_scale: float) -> None:
        self._bus = bus
        self._scale = deadline_scale

    async def other_routes(self) -> dict[str, str]:
        """The node's own addresses are among them, whatever their prefix."""
        return {
            each["dst"]: each.get("dev", "no interface")
            for each in await _ip("route", "show", "table", "all")
            if each["dst"] != "default" and each.get("dev") != INTERFACE
        }

    async def build(self, layout: Layout, private_key: str) -> None:
        await run_program("nft", "-f", "-", feed=layout.rules())
        if not _present():
            await self._create()
        # Unlike setconf, this keeps the sessions of the peers that stay.
        settings = layout.wireguard(private_key)
        await run_program("wg", "syncconf", INTERFACE, "/dev/stdin", feed=settings)
        commands = layout.link_commands(_addresses(await _link()), await _routes())
        await run_program("ip", "-batch", "-", feed="\n".join([*commands, ""]))

    async def remove(self) -> None:
        if _present() and _driver(await _link()) == "kernel":
            await run_program("ip", "link", "delete", INTERFACE)
        await self._ask_systemd("StopUnit")
        while _present():  # noqa: ASYNC110
            await asyncio.sleep(0.05)
        await run_program("nft", "-f", "-", feed=NO_RULES)

    async def read(self) -> Reading:
        dump = await run_program("wg", "show", INTERFACE, "dump")
        try:
            (_, public_key, port, _), *peers = (line.split("\t") for line in dump.splitlines())
            allowed = {
                key: frozenset(each.removesuffix("/32") for each in addresses.split(","))
                for key, _, _, addresses, *_ in peers
            }
            heard = sum(time.time() - int(peer[4]) < _SESSION_S for peer in peers)
        except ValueError:
            raise Failed("wg did not list them.") from None
        link = await _link()
        observed = Observed(
            up="UP" in link["flags"],
            mtu=link["mtu"],
            addresses=_addresses(link),
            routes=await _routes(),
            public_key=public_key,
            port=int(port),
            peers=allowed,
            guarded=await _guarded(),
        )
        return Reading(observed, _driver(link), heard)

    async def connections_from(self, address: str) -> int:
        return len(
            (await run_program("ss", "-Htn", "state", "established", "src", address)).splitlines()
        )

    async def _create(self) -> None:
        try:
            await run_program("ip", "link", "add", INTERFACE, "type", "wireguard")
        except Failed:
            await self._ask_systemd("StartUnit")
            for _ in range(int(100 * self._scale)):
                if _present() and _CONTROL.is_socket():  # noqa: ASYNC240
                    return
                await asyncio.sleep(0.05)
            raise Failed(
                f"The kernel has no WireGuard, and {_USER_SPACE} did not start. See its log."
            ) from None

    async def _ask_systemd(self, member: str) -> None:
        job = [_USER_SPACE, "replace" if member == "StopUnit" else "fail"]
        await call_systemd(self._bus, member, "ss", job, Deadline.CALL.value * self._scale)


def _present() -> bool:
    return any(name == INTERFACE for _, name in socket.if_nameindex())


async def _ip(*words: str) -> list[dict[str, Any]]:
    return list(json.loads(await run_program("ip", "-json", "-details", "-4", *words) or "[]"))


async def _link() -> dict[str, Any]:
    """With -4, ip leaves out a link that has no address."""
    (link,) = json.loads(await run_program("ip", "-json", "-details", "address", "show", INTERFACE))
    return dict(link)


def _addresses(link: dict[str, Any]) -> frozenset[str]:
    return frozenset(each["local"] for each in link["addr_info"] if each["family"] == "inet")


def _driver(link: dict[str, Any]) -> Driver:
    return "kernel" if link.get("linkinfo", {}).get("info_kind") == "wireguard" else "wireguard-go"


async def _routes() -> dict[str, str]:
    return {e["dst"]: e.get("prefsrc", "") for e in await _ip("route", "show", "dev", INTERFACE)}


async def _guarded() -> bool:
    try:
        rules = await run_program("nft", f"list chain {TABLE} input")
        return "from_peers" in rules and "udp" in await run_program(
            "nft", f"list chain {PORT_CHAIN}"
        )
    except Failed:
        return False
