"""The one check on a disk image from outside, made before QEMU's tools open it."""

import struct

from moorage_core.contracts.common import MAX_DISK_MIB, MIB
from moorage_core.contracts.storage import ImageFormat
from moorage_core.errors import Invalid

QCOW2_MAGIC = b"QFI\xfb"
_NOT_RAW = {
    QCOW2_MAGIC: "a qcow2 image; give its format as qcow2",
    b"KDMV": "a VMDK image; convert it to qcow2 or raw, or import it as a VM",
    b"# Disk DescriptorFile": "a VMDK descriptor; convert the disk to qcow2 or raw",
    b"vhdxfile": "a VHDX image; convert it to qcow2 or raw, or import it as a VM",
    b"\x1f\x8b\x08": "compressed with gzip; unpack it first",
    b"\xfd7zXZ\x00": "compressed with xz; unpack it first",
}
# From QEMU's docs/interop/qcow2: version, backing file offset, virtual size, encryption
# method, and (from version 3) the incompatible feature bits.
_QCOW2_HEADER = struct.Struct(">4xIQ8xQI36xQ")
_EXTERNAL_DATA_FILE = 1 << 2
# ISO 9660 and UDF name themselves in sector 16.
_DISC_MAGIC_AT, _DISC_MAGICS = 16 * 2048 + 1, (b"CD001", b"BEA01")
HEAD_BYTES = 17 * 2048


def check_image(head: bytes, size_bytes: int, format: ImageFormat) -> int:
    """Returns the disk's capacity in MiB. The format is the one declared, never a guess."""
    return -(-checked_bytes(head, size_bytes, format) // MIB)


def checked_bytes(head: bytes, size_bytes: int, format: ImageFormat) -> int:
    if format == "iso" and not head.startswith(_DISC_MAGICS, _DISC_MAGIC_AT):
        raise Invalid("The file was given as an ISO, but holds no ISO 9660 or UDF file system.")
    capacity = _qcow2_capacity(head) if format == "qcow2" else _raw_capacity(head, size_bytes)
    return within_limits(capacity)


def within_limits(capacity: int) -> int:
    if not 0 < capacity <= MAX_DISK_MIB * MIB:
        raise Invalid(f"The image describes a disk of {capacity} bytes; the limit is 64 TiB.")
    return capacity


def _raw_capacity(head: bytes, size_bytes: int) -> int:
    for magic, what in _NOT_RAW.items():
        if head.startswith(magic):
            raise Invalid(f"The file was given as raw, but is {what}.")
    return size_bytes


def _qcow2_capacity(head: bytes) -> int:
    if len(head) < _QCOW2_HEADER.size or not head.startswith(QCOW2_MAGIC):
        raise Invalid("The file was given as qcow2, but has no qcow2 header.")
    version, backing_offset, capacity, encryption, features = _QCOW2_HEADER.unpack_from(head)
    if version not in (2, 3):
        raise Invalid(f"The image has qcow version {version}; versions 2 and 3 are read.")
    if backing_offset:
        raise Invalid("The image names a backing file. Flatten it with `qemu-img convert`.")
    if version == 3 and features & _EXTERNAL_DATA_FILE:
        raise Invalid("The image names a data file. Flatten it with `qemu-img convert`.")
    if encryption:
        raise Invalid("The image is encrypted. Decrypt it with `qemu-img convert`.")
    return int(capacity)
