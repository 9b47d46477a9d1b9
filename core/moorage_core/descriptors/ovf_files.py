"""The files and disks that an OVF envelope declares."""

import re
from collections.abc import Mapping
from pathlib import PurePosixPath
from urllib.parse import unquote

from msgspec.structs import replace

from moorage_core.contracts.descriptors import SourceDisk, SourceFile
from moorage_core.descriptors.ovf_properties import resolve
from moorage_core.descriptors.ovf_tree import Element
from moorage_core.descriptors.values import check_name, number, quoted, size_in_bytes
from moorage_core.errors import Invalid

MAX_FILES = 4096
_REMOTE = re.compile(r"(?i)(https?|ftp)://")
_FORMATS = {"vmdk": "vmdk", "qcow": "qcow2", "vhdx": "vhdx", "vhd": "vpc", r"\braw\b": "raw"}


class Files:
    def __init__(self, envelope: Element) -> None:
        references = _by_id(list(envelope.all("references", "file")), "id", "file")
        self.remote = {id for id, each in references.items() if _REMOTE.match(each["href"])}
        self.files = {id: _file(each) for id, each in references.items() if id not in self.remote}
        disks = [
            *envelope.all("disksection", "disk"),
            *envelope.all("shareddisksection", "shareddisk"),
        ]
        self._disks = _by_id(disks, "diskid", "disk")

    def file_at(self, resource: str) -> SourceFile | None:
        kind, id = _reference(resource)
        if kind == "disk" and id in self._disks:
            id = self._disks[id]["fileref"]
        return self.files.get(id)

    def disk_at(self, resource: str, values: Mapping[str, str]) -> SourceDisk:
        """`values` are the VM's properties, since one may give a disk's capacity."""
        kind, id = _reference(resource)
        if kind != "file" and id in self._disks:
            disk = self._declared(self._disks[id], values)
            virtio = "virtio" in self._disks[id]["disk-interface"].lower()  # oVirt's.
            return replace(disk, bus="virtio") if virtio else disk
        if id in self.files or id in self.remote:
            return self._stored_in(id, None, "")
        problem = f"Its disk {quoted(resource)} is not declared in the descriptor."
        return SourceDisk(capacity_bytes=None, problem=problem)

    def _declared(self, disk: Element, values: Mapping[str, str]) -> SourceDisk:
        name = quoted(disk["diskid"])
        what = f"The capacity of the disk {name}"
        capacity: int | None = None
        problem: str | None
        if given := resolve(disk["capacity"], values):
            capacity = size_in_bytes(given, disk["capacityallocationunits"] or "byte", what)
        elif disk["size"]:  # oVirt's.
            capacity = size_in_bytes(disk["size"], "GiB", what)
        if disk["parentref"]:
            problem = f"The disk {name} holds only changes to another. Export the VM consolidated."
            return SourceDisk(capacity_bytes=capacity, problem=problem)
        if disk["fileref"]:
            return self._stored_in(disk["fileref"], capacity, disk["format"])
        problem = None if capacity else f"The blank disk {name} has no capacity."
        return SourceDisk(capacity_bytes=capacity, problem=problem)

    def _stored_in(self, id: str, capacity: int | None, format_uri: str) -> SourceDisk:
        if id not in self.files:
            where = "is on a server, outside the package" if id in self.remote else "is not listed"
            return SourceDisk(capacity_bytes=capacity, problem=f"The file {quoted(id)} {where}.")
        named = (name for hint, name in _FORMATS.items() if re.search(hint, format_uri.lower()))
        return SourceDisk(capacity_bytes=capacity, file=self.files[id], format=next(named, None))


def _by_id(elements: list[Element], attribute: str, noun: str) -> dict[str, Element]:
    if len(elements) > MAX_FILES:
        raise Invalid(f"It declares more than {MAX_FILES} {noun}s.")
    found: dict[str, Element] = {}
    for each in elements:
        if found.setdefault(each[attribute], each) is not each:
            raise Invalid(f"Two {noun}s have the id {quoted(each[attribute])}.")
    return found


def _reference(resource: str) -> tuple[str, str]:
    """Of `ovf:/disk/ID`, `/disk/ID`, oVirt's `FOLDER/ID`, or a bare id."""
    if found := re.fullmatch(r"(?is)(?:ovf:)?/*(disk|file)/(.+)", resource):
        return found[1].lower(), found[2]
    return "", resource.rpartition("/")[2]


def _file(file: Element) -> SourceFile:
    href = quoted(file["href"])
    check_name(file["href"])
    path = PurePosixPath(unquote(file["href"]).replace("\\", "/"))
    outside = path.is_absolute() or ".." in path.parts or re.match(r"(?i)\w+:/|file:", str(path))
    if outside or not path.parts or "\0" in str(path):
        raise Invalid(f"It names the file {href}, which is not inside the package.")
    compression = file["compression"].lower()
    if compression not in ("", "identity", "gzip"):
        raise Invalid(f"The file {href} is compressed with {quoted(compression)}, and not gzip.")

    def size(attribute: str) -> int | None:
        # Some exporters write 0 or -1 for a size that they do not know.
        given = "0" if file[attribute] in ("", "-1") else file[attribute]
        return int(number(given, f"The size of the file {href}")) or None

    return SourceFile(
        path=str(path),
        size_bytes=size("size"),
        gzipped=compression == "gzip",
        chunk_bytes=size("chunksize"),
    )
