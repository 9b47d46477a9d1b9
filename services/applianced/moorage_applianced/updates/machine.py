"""What the boot and the firmware tell of this machine."""

import os
from pathlib import Path

from moorage_core.errors import Invalid
from moorage_core.host_identity import read_boot_id as read_boot_id

ESP = Path("/efi")
IDLE_SLOT = Path("/run/moorage/boot/idle-slot")
EFI_VARIABLES = Path("/sys/firmware/efi/efivars")

_SECURE_BOOT = "SecureBoot-8be4df61-93ca-11d2-aa0d-00e098032b8c"
_ALLOWED = "db-d719b2cb-3d3a-4596-a3bc-dad00e67656f"
_ATTRIBUTE_BYTES = 4


def is_secure_boot_on(variables: Path = EFI_VARIABLES) -> bool:
    return _read(variables / _SECURE_BOOT)[_ATTRIBUTE_BYTES:] == b"\x01"


def require_firmware_trust(certificate: bytes, variables: Path = EFI_VARIABLES) -> None:
    """db holds each certificate whole and in DER, which carries its own length."""
    if is_secure_boot_on(variables) and not (
        certificate and certificate in _read(variables / _ALLOWED)
    ):
        raise Invalid(
            "Secure Boot is on, and the firmware would not boot this image: its certificate "
            "is not in the firmware's db. Enroll the certificate first."
        )


def is_encrypted(folder: Path) -> bool:
    device = folder.stat().st_dev
    mapping = Path(f"/sys/dev/block/{os.major(device)}:{os.minor(device)}/dm/uuid")
    return _read(mapping).startswith(b"CRYPT-LUKS")


def _read(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except FileNotFoundError:
        return b""
