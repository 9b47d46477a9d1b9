"""Reads an OVF descriptor or a .vmx file."""

from pathlib import PurePosixPath

from moorage_core.contracts.descriptors import Descriptor
from moorage_core.descriptors.ovf import read_ovf
from moorage_core.descriptors.vmx import read_vmx
from moorage_core.errors import Invalid

MAX_DESCRIPTOR_BYTES = 4 * 1024 * 1024
VMX_SUFFIXES = (".vmx", ".vmtx")
SUFFIXES = (".ovf", *VMX_SUFFIXES)


def read_descriptor(content: bytes, name: str, configuration: str | None = None) -> Descriptor:
    """`name` is the file's. Bad input is `Invalid`."""
    path = PurePosixPath(name)
    try:
        if len(content) > MAX_DESCRIPTOR_BYTES:
            raise Invalid("It is larger than 4 MiB, the limit for a descriptor.")
        if not content.strip():
            raise Invalid("It is empty.")
        if path.suffix.lower() not in VMX_SUFFIXES:
            return read_ovf(content, configuration)
        if configuration is not None:
            raise Invalid("A .vmx file has no deployment configurations.")
        return read_vmx(content, path.stem)
    except Invalid as error:
        raise Invalid(f"{path.name} cannot be imported. {error}") from None
