"""What kind of locks a mount has, from the kernel's own account of it."""

import fcntl
import os
import re
import struct
from pathlib import Path

from moorage_core.contracts.leases import Locking

_SHARED, _EXCLUSIVE = (
    struct.pack("hhqqi4x", kind, os.SEEK_SET, 0, 0, 0) for kind in (fcntl.F_RDLCK, fcntl.F_WRLCK)
)
_RECOVERY = Path("/sys/module/nfs/parameters/recover_lost_locks")


def locking_at(folder: Path) -> tuple[Locking, int]:
    # With this on, a client takes a lost lock again, and its old writes go through.
    recovers = _RECOVERY.exists() and _RECOVERY.read_text().strip() == "Y"
    stats = Path("/proc/self/mountstats").read_text(errors="surrogateescape")
    return locking_in(stats, folder, recovers)


def locking_in(mountstats: str, folder: Path, recovers_lost_locks: bool) -> tuple[Locking, int]:
    mounts = re.findall(
        r"^device \S+ mounted on (\S+) with fstype (.*(?:\n\t.*)*)", mountstats, re.M
    )
    above = {place: rest for place, rest in mounts if folder.is_relative_to(_unescaped(place))}
    about = above[max(above, key=len)] if above else ""
    version = re.search(r"\bvers=([\d.]+)", about)
    if not about.startswith("nfs") or not version or re.search("local_lock=(all|posix)", about):
        return "none", 0
    if version[1] == "3":
        return "permanent", 0
    # The server chooses it. Linux's default is 90 s.
    lease = re.search(r"lease_time=(\d+)", about)
    expires = version[1] != "4.0" and not recovers_lost_locks
    return "unproven" if expires else "none", int(lease[1]) if lease else 0


def lock(descriptor: int) -> None:
    """Shared, so that a host can take a new one before it drops the old."""
    fcntl.fcntl(descriptor, fcntl.F_OFD_SETLK, _SHARED)


def is_locked(path: Path) -> bool:
    """A Linux server keeps a lapsed client's locks until one is contested, as this test does."""
    descriptor = os.open(path, os.O_RDWR | os.O_NOFOLLOW | os.O_NONBLOCK)
    try:
        found = fcntl.fcntl(descriptor, fcntl.F_OFD_GETLK, _EXCLUSIVE)
    finally:
        os.close(descriptor)
    return bool(struct.unpack_from("h", found)[0] != fcntl.F_UNLCK)


def _unescaped(place: str) -> str:
    return re.sub(r"\\([0-7]{3})", lambda octal: chr(int(octal[1], 8)), place)
