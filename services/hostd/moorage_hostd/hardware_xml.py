"""A VM's hardware in its domain XML. Writing touches only what differs, and keeps the rest."""

import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import PurePath
from uuid import UUID

from lxml import etree
from lxml.builder import E

from moorage_core.contracts.common import DatastoreId, ImageId
from moorage_core.contracts.hardware import DEFAULT_CPU, BootDevice, Disc, Disk, Hardware, Nic
from moorage_hostd import device_xml as devices
from moorage_hostd.device_xml import CDROM, SEED_DRIVE, Element, attribute, child
from moorage_hostd.firewall_xml import name_ports, unfiltered_nics
from moorage_hostd.hardware_rules import cpus_of
from moorage_hostd.layout import FIRST_DISK, GUEST_TOOLS

Locate = Callable[[str], DatastoreId | None]

KIB_PER_MIB = 1024
HOST_PASSTHROUGH = "host-passthrough"
# Room for more memory makes Linux set 64 MiB aside for bounce buffers, so small VMs get none.
ROOM_FROM_MIB = 1024
# Within the 40 address bits that QEMU gives a guest by default.
_ROOM_UP_TO_MIB = 512 * 1024
_MAX_VCPUS = 255
_SPARE_PORTS = 4
_NAMESPACE = "urn:moorage:vm:1"
_VM, _DISK = f"{{{_NAMESPACE}}}vm", f"{{{_NAMESPACE}}}disk"
_BOOT_DEVICES: dict[str, BootDevice] = {"hd": "disk", "cdrom": "cdrom", "network": "network"}


def read_hardware(domain: Element, stored: Element, datastore_of: Locate) -> Hardware:
    """`stored` knows the disks' sizes. Also reads domains that Moorage did not define."""
    noted = {each.get("device", ""): each for each in stored.iterfind(f"metadata/{_VM}/{_DISK}")}
    folder = f"/vms/{domain.findtext('uuid')}/"

    def disk(device: str, path: str, bus: str) -> Disk:
        size = noted[device].get("mib", "") if device in noted else ""
        return Disk(
            device=device,
            path=path,
            datastore_id=datastore_of(path),
            capacity_mib=int(size) if re.fullmatch(r"[0-9]{1,12}", size) else None,
            own=bool(datastore_of(path)) and folder in path,
            bus=bus,
        )

    drives, unfiltered = devices.drives(domain, "disk"), unfiltered_nics(domain, stored)
    disks = [
        disk(device, path, devices.bus_of(domain, drive))
        for device, drive in drives.items()
        if (path := devices.source_of(drive))
    ]
    first = PurePath(FIRST_DISK).stem
    vcpus = int(attribute(domain, "vcpu", "current") or domain.findtext("vcpu", "1"))
    return Hardware(
        vcpus=vcpus,
        memory_mib=int(domain.findtext("memory", "0")) // KIB_PER_MIB,  # Always printed in KiB.
        disks=sorted(disks, key=lambda each: (PurePath(each.path).stem != first, each.device)),
        nics=[
            Nic(
                mac=mac,
                network=devices.network_of(nic),
                model=attribute(nic, "model", "type"),
                unfiltered=mac in unfiltered,
            )
            for mac, nic in devices.interfaces(domain).items()
        ],
        preset="windows" if _noted(domain, "preset") == "windows" else "linux",
        cores_per_socket=int(attribute(domain, "cpu/topology", "cores") or 1),
        threads_per_core=int(attribute(domain, "cpu/topology", "threads") or 1),
        # A running domain shows the model that the chosen one came to.
        cpu_model=_noted(domain, "cpu") or DEFAULT_CPU,
        pinned_cpus=_read_pins(domain, vcpus),
        firmware="uefi" if attribute(domain, "os/loader", "type") == "pflash" else "bios",
        secure_boot=attribute(domain, "os/loader", "secure") == "yes",
        tpm=domain.find("devices/tpm") is not None,
        boot_order=_read_boot_order(domain),
        disc=_read_disc(domain, datastore_of),
        cloud_init=SEED_DRIVE in devices.drives(domain, "cdrom"),
        pci_devices=sorted(devices.pci_devices(domain)),
        detached_disks=[
            disk(device, kept, each.get("bus", ""))
            for device, each in sorted(noted.items())
            if (kept := each.get("detached")) and device not in drives
        ],
    )


def write_hardware(domain: Element, before: Hardware | None, after: Hardware) -> None:
    """`before` is what the domain holds, or `None` for one that has no hardware yet."""

    def differs(part: Callable[[Hardware], object]) -> bool:
        return before is None or part(before) != part(after)

    if differs(lambda each: (cpus_of(each), each.memory_mib)):
        _write_sizes(domain, after)
    if differs(lambda each: each.cpu_model):
        _write_cpu_model(domain, after.cpu_model)
    if differs(lambda each: each.pinned_cpus):
        etree.strip_elements(domain, "vcpupin")
        for vcpu, cpu in enumerate(after.pinned_cpus):
            child(domain, "cputune").append(E.vcpupin(vcpu=str(vcpu), cpuset=str(cpu)))
    if _has_iothread(domain):
        # At a pause, QEMU's main thread closes a disk's interrupt line when the last request ends.
        # If it preempts the I/O thread, that request's interrupt is lost. A batch thread does not.
        child(child(domain, "cputune"), "emulatorsched").set("scheduler", "batch")
    _write_disks(domain, before.disks if before else [], after)
    _write_nics(domain, after, retune=differs(lambda each: each.vcpus))
    _write_pci_devices(domain, after.pci_devices)
    if differs(lambda each: each.disc and each.disc.path):
        devices.load_disc(_disc_drive(domain), after.disc.path if after.disc else None)
    if differs(lambda each: (each.boot_order, each.nics[:1], [disk.bus for disk in each.disks])):
        _write_boot_order(domain, after)
    _add_controllers(domain)
    _metadata(domain).set("preset", after.preset)


def _read_pins(domain: Element, vcpus: int) -> list[int]:
    pins = {each.get("vcpu"): each.get("cpuset", "") for each in domain.iterfind("cputune/vcpupin")}
    cpus = [pins.get(str(vcpu), "") for vcpu in range(vcpus)]
    return list(map(int, cpus)) if all(map(str.isdecimal, cpus)) else []


def _read_boot_order(domain: Element) -> list[BootDevice]:
    marked = domain.iterfind("devices/*[boot]")
    kinds = [each.get("dev", "") for each in domain.iterfind("os/boot")] or [
        "network" if each.tag == "interface" else "cdrom" if each.get("device") == "cdrom" else "hd"
        for each in sorted(marked, key=lambda each: int(attribute(each, "boot", "order")))
    ]
    return [_BOOT_DEVICES[kind] for kind in dict.fromkeys(kinds) if kind in _BOOT_DEVICES]


def _read_disc(domain: Element, datastore_of: Locate) -> Disc | None:
    drive = devices.disc_drive(domain)
    if drive is None or not (path := devices.source_of(drive)):
        return None
    if PurePath(path).name == GUEST_TOOLS:
        return Disc(path=path, datastore_id=datastore_of(path), guest_tools=True)
    with suppress(ValueError):
        image = ImageId(UUID(PurePath(path).parent.name))
        return Disc(path=path, datastore_id=datastore_of(path), image_id=image)
    return Disc(path=path, datastore_id=datastore_of(path))


def _write_sizes(domain: Element, hardware: Hardware) -> None:
    """With room to add vCPUs and memory while the VM runs."""
    vcpus, mib = hardware.vcpus, hardware.memory_mib
    cores, threads = hardware.cores_per_socket, hardware.threads_per_core
    most = min(max(2 * vcpus, 4), _MAX_VCPUS) if mib >= ROOM_FROM_MIB else vcpus
    sockets = most // (cores * threads)
    most, kib = sockets * cores * threads, str(mib * KIB_PER_MIB)
    for name in ("vcpu", "vcpus", "memory", "currentMemory", "maxMemory"):
        for old in domain.findall(name):
            domain.remove(old)
    for dimm in domain.findall("devices/memory"):
        child(domain, "devices").remove(dimm)
    domain.extend([E.vcpu(str(most), current=str(vcpus)), E.memory(kib, unit="KiB")])
    cpu = child(domain, "cpu")
    etree.strip_elements(cpu, "topology", "numa")
    cpu.append(E.topology(sockets=str(sockets), cores=str(cores), threads=str(threads)))
    if ROOM_FROM_MIB <= mib < _ROOM_UP_TO_MIB:
        room = min(4 * mib, _ROOM_UP_TO_MIB) * KIB_PER_MIB
        domain.append(E.maxMemory(str(room), slots="16", unit="KiB"))
        cpu.append(E.numa(E.cell(id="0", cpus=f"0-{most - 1}", memory=kib, unit="KiB")))


def _write_cpu_model(domain: Element, model: str) -> None:
    cpu = child(domain, "cpu")
    cpu.attrib.clear()
    etree.strip_elements(cpu, "model", "vendor", "feature")
    if model == HOST_PASSTHROUGH:
        cpu.set("mode", model)
    elif model != DEFAULT_CPU:
        cpu.attrib.update({"mode": "custom", "match": "exact"})
        cpu.insert(0, E.model(model, fallback="forbid"))
    elif domain.get("type") == "kvm":
        cpu.set("mode", "host-model")
    _metadata(domain).set("cpu", model)


def _write_disks(domain: Element, before: list[Disk], after: Hardware) -> None:
    had, wanted = ({disk.device: disk.bus for disk in each} for each in (before, after.disks))
    for device, _ in had.items() - wanted.items():
        child(domain, "devices").remove(devices.drives(domain, "disk")[device])
    for disk in after.disks:
        if had.get(disk.device) != disk.bus:
            child(domain, "devices").append(devices.disk_device(disk, _has_iothread(domain)))
    if had != wanted:
        _write_vmware_controller(child(domain, "devices"), set(wanted.values()))
    noted = _metadata(domain)
    del noted[:]
    for disk in [*after.disks, *after.detached_disks]:
        note = etree.SubElement(noted, _DISK, device=disk.device, mib=str(disk.capacity_mib or ""))
        if disk.device not in wanted:
            note.attrib.update({"detached": disk.path, "bus": disk.bus})


def _write_vmware_controller(listed: Element, buses: set[str]) -> None:
    old = listed.find(devices.VMWARE_CONTROLLER)
    for bus, model in devices.VMWARE_MODELS.items():
        present = old is not None and old.get("model") == model
        if old is not None and present and bus not in buses:
            listed.remove(old)
        elif bus in buses and not present:
            listed.append(E.controller(type="scsi", index="1", model=model))


def _write_nics(domain: Element, after: Hardware, retune: bool) -> None:
    present = devices.interfaces(domain)
    for mac in present.keys() - {nic.mac for nic in after.nics}:
        child(domain, "devices").remove(present[mac])
    for nic in after.nics:
        if nic.mac not in present:
            child(domain, "devices").append(devices.nic_device(nic, after.vcpus))
            continue
        if attribute(present[nic.mac], "model", "type") != nic.model:
            # In its place, so that the guest finds its NICs in the same order.
            etree.strip_elements(present[nic.mac], "driver")
            child(present[nic.mac], "model").set("type", nic.model)
            devices.set_queues(present[nic.mac], after.vcpus)
        elif retune:
            devices.set_queues(present[nic.mac], after.vcpus)
        if devices.network_of(present[nic.mac]) != nic.network:
            devices.connect(present[nic.mac], nic.network)
    name_ports(domain)


def _write_pci_devices(domain: Element, wanted: list[str]) -> None:
    present = devices.pci_devices(domain)
    for address in present.keys() - wanted:
        child(domain, "devices").remove(present[address])
    child(domain, "devices").extend(devices.pci_device(e) for e in wanted if e not in present)


def _write_boot_order(domain: Element, hardware: Hardware) -> None:
    etree.strip_elements(domain, "boot")
    for order, kind in enumerate(hardware.boot_order, 1):
        if kind == "cdrom":
            found = [_disc_drive(domain)]
        elif kind == "disk":
            found = [devices.drives(domain, "disk")[each.device] for each in hardware.disks[:1]]
        else:
            found = [devices.interfaces(domain)[each.mac] for each in hardware.nics[:1]]
        for device in found:
            device.append(E.boot(order=str(order)))


def _add_controllers(domain: Element) -> None:
    """A running q35 machine takes a new device only in a port that it was started with."""
    listed = child(domain, "devices")
    if listed.xpath("disk/target[@bus='scsi'] and not(controller[@type='scsi'][@index='0'])"):
        listed.append(devices.scsi_controller(_has_iothread(domain)))
    if "q35" in attribute(domain, "os/type", "machine"):
        used = listed.xpath(
            "disk[target/@bus='virtio'] | interface | rng | memballoon | hostdev"
            " | controller[@type='usb' or @type='scsi' or @type='virtio-serial']"
        )
        ports = listed.findall("controller[@model='pcie-root-port']")
        for _ in range(len(used) + _SPARE_PORTS - len(ports)):
            listed.append(E.controller(type="pci", model="pcie-root-port"))


def _disc_drive(domain: Element) -> Element:
    drive = devices.disc_drive(domain)
    if drive is None:
        child(domain, "devices").append(drive := devices.cdrom_device(CDROM, "sata"))
    return drive


def _has_iothread(domain: Element) -> bool:
    return domain.find("iothreads") is not None


def _metadata(domain: Element) -> Element:
    return child(child(domain, "metadata"), _VM, {"moorage": _NAMESPACE})


def _noted(domain: Element, name: str) -> str:
    return attribute(domain, f"metadata/{_VM}", name)
