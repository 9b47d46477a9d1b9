"""Writes a new domain's XML, and reads any domain's."""

from pathlib import Path
from uuid import UUID

from lxml import etree
from lxml.builder import E
from msgspec.structs import asdict

from moorage_core.contracts.common import VmId
from moorage_core.contracts.hardware import Hardware
from moorage_core.contracts.host import GuestAgent, HostVm, VmState
from moorage_hostd import device_xml as devices
from moorage_hostd.device_xml import SEED_DRIVE, Element, as_text, attribute
from moorage_hostd.hardware_xml import Locate, read_hardware, write_hardware
from moorage_hostd.history import read_history
from moorage_hostd.layout import vm_seed, vm_tpm, vm_variables, working_firmware
from moorage_hostd.pending import pending_changes
from moorage_hostd.relocation import without_overlays
from moorage_hostd.settings_xml import read_settings

_AGENT_CHANNEL = "org.qemu.guest_agent.0"
_OVMF = Path("/usr/share/OVMF")
_ENLIGHTENMENTS = ("relaxed", "vapic", "vpindex", "runtime", "synic", "stimer", "tlbflush", "ipi")


def write_domain(id: VmId, name: str, folder: Path, hardware: Hardware, kvm: bool) -> str:
    windows = hardware.preset == "windows"
    domain = E.domain(
        # libvirt puts this name in paths and unit names, so the label goes in the title.
        E.name(str(id)),
        E.uuid(str(id)),
        E.title(name),
        E.iothreads("1"),
        E.os(E.type("hvm", arch="x86_64", machine="q35"), *_firmware(id, hardware)),
        E.features(
            E.acpi(),
            E.apic(),
            *([E.smm(state="on")] if hardware.secure_boot else []),
            *([E.hyperv(*(E(e, state="on") for e in _ENLIGHTENMENTS))] if windows and kvm else []),
        ),
        E.clock(
            *([E.timer(name="hypervclock", present="yes")] if windows and kvm else []),
            offset="utc",
        ),
        E.devices(
            E.controller(type="pci", index="0", model="pcie-root"),
            E.controller(type="virtio-serial"),
            E.channel(E.target(type="virtio", name=_AGENT_CHANNEL), type="unix"),
            E.serial(type="pty"),
            E.controller(type="usb", model="qemu-xhci"),
            E.input(type="tablet", bus="usb"),
            # No port: a console is a descriptor that libvirt hands to QEMU.
            E.graphics(E.listen(type="none"), type="vnc"),
            E.video(E.model(type="vga")),
            E.rng(E.backend("/dev/urandom", model="random"), model="virtio"),
            E.memballoon(model="virtio"),
            *([_tpm(vm_tpm(working_firmware(id), id))] if hardware.tpm else []),
            *([_seed_drive(folder, hardware)] if hardware.cloud_init else []),
        ),
        type="kvm" if kvm else "qemu",
    )
    write_hardware(domain, None, hardware)
    return as_text(domain)


def blank_variables(secure_boot: bool) -> Path:
    """For Secure Boot they hold Microsoft's keys, which also vouch for Linux distributions."""
    return _OVMF / ("OVMF_VARS_4M.ms.fd" if secure_boot else "OVMF_VARS_4M.fd")


def read_domain(
    xml: str, state: VmState, datastore_of: Locate, stored_xml: str | None = None
) -> HostVm:
    """`stored_xml` is what a VM that runs would start with next."""
    domain, stored = (without_overlays(etree.fromstring(e)) for e in (xml, stored_xml or xml))
    now, then = (read_hardware(each, stored, datastore_of) for each in (domain, stored))
    pending, history = pending_changes(now, then), read_history(stored)
    return HostVm(
        **asdict(now),
        **read_settings(stored_xml or xml),
        id=VmId(UUID(domain.findtext("uuid"))),
        state=state,
        guest_agent=_guest_agent(domain),
        pending=pending,
        next_start=then if pending else None,
        snapshots=history.snapshots,
        snapshot_id=history.current,
    )


def has_vnc_screen(xml: str) -> bool:
    return attribute(etree.fromstring(xml), "devices/graphics", "type") == "vnc"


def has_serial_port(xml: str) -> bool:
    return attribute(etree.fromstring(xml), "devices/console", "type") == "pty"


def _firmware(id: VmId, hardware: Hardware) -> list[Element]:
    if hardware.firmware == "bios":
        return []
    secure = hardware.secure_boot
    code = _OVMF / ("OVMF_CODE_4M.secboot.fd" if secure else "OVMF_CODE_4M.fd")
    return [
        E.loader(str(code), readonly="yes", type="pflash", secure="yes" if secure else "no"),
        E.nvram(str(vm_variables(working_firmware(id))), template=str(blank_variables(secure))),
    ]


def _tpm(state: Path) -> Element:
    source = E.source(type="file", path=str(state))
    backend = E.backend(source, type="emulator", version="2.0", persistent_state="yes")
    return E.tpm(backend, model="tpm-crb")


def _seed_drive(folder: Path, hardware: Hardware) -> Element:
    """A guest that boots from SATA may lack virtio, and a cloud kernel may lack SATA."""
    virtio = hardware.disks[0].bus in ("virtio", "scsi")
    drive = devices.cdrom_device(SEED_DRIVE, "scsi" if virtio else "sata")
    return devices.load_disc(drive, vm_seed(folder))


def _guest_agent(domain: Element) -> GuestAgent:
    target = domain.find(f"devices/channel/target[@name='{_AGENT_CHANNEL}']")
    if target is None:
        return "absent"
    return "connected" if target.get("state") == "connected" else "disconnected"
