"""`moorage switch`."""

from typing import Annotated

import typer
from msgspec.structs import replace

from moorage_cli import network_options as options
from moorage_cli import switch_networks
from moorage_cli.calls import with_api
from moorage_cli.lookup import (
    ClusterOption,
    HostArgument,
    NameArgument,
    cluster_id_of,
    cluster_named,
    complete_cluster,
    every,
    host_named,
)
from moorage_cli.network_lookup import (
    SwitchArgument,
    fill_slots,
    is_nic_name,
    pick_network,
    pick_uplinks,
    switch_named,
)
from moorage_cli.notation import parse_adapter
from moorage_cli.output import Json, print_json, print_list, print_result, say
from moorage_cli.prompts import Yes, confirm_at_terminal
from moorage_cli.topology import print_trees, show_shape, show_vlan, switch_trees
from moorage_cli.waiting import NoWait, run_work
from moorage_core.api.controller import ControllerApi
from moorage_core.contracts.distributed import (
    AttachHost,
    CreateSwitch,
    Crossing,
    DetachHost,
    DistributedSwitch,
    EditSwitch,
    ListSwitches,
    MemberAdapter,
    SwitchRef,
)
from moorage_core.contracts.fleet import Host, HostRef
from moorage_core.errors import Failed

app = typer.Typer(no_args_is_help=True)
app.add_typer(switch_networks.app, name="network")


@app.command("list")
def list_switches(cluster: ClusterOption = None, as_json: Json = False) -> None:
    """List distributed switches, as declared."""

    async def fetch(api: ControllerApi) -> list[DistributedSwitch]:
        request = ListSwitches(cluster_id=await cluster_id_of(api, cluster))
        return await every(api.list_switches, request)

    print_list(
        with_api(fetch),
        {
            "name": lambda each: each.name,
            "cluster": lambda each: each.cluster,
            "uplinks": show_shape,
            "networks": lambda each: len(each.networks),
            "hosts": lambda each: len(each.members),
            "id": lambda each: each.id,
        },
        "No distributed switches. Declare one with `moorage switch create`.",
        as_json,
    )


@app.command()
def show(switch: SwitchArgument, as_json: Json = False) -> None:
    """Show a switch as declared, and what each host has of it now."""
    request = SwitchRef(id=switch_named(switch).id)
    view = with_api(lambda api: api.get_switch(request))
    if as_json:
        print_json(view)
        return
    print_trees(switch_trees(view))
    if any(host.state == "drifted" for host in view.hosts):
        say("`moorage switch apply` gives the members what they lack, and removes nothing.")


@app.command()
def create(
    name: NameArgument,
    cluster: Annotated[
        str, typer.Option(help="A cluster's name or id.", autocompletion=complete_cluster)
    ],
    slots: options.Slots = None,
    bond: options.Bond = None,
    mtu: options.Mtu = None,
    on_management: Annotated[
        bool,
        typer.Option("--on-management", help="Put its networks on each host's management switch."),
    ] = False,
    as_json: Json = False,
) -> None:
    """Declare a switch, by default with one slot and an MTU of 1500. No host is attached."""
    found = cluster_named(cluster)
    plain = CreateSwitch(cluster_id=found.id, name=name, on_management=on_management)
    request = replace(plain, **options.given(slots=slots, bond=bond, mtu=mtu))
    made = with_api(lambda api: api.create_switch(request))
    done = f"Declared the switch {made.name}. Attach each host with `moorage switch attach`."
    print_result(made, done, as_json)


@app.command()
def edit(
    switch: SwitchArgument,
    name: options.NewName = None,
    slots: options.Slots = None,
    bond: options.Bond = None,
    mtu: options.Mtu = None,
    no_wait: NoWait = False,
    as_json: Json = False,
) -> None:
    """Change a switch, on every member."""
    options.require_change("switch edit", name, slots, bond, mtu)
    old = switch_named(switch)
    request = EditSwitch(
        id=old.id, revision=old.revision, name=name, slots=slots, bond=bond, mtu=mtu
    )
    done = f"Changed the switch {old.name}."
    run_work(lambda api: api.edit_switch(request), done, no_wait, as_json)


@app.command()
def delete(switch: SwitchArgument, yes: Yes = False, as_json: Json = False) -> None:
    """Delete a switch that has no host attached."""
    old = switch_named(switch)
    confirm_at_terminal(f"Delete the switch {old.name}, and its networks ({_networks(old)})?", yes)
    done = with_api(lambda api: api.delete_switch(SwitchRef(id=old.id)))
    print_result(done, f"Deleted the switch {old.name}.", as_json)


@app.command()
def attach(
    switch: SwitchArgument,
    host: HostArgument,
    uplink: options.Uplinks = None,
    adapter: Annotated[
        list[str] | None,
        typer.Option(
            metavar="PURPOSE,NETWORK,CIDR",
            help="Such as migration,Moves,198.51.100.7/24. May be repeated.",
        ),
    ] = None,
    yes: Yes = False,
    no_wait: NoWait = False,
    as_json: Json = False,
) -> None:
    """Attach a host. For one that is attached, these replace all its uplinks and adapters."""
    typed = [parse_adapter(each) for each in adapter or []]
    found, member = switch_named(switch), host_named(host)
    adapters = [
        MemberAdapter(
            purpose=purpose,
            network_id=pick_network(found.name, network, found.networks).id,
            address=address,
        )
        for purpose, network, address in typed
    ]
    nics = []
    if any(map(is_nic_name, uplink or [])):
        nics = with_api(lambda api: api.get_networking(HostRef(id=member.id))).nics
    uplinks = pick_uplinks(member.name, uplink or [], nics)
    if not found.on_management:
        uplinks = fill_slots(uplinks, found.slots)
    if lost := _share(found, member, keeping=[*uplinks, *adapters]):
        confirm_at_terminal(f"Take {', '.join(lost)} of {member.name} off {found.name}?", yes)
    request = AttachHost(id=found.id, host_id=member.id, uplinks=uplinks, adapters=adapters)
    done = f"Declared {member.name} a member of {found.name}."
    run_work(lambda api: api.attach_host(request), done, no_wait, as_json)


@app.command()
def detach(
    switch: SwitchArgument,
    host: HostArgument,
    force: Annotated[bool, typer.Option("--force", help="Even if it cannot be told.")] = False,
    yes: Yes = False,
    no_wait: NoWait = False,
    as_json: Json = False,
) -> None:
    """Take a switch off a host, with its networks and adapters."""
    found, member = switch_named(switch), host_named(host)
    lost = ", ".join([f"its networks ({_networks(found)})", *_share(found, member, keeping=[])])
    confirm_at_terminal(f"Take {found.name} off {member.name}, with {lost}?", yes)
    request = DetachHost(id=found.id, host_id=member.id, force=force)
    done = f"Asked to detach {member.name} from {found.name}."
    run_work(lambda api: api.detach_host(request), done, no_wait, as_json)


@app.command()
def apply(switch: SwitchArgument, no_wait: NoWait = False, as_json: Json = False) -> None:
    """Give the members what they lack of a switch. Nothing is removed."""
    found = switch_named(switch)
    done = f"Applying {found.name} again."
    run_work(lambda api: api.apply_switch(SwitchRef(id=found.id)), done, no_wait, as_json)


@app.command()
def check(switch: SwitchArgument, as_json: Json = False) -> None:
    """Send frames between the members. Fails unless every network's VLAN and MTU are proven."""
    found = switch_named(switch)
    health = with_api(lambda api: api.check_switch(SwitchRef(id=found.id)))
    if as_json:
        print_json(health)
    elif health.networks:
        print_list(
            health.networks,
            {
                "network": lambda each: each.name,
                "vlan": lambda each: show_vlan(each.vlan),
                "mtu": lambda each: each.mtu,
                "result": lambda each: "proven" if each.proven else "NOT PROVEN",
                "detail": lambda each: each.summary,
            },
            "",
            as_json=False,
        )
    for sentence in health.left_out:
        say(f"Left out: {sentence}")
    for network in health.networks:
        for fault in network.faults:
            say(f"{network.name}: {_crossing(fault, network.mtu)}")
    if not health.networks:
        raise Failed(f"Nothing was proven: no network of {found.name} was checked.")
    if failed := [each.name for each in health.networks if not each.proven]:
        raise Failed(f"Not proven: {', '.join(failed)}.")


def _networks(switch: DistributedSwitch) -> str:
    return ", ".join(each.name for each in switch.networks) or "none"


def _share(switch: DistributedSwitch, host: Host, keeping: list[object]) -> list[str]:
    member = next((each for each in switch.members if each.host_id == host.id), None)
    if member is None:
        return []
    return [f"the uplink {mac}" for mac in member.uplinks if mac and mac not in keeping] + [
        f"the {each.purpose} adapter {each.address}"
        for each in member.adapters
        if each not in keeping
    ]


def _crossing(fault: Crossing, mtu: int) -> str:
    arrived = f"only {fault.largest} of {mtu} bytes" if fault.largest else "nothing"
    return f"from {fault.sender} to {fault.receiver}, {arrived} arrived."
