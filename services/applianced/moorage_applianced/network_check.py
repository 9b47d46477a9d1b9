"""Checks the management network with real traffic, to the machine's own configured peers."""

import asyncio
import re
import secrets
import socket
import time
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal

from moorage_applianced.programs import Programs
from moorage_core.contracts.appliance import NetworkCheck, NetworkChecks
from moorage_core.contracts.common import Nothing
from moorage_core.http.fingerprints import describe_os_error
from moorage_core.links import ADAPTER_END
from moorage_core.pairing_record import PAIRING
from moorage_core.routing import family_of

Finding = tuple[Literal["passed", "failed", "skipped"], str]

_PATIENCE_S = 3
# The kernel waits 5 s before it probes a neighbour that it has seen before.
_NEIGHBOUR_PATIENCE_S = 6
_LONGEST_NTP_POLL_S = 2048
_RESOLVERS = Path("/run/systemd/resolve/resolv.conf")
_TIME_SERVICE = Path("/run/systemd/timesync")
# After the id: recursion desired, and one question, for the root zone's name servers.
_ROOT_QUESTION = bytes.fromhex("0100 0001 0000 0000 0000 00 0002 0001")


async def check_network(programs: Programs, _: Nothing) -> NetworkChecks:
    link, gateway, dns, clock, controller = await asyncio.gather(
        _link(programs), _gateway(programs), _dns(), asyncio.to_thread(_time), _controller()
    )
    return NetworkChecks(
        checks=[
            NetworkCheck(name="link", outcome=link[0], detail=link[1]),
            NetworkCheck(name="gateway", outcome=gateway[0], detail=gateway[1]),
            NetworkCheck(name="dns", outcome=dns[0], detail=dns[1]),
            NetworkCheck(name="time", outcome=clock[0], detail=clock[1]),
            NetworkCheck(name="controller", outcome=controller[0], detail=controller[1]),
        ]
    )


def judge_link(links: list[dict[str, Any]]) -> Finding:
    """A VM's port keeps a bridge up by itself, so look at the NIC under the bridge."""
    links = [link for link in links if not ADAPTER_END.fullmatch(link["ifname"])]
    addressed = [
        link["ifname"]
        for link in links
        if any(each.get("scope") == "global" for each in link.get("addr_info", []))
    ]
    if not addressed:
        return "failed", "No interface has an address."
    nics = [
        link
        for link in links
        if link.get("master", link["ifname"]) in addressed
        and link.get("linkinfo", {}).get("info_kind") not in ("bridge", "tun")
    ]
    if live := [link["ifname"] for link in nics if "LOWER_UP" in link["flags"]]:
        return "passed", f"{', '.join(live)} has a link."
    names = ", ".join(link["ifname"] for link in nics) or "The management network"
    return "failed", f"{names} has no link. Check the cable and the switch port."


async def _link(programs: Programs) -> Finding:
    return judge_link(await programs.ip("address", "show"))


async def _gateway(programs: Programs) -> Finding:
    routes = [
        route
        for family in ("-4", "-6")
        for route in await programs.ip(family, "route", "show", "default")
    ]
    route = next((each for each in routes if "gateway" in each), None)
    if route is None:
        return "skipped", "No gateway is set."
    address = route["gateway"]
    scoped = f"{address}%{route['dev']}" if address.startswith("fe80:") else address
    answered: Finding = "passed", f"The gateway {address} answers."
    if isinstance(await _connect(scoped), ConnectionRefusedError | None):
        return answered
    # A gateway may drop all that is addressed to it, but must answer neighbour discovery.
    for _ in range(_NEIGHBOUR_PATIENCE_S):
        if await programs.ip("neighbour", "show", "to", address, "nud", "reachable"):
            return answered
        await asyncio.sleep(1)
    return "failed", f"The gateway {address} does not answer. Check the address and the VLAN."


async def _dns() -> Finding:
    servers = []
    with suppress(FileNotFoundError):
        text = await asyncio.to_thread(_RESOLVERS.read_text)
        servers = re.findall(r"^nameserver (\S+)", text, re.MULTILINE)
    if not servers:
        return "skipped", "No DNS server is set."
    answers = await asyncio.gather(*map(_answers_dns, servers))
    if silent := [server for server, answer in zip(servers, answers, strict=True) if not answer]:
        return "failed", f"No DNS answer came from {', '.join(silent)}."
    return "passed", f"DNS answers came from {', '.join(servers)}."


async def _answers_dns(server: str) -> bool:
    loop, id = asyncio.get_running_loop(), secrets.token_bytes(2)
    family = family_of(server)
    with suppress(OSError), socket.socket(family, socket.SOCK_DGRAM) as udp:
        udp.setblocking(False)
        async with asyncio.timeout(_PATIENCE_S):
            await loop.sock_connect(udp, (server, 53))
            await loop.sock_sendall(udp, id + _ROOT_QUESTION)
            return (await loop.sock_recv(udp, 512)).startswith(id)
    return False


def _time() -> Finding:
    with suppress(FileNotFoundError):
        # timesyncd touches this at every answer.
        age_s = time.time() - (_TIME_SERVICE / "synchronized").stat().st_mtime
        outcome = f"An NTP server last answered {max(0, int(age_s // 60))} min ago."
        return "passed" if age_s < 2 * _LONGEST_NTP_POLL_S else "failed", outcome
    if _TIME_SERVICE.exists():
        return "failed", "No NTP server has answered since the time service started."
    return "skipped", "No time service runs on this machine."


async def _controller() -> Finding:
    controller = PAIRING.read()
    if controller is None:
        return "skipped", "This machine is not paired with a controller."
    where = f"Port 443 of the controller at {controller.address}"
    if error := await _connect(controller.address):
        return "failed", f"{where} cannot be reached: {describe_os_error(error)}."
    return "passed", f"{where} answers."


async def _connect(address: str) -> OSError | None:
    try:
        _, writer = await asyncio.wait_for(asyncio.open_connection(address, 443), _PATIENCE_S)
    except OSError as error:
        return error
    writer.close()
    return None
