"""Opens a package by its main file, and finds what stands in the way of importing it."""

import re
import zlib
from collections import Counter
from collections.abc import Iterator
from itertools import accumulate, count
from pathlib import Path, PurePosixPath

from msgspec.structs import replace

from moorage_core.contracts.common import MAX_IMAGE_BYTES, MIB
from moorage_core.contracts.descriptors import (
    Descriptor,
    SourceDisk,
    SourceFile,
    SourceNic,
    SourceVm,
)
from moorage_core.contracts.hardware import DEFAULT_NETWORK
from moorage_core.contracts.imports import MAX_MEMBERS, PackageSource, PackageSurvey, SentDescriptor
from moorage_core.descriptors import reading
from moorage_core.descriptors.reading import MAX_DESCRIPTOR_BYTES, read_descriptor
from moorage_core.errors import Invalid, NotFound, TooLarge, Unsupported
from moorage_core.packages import disks
from moorage_core.packages.disks import Image
from moorage_core.packages.files import Files, Member, inside, read_archive
from moorage_core.packages.manifest import Digest, read_manifest

_GZIP_MAGIC, _GZIP = b"\x1f\x8b", 16 + zlib.MAX_WBITS
_FEED_BYTES = 16 * 1024
# Each of five algorithms, for a chunk and for the whole.
_MAX_DIGESTS_OF_A_FILE = 10
_IN_USE = re.compile(r"\.lck-[0-9a-f]+|.+\.(vswp|vmx\.lck|vmdk\.lck)", re.IGNORECASE)


class Package:
    """`main` is one of `files`. `digests` are the manifest's, each with the files that it is of."""

    def __init__(self, files: Files, main: Member, source: PackageSource) -> None:
        self._warnings: list[str] = []
        self._problems: list[str] = []
        self._images: dict[tuple[str, str | None], Image] = {}
        if _suffix(main.name) == ".ova" and not source.format:
            files = read_archive(main)
            main = _descriptor_in(files, main.name)
        self.files, self.main = files, main
        if _suffix(main.name) in reading.SUFFIXES and not source.format:
            content = main.read(0, MAX_DESCRIPTOR_BYTES + 1)
            self.descriptor = read_descriptor(content, main.name, source.configuration)
        else:
            self.descriptor = _bare_disk(replace(source, path=main.name))
            self.image(self.descriptor.vms[0].disks[0])
        self._listed = {inside(each.path): each for each in self.descriptor.files}
        self.digests = self._read_manifest() if self.descriptor.kind == "ovf" else []

    @classmethod
    def uploaded(cls, path: Path, source: PackageSource) -> "Package":
        offsets = accumulate((each.size_bytes for each in source.files), initial=0)
        files = Files(
            Member(inside(each.name), path, each.size_bytes, offset)
            for each, offset in zip(source.files, offsets, strict=False)
        )
        return cls(files, files.get(source.path), source)

    def survey(self) -> PackageSurvey:
        """Reads headers alone. What is unsafe or damaged is raised, and what lacks is listed."""
        vms = [self._surveyed(vm) for vm in self.descriptor.vms]
        problems = self._problems + _signs_of_use(self.descriptor, self.files.names())
        descriptor = replace(self.descriptor, vms=vms)
        return PackageSurvey(descriptor=descriptor, warnings=self._warnings, problems=problems)

    def parts(self, file: SourceFile) -> list[Member]:
        """The file, or else its chunks."""
        if whole := self.files.find(file.path, self.main.name):
            return [whole]
        parts: list[Member] = []
        for number in count():
            if not (part := self.files.find(f"{file.path}.{number:09d}", self.main.name)):
                break
            if number >= MAX_MEMBERS:
                raise TooLarge(f"{file.path} is in more than {MAX_MEMBERS:,} chunks.")
            parts.append(part)
        if not parts:
            raise NotFound(f"The package lacks {file.path}.")
        if file.size_bytes and sum(each.size for each in parts) < file.size_bytes:
            raise NotFound(f"The package lacks {file.path}.{len(parts):09d}, or a chunk is short.")
        return parts

    def in_place(self, file: SourceFile) -> Member | None:
        """`None` for one that must be unpacked first."""
        first, *others = self.parts(file)
        return None if others or _is_gzipped(file, first) else first

    def image(self, disk: SourceDisk) -> Image | None:
        """`None` for one that is blank, or must be unpacked first."""
        if disk.file is None or not (member := self.in_place(disk.file)):
            return None
        if (key := (member.name, disk.format)) not in self._images:
            self._images[key] = disks.examine(member, disk.format, self.files)
        return self._images[key]

    def unpacked(self, file: SourceFile, capacity: int | None) -> Iterator[bytes]:
        """An image is never much larger than the disk that it describes."""
        parts = self.parts(file)
        chunks = (chunk for part in parts for chunk in part.chunks())
        room = most = capacity + capacity // 8 + 64 * MIB if capacity else MAX_IMAGE_BYTES
        for chunk in _gunzip(chunks, file.path) if _is_gzipped(file, parts[0]) else chunks:
            if (room := room - len(chunk)) < 0:
                raise TooLarge(f"{file.path} unpacks to more than its limit of {most:,} bytes.")
            yield chunk

    def _surveyed(self, vm: SourceVm) -> SourceVm:
        if vm.disc:
            try:
                self.parts(vm.disc)
            except NotFound as error:
                vm = replace(vm, disc=None, lost=[*vm.lost, f"{error} The drive is left empty."])
        return replace(vm, disks=[each if each.problem else self._sized(each) for each in vm.disks])

    def _sized(self, disk: SourceDisk) -> SourceDisk:
        try:
            if image := self.image(disk):
                return replace(disk, capacity_bytes=capacity_of(disk, image))
        except (NotFound, Unsupported) as error:
            return replace(disk, problem=str(error))
        return disk

    def _read_manifest(self) -> list[tuple[Digest, list[Member]]]:
        name = self.main.name
        manifest = self.files.find(str(PurePosixPath(name).with_suffix(".mf")))
        if manifest is None and self.main.offset:  # An archive's manifest can be no other's.
            manifest = next((self.files.get(each) for each in _named(self.files, ".mf")), None)
        if manifest is None:
            self._warnings.append("The package has no manifest, so damage may go unnoticed.")
            return []
        if self.files.find(str(PurePosixPath(name).with_suffix(".cert"))):
            self._warnings.append("The package is signed, and its signature is not checked.")
        digests, covered = [], Counter[str]()
        for digest in read_manifest(manifest):
            path = inside(digest.name)
            try:
                parts = self.parts(self._listed.get(path, SourceFile(path=path)))
            except NotFound:
                self._problems.append(f"The package lacks {path}, which its manifest lists.")
                continue
            digests.append((digest, parts))
            covered.update(part.name for part in parts)
            if covered[parts[0].name] > _MAX_DIGESTS_OF_A_FILE:  # Each is one more reading of it.
                raise TooLarge(
                    f"{manifest.name} has more than {_MAX_DIGESTS_OF_A_FILE} digests for {path}."
                )
        for path in [PurePosixPath(name).name, *self._listed]:
            found = self.files.find(path, name) or self.files.find(f"{path}.000000000", name)
            if found and found.name not in covered:
                self._warnings.append(f"The manifest has no digest for {path}.")
        return digests


def capacity_of(disk: SourceDisk, image: Image) -> int:
    """What was shown before the copy is also the limit of what is written."""
    if disk.capacity_bytes and image.capacity > disk.capacity_bytes + MIB:
        raise Unsupported(
            f"{image.member.name} holds a disk of {image.capacity:,} bytes, and the descriptor "
            f"declares only {disk.capacity_bytes:,}."
        )
    return max(disk.capacity_bytes or 0, image.capacity)


def survey_upload(source: PackageSource, sent: SentDescriptor | None) -> PackageSurvey:
    """What can be told before the files are sent."""
    names = [each.name for each in source.files]
    if source.path not in names:
        raise Invalid("`source.path` must be one of `source.files`, or on `source.datastore_id`.")
    if not 0 < sum(each.size_bytes for each in source.files) <= MAX_IMAGE_BYTES:
        raise Invalid("An upload holds from 1 byte to 2 TiB. Import more from a datastore.")
    if sent is None:
        descriptor = _bare_disk(source)
    else:
        content = sent.data
        if content.startswith(_GZIP_MAGIC):
            content = next(_gunzip(iter([content]), sent.name))
        descriptor = read_descriptor(content, sent.name, source.configuration)
    problems = _signs_of_use(descriptor, names)
    if _suffix(source.path) in reading.SUFFIXES:
        files = Files(Member(each, Path(), 0) for each in names)
        problems += [
            f"The package lacks {disk.file.path}."
            for vm in descriptor.vms
            for disk in vm.disks
            if disk.file and not disk.file.chunk_bytes and not files.find(disk.file.path)
        ]
    return PackageSurvey(descriptor=descriptor, problems=problems)


def _bare_disk(source: PackageSource) -> Descriptor:
    path = PurePosixPath(source.path)
    if not (format := source.format or disks.SUFFIXES.get(_suffix(source.path))):
        raise Invalid(
            f"{path.name} ends in none of .ova, .ovf, .vmx, .vmdk, .vhdx, .qcow2, .raw and .img. "
            "If it is a disk, give its format."
        )
    if source.configuration is not None:
        raise Invalid("A bare disk has no deployment configurations.")
    vm = SourceVm(
        id=path.stem,
        name=path.stem,
        vcpus=1,
        memory_mib=1024,
        firmware="bios",
        disks=[SourceDisk(capacity_bytes=None, file=SourceFile(path=path.name), format=format)],
        nics=[SourceNic(network=DEFAULT_NETWORK)],
        lost=["A bare disk does not say what CPUs, memory or firmware it needs. Check them."],
    )
    return Descriptor(kind="disk", vms=[vm])


def _signs_of_use(descriptor: Descriptor, names: list[str]) -> list[str]:
    """VMware keeps these beside a VM while it runs."""
    vmware = descriptor.kind == "vmx" or (
        descriptor.kind == "disk" and descriptor.vms[0].disks[0].format == "vmdk"
    )
    return [
        f"The source seems to be running: its folder holds {name}. Shut it down first. "
        "If it is off, that was left by a crash, and can be removed."
        for name in sorted(filter(_IN_USE.fullmatch, names))[: int(vmware)]
    ]


def _descriptor_in(files: Files, archive: str) -> Member:
    found = _named(files, ".ovf") or _named(files, *reading.SUFFIXES)
    if len(found) != 1:
        raise Invalid(f"{archive} holds {len(found)} .ovf descriptors, and must hold one.")
    return files.get(found[0])


def _named(files: Files, *suffixes: str) -> list[str]:
    """macOS's tar adds a `._` twin of each file."""
    return [n for n in files.names() if _suffix(n) in suffixes and "/._" not in f"/{n}"]


def _suffix(name: str) -> str:
    return PurePosixPath(name).suffix.lower()


def _is_gzipped(file: SourceFile, first: Member) -> bool:
    declared = file.gzipped or _suffix(file.path) == ".gz"
    return declared and first.read(0, 2) == _GZIP_MAGIC


def _gunzip(chunks: Iterator[bytes], name: str) -> Iterator[bytes]:
    """A piece ends with its chunk, or once it is longer than a descriptor may be."""
    stream = zlib.decompressobj(_GZIP)
    try:
        for chunk in chunks:
            piece = bytearray()
            # zlib copies all that follows a stream, and parallel compressors write thousands.
            for at in range(0, len(chunk), _FEED_BYTES):
                rest = chunk[at : at + _FEED_BYTES]
                while rest:
                    if stream.eof:
                        stream = zlib.decompressobj(_GZIP)
                    piece += stream.decompress(rest, MIB)
                    rest = stream.unused_data if stream.eof else stream.unconsumed_tail
                    if len(piece) > MAX_DESCRIPTOR_BYTES:
                        yield bytes(piece)
                        piece.clear()
            yield bytes(piece)
    except zlib.error as error:
        raise Invalid(f"{name} cannot be unpacked: {error}.") from None
    if not stream.eof:
        raise Invalid(f"{name} cannot be unpacked: it is cut short.")
