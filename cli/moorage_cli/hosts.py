"""`moorage host`."""

from collections.abc import Callable, Mapping, Sequence
from typing import Annotated, TypeVar

import typer

from moorage_cli import (
    diagnostics,
    failovers,
    host_devices,
    host_networks,
    host_switches,
    host_users,
    maintenance,
    monitoring,
    reinstalls,
)
from moorage_cli.calls import with_api
from moorage_cli.lookup import (
    ClusterOption,
    HostArgument,
    cluster_id_of,
    every,
    find_host,
    host_named,
)
from moorage_cli.output import Json, observed, print_details, print_list, print_result, say
from moorage_cli.prompts import Fingerprint, Yes, ask_password, confirm, confirm_fingerprint
from moorage_cli.topology import show_vlan
from moorage_cli.waiting import NoWait, run_task
from moorage_core.api.controller import ControllerApi
from moorage_core.contracts.common import Done
from moorage_core.contracts.fleet import Host, HostRef, ListHosts, PairHost, ProbeHost, UnpairHost
from moorage_core.contracts.host import Network
from moorage_core.contracts.merged import SetHostProvider
from moorage_core.sizes import show_mib

H = TypeVar("H", bound=Host)

app = typer.Typer(no_args_is_help=True)
app.command("stats")(monitoring.host_stats)
app.add_typer(host_devices.app)
app.command()(host_networks.nics)
app.add_typer(host_switches.app, name="switch")
app.add_typer(host_networks.networks, name="network")
app.add_typer(host_networks.adapters, name="adapter")
app.add_typer(diagnostics.host)
app.add_typer(host_users.app, name="user")
app.add_typer(maintenance.app, name="maintenance")
app.command()(reinstalls.reinstalled)
app.command()(failovers.retire)
app.command()(failovers.end_quarantine)


@app.command("list")
def list_hosts(cluster: ClusterOption = None, as_json: Json = False) -> None:
    """List hosts."""

    async def fetch(api: ControllerApi) -> list[Host]:
        return await every(api.list_hosts, ListHosts(cluster_id=await cluster_id_of(api, cluster)))

    hosts = with_api(fetch)
    print_hosts(hosts, {}, as_json)
    if not as_json and (emulated := [h.name for h in hosts if h.facts.accelerator != "kvm"]):
        say(f"No KVM on {', '.join(emulated)}: VMs there are emulated, and slow.")


def print_hosts(
    hosts: Sequence[H], first: Mapping[str, Callable[[H], object]], as_json: bool
) -> None:
    """`first` are columns to begin with. Hosts are grouped where there are several providers."""
    if len({host.provider for host in hosts} - {""}) > 1 and not as_json:
        hosts = sorted(hosts, key=lambda host: (not host.provider, host.provider))
        first = {"provider": lambda host: host.provider or None, **first}
    print_list(
        hosts,
        {
            **first,
            "name": lambda host: host.name,
            "liveness": _liveness,
            "cluster": lambda host: host.cluster,
            "address": lambda host: host.address,
            "cpus": lambda host: host.facts.cpus,
            "memory": lambda host: show_mib(host.facts.memory_mib),
            "vms": _vm_counts,
        },
        "No hosts. Pair one with `moorage host add`.",
        as_json,
    )
    if not as_json:
        for host in hosts:
            if host.problem:
                say(f"{host.name}: {host.problem.detail}")


@app.command()
def show(host: HostArgument, as_json: Json = False) -> None:
    """Show one host."""
    found = host_named(host)
    facts, load = found.facts, found.load
    used = f"{show_mib(load.memory_used_mib)} used" if load else "use unknown"
    details = {
        "Name": found.name,
        "Id": found.id,
        "Liveness": _liveness(found),
        "Problem": found.problem and found.problem.detail,
        "Cluster": found.cluster,
        "Provider": found.provider or None,
        "Address": found.address,
        "Fingerprint": found.fingerprint,
        "CPU": f"{facts.cpus} x {facts.cpu_model}",
        "Memory": f"{show_mib(facts.memory_mib)}, {observed(used, found.stale, found.age_s)}",
        "VMs": _vm_counts(found),
        **{f"Network {each.name}": _network(each) for each in found.networks},
        "Acceleration": "KVM" if facts.accelerator == "kvm" else "NONE: VMs are emulated, and slow",
        "Software": f"Moorage {facts.version}, {facts.hypervisor}, Linux {facts.kernel}",
    }
    print_details(found, details, as_json)


@app.command()
def add(
    address: Annotated[str, typer.Argument(help="Its host name or IP address, with any port.")],
    cluster: ClusterOption = None,
    fingerprint: Fingerprint = None,
    take_over: Annotated[
        bool, typer.Option("--take-over", help="Even if another controller has it.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Pair a host, or pair it again. Asks for its admin password, or reads standard input."""
    cluster_id = with_api(lambda api: cluster_id_of(api, cluster))
    if fingerprint is None:
        seen = with_api(lambda api: api.probe_host(ProbeHost(address=address)))
        fingerprint = confirm_fingerprint(seen.address, seen.fingerprint)
    request = PairHost(
        address=address,
        fingerprint=fingerprint,
        password=ask_password("The host's admin password"),
        cluster_id=cluster_id,
        take_over=take_over,
    )
    host = with_api(lambda api: api.pair_host(request))
    print_result(host, f"Paired {host.name}. VMs adopted: {host.vm_count}.", as_json)
    reinstalls.offer(host)


@app.command()
def provider(
    host: HostArgument,
    label: Annotated[str, typer.Argument(help="Who houses it. An empty one takes the label away.")],
    as_json: Json = False,
) -> None:
    """Label a host with its provider. Hosts are grouped by it once there is more than one."""

    async def change(api: ControllerApi) -> Host:
        id = (await find_host(api, host)).id
        return await api.set_host_provider(SetHostProvider(id=id, provider=label or None))

    changed = with_api(change)
    print_result(changed, f"The provider of {changed.name} is {label or 'not set'}.", as_json)


@app.command()
def remove(
    host: HostArgument,
    yes: Yes = False,
    force: Annotated[bool, typer.Option("--force", help="Even if it cannot be told.")] = False,
    no_wait: NoWait = False,
    as_json: Json = False,
) -> None:
    """Unpair a host. Its VMs keep running, and leave this controller's inventory."""
    found = host_named(host)
    confirm(f"Unpair {found.name}, and stop managing its VMs ({found.vm_count})?", yes)
    run_task(lambda api: api.unpair_host(UnpairHost(id=found.id, force=force)), no_wait, as_json)


@app.command()
def rotate_token(host: HostArgument, as_json: Json = False) -> None:
    """Replace the token by which the controller calls a host. Nothing is interrupted."""

    async def run(api: ControllerApi) -> Done:
        return await api.rotate_host_token(HostRef(id=(await find_host(api, host)).id))

    print_result(with_api(run), f"{host} has a new token, and refuses the old one.", as_json)


def _liveness(host: Host) -> str:
    marks = {
        "isolated": host.isolated,
        "quarantined": host.quarantined,
        "entering maintenance": host.maintenance == "entering",
        "in maintenance": host.maintenance == "in",
    }
    return f"{host.liveness}" + "".join(f", {mark}" for mark, holds in marks.items() if holds)


def _network(network: Network) -> str:
    facts = (
        "host-only" if network.host_only else show_vlan(network.vlan),
        f"MTU {network.mtu}",
        "distributed" if network.distributed else None,
        None if network.ready else "NOT READY",
    )
    return ", ".join(filter(None, facts))


def _vm_counts(host: Host) -> str:
    return observed(f"{host.running_vm_count} of {host.vm_count} running", host.stale, host.age_s)
