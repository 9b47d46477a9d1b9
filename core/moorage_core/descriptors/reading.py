"""Reads an OVF descriptor or a .vmx file."""

from moorage_core.contracts.descriptors import Descriptor

MAX_DESCRIPTOR_BYTES = 4 * 1024 * 1024


def read_descriptor(content: bytes, name: str, configuration: str | None = None) -> Descriptor:
    """`name` is the file's. Bad input is `Invalid`."""
    raise NotImplementedError
