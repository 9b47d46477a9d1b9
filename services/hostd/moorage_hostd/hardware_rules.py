"""Decides what hardware a request means, or says why there can be none such."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from string import ascii_lowercase
from typing import TypeVar
from uuid import UUID, uuid5

from msgspec.structs import replace

from moorage_core.contracts.hardware import (
    MAX_DISKS,
    MAX_DISKS_ON_LSISAS,
    MAX_NICS,
    BootDevice,
    Disc,
    Disk,
    DiskBus,
    Firmware,
    Hardware,
    HardwareChange,
    HardwareChoice,
    NewHardware,
    NewNic,
    Nic,
    NicModel,
    NicNetwork,
    Preset,
    plain_mac,
)
from moorage_core.errors import Conflict, Invalid, NotFound, Unsupported
from moorage_core.sizes import show_mib
from moorage_hostd.layout import vm_disk

T = TypeVar("T")


@dataclass(frozen=True)
class _Devices:
    firmware: Firmware
    tpm: bool
    disk_bus: DiskBus
    nic_model: NicModel


_PRESETS: dict[Preset, _Devices] = {
    "linux": _Devices("bios", False, "virtio", "virtio"),
    # What Windows 11 demands, and devices for which its installer has drivers.
    "windows": _Devices("uefi", True, "sata", "e1000e"),
}
_BOOT_ORDER: list[BootDevice] = ["disk", "cdrom"]


def new_hardware(
    id: UUID, folder: Path, vcpus: int, memory_mib: int, wanted: NewHardware, disc: Disc | None
) -> Hardware:
    """The first disk's size is not known yet."""
    preset, windows = _PRESETS[wanted.preset], wanted.preset == "windows"
    firmware = wanted.firmware or ("uefi" if wanted.secure_boot else preset.firmware)
    if wanted.secure_boot and firmware != "uefi":
        raise Invalid("Secure Boot needs the firmware uefi.")
    bus = wanted.disk_bus or preset.disk_bus
    bare = Hardware(
        vcpus=vcpus,
        memory_mib=memory_mib,
        disks=[Disk(device=_free_device(bus, []), path=str(vm_disk(folder)), own=True, bus=bus)],
        nics=[],
        preset=wanted.preset,
        # Desktop editions of Windows use two sockets at most.
        cores_per_socket=max(1, vcpus // (wanted.threads_per_core or 1)) if windows else 1,
        firmware=firmware,
        secure_boot=_given(wanted.secure_boot, windows and firmware == "uefi"),
        tpm=_given(wanted.tpm, preset.tpm),
        boot_order=_BOOT_ORDER,
        disc=disc,
    )
    return _chosen(_with_nics(bare, _given(wanted.nics, [NewNic()]), id), wanted, folder)


def changed_hardware(
    before: Hardware, change: HardwareChange, folder: Path | None, disc: Disc | None, job: UUID
) -> Hardware:
    """`folder` is the VM's own, if it has one. `job` makes the MAC addresses of new NICs."""
    if change.eject + change.insert_guest_tools + bool(change.iso_id) > 1:
        raise Invalid("The drive holds one disc: eject it, or insert an ISO or the guest tools.")
    sized = replace(
        before,
        vcpus=change.vcpus or before.vcpus,
        memory_mib=change.memory_mib or before.memory_mib,
        disc=None if change.eject else disc or before.disc,
    )
    after = _with_disks(_without_nics(sized, change.remove_nics), change)
    after = _with_models(_connected(after, change.connect_nics), change)
    after = _chosen(_with_nics(after, change.add_nics, job), change, folder, before)
    if after.nics:
        return after
    return replace(after, boot_order=[e for e in after.boot_order if e != "network"] or ["disk"])


def generated_mac(seed: UUID, number: int) -> str:
    """40 random bits. libvirt's own 24 would be sure to collide among 10,000 VMs.

    A VM whose record names no NIC relies on getting the same first one from its id.
    """
    return (b"\x02" + (uuid5(seed, str(number)) if number else seed).bytes[-5:]).hex(":")


def _chosen(
    hardware: Hardware, choice: HardwareChoice, folder: Path | None, before: Hardware | None = None
) -> Hardware:
    """`before` keeps the devices of disks that are erased in the same edit from being reused."""
    disks = list(hardware.disks)
    for new in choice.add_disks:
        if folder is None:
            raise Unsupported("The VM has no folder on a datastore to keep a new disk in.")
        bus = new.bus or disks[0].bus
        reserved = [*hardware.detached_disks, *(before.detached_disks if before else [])]
        device = _free_device(bus, [*disks, *reserved])
        path = str(vm_disk(folder, device))
        disks.append(Disk(device=device, path=path, capacity_mib=new.size_mib, own=True, bus=bus))
    if choice.boot_order and "network" in choice.boot_order and not hardware.nics:
        raise Invalid("A VM with no NIC cannot boot from the network.")
    chosen = replace(
        hardware,
        disks=disks,
        cores_per_socket=choice.cores_per_socket or hardware.cores_per_socket,
        threads_per_core=choice.threads_per_core or hardware.threads_per_core,
        cpu_model=choice.cpu_model or hardware.cpu_model,
        pinned_cpus=_given(choice.pinned_cpus, hardware.pinned_cpus),
        pci_devices=_given(choice.pci_devices, hardware.pci_devices),
        boot_order=list(dict.fromkeys(choice.boot_order or hardware.boot_order)),
    )
    if before is None or cpus_of(before) != cpus_of(chosen):
        check_cpus(chosen)
    _check_buses(chosen)
    return chosen


def _with_models(before: Hardware, change: HardwareChange) -> Hardware:
    """A disk keeps its device, which its file and its snapshots are named after."""

    def moved(disks: list[Disk]) -> list[Disk]:
        bus = change.disk_bus
        return [replace(e, bus=bus) if bus and e.device.startswith("sd") else e for e in disks]

    return replace(
        before,
        disks=moved(before.disks),
        detached_disks=moved(before.detached_disks),
        nics=[replace(nic, model=change.nic_model or nic.model) for nic in before.nics],
    )


def _check_buses(hardware: Hardware) -> None:
    vmwares = {disk.bus for disk in hardware.disks} & {"pvscsi", "lsisas"}
    if len(vmwares) > 1:
        raise Invalid("A VM has either pvscsi or lsisas, and not both.")
    if hardware.firmware == "uefi" and vmwares and hardware.disks[0].bus in vmwares:
        raise Invalid(f"UEFI cannot boot from {hardware.disks[0].bus}.")
    for disk in hardware.disks:
        if disk.bus == "lsisas" and disk.device[-1] not in ascii_lowercase[:MAX_DISKS_ON_LSISAS]:
            raise Invalid(f"lsisas has room for the disks sda to sdh, and not for {disk.device}.")


def cpus_of(hardware: Hardware) -> object:
    topology = hardware.cores_per_socket, hardware.threads_per_core
    return hardware.vcpus, topology, hardware.pinned_cpus


def check_cpus(hardware: Hardware) -> None:
    vcpus, cores, threads = hardware.vcpus, hardware.cores_per_socket, hardware.threads_per_core
    if vcpus % (cores * threads):
        raise Invalid(
            f"A socket holds {cores * threads} vCPUs (cores per socket: {cores}, threads per core: "
            f"{threads}), and {vcpus} is not a multiple of that."
        )
    if len(hardware.pinned_cpus) not in (0, vcpus):
        raise Invalid(
            f"Pinning takes one host CPU for each vCPU: {vcpus} here, "
            f"and not {len(hardware.pinned_cpus)}."
        )


def _with_disks(before: Hardware, change: HardwareChange) -> Hardware:
    named = [*change.detach_disks, *change.attach_disks, *change.erase_disks]
    named += [each.device for each in change.grow_disks]
    if twice := [device for device in named if named.count(device) > 1]:
        raise Invalid(f"The disk {twice[0]} is named more than once. Make one change to it.")
    attached = {disk.device: disk for disk in before.disks}
    detached = {disk.device: disk for disk in before.detached_disks}

    def take(device: str, among: dict[str, Disk], kind: str) -> Disk:
        if device not in among:
            others = ", ".join(among) or "none"
            raise NotFound(f"The VM has no {kind} disk {device}. It has: {others}.")
        if not among[device].own:
            raise Unsupported(f"The disk {device} lies outside the VM's folder.")
        return among[device]

    for each in change.grow_disks:
        disk = take(each.device, attached, "attached")
        require_growth(disk.device, disk.capacity_mib or 0, each.size_mib)
        attached[disk.device] = replace(disk, capacity_mib=each.size_mib)
    for device in change.detach_disks:
        if take(device, attached, "attached").device == before.disks[0].device:
            raise Conflict(f"{device} is the VM's first disk, which cannot be detached.")
        detached[device] = attached.pop(device)
    for device in change.attach_disks:
        attached[device] = take(device, detached, "detached")
        del detached[device]
    for device in change.erase_disks:
        del detached[take(device, detached, "detached").device]
    return replace(before, disks=[*attached.values()], detached_disks=[*detached.values()])


def require_growth(device: str, now_mib: int, wanted_mib: int) -> None:
    if wanted_mib < now_mib:
        raise Invalid(f"The disk {device} has {show_mib(now_mib)}, and can only grow.")


def _without_nics(before: Hardware, macs: Iterable[str]) -> Hardware:
    unwanted = set(map(plain_mac, macs))
    _require_nics(before, unwanted)
    return replace(before, nics=[nic for nic in before.nics if nic.mac not in unwanted])


def _connected(before: Hardware, wanted: Sequence[NicNetwork]) -> Hardware:
    networks = {plain_mac(each.mac): each.network for each in wanted}
    if len(networks) < len(wanted):
        raise Invalid("A NIC is named more than once. Connect it to one network.")
    _require_nics(before, set(networks))
    nics = [replace(nic, network=networks.get(nic.mac, nic.network)) for nic in before.nics]
    return replace(before, nics=nics)


def _require_nics(hardware: Hardware, macs: set[str]) -> None:
    if absent := macs - {nic.mac for nic in hardware.nics}:
        raise NotFound(f"The VM has no NIC with the MAC address {min(absent)}.")


def _with_nics(before: Hardware, wanted: Sequence[NewNic], seed: UUID) -> Hardware:
    nics = list(before.nics)
    for number, new in enumerate(wanted):
        mac = plain_mac(new.mac) if new.mac else generated_mac(seed, number)
        # libvirt gives the host's end of a NIC the same address with fe in front.
        if int(mac[:2], 16) & 1 or mac.startswith("fe:") or mac == "00:00:00:00:00:00":
            raise Invalid(f"{mac} is a multicast or reserved MAC address. Start one with 02.")
        if any(nic.mac == mac for nic in nics):
            raise Conflict(f"The VM would have the MAC address {mac} twice.")
        if len(nics) >= MAX_NICS:
            raise Conflict(f"A VM has at most {MAX_NICS} NICs.")
        model = new.model or _PRESETS[before.preset].nic_model
        nics.append(Nic(mac=mac, network=new.network, model=model))
    return replace(before, nics=nics)


def _free_device(bus: str, disks: Sequence[Disk]) -> str:
    if len(disks) >= MAX_DISKS:
        raise Conflict(f"A VM has at most {MAX_DISKS} disks, counting detached ones.")
    names = (("vd" if bus == "virtio" else "sd") + letter for letter in ascii_lowercase)
    return next(name for name in names if all(disk.device != name for disk in disks))


def _given(value: T | None, otherwise: T) -> T:
    return otherwise if value is None else value
