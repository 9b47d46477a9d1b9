"""Finds switches, networks, NICs and rule sets by what was typed, and completes their names."""

import asyncio
import re
from collections.abc import Awaitable, Callable, Iterable, Sequence
from typing import Annotated

import typer

from moorage_cli.calls import with_api
from moorage_cli.lookup import COMPLETION_S, N, completer, every, find_host, pick
from moorage_core.api.controller import ControllerApi
from moorage_core.contracts.distributed import DistributedSwitch, ListSwitches
from moorage_core.contracts.firewall import RuleSetUse
from moorage_core.contracts.fleet import Host, HostRef, ListByName
from moorage_core.contracts.hardware import plain_mac
from moorage_core.contracts.network import HardwareNic
from moorage_core.contracts.switching import MAX_SLOTS, Networking
from moorage_core.errors import Invalid, MoorageError, NotFound

Names = Callable[[ControllerApi, dict[str, str]], Awaitable[Iterable[str]]]


async def find_switch(api: ControllerApi, typed: str) -> DistributedSwitch:
    return pick("distributed switch", typed, await every(api.list_switches, ListSwitches()))


def switch_named(typed: str) -> DistributedSwitch:
    return with_api(lambda api: find_switch(api, typed))


async def find_rule_set(api: ControllerApi, typed: str) -> RuleSetUse:
    return pick("rule set", typed, await every(api.list_rule_sets, ListByName()))


async def read_networking(api: ControllerApi, typed: str) -> tuple[Host, Networking]:
    host = await find_host(api, typed)
    return host, await api.get_networking(HostRef(id=host.id))


def pick_network(where: str, typed: str, networks: Sequence[N]) -> N:
    """Their names are unique whatever the letter case."""
    same = (each.name for each in networks if each.name.casefold() == typed.casefold())
    return pick(f"network on {where}", next(same, typed), networks)


def is_nic_name(typed: str) -> bool:
    return not re.fullmatch(r"none|[0-9a-f]{2}([:-][0-9a-f]{2}){5}", typed.strip().lower())


def pick_uplinks(host: str, typed: list[str], nics: Sequence[HardwareNic]) -> list[str]:
    """A permanent address for each slot, or nothing. A NIC that is absent now has no name."""

    def address(word: str) -> str:
        if not is_nic_name(word):
            return "" if word.lower() == "none" else plain_mac(word)
        for nic in nics:
            if nic.name == word:
                return nic.mac
        known = ", ".join(nic.name for nic in nics) or "no NICs"
        raise NotFound(f"{host} has no NIC named {word!r}. It has {known}.")

    return [address(word.strip()) for word in typed]


def fill_slots(uplinks: list[str], slots: int) -> list[str]:
    if not 1 <= slots <= MAX_SLOTS:
        raise Invalid(f"A switch has from 1 to {MAX_SLOTS} slots.")
    if beyond := [mac for mac in uplinks[slots:] if mac]:
        raise Invalid(
            f"No slot is left for {', '.join(beyond)}: the switch would have {slots}. "
            "Give an --uplink for each slot, and no more."
        )
    return (uplinks + [""] * slots)[:slots]


def _within(names: Names) -> Callable[[typer.Context, str], list[str]]:
    """Completes what belongs to a host or a switch that is already on the line."""

    def complete(ctx: typer.Context, incomplete: str) -> list[str]:
        # While an option is being completed, the arguments may still be unassigned.
        unassigned = (each.name for each in ctx.command.params if each.param_type_name != "option")
        given = dict(zip(map(str, unassigned), ctx.args, strict=False))
        given |= {name: value for name, value in ctx.params.items() if isinstance(value, str)}
        try:
            found = with_api(lambda api: asyncio.wait_for(names(api, given), COMPLETION_S))
        except (MoorageError, TimeoutError):
            return []
        return sorted({name for name in found if name.startswith(incomplete)})

    return complete


def _on_host(names: Callable[[Networking], list[str]]) -> Callable[[typer.Context, str], list[str]]:
    async def fetch(api: ControllerApi, given: dict[str, str]) -> list[str]:
        return names((await read_networking(api, given.get("host", "")))[1])

    return _within(fetch)


async def _declared(api: ControllerApi, given: dict[str, str]) -> list[str]:
    return [each.name for each in (await find_switch(api, given.get("switch", ""))).networks]


complete_nic = _on_host(lambda now: [each.name for each in now.nics])
complete_host_switch = _on_host(lambda now: [each.name for each in now.switches])
complete_host_network = _on_host(lambda now: [each.name for each in now.networks])
complete_adapter = _on_host(lambda now: [each.purpose for each in now.adapters])
complete_declared_network = _within(_declared)
complete_switch = completer(lambda api, _: api.list_switches(ListSwitches()))
complete_rule_set = completer(lambda api, _: api.list_rule_sets(ListByName()))

_HELP = "Its name or id."
SwitchArgument = Annotated[str, typer.Argument(help=_HELP, autocompletion=complete_switch)]
RuleSetArgument = Annotated[str, typer.Argument(help=_HELP, autocompletion=complete_rule_set)]
HostSwitch = Annotated[str, typer.Argument(help=_HELP, autocompletion=complete_host_switch)]
HostNetwork = Annotated[str, typer.Argument(help=_HELP, autocompletion=complete_host_network)]
SwitchNetwork = Annotated[str, typer.Argument(help=_HELP, autocompletion=complete_declared_network)]
