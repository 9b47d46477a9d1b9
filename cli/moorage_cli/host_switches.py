"""`moorage host switch`."""

from uuid import uuid4

import typer
from msgspec.structs import replace

from moorage_cli import network_options as options
from moorage_cli.lookup import HostArgument, NameArgument, pick
from moorage_cli.network_lookup import HostSwitch, fill_slots, pick_uplinks
from moorage_cli.network_trials import WITHIN_S, HostChange, NoConfirm, Within
from moorage_cli.output import Json
from moorage_cli.prompts import Yes, confirm
from moorage_core.contracts.common import SwitchId
from moorage_core.contracts.switching import Switch, SwitchState

app = typer.Typer(help="Change a host's own switches.", no_args_is_help=True)


@app.command()
def add(
    host: HostArgument,
    name: NameArgument,
    uplink: options.Uplinks = None,
    slots: options.Slots = None,
    bond: options.Bond = None,
    mtu: options.Mtu = None,
    no_confirm: NoConfirm = False,
    confirm_within: Within = WITHIN_S,
    as_json: Json = False,
) -> None:
    """Add a switch. By default it has a slot for each uplink, active-backup, and an MTU of 1500."""
    change = HostChange.of(host, no_confirm, confirm_within, as_json)
    uplinks = _slots(change, [""], uplink, slots)
    switch = Switch(id=SwitchId(uuid4()), name=name, uplinks=uplinks)
    change.send(
        replace(switch, **options.given(bond=bond, mtu=mtu)),
        f"Added the switch {name} to {change.host.name}.",
    )


@app.command()
def edit(
    host: HostArgument,
    switch: HostSwitch,
    name: options.NewName = None,
    uplink: options.Uplinks = None,
    slots: options.Slots = None,
    bond: options.Bond = None,
    mtu: options.Mtu = None,
    no_confirm: NoConfirm = False,
    confirm_within: Within = WITHIN_S,
    as_json: Json = False,
) -> None:
    """Change a switch. With --uplink, name every NIC that it is to have."""
    options.require_change("host switch edit", name, uplink, slots, bond, mtu)
    change = HostChange.of(host, no_confirm, confirm_within, as_json)
    old = _find(change, switch)
    uplinks = _slots(change, old.uplinks, uplink, slots)
    kept = Switch(id=old.id, name=old.name, uplinks=uplinks, bond=old.bond, mtu=old.mtu)
    new = replace(kept, **options.given(name=name, bond=bond, mtu=mtu))
    change.send(new, f"Changed the switch {new.name} on {change.host.name}.")


@app.command()
def remove(
    host: HostArgument,
    switch: HostSwitch,
    yes: Yes = False,
    no_confirm: NoConfirm = False,
    confirm_within: Within = WITHIN_S,
    as_json: Json = False,
) -> None:
    """Remove a switch that has no networks."""
    change = HostChange.of(host, no_confirm, confirm_within, as_json)
    old = _find(change, switch)
    nics = ", ".join(nic.name for nic in change.now.nics if nic.switch_id == old.id) or "none"
    what = f"the switch {old.name} from {change.host.name}"
    confirm(f"Remove {what}, and release its uplinks ({nics})?", yes)
    change.send(old.id, f"Removed {what}.")


def _find(change: HostChange, typed: str) -> SwitchState:
    return pick(f"switch on {change.host.name}", typed, change.now.switches)


def _slots(
    change: HostChange, old: list[str], typed: list[str] | None, slots: int | None
) -> list[str]:
    """Fewer uplinks leave slots empty, so that a bond loses a NIC and is not rebuilt."""
    if not typed and slots is None:
        return old
    uplinks = pick_uplinks(change.host.name, typed, change.now.nics) if typed else old
    return fill_slots(uplinks, max(len(uplinks), len(old)) if slots is None else slots)
