"""Who may reach the node door. Nothing is stored: bridged says it again before it listens."""

from collections.abc import Sequence

from moorage_core.contracts.common import Done
from moorage_core.contracts.doors import DOOR_PORT, AdmitToDoor
from moorage_core.errors import Invalid
from moorage_core.network_settings import unicast
from moorage_netd import nft

_CHAIN = "inet moorage door_port"


def rules(typed: Sequence[str]) -> str:
    if wrong := [each for each in typed if unicast(each) is None]:
        raise Invalid(f"A node must be one machine's address, and {wrong[0][:60]!r} is not.")
    addresses = sorted({str(unicast(each)) for each in typed})
    lines = [f"flush chain {_CHAIN}"]
    for family in ("ip", "ip6"):
        if listed := ", ".join(each for each in addresses if (":" in each) == (family == "ip6")):
            lines.append(
                f"add rule {_CHAIN} {family} saddr {{ {listed} }} tcp dport {DOOR_PORT} accept"
            )
    return "\n".join([*lines, ""])


async def admit(request: AdmitToDoor) -> Done:
    await nft.apply(rules(request.addresses))
    return Done()
