"""What the machine has, and what an operator should know of what it lacks."""

import os
from dataclasses import dataclass
from pathlib import Path

from moorage_core.contracts.appliance import Role
from moorage_core.contracts.common import MIB
from moorage_core.contracts.installer import HardwareCheck
from moorage_core.sizes import show_mib

_ADVISED_MIB = 2048
# The firmware and the kernel keep some of what is fitted.
_USABLE_SHARE = 0.85
_FOR_VMS = ("Virtualization", "Watchdog")
_SECURE_BOOT = Path("/sys/firmware/efi/efivars/SecureBoot-8be4df61-93ca-11d2-aa0d-00e098032b8c")


@dataclass(frozen=True)
class Hardware:
    kvm: bool
    memory_mib: int
    watchdog: bool
    tpm: bool
    secure_boot: bool


def read_hardware() -> Hardware:
    return Hardware(
        kvm=Path("/sys/class/misc/kvm").exists(),
        memory_mib=os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") // MIB,
        watchdog=any(Path("/sys/class/watchdog").glob("*")),
        # Only a TPM 2.0 has a resource manager.
        tpm=any(Path("/sys/class/tpmrm").glob("*")),
        # Four bytes of attributes come first.
        secure_boot=_SECURE_BOOT.exists() and _SECURE_BOOT.read_bytes()[4:] == b"\1",
    )


def judge(hardware: Hardware, role: Role) -> list[HardwareCheck]:
    def check(subject: str, good: bool, found: str, warning: str) -> HardwareCheck:
        return HardwareCheck(subject=subject, found=found, warning="" if good else warning)

    checks = [
        check(
            "Virtualization",
            hardware.kvm,
            "KVM works" if hardware.kvm else "none",
            "VMs will be emulated, and very slow. Turn on VT-x or AMD-V in the firmware settings.",
        ),
        check(
            "Memory",
            hardware.memory_mib >= _ADVISED_MIB * _USABLE_SHARE,
            show_mib(hardware.memory_mib),
            f"A {role} should have {show_mib(_ADVISED_MIB)} or more.",
        ),
        check(
            "Watchdog",
            hardware.watchdog,
            "found" if hardware.watchdog else "none",
            "HA needs one, except for VMs on HCI or NFS 4.1.",
        ),
        check(
            "TPM 2.0",
            hardware.tpm,
            "found" if hardware.tpm else "none",
            "Settings and secrets will be stored unencrypted.",
        ),
        check(
            "Secure Boot",
            hardware.secure_boot,
            "on" if hardware.secure_boot else "off",
            "The firmware will boot an altered system too."
            + (" Turning it on later needs the recovery key." if hardware.tpm else ""),
        ),
    ]
    return [each for each in checks if role == "host" or each.subject not in _FOR_VMS]
