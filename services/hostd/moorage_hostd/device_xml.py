"""The elements of libvirt's domain XML that stand for one device each."""

import re
from pathlib import Path

from lxml import etree
from lxml.builder import E

from moorage_core import pool
from moorage_core.contracts.hardware import Disk, Nic
from moorage_hostd.pooled.names import PART, image_of, is_pointer, pointer_of, pool_of

Element = etree._Element

CDROM, SEED_DRIVE = "sdz", "sdy"
VMWARE_MODELS = {"pvscsi": "vmpvscsi", "lsisas": "lsisas1068"}
"""By bus. The controller comes after virtio's, whose driver a guest can so install beforehand."""
VMWARE_CONTROLLER = "controller[@type='scsi'][@index='1']"
_PORTS_PER_AHCI = 6
_MAX_QUEUES = 8
_PCI_PARTS = ("domain", "bus", "slot", "function")


def disk_device(disk: Disk, iothread: bool) -> Element:
    driver = E.driver(name="qemu", type="qcow2", cache="none", discard="unmap")
    if iothread and disk.bus == "virtio":
        driver.set("iothread", "1")
    drive = E.disk(
        driver,
        E.source(),
        E.backingStore(),  # Says that there is none, whatever the file claims.
        *_place(disk.device, disk.bus),
        E.serial(disk_serial(disk.device)),
        type="file",
        device="disk",
    )
    return point_at(drive, disk.path)


def point_at(drive: Element, path: str) -> Element:
    """Makes a drive that of a qcow2 file, or of the image that a pointer stands for."""
    driver, source = child(drive, "driver"), child(drive, "source")
    source.clear()
    etree.strip_elements(drive, "auth")
    if is_pointer(path):
        drive.set("type", "network")
        # An image does not tell QEMU its holes, so a live copy of it would have none.
        driver.attrib.update({"type": "raw", "detect_zeroes": "unmap"})
        source.attrib.update({"protocol": "rbd", "name": f"{PART}/{image_of(path)}"})
        secret = E.secret(type="ceph", uuid=str(pool_of(path)))
        source.extend([E.config(file=str(pool.CONF)), E.auth(secret, username=PART)])
    else:
        drive.set("type", "file")
        driver.set("type", "qcow2")
        source.set("file", path)
    return drive


def disk_serial(device: str) -> str:
    """By which a guest finds the disk, whatever letter its kernel gives it."""
    return f"moorage-{device}"


def pci_device(address: str) -> Element:
    """libvirt takes it from the host's driver while the VM runs."""
    parts = zip(_PCI_PARTS, re.split("[:.]", address), strict=True)
    source = E.source(E.address(**{name: f"0x{digits}" for name, digits in parts}))
    return E.hostdev(source, mode="subsystem", type="pci", managed="yes")


def pci_devices(domain: Element) -> dict[str, Element]:
    """By their address on the host."""

    def address(device: Element) -> str:
        parts = (int(attribute(device, "source/address", each) or "0", 0) for each in _PCI_PARTS)
        return "{:04x}:{:02x}:{:02x}.{:x}".format(*parts)

    return {address(each): each for each in domain.iterfind("devices/hostdev[@type='pci']")}


def cdrom_device(device: str, bus: str) -> Element:
    driver = E.driver(name="qemu", type="raw")
    return E.disk(driver, *_place(device, bus), E.readonly(), type="file", device="cdrom")


def load_disc(drive: Element, path: str | Path | None) -> Element:
    """A disc that has gone missing leaves the drive empty, and the VM still starts."""
    etree.strip_elements(drive, "source", "backingStore")
    drive.set("type", "file")
    if path:
        drive.append(E.source(file=str(path), startupPolicy="optional"))
    return drive


def nic_device(nic: Nic, vcpus: int) -> Element:
    parts = E.mac(address=nic.mac), E.source(network=nic.network), E.model(type=nic.model)
    return set_queues(E.interface(*parts, type="network"), vcpus)


def connect(nic: Element, network: str) -> Element:
    """A running NIC shows the bridge that its network came to, which must not be asked for."""
    nic.set("type", "network")
    child(nic, "source").attrib.clear()
    child(nic, "source").set("network", network)
    return nic


def network_of(nic: Element) -> str:
    return attribute(nic, "source", "network", "bridge", "dev")


def set_queues(nic: Element, vcpus: int) -> Element:
    if attribute(nic, "model", "type") == "virtio":
        driver = child(nic, "driver")
        driver.set("queues", str(min(vcpus, _MAX_QUEUES)))
        # libvirt would keep this element but not show it, and then refuse the NIC as shown.
        if dict(driver.attrib) == {"queues": "1"} and len(driver) == 0:
            nic.remove(driver)
    return nic


def scsi_controller(iothread: bool) -> Element:
    driver = [E.driver(iothread="1")] if iothread else []
    return E.controller(*driver, type="scsi", index="0", model="virtio-scsi")


def bus_of(domain: Element, drive: Element) -> str:
    bus = attribute(drive, "target", "bus")
    if (bus, attribute(drive, "address", "controller")) != ("scsi", "1"):
        return bus
    model = attribute(domain, f"devices/{VMWARE_CONTROLLER}", "model")
    return next((name for name, each in VMWARE_MODELS.items() if each == model), bus)


def drives(domain: Element, kind: str) -> dict[str, Element]:
    """By device. `kind` is `cdrom`, or `disk` for all the others."""
    return {
        attribute(each, "target", "dev"): each
        for each in domain.iterfind("devices/disk")
        if (each.get("device") == "cdrom") == (kind == "cdrom")
    }


def disc_drive(domain: Element) -> Element | None:
    found = drives(domain, "cdrom")
    return next((drive for device, drive in found.items() if device != SEED_DRIVE), None)


def interfaces(domain: Element) -> dict[str, Element]:
    """By MAC address."""
    return {attribute(nic, "mac", "address"): nic for nic in domain.iterfind("devices/interface")}


def source_of(drive: Element) -> str:
    named = attribute(drive, "source", "file", "dev", "name")
    return pointer_of(attribute(drive, ".//auth/secret", "uuid"), named) or named


def attribute(parent: Element, path: str, *names: str) -> str:
    element = parent.find(path)
    return "" if element is None else next(filter(None, map(element.get, names)), "")


def child(parent: Element, name: str, prefixes: dict[str, str] | None = None) -> Element:
    """Made if there is none."""
    found = parent.find(name)
    return etree.SubElement(parent, name, nsmap=prefixes) if found is None else found


def as_text(element: Element) -> str:
    return etree.tostring(element, encoding="unicode")


def _place(device: str, bus: str) -> list[Element]:
    """libvirt would derive a controller from the letter, and make one of a model for each 7."""
    target, number = E.target(dev=device, bus=bus), ord(device[-1]) - ord("a")
    if bus in VMWARE_MODELS:  # These have one disk at each target.
        address = E.address(type="drive", controller="1", target=str(number), unit="0")
        return [E.target(dev=device, bus="scsi"), address]
    if bus == "sata":
        # The two CD-ROM drives have the last ports of the controller that q35 comes with.
        port = {CDROM: 5, SEED_DRIVE: 4}.get(device, number if number < 4 else number + 2)
        controller, unit = divmod(port, _PORTS_PER_AHCI)
    elif bus == "scsi":
        controller, unit = 0, number
    else:
        return [target]
    return [target, E.address(type="drive", controller=str(controller), unit=str(unit))]
