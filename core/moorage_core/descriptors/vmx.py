"""A VM as VMware's .vmx file describes it. The file does not give its disks' sizes."""

from collections import Counter
from pathlib import PureWindowsPath

from msgspec.structs import replace

from moorage_core.contracts.descriptors import (
    Descriptor,
    SourceBus,
    SourceDisk,
    SourceFile,
    SourceNic,
    SourceVm,
)
from moorage_core.descriptors import losses
from moorage_core.descriptors.values import (
    cores_per_socket,
    count,
    display_name,
    is_windows,
    mac_address,
    quoted,
)
from moorage_core.descriptors.vmx_text import Settings
from moorage_core.errors import Invalid

# In the order that VMware's BIOS tries them.
_BUSES: tuple[SourceBus, ...] = ("ide", "scsi", "sata", "nvme")
_N = "[0-9]{1,3}"
_LEFT_OUT = {
    f"floppy{_N}": "floppy drive",
    f"serial{_N}": "serial port",
    f"parallel{_N}": "parallel port",
    f"pcipassthru{_N}": "PCI device",
    f"sharedfolder{_N}": "shared folder",
    f"nvdimm{_N}:{_N}": "persistent memory",
    "sound": "sound card",
}
_MEMORY_MIB_BY_DEFAULT = "32"


def read_vmx(content: bytes, file_stem: str) -> Descriptor:
    settings = Settings(content)
    if not settings["memsize"] and settings["encryption.data"]:
        raise Invalid("The VM is encrypted. Remove its encryption in VMware first.")
    if not any(settings[key] for key in ("memsize", "config.version", "virtualhw.version")):
        raise Invalid("It describes no VM: it has neither memSize nor config.version.")
    lost = _left_out(settings)
    name = display_name(settings["displayname"]) or file_stem
    vcpus = count(settings["numvcpus"] or "1", "numvcpus")
    uefi = "efi" in settings["firmware"].lower()
    tpm = settings.is_on("vtpm.present")
    cores = cores_per_socket(settings["cpuid.corespersocket"], vcpus, lost)
    disks = _disks(settings, lost)
    nics = [_nic(settings, each, lost) for each in settings.present(f"ethernet{_N}")]
    vm = SourceVm(
        id=name,
        name=name,
        vcpus=vcpus,
        cores_per_socket=cores,
        memory_mib=count(settings["memsize"] or _MEMORY_MIB_BY_DEFAULT, "memSize"),
        firmware="uefi" if uefi else "bios",
        secure_boot=uefi and settings.is_on("uefi.secureboot.enabled"),
        tpm=tpm,
        windows=is_windows(settings["guestos"]),
        guest_os=settings["guestos"],
        notes=settings["annotation"],
        disks=disks,
        nics=nics,
        lost=list(dict.fromkeys(lost + losses.of_firmware(uefi, tpm))),
    )
    return Descriptor(kind="vmx", vms=[vm], files=[each.file for each in disks if each.file])


def _left_out(settings: Settings) -> list[str]:
    lost = [
        f"The {noun} ({device}) is left out."
        for pattern, noun in _LEFT_OUT.items()
        for device in settings.present(pattern)
    ]
    lost += [f"{quoted(key)} is set twice, and the last counts." for key in settings.contradicted]
    if settings["checkpoint.vmstate"]:
        lost.append("The VM is suspended. Its memory is left out: it boots as after a power cut.")
    if any(settings[key] not in ("", "0") for key in ("sched.cpu.min", "sched.mem.min")):
        lost.append("Its reservation of CPU or memory is not kept.")
    return lost


def _disks(settings: Settings, lost: list[str]) -> list[SourceDisk]:
    disks = {
        device: disk
        for bus in _BUSES
        for device in settings.present(f"{bus}{_N}:{_N}")
        if settings.is_on(f"{device.partition(':')[0]}.present", default=True)
        and (disk := _disk(settings, device, bus, lost))
    }
    boots_first = settings["bios.hddorder"].lower().partition(",")[0].strip()
    ordered = [disks[device] for device in sorted(disks, key=lambda each: each != boots_first)]
    # VMware gives a disk on a second datastore the name of the first.
    names = Counter(each.file.path.lower() for each in ordered if each.file)
    return [
        replace(each, problem=f"Two disks are named {quoted(each.file.path)}. Rename one.")
        if each.file and names[each.file.path.lower()] > 1
        else each
        for each in ordered
    ]


def _disk(settings: Settings, device: str, bus: SourceBus, lost: list[str]) -> SourceDisk | None:
    kind, given = settings[f"{device}.devicetype"].lower(), settings[f"{device}.filename"]
    if "cdrom" in kind or given.lower().endswith(".iso"):
        if given.lower().endswith(".iso"):
            lost.append(
                f"The CD drive starts empty, without {quoted(PureWindowsPath(given).name)}."
            )
        return None
    if ("passthru" in kind and "rdm" not in kind) or not given:
        lost.append(f"The device {device} is not a virtual disk, and is left out.")
        return None
    if "multi-writer" in settings[f"{device}.sharing"].lower():
        lost.append(f"The disk {device} was shared. This VM gets a copy of its own.")
    model = settings[f"{device.partition(':')[0]}.virtualdev"][:256].lower()
    disk = SourceDisk(
        capacity_bytes=None, bus=bus, controller=model or ("buslogic" if bus == "scsi" else "")
    )
    path = _inside_the_folder(given, device, lost)
    if "rdm" in kind or "raw" in kind or path is None:
        return replace(disk, problem=f"The disk {device} is a physical one, and not a file.")
    return replace(disk, file=SourceFile(path=path), format="vmdk")


def _inside_the_folder(given: str, device: str, lost: list[str]) -> str | None:
    """Nothing is read from outside the VM's folder, so a disk elsewhere is looked for inside."""
    in_datastore = given.startswith("[") and "] " in given
    path = PureWindowsPath(given.partition("] ")[2] if in_datastore else given)
    if path.name in ("", "..") or "\0" in given:
        return None
    if not (in_datastore or path.anchor or ".." in path.parts):
        return path.as_posix()
    lost.append(
        f"The disk {device} is at {quoted(given)}, outside the VM's folder. "
        f"The file {quoted(path.name)} beside the .vmx is used in its place."
    )
    return path.name


def _nic(settings: Settings, device: str, lost: list[str]) -> SourceNic:
    def first(*keys: str) -> str:
        return next(filter(None, (settings[f"{device}.{key}"] for key in keys)), "")

    static = first("addresstype").lower() == "static"
    keys = ("address", "generatedaddress") if static else ("generatedaddress", "address")
    network = first("networkname", "dvs.portgroupid", "vnet", "connectiontype") or "bridged"
    return SourceNic(
        network=display_name(network),
        model=first("virtualdev").lower().replace("vlance", "") or "pcnet32",
        mac=mac_address(first(*keys), lost),
        connected=settings.is_on(f"{device}.startconnected", default=True),
    )
