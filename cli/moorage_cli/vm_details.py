"""The rows of `moorage vm show`."""

from collections.abc import Callable
from functools import partial

from moorage_cli.lookup import every
from moorage_cli.output import local_time, observed
from moorage_core.api.controller import ControllerApi
from moorage_core.contracts.firewall import NicFilter
from moorage_core.contracts.fleet import ListHosts, Vm
from moorage_core.contracts.hardware import DEFAULT_NETWORK, Disc, Disk, Hardware, Nic
from moorage_core.sizes import show_mib

NetworkNames = Callable[[Vm, Nic], str]
NOT_IN_FORCE = "NOT IN FORCE until the next start"


async def network_names(api: ControllerApi, vms: list[Vm]) -> NetworkNames:
    """A NIC holds its network's key. One that its host does not report is shown as it is."""
    keys = {nic.network for vm in vms for nic in vm.nics + (vm.next_start or vm).nics}
    request = ListHosts(name=vms[0].host if len(vms) == 1 else None)
    hosts = await every(api.list_hosts, request) if keys - {DEFAULT_NETWORK} else []
    names = {(host.id, each.key): each.name for host in hosts for each in host.networks}
    return lambda vm, nic: names.get((vm.host_id, nic.network), nic.network)


def describe(vm: Vm, names: NetworkNames = lambda _, nic: nic.network) -> dict[str, object]:
    network = partial(names, vm)
    current = next((each.name for each in vm.snapshots if each.id == vm.snapshot_id), None)
    return {
        "Name": vm.name,
        "Id": vm.id,
        "State": observed(vm.state, vm.stale, vm.age_s),
        "Fault": vm.fault or None,
        "Template": "yes" if vm.template else None,
        "Folder": vm.folder or None,
        "Host": vm.host,
        "Cluster": vm.cluster,
        **_hardware(vm, network),
        **{f"Filter on {each.mac}": _filter(each, vm) for each in vm.filters},
        "Pending": " ".join(vm.pending) or None,
        **_next_start(vm, network),
        "Guest agent": observed(vm.guest_agent, vm.stale, vm.age_s),
        "Snapshots": len(vm.snapshots) or None,
        "Current snapshot": current,
        "Last backup": vm.backed_up_at and local_time(vm.backed_up_at),
        "Backup last booted": _booted(vm),
        "Autostart": _autostart(vm),
        "Protected": f"yes, {vm.priority} priority" if vm.protected else "no",
        "Tags": ", ".join(vm.tags) or None,
        "Notes": " ".join(vm.notes.split()) or None,
        "Revision": vm.revision,
    }


def _booted(vm: Vm) -> str | None:
    if vm.backup_booted_at:
        return local_time(vm.backup_booted_at)
    return "never" if vm.backed_up_at else None


def disk_size(disk: Disk) -> str:
    return "size unknown" if disk.capacity_mib is None else show_mib(disk.capacity_mib)


def unfiltered_macs(vm: Vm) -> list[str]:
    return [each.mac for each in vm.nics if each.unfiltered]


def show_pins(pinned: NicFilter) -> str:
    mac = "its own MAC" if pinned.pin_mac else "any MAC"
    return f"sends from {mac} and {' or '.join(pinned.addresses) or 'any IP address'}"


def _filter(found: NicFilter, vm: Vm) -> str:
    names = {each.id: each.name for each in vm.rule_sets}
    sets = ", ".join(names.get(id, str(id)) for id in found.rule_set_ids) or "no rule sets"
    text = f"{sets}; otherwise in {found.inbound}, out {found.outbound}; {show_pins(found)}"
    return f"{NOT_IN_FORCE}: {text}" if found.mac in unfiltered_macs(vm) else text


def _hardware(vm: Hardware, network: Callable[[Nic], str]) -> dict[str, object]:
    security = [name for name, on in (("Secure Boot", vm.secure_boot), ("TPM", vm.tpm)) if on]
    return {
        "Preset": vm.preset,
        "vCPUs": vm.vcpus,
        "Cores a socket": vm.cores_per_socket,
        "Threads a core": vm.threads_per_core,
        "CPU model": vm.cpu_model,
        "Pinned to": ",".join(map(str, vm.pinned_cpus)) or None,
        "Memory": show_mib(vm.memory_mib),
        "Firmware": ", ".join([vm.firmware.upper(), *security]),
        "Boot order": ", ".join(vm.boot_order) or None,
        **{f"Disk {d.device}": f"{disk_size(d)}, {d.bus}, {d.path}" for d in vm.disks},
        **{f"Detached disk {d.device}": f"{disk_size(d)}, {d.path}" for d in vm.detached_disks},
        "CD-ROM": _disc(vm.disc),
        **{f"NIC {n}": f"{i.mac} on {network(i)}, {i.model}" for n, i in enumerate(vm.nics, 1)},
        "PCI devices": ", ".join(vm.pci_devices) or None,
        "Cloud-init": "yes" if vm.cloud_init else None,
    }


def _next_start(vm: Vm, network: Callable[[Nic], str]) -> dict[str, object]:
    if vm.next_start is None:
        return {}
    now, then = _hardware(vm, network), _hardware(vm.next_start, network)
    return {
        f"Next start: {row}": then.get(row) or "none"
        for row in now | then
        if now.get(row) != then.get(row)
    }


def _disc(disc: Disc | None) -> str:
    if disc is None:
        return "empty"
    return "the guest tools" if disc.guest_tools else disc.path


def _autostart(vm: Vm) -> str:
    delay = f", then a wait of {vm.start_delay_s} s" if vm.start_delay_s else ""
    return f"order {vm.start_order}{delay}" if vm.autostart else "no"
