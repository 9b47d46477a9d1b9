"""The digests that a package gives for its files."""

import codecs
import hashlib
import re
from collections.abc import Iterator
from dataclasses import dataclass

from moorage_core.contracts.common import MIB
from moorage_core.contracts.imports import MAX_MEMBERS
from moorage_core.errors import Invalid, TooLarge
from moorage_core.packages.files import Member

MAX_MANIFEST_BYTES = MIB
_LINE = re.compile(r"([\w-]+)\s*\((.+)\)\s*=\s*([0-9A-Fa-f]+)")
_MAX_LINE = 2048
_ALGORITHMS = ("sha1", "sha224", "sha256", "sha384", "sha512")


@dataclass(frozen=True)
class Digest:
    name: str
    algorithm: str
    value: str


def read_manifest(member: Member) -> list[Digest]:
    if member.size > MAX_MANIFEST_BYTES:
        raise TooLarge(f"{member.name} is larger than 1 MiB, the limit for a manifest.")
    content = member.read(0, member.size)
    wide = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    digests: dict[tuple[str, str], Digest] = {}
    lines = content.decode("utf-16" if wide else "utf-8-sig", errors="replace").splitlines()
    for number, line in enumerate((each.strip(" \t\0") for each in lines), 1):
        if not line:
            continue
        if len(line) > _MAX_LINE or not (found := _LINE.fullmatch(line)):
            raise Invalid(f"Line {number} of {member.name} is not like `SHA256(file)= digest`.")
        algorithm = re.sub(r"^sha[-_]?(2[-_])?", "sha", found[1].lower())
        if algorithm not in _ALGORITHMS:
            raise Invalid(f"{member.name} uses {found[1]}; SHA-1 and SHA-2 digests are read.")
        digest = Digest(found[2].strip(), algorithm, found[3].lower())
        if digests.setdefault((digest.name, algorithm), digest) != digest:
            raise Invalid(f"{member.name} gives two different digests for {digest.name}.")
    if len(digests) > MAX_MEMBERS:
        raise TooLarge(f"{member.name} has more than {MAX_MEMBERS:,} digests.")
    return list(digests.values())


def verify(digest: Digest, parts: list[Member]) -> Iterator[int]:
    """Goes in steps, and yields the bytes that each has read."""
    hashed = hashlib.new(digest.algorithm)
    for part in parts:
        for chunk in part.chunks():
            hashed.update(chunk)
            yield len(chunk)
    if hashed.hexdigest() != digest.value:
        raise Invalid(
            f"{digest.name} is damaged or was changed: its {digest.algorithm.upper()} digest is "
            "not the one in the manifest."
        )
