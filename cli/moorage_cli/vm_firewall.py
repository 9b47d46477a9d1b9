"""`moorage vm firewall`."""

from typing import Annotated

import typer

from moorage_cli.calls import with_api
from moorage_cli.lookup import VmArgument, every, pick, vm_named
from moorage_cli.network_lookup import complete_rule_set
from moorage_cli.output import Json, print_json, say
from moorage_cli.prompts import Yes, confirm_at_terminal
from moorage_cli.rule_notation import show_rule
from moorage_cli.topology import Node, print_trees
from moorage_cli.vm_details import NOT_IN_FORCE, network_names, show_pins, unfiltered_macs
from moorage_cli.waiting import NoWait, run_task
from moorage_core.contracts.firewall import Action, NicFilter, SetFirewall, VmFirewall
from moorage_core.contracts.fleet import ListByName, Vm
from moorage_core.contracts.hardware import Nic, plain_mac
from moorage_core.contracts.host import VmRef
from moorage_core.errors import Conflict, NotFound

app = typer.Typer(help="Filter what a VM's NICs send and receive.", no_args_is_help=True)

OneNic = Annotated[str | None, typer.Option(metavar="MAC", help="By default, every NIC.")]
Otherwise = Annotated[Action, typer.Option(case_sensitive=False, help="If no rule matches.")]


@app.command()
def show(vm: VmArgument, as_json: Json = False) -> None:
    """Show each NIC's filter, with the VM's own copies of the rules."""
    found = vm_named(vm)
    firewall = with_api(lambda api: api.get_firewall(VmRef(id=found.id)))
    if as_json:
        print_json(firewall)
        return
    names = with_api(lambda api: network_names(api, [found]))
    places = {mac: f"on {names(found, nic)}" for mac, nic in _nics(found).items()}
    places |= {each.mac: "(removed)" for each in firewall.filters if each.mac not in places}
    for mac in unfiltered_macs(found):
        places[mac] += f": {NOT_IN_FORCE}"
    print_trees([_tree(mac, place, firewall) for mac, place in places.items()])
    if not places:
        say(f"{found.name} has no NIC.")


@app.command("set")
def set_filter(
    vm: VmArgument,
    nic: OneNic = None,
    rules: Annotated[
        list[str] | None,
        typer.Option(
            "--rules",
            "--rule-set",
            metavar="SET",
            help="A rule set's name or id. Repeat it, in order.",
            autocompletion=complete_rule_set,
        ),
    ] = None,
    inbound: Otherwise = "drop",
    outbound: Otherwise = "allow",
    pin_mac: Annotated[bool, typer.Option(help="Drop what it sends from another MAC.")] = True,
    address: Annotated[
        list[str] | None,
        typer.Option(metavar="IP", help="Drop what it sends from any other. May be repeated."),
    ] = None,
    no_wait: NoWait = False,
    as_json: Json = False,
) -> None:
    """Put a filter on a NIC, in place of the one that it has. Replies always pass."""
    found = vm_named(vm)
    macs = _choose(found, nic)
    if not macs:
        raise Conflict(f"{found.name} has no NIC to filter.")
    known = with_api(lambda api: every(api.list_rule_sets, ListByName())) if rules else []
    filters = [
        NicFilter(
            mac=mac,
            rule_set_ids=list(dict.fromkeys(pick("rule set", s, known).id for s in rules or [])),
            inbound=inbound,
            outbound=outbound,
            pin_mac=pin_mac,
            addresses=[each.strip() for each in address or []],
        )
        for mac in macs
    ]
    _replace(found, macs, filters, no_wait, as_json)
    if not no_wait:
        for mac in unfiltered_macs(with_api(lambda api: api.get_vm(VmRef(id=found.id)))):
            say(f"The filter on {mac} is {NOT_IN_FORCE}.")


@app.command()
def clear(
    vm: VmArgument,
    nic: OneNic = None,
    yes: Yes = False,
    no_wait: NoWait = False,
    as_json: Json = False,
) -> None:
    """Take the filter off a NIC, which then passes everything."""
    found = vm_named(vm)
    macs = [each.mac for each in found.filters] if nic is None else _choose(found, nic)
    if macs:
        confirm_at_terminal(f"Open {', '.join(macs)} of {found.name} to all traffic?", yes)
    _replace(found, macs, [], no_wait, as_json)


def _nics(vm: Vm) -> dict[str, Nic]:
    """With those of its next start, so that none need begin open."""
    now = {each.mac: each for each in vm.nics}
    return now | {each.mac: each for each in (vm.next_start or vm).nics if each.mac not in now}


def _choose(vm: Vm, typed: str | None) -> list[str]:
    macs = list(_nics(vm))
    if typed is None:
        return macs
    if (mac := plain_mac(typed.strip())) not in macs + [each.mac for each in vm.filters]:
        raise NotFound(f"{vm.name} has no NIC {typed!r}. It has {', '.join(macs) or 'none'}.")
    return [mac]


def _replace(vm: Vm, macs: list[str], new: list[NicFilter], no_wait: bool, as_json: bool) -> None:
    others = [each for each in vm.filters if each.mac not in macs]
    request = SetFirewall(id=vm.id, revision=vm.revision, filters=others + new)
    run_task(lambda api: api.set_firewall(request), no_wait, as_json)


def _tree(mac: str, place: str, firewall: VmFirewall) -> Node:
    title = f"NIC {mac} {place}"
    found = next((each for each in firewall.filters if each.mac == mac), None)
    if found is None:
        return Node(f"{title}: open, with no filter")
    sets = [
        Node(
            f"rule set {copy.name}, revision {copy.revision}",
            [Node(show_rule(rule)) for rule in copy.rules],
        )
        for id in found.rule_set_ids
        for copy in firewall.rule_sets
        if copy.id == id
    ]
    otherwise = Node(f"otherwise: in {found.inbound}, out {found.outbound}")
    return Node(title, [Node(show_pins(found)), *sets, otherwise])
