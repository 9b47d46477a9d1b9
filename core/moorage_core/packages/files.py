"""The files of a package, in a folder, an archive or an upload. No name leads out of them."""

import os
import posixpath
import stat
import tarfile
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from io import FileIO
from itertools import islice
from pathlib import Path
from urllib.parse import unquote

from moorage_core.contracts.common import MIB
from moorage_core.contracts.imports import MAX_MEMBERS
from moorage_core.descriptors.values import check_name, quoted
from moorage_core.errors import Conflict, Invalid, NotFound, TooLarge

_CHUNK_BYTES = 4 * MIB
_MAX_IN_A_FOLDER = 100_000
_MAX_HEADER_BYTES = 8 * MIB
_MAX_PAX_FIELDS = 64
_MAX_SHARED_CHARACTERS = 4096
_MAX_LOOKUPS, _MAX_TEXT = 65_536, 8 * MIB
# More in a row than any language needs, by Unicode's Annex 15.
_TOO_MANY_MARKS = "M" * 31
_PACKED = {b"\x1f\x8b": "gzip", b"\xfd7zXZ": "xz", b"PK\x03\x04": "zip"}


@dataclass(frozen=True)
class Member:
    """`size` bytes of the file at `path`. `stamp` shows if someone else writes to that."""

    name: str
    path: Path
    size: int
    offset: int = 0
    stamp: tuple[int, int] | None = None

    @classmethod
    def at(cls, path: Path, name: str) -> "Member":
        found = path.lstat()
        if not stat.S_ISREG(found.st_mode):
            raise Invalid(f"{name} is a link, or otherwise not a plain file.")
        return cls(name, path, found.st_size, 0, (found.st_size, found.st_mtime_ns))

    def open(self) -> int:
        descriptor = os.open(self.path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
        now = os.fstat(descriptor)
        if self.stamp not in (None, (now.st_size, now.st_mtime_ns)):
            os.close(descriptor)
            raise Conflict(f"{self.name} changed while it was being read. Is its VM running?")
        return descriptor

    def read(self, start: int, count: int) -> bytes:
        with FileIO(self.open()) as file:
            if start >= self.size:
                return b""
            return os.pread(file.fileno(), min(count, self.size - start), self.offset + start)

    def chunks(self) -> Iterator[bytes]:
        """Holds nothing open between them."""
        return (self.read(at, _CHUNK_BYTES) for at in range(0, self.size, _CHUNK_BYTES))


class Files:
    """`used` are those that have been asked for."""

    def __init__(self, members: Iterable[Member] = ()) -> None:
        self.used: dict[str, Member] = {}
        self._lookups = self._text = 0
        self._members: dict[str, Member] = {}
        for member in members:
            if self._members.setdefault(inside(member.name), member) is not member:
                raise Invalid(f"The package holds {member.name} twice.")
        self._spellings = _Spellings(self._members)

    def names(self) -> list[str]:
        return list(self._members)

    def find(self, name: str, beside: str = "") -> Member | None:
        path = inside(name, beside)
        self._lookups += 1
        if self._lookups > _MAX_LOOKUPS:
            raise TooLarge(f"The package refers to its files more than {_MAX_LOOKUPS:,} times.")
        self.count_text(len(name) + len(beside))
        if member := self._find(path):
            self.used[member.name] = member
        return member

    def count_text(self, length: int) -> None:
        """Disks can share a parent or chunks, which are then gone through for each of them."""
        self._text += length
        if self._text > _MAX_TEXT:
            raise TooLarge(
                "The package has more than 8 MiB of file names and VMDK descriptors, "
                "counting each as often as it is used."
            )

    def get(self, name: str, beside: str = "") -> Member:
        if member := self.find(name, beside):
            return member
        raise NotFound(f"The package lacks {name}.")

    def _find(self, name: str) -> Member | None:
        return self._members.get(self._spellings.of(name))


class Folder(Files):
    """`root` must lie behind no link."""

    def __init__(self, root: Path) -> None:
        super().__init__()
        self._root = root
        self._listed: dict[Path, _Spellings] = {}

    def names(self) -> list[str]:
        return list(self._listing(self._root).names)

    def _find(self, name: str) -> Member | None:
        path = self._root
        for part in name.split("/"):
            if not path.is_dir() or not (spelt := self._listing(path).of(part)):
                return None
            path /= spelt
            if path.is_symlink():
                raise Invalid(f"{name} is a link or lies behind one, and links are not followed.")
        return Member.at(path, path.relative_to(self._root).as_posix())

    def _listing(self, folder: Path) -> "_Spellings":
        if folder not in self._listed:
            with os.scandir(folder) as entries:
                names = [each.name for each in islice(entries, _MAX_IN_A_FOLDER + 1)]
            if len(names) > _MAX_IN_A_FOLDER:
                raise TooLarge("The package's folder has more than 100,000 entries.")
            self._listed[folder] = _Spellings(names)
        return self._listed[folder]


class _Spellings:
    """Windows and macOS mind neither case nor composition, and some exporters escape names."""

    def __init__(self, names: Iterable[str]) -> None:
        self.names = set(names)
        self._alike: dict[str, list[str]] = {}
        for name in sorted(self.names):
            self._alike.setdefault(self._plain(name), []).append(name)

    def of(self, name: str) -> str:
        """Empty if there is none."""
        first, *others = [name] if name in self.names else self._alike.get(self._plain(name), [""])
        if others:
            raise Invalid(f"{name} could be either {first} or {others[0]}.")
        return first

    @staticmethod
    def _plain(name: str) -> str:
        name = unquote(name)
        # Normalizing sorts each run of marks, in quadratic time.
        if name.isascii() or _TOO_MANY_MARKS in "".join(map(unicodedata.category, name))[::2]:
            return name.casefold()
        return unicodedata.normalize("NFC", name).casefold()


def inside(name: str, beside: str = "") -> str:
    """The plain form of a name that is relative to the file `beside`."""
    check_name(name)
    relative = name.replace("\\", "/")
    if relative.startswith("/") or relative[1:3] == ":/" or ".." in relative.split("/"):
        raise Invalid(f"{beside or 'The package'} names {name}, which is outside the package.")
    return posixpath.normpath(posixpath.join(posixpath.dirname(beside), relative))


class _Headers(FileIO):
    """tarfile would read, and keep, extended headers of any size and number."""

    def __init__(self, descriptor: int) -> None:
        super().__init__(descriptor)
        self._room = _MAX_HEADER_BYTES
        self.shared: dict[str, str] = {}
        """The fields of global headers, which tarfile copies for each header that follows."""

    def read(self, size: int | None = -1, /) -> bytes:
        if size is None or not 0 <= size <= min(MIB, self._room):
            raise TooLarge("The archive has a header of more than 1 MiB, or 8 MiB of them in all.")
        if len(self.shared) > _MAX_PAX_FIELDS:
            raise TooLarge(f"The archive has more than {_MAX_PAX_FIELDS} extended headers.")
        if sum(len(key) + len(text) for key, text in self.shared.items()) > _MAX_SHARED_CHARACTERS:
            raise TooLarge("The archive has a global header of more than 4,096 characters.")
        self._room -= size
        return super().read(size)


def read_archive(archive: Member) -> Files:
    """Nothing is extracted: each member is read where it lies."""
    head = archive.read(0, 8)
    for magic, packer in _PACKED.items():
        if head.startswith(magic):
            raise Invalid(f"{archive.name} is packed with {packer} as a whole. Unpack it first.")
    with _Headers(archive.open()) as file:
        file.seek(archive.offset)
        try:
            with tarfile.open(
                fileobj=file, mode="r:", errors="replace", pax_headers=file.shared
            ) as tar:
                entries = [_modest(each) for each in islice(tar, MAX_MEMBERS + 1)]
        except (tarfile.TarError, ValueError, IndexError, OverflowError, RecursionError) as error:
            raise Invalid(f"{archive.name} is not a whole tar archive: {error}.") from None
    if len(entries) > MAX_MEMBERS:
        raise TooLarge(f"{archive.name} has more than {MAX_MEMBERS:,} members.")
    return Files(_member(archive, each) for each in entries if not each.isdir())


def _modest(entry: tarfile.TarInfo) -> tarfile.TarInfo:
    """tarfile keeps every member's fields and map of holes."""
    if entry.issparse():
        raise Invalid(f"{entry.name} was archived with `tar --sparse`, which an OVA cannot be.")
    if len(entry.pax_headers) > _MAX_PAX_FIELDS:
        raise TooLarge(f"{quoted(entry.name)} has more than {_MAX_PAX_FIELDS} extended headers.")
    return entry


def _member(archive: Member, entry: tarfile.TarInfo) -> Member:
    if not entry.isreg():
        raise Invalid(f"{entry.name} in {archive.name} is a link, or otherwise not a plain file.")
    if not 0 <= entry.size <= archive.offset + archive.size - entry.offset_data:
        raise Invalid(f"{archive.name} ends in the middle of {entry.name}.")
    return Member(inside(entry.name), archive.path, entry.size, entry.offset_data, archive.stamp)
