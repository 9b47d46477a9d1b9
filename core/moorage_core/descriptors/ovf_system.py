"""One virtual system of an OVF descriptor."""

import math

from moorage_core.contracts.common import MIB
from moorage_core.contracts.descriptors import SourceProperty, SourceVm
from moorage_core.descriptors import losses, ovf_devices
from moorage_core.descriptors.ovf_files import Files
from moorage_core.descriptors.ovf_items import Item, Resource, items_of, resource_of, settings_of
from moorage_core.descriptors.ovf_tree import Element
from moorage_core.descriptors.values import (
    cores_per_socket,
    count,
    display_name,
    is_windows,
    quoted,
    size_in_bytes,
    switch,
)
from moorage_core.errors import Invalid

_OVIRT_UEFI, _OVIRT_SECURE_BOOT = "2", "3"
# CIM_OperatingSystem's OSType, for a descriptor that names the system in no other way.
_WINDOWS_IDS = {"58", "67", "69", "70", "71", "72", "73", "74", "76", "77", "103", "105"}


def read_system(
    system: Element, files: Files, properties: list[SourceProperty], configuration: str | None
) -> SourceVm:
    name = display_name(system.text_of("name") or system["id"])
    hardware = _hardware_of(system, name)
    items, settings = items_of(hardware, configuration), settings_of(hardware)
    lost = ovf_devices.left_out(items)
    vcpus, cores, threads = _processors(items, settings, lost)
    ovirt_firmware = system.text_of("biostype")
    virtualbox = _VirtualBox(system)
    firmware = settings.get("firmware", "").lower() or virtualbox.firmware
    uefi = "efi" in firmware or ovirt_firmware in (_OVIRT_UEFI, _OVIRT_SECURE_BOOT)
    secure_boot = ovirt_firmware == _OVIRT_SECURE_BOOT or any(
        switch(settings.get(key, ""), key)
        for key in ("bootoptions.efisecurebootenabled", "uefi.secureboot.enabled")
    )
    tpm = ovf_devices.has_tpm(items) or virtualbox.has_tpm
    guest_os, windows = _operating_system(system)
    boot_disks = (each for each in system.all("bootordersection") if each["type"] == "disk")
    values = {each.key: each.value.strip() for each in properties}
    disks = ovf_devices.disks_of(
        items, files, values, next((each["instanceid"] for each in boot_disks), "")
    )
    nics = ovf_devices.nics_of(items, virtualbox.macs, lost)
    disc = ovf_devices.disc_of(items, files, lost)
    return SourceVm(
        id=system["id"] or name,
        name=name,
        vcpus=vcpus,
        cores_per_socket=cores,
        threads_per_core=threads,
        memory_mib=_memory_mib(items, name),
        firmware="uefi" if uefi else "bios",
        secure_boot=uefi and secure_boot,
        tpm=tpm,
        windows=windows,
        guest_os=guest_os,
        notes=next((each.text for each in system.all("annotationsection", "annotation")), ""),
        disks=disks,
        nics=nics,
        disc=disc,
        properties=properties,
        transports=hardware["transport"].replace(",", " ").split(),
        lost=lost + losses.of_firmware(uefi, tpm),
    )


def _hardware_of(system: Element, name: str) -> Element:
    """A VM may have one section for each platform. VMware's describes devices that QEMU has."""
    sections = list(system.all("virtualhardwaresection"))
    if not sections:
        raise Invalid(f"The VM {quoted(name)} has no VirtualHardwareSection.")

    def is_vmwares(section: Element) -> bool:
        return any("vmx" in each.text for each in section.all("system", "virtualsystemtype"))

    return next(filter(is_vmwares, sections), sections[0])


def _the_one(items: list[Item], resource: Resource) -> Item | None:
    found = [each for each in items if resource_of(each) == resource]
    return max(found, key=lambda each: bool(each["configuration"]), default=None)


def _processors(
    items: list[Item], settings: dict[str, str], lost: list[str]
) -> tuple[int, int, int]:
    """The count of vCPUs, of cores in a socket, and of threads in a core."""
    cpu = _the_one(items, Resource.CPU)
    if cpu is None:
        lost.append("The descriptor gives no count of CPUs, so the VM gets one.")
        return 1, 1, 1
    if cpu["num_of_sockets"]:  # oVirt's.
        names = ("num_of_sockets", "cpu_per_socket", "threads_per_cpu")
        sockets, cores, threads = (count(cpu[name] or "1", name) for name in names)
        return sockets * cores * threads, cores, threads
    vcpus = count(cpu["virtualquantity"] or "1", "The count of CPUs")
    given = cpu["corespersocket"] or settings.get("cpuid.corespersocket", "")
    return vcpus, cores_per_socket(given, vcpus, lost), 1


def _memory_mib(items: list[Item], name: str) -> int:
    memory, what = _the_one(items, Resource.MEMORY), f"The memory of {quoted(name)}"
    quantity = memory and (memory["virtualquantity"] or memory["reservation"])
    if not memory or not quantity:
        raise Invalid(f"{what} is not given.")
    return math.ceil(size_in_bytes(quantity, memory["allocationunits"] or "MiB", what) / MIB)


def _operating_system(system: Element) -> tuple[str, bool]:
    for section in system.all("operatingsystemsection"):
        names = [section.text_of("description"), section["ostype"], section.text_of("ostype")]
        windows = any(map(is_windows, names)) if any(names) else section["id"] in _WINDOWS_IDS
        return next(filter(None, names), ""), windows
    return "", False


class _VirtualBox:
    """What VirtualBox keeps only in its own copy of the machine."""

    def __init__(self, system: Element) -> None:
        def below(*path: str) -> list[Element]:
            return list(system.all("machine", "hardware", *path))

        adapters = [each for each in below("network", "adapter") if each["enabled"] == "true"]
        self.macs = [each["macaddress"] for each in adapters]
        self.firmware = "".join(each["type"].lower() for each in below("firmware"))
        modules = below("trustedplatformmodule")
        self.has_tpm = any(each["type"].lower() not in ("", "none") for each in modules)
