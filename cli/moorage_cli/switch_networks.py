"""`moorage switch network`."""

import typer

from moorage_cli import network_options as options
from moorage_cli.lookup import NameArgument
from moorage_cli.network_lookup import SwitchArgument, SwitchNetwork, pick_network, switch_named
from moorage_cli.notation import refuse_together
from moorage_cli.output import Json
from moorage_cli.prompts import Yes, confirm_at_terminal
from moorage_cli.topology import show_vlan
from moorage_cli.waiting import NoWait, run_work
from moorage_core.contracts.distributed import AddNetwork, EditNetwork, SwitchNetworkRef

app = typer.Typer(help="Change the networks of a distributed switch.", no_args_is_help=True)


@app.command()
def add(
    switch: SwitchArgument,
    name: NameArgument,
    vlan: options.Vlan = None,
    no_wait: NoWait = False,
    as_json: Json = False,
) -> None:
    """Add a network, on every member. With no --vlan it is untagged."""
    found = switch_named(switch)
    request = AddNetwork(id=found.id, name=name, vlan=vlan)
    done = f"Declared the network {name} on {found.name}."
    run_work(lambda api: api.add_network(request), done, no_wait, as_json)


@app.command()
def edit(
    switch: SwitchArgument,
    network: SwitchNetwork,
    name: options.NewName = None,
    vlan: options.Vlan = None,
    untagged: options.Untagged = False,
    no_wait: NoWait = False,
    as_json: Json = False,
) -> None:
    """Change a network's name or VLAN, on every member. What is left out stays."""
    refuse_together({"--vlan": vlan, "--untagged": untagged})
    options.require_change("switch network edit", name, vlan, untagged)
    found = switch_named(switch)
    old = pick_network(found.name, network, found.networks)
    request = EditNetwork(
        id=found.id,
        network_id=old.id,
        revision=found.revision,
        name=old.name if name is None else name,
        vlan=old.vlan if vlan is None and not untagged else vlan,
    )
    done = f"Changed the network {request.name} on {found.name}."
    run_work(lambda api: api.edit_network(request), done, no_wait, as_json)


@app.command()
def remove(
    switch: SwitchArgument,
    network: SwitchNetwork,
    yes: Yes = False,
    no_wait: NoWait = False,
    as_json: Json = False,
) -> None:
    """Remove a network that no VM and no adapter uses, from every member."""
    found = switch_named(switch)
    old = pick_network(found.name, network, found.networks)
    what = f"the network {old.name} ({show_vlan(old.vlan)}) from {found.name}"
    confirm_at_terminal(f"Remove {what}, and from its hosts ({len(found.members)})?", yes)
    request = SwitchNetworkRef(id=found.id, network_id=old.id)
    run_work(lambda api: api.remove_network(request), f"Withdrew {what}.", no_wait, as_json)
