"""How a running VM differs from the one that would start next."""

from collections.abc import Callable

from moorage_core.contracts.hardware import Hardware
from moorage_core.sizes import show_mib

_SETTINGS: dict[str, Callable[[Hardware], object]] = {
    "vCPUs": lambda each: each.vcpus,
    "Memory": lambda each: show_mib(each.memory_mib),
    "Cores per socket": lambda each: each.cores_per_socket,
    "Threads per core": lambda each: each.threads_per_core,
    "CPU model": lambda each: each.cpu_model,
    "Pinned CPUs": lambda each: ", ".join(map(str, each.pinned_cpus)) or "none",
    "Boot order": lambda each: ", ".join(each.boot_order) or "none",
}


def pending_changes(now: Hardware, then: Hardware) -> list[str]:
    changes = [
        f"{name} will be {value(then)}."
        for name, value in _SETTINGS.items()
        if value(now) != value(then)
    ]
    if now.memory_mib != then.memory_mib and show_mib(now.memory_mib) == show_mib(then.memory_mib):
        changes.append(f"Memory will be {then.memory_mib} MiB.")
    for noun, had, has in (
        ("disk", {each.device for each in now.disks}, {each.device for each in then.disks}),
        ("NIC", _nics(now), _nics(then)),
        ("PCI device", set(now.pci_devices), set(then.pci_devices)),
    ):
        changes += [f"The {noun} {name} will be attached." for name in sorted(has - had)]
        changes += [f"The {noun} {name} will be detached." for name in sorted(had - has)]
    buses = {disk.device: disk.bus for disk in then.disks}
    for disk in now.disks:
        if buses.get(disk.device, disk.bus) != disk.bus:
            changes.append(f"The disk {disk.device} will be on {buses[disk.device]}.")
    networks = {nic.mac: nic.network for nic in then.nics}
    for nic in now.nics:
        if networks.get(nic.mac, nic.network) != nic.network:
            changes.append(f"The NIC {nic.mac} will be on another network.")
        if nic.unfiltered:
            changes.append(f"The NIC {nic.mac} will be filtered. Until then it is open.")
    if now.disc != then.disc:
        changes.append(f"The disc will be {'inserted' if then.disc else 'ejected'}.")
    return changes


def _nics(hardware: Hardware) -> set[str]:
    return {f"{each.mac} ({each.model})" for each in hardware.nics}
