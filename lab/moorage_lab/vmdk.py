"""Writes the compressed VMDK of an OVA as VMware's tools lay it out, with its tables last."""

import struct
from collections.abc import Iterable
from typing import BinaryIO

GRAIN_BYTES = 64 * 1024
_SECTOR, _GRAIN_SECTORS, _TABLE_ENTRIES = 512, 128, 512
_TABLE, _DIRECTORY, _FOOTER = 1, 2, 3
_AT_THE_END = 2**64 - 1


def write_stream_optimized(file: BinaryIO, count: int, grains: Iterable[bytes | None]) -> None:
    """Each of the `count` grains is already compressed with zlib, or is `None` for a hole."""
    sectors = count * _GRAIN_SECTORS

    def put(content: bytes) -> int:
        at = file.tell() // _SECTOR
        file.write(content + bytes(-len(content) % _SECTOR))
        return at

    def marked(kind: int, content: bytes) -> int:
        put(struct.pack("<QII", -(-len(content) // _SECTOR), 0, kind))
        return put(content)

    def header(directory: int) -> bytes:
        fields = (3, 0x30001, sectors, _GRAIN_SECTORS, 1, 1, _TABLE_ENTRIES, 0, directory)
        return struct.pack("<4sIIQQQQIQQQx4sH", b"KDMV", *fields, _GRAIN_SECTORS, b"\n \r\n", 1)

    def numbers(entries: list[int], least: int = 0) -> bytes:
        return struct.pack(f"<{len(entries)}I", *entries).ljust(4 * least, b"\0")

    put(header(_AT_THE_END))
    descriptor = (
        "# Disk DescriptorFile\nversion=1\nCID=1234abcd\nparentCID=ffffffff\n"
        f'createType="streamOptimized"\nRDONLY {sectors} SPARSE "generated-stream.vmdk"\n'
    )
    put(descriptor.encode().ljust(GRAIN_BYTES - _SECTOR, b"\0"))
    places = [
        put(struct.pack("<QI", number * _GRAIN_SECTORS, len(grain)) + grain) if grain else 0
        for number, grain in enumerate(grains)
    ]
    tables = [
        marked(_TABLE, numbers(places[at : at + _TABLE_ENTRIES], _TABLE_ENTRIES))
        for at in range(0, count, _TABLE_ENTRIES)
    ]
    marked(_FOOTER, header(marked(_DIRECTORY, numbers(tables))))
    put(bytes(_SECTOR))
