"""`moorage host nics`, `host network` and `host adapter`."""

from typing import Annotated
from uuid import uuid4

import typer

from moorage_cli import network_options as options
from moorage_cli.calls import with_api
from moorage_cli.lookup import HostArgument, NameArgument, pick
from moorage_cli.network_lookup import (
    HostNetwork,
    complete_adapter,
    complete_host_network,
    complete_host_switch,
    pick_network,
    read_networking,
)
from moorage_cli.network_trials import WITHIN_S, HostChange, NoConfirm, Within, trial_notice
from moorage_cli.notation import parse_prefixed, refuse_together
from moorage_cli.output import Json, print_json, print_list, print_result, printable
from moorage_cli.prompts import Yes, confirm
from moorage_cli.topology import host_trees, print_trees, show_neighbour, show_speed
from moorage_core.contracts.common import AdapterId, NetworkId, SwitchId
from moorage_core.contracts.switching import Adapter, HostChangeRef, PortGroup, Purpose
from moorage_core.errors import Conflict, Invalid, NotFound

networks = typer.Typer(
    help="Show a host's networking, and change its own networks.", no_args_is_help=True
)
adapters = typer.Typer(
    help="Give a host addresses for migration and storage.", no_args_is_help=True
)

OnSwitch = Annotated[
    str | None, typer.Option(help="A switch's name or id.", autocompletion=complete_host_switch)
]
HostOnly = Annotated[bool, typer.Option("--host-only", help="With no way out of the host.")]


def nics(host: HostArgument, as_json: Json = False) -> None:
    """List a host's NICs by permanent address, with their links and LLDP neighbours."""
    _, now = with_api(lambda api: read_networking(api, host))
    switches: dict[SwitchId | None, str] = {each.id: each.name for each in now.switches}
    print_list(
        now.nics,
        {
            "name": lambda nic: nic.name,
            "mac": lambda nic: nic.mac,
            "link": lambda nic: nic.link,
            "speed": show_speed,
            "mtu": lambda nic: nic.mtu,
            "switch": lambda nic: switches.get(nic.switch_id),
            "neighbour": show_neighbour,
        },
        "The host reports no NICs.",
        as_json,
    )


@networks.command()
def show(host: HostArgument, as_json: Json = False) -> None:
    """Draw a host's switches, uplinks, networks and adapters."""
    found, now = with_api(lambda api: read_networking(api, host))
    if as_json:
        print_json(now)
        return
    print_trees(host_trees(now))
    if now.pending:
        print(printable(trial_notice(found.name, now.pending)))


@networks.command("confirm")
def keep(host: HostArgument, as_json: Json = False) -> None:
    """Keep the change that is on trial."""
    name, trial = _trial(host)
    after = with_api(lambda api: api.confirm_networking(trial))
    print_result(after, f"Confirmed the change on {name}.", as_json)


@networks.command()
def undo(host: HostArgument, as_json: Json = False) -> None:
    """Undo the change that is on trial, now."""
    name, trial = _trial(host)
    after = with_api(lambda api: api.undo_networking(trial))
    print_result(after, f"Undid the change on {name}.", as_json)


@networks.command()
def add(
    host: HostArgument,
    name: NameArgument,
    switch: OnSwitch = None,
    vlan: options.Vlan = None,
    host_only: HostOnly = False,
    no_confirm: NoConfirm = False,
    confirm_within: Within = WITHIN_S,
    as_json: Json = False,
) -> None:
    """Add a network to a switch, untagged or on a VLAN; or a host-only one."""
    _refuse_with_host_only(switch, vlan, host_only)
    if switch is None and not host_only:
        raise Invalid("Say where the network is, with --switch or --host-only.")
    change = HostChange.of(host, no_confirm, confirm_within, as_json)
    network = PortGroup(
        id=NetworkId(uuid4()), name=name, switch_id=_switch_id(change, switch), vlan=vlan
    )
    change.send(network, f"Added the network {name} to {change.host.name}.")


@networks.command()
def edit(
    host: HostArgument,
    network: HostNetwork,
    name: options.NewName = None,
    switch: OnSwitch = None,
    vlan: options.Vlan = None,
    untagged: options.Untagged = False,
    host_only: HostOnly = False,
    no_confirm: NoConfirm = False,
    confirm_within: Within = WITHIN_S,
    as_json: Json = False,
) -> None:
    """Change a network's name, switch or VLAN. What is left out stays."""
    _refuse_with_host_only(switch, vlan, host_only)
    refuse_together({"--vlan": vlan, "--untagged": untagged})
    options.require_change("host network edit", name, switch, vlan, untagged, host_only)
    change = HostChange.of(host, no_confirm, confirm_within, as_json)
    old = pick_network(change.host.name, network, change.now.networks)
    new = PortGroup(
        id=old.id,
        name=old.name if name is None else name,
        switch_id=None if host_only else _switch_id(change, switch) or old.switch_id,
        vlan=old.vlan if vlan is None and not (untagged or host_only) else vlan,
    )
    change.send(new, f"Changed the network {new.name} on {change.host.name}.")


@networks.command()
def remove(
    host: HostArgument,
    network: HostNetwork,
    yes: Yes = False,
    no_confirm: NoConfirm = False,
    confirm_within: Within = WITHIN_S,
    as_json: Json = False,
) -> None:
    """Remove a network that no VM and no adapter uses."""
    change = HostChange.of(host, no_confirm, confirm_within, as_json)
    old = pick_network(change.host.name, network, change.now.networks)
    vlan = f" (VLAN {old.vlan})" if old.vlan else ""
    what = f"the network {old.name}{vlan} from {change.host.name}"
    confirm(f"Remove {what}?", yes)
    change.send(old.id, f"Removed {what}.")


@adapters.command("add")
def add_adapter(
    host: HostArgument,
    purpose: Annotated[Purpose, typer.Argument(case_sensitive=False, help="What it carries.")],
    network: Annotated[
        str, typer.Option(help="A network's name or id.", autocompletion=complete_host_network)
    ],
    address: Annotated[str, typer.Option(metavar="CIDR", help="Such as 198.51.100.7/24.")],
    no_confirm: NoConfirm = False,
    confirm_within: Within = WITHIN_S,
    as_json: Json = False,
) -> None:
    """Give a host an address of its own on one of its networks."""
    address = parse_prefixed(address)
    change = HostChange.of(host, no_confirm, confirm_within, as_json)
    on = pick_network(change.host.name, network, change.now.networks)
    adapter = Adapter(id=AdapterId(uuid4()), purpose=purpose, network_id=on.id, address=address)
    change.send(adapter, f"Added the {purpose} adapter {address} to {change.host.name}.")


@adapters.command("remove")
def remove_adapter(
    host: HostArgument,
    adapter: Annotated[
        str, typer.Argument(help="Its purpose or id.", autocompletion=complete_adapter)
    ],
    yes: Yes = False,
    no_confirm: NoConfirm = False,
    confirm_within: Within = WITHIN_S,
    as_json: Json = False,
) -> None:
    """Remove a migration or storage adapter."""
    typed = adapter.lower()
    if typed == "management":
        raise Invalid("The management adapter is changed only at the host's console.")
    change = HostChange.of(host, no_confirm, confirm_within, as_json)
    name = change.host.name
    matches = [each for each in change.now.adapters if typed in (each.purpose, str(each.id))]
    if not matches:
        raise NotFound(f"{name} has no adapter with the purpose or id {adapter!r}.")
    if len(matches) > 1:
        ids = ", ".join(f"{each.id} ({each.address})" for each in matches)
        raise Conflict(f"{name} has more than one {typed} adapter. Use an id: {ids}.")
    old = matches[0]
    what = f"the {old.purpose} adapter {old.address} from {name}"
    lost = (
        "No VM can then move to or from it"
        if old.purpose == "migration"
        else ("Storage that is reached through it will be cut off")
    )
    confirm(f"Remove {what}? {lost}.", yes)
    change.send(old.id, f"Removed {what}.")


def _refuse_with_host_only(switch: str | None, vlan: int | None, host_only: bool) -> None:
    refuse_together({"--switch": switch, "--host-only": host_only})
    refuse_together({"--vlan": vlan, "--host-only": host_only})


def _switch_id(change: HostChange, typed: str | None) -> SwitchId | None:
    if typed is None:
        return None
    return pick(f"switch on {change.host.name}", typed, change.now.switches).id


def _trial(host: str) -> tuple[str, HostChangeRef]:
    found, now = with_api(lambda api: read_networking(api, host))
    if now.pending is None:
        raise Conflict(f"No change is on trial on {found.name}. One whose time ran out is undone.")
    return found.name, HostChangeRef(id=found.id, change=now.pending.id)
