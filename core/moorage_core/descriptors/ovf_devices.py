"""An OVF virtual system's disks, NICs and other devices."""

from collections.abc import Mapping

from msgspec.structs import replace

from moorage_core.contracts.descriptors import SourceBus, SourceDisk, SourceFile, SourceNic
from moorage_core.descriptors.ovf_files import Files
from moorage_core.descriptors.ovf_items import Item, Resource, resource_of
from moorage_core.descriptors.values import (
    display_name,
    mac_address,
    position,
    quoted,
    size_in_bytes,
    switch,
)

_DISKS = (Resource.DISK, Resource.STORAGE_EXTENT, Resource.LOGICAL_DISK)
_DRIVES = (Resource.CD, Resource.DVD)
_CONTROLLERS = (Resource.IDE, Resource.SCSI, Resource.OTHER_STORAGE)
# Every VM here has a screen, a tablet on USB and a serial port of its own.
_PROVIDED = (Resource.CPU, Resource.MEMORY, Resource.NIC, Resource.USB, Resource.VIDEO)
_OVIRT_NICS = {"1": "rtl8139", "2": "e1000", "3": "virtio"}
_SCSI_NAMES = {"virtualscsi": "pvscsi", "lsilogicsas": "lsisas1068"}


def disks_of(
    items: list[Item], files: Files, values: Mapping[str, str], boots_first: str
) -> list[SourceDisk]:
    """In the order that the guest finds them, but for the one with the id `boots_first`."""
    controllers = {each["instanceid"]: each for each in items if resource_of(each) in _CONTROLLERS}
    buses: dict[SourceBus, int] = {}
    placed = []
    for item in (each for each in items if resource_of(each) in _DISKS):
        controller = controllers.get(item["parent"])
        disk = _disk(item, files, values)
        bus, model = _bus_of(controller) if controller else (disk.bus, "")
        place = (
            not boots_first or item["instanceid"] != boots_first,
            buses.setdefault(bus, len(buses)),
            (position(controller["address"]), position(item["parent"])) if controller else (0, 0),
            position(item["addressonparent"]),
        )
        placed.append((place, replace(disk, bus=bus, controller=model)))
    return [disk for _, disk in sorted(placed, key=lambda pair: pair[0])]


def _disk(item: Item, files: Files, values: Mapping[str, str]) -> SourceDisk:
    if item["hostresource"] or not item["virtualquantity"]:
        return files.disk_at(item["hostresource"] or item["instanceid"], values)
    unit = item["virtualquantityunits"] or item["allocationunits"] or "byte"
    return SourceDisk(capacity_bytes=size_in_bytes(item["virtualquantity"], unit, "A disk's size"))


def _bus_of(controller: Item) -> tuple[SourceBus, str]:
    model = _model(controller)
    if resource_of(controller) == Resource.IDE:
        return "ide", model
    if "virtio" in model:
        return "virtio", model
    if "nvme" in model:
        return "nvme", "nvme"
    if resource_of(controller) == Resource.SCSI or model in _SCSI_NAMES:
        return "scsi", _SCSI_NAMES.get(model, model)
    return "sata", "ahci"


def _model(item: Item) -> str:
    """Of several that would do, the first that needs no virtio driver."""
    models = item["resourcesubtype"][:256].lower().split()
    return min(models, key=lambda each: "virtio" in each, default="")


def nics_of(items: list[Item], other_macs: list[str], lost: list[str]) -> list[SourceNic]:
    """`other_macs` are those that VirtualBox keeps apart, in its NICs' order."""
    others = iter(other_macs)
    nics = []
    for item in (each for each in items if resource_of(each) == Resource.NIC):
        other = next(others, "")
        nic = SourceNic(
            network=display_name(item["connection"]),
            model=_OVIRT_NICS.get(_model(item), _model(item)),
            mac=mac_address(item["address"] or item["macaddress"] or other, lost),
            connected=switch(item["automaticallocation"], "A NIC's AutomaticAllocation", True),
        )
        nics.append(nic)
    return nics


def disc_of(items: list[Item], files: Files, lost: list[str]) -> SourceFile | None:
    drives = (each for each in items if resource_of(each) in _DRIVES and each["hostresource"])
    discs = [file for each in drives if (file := files.file_at(each["hostresource"]))]
    lost.extend(f"A VM has one CD drive, so {quoted(each.path)} is left out." for each in discs[1:])
    return next(iter(discs), None)


def has_tpm(items: list[Item]) -> bool:
    return any("vtpm" in _model(each) for each in items)


def left_out(items: list[Item]) -> list[str]:
    lost = []
    for item in items:
        name = item["elementname"] or item["caption"] or item["description"] or _model(item)
        kept = resource_of(item) in (*_DISKS, *_DRIVES, *_CONTROLLERS, *_PROVIDED)
        if not kept and "vtpm" not in _model(item) and _model(item) != "vmware.vmci":
            lost.append(f"The device {quoted(name or item['resourcetype'])} is left out.")
        if any(item[bound] not in ("", "0", "-1") for bound in ("reservation", "limit")):
            lost.append(f"The reservation or limit of {quoted(name)} is not kept.")
        if "multiwriter" in item["backing.sharing"].lower():
            lost.append(f"The disk {quoted(name)} was shared. This VM gets a copy of its own.")
    return lost
