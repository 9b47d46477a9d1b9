"""Narrows the unit's sandbox to one repository, before anything of that is read.

The namespaces are this process's own, so its mounts need no privilege and end with it.
"""

import ctypes
import os
import socket
from pathlib import Path

from moorage_core.errors import Failed

POINT = Path("/srv/.point")
_HIDDEN = ("/mnt", "/srv", "/var/lib")
_NEW_USERS_MOUNTS_AND_NAME = 0x10000000 | 0x20000 | 0x4000000
_NOSUID_NODEV_NOEXEC, _BIND = 2 | 4 | 8, 4096
_DROP_FROM_BOUNDS, _CAPABILITIES_V3 = 24, 0x20080522
_libc = ctypes.CDLL(None, use_errno=True)


def confine(repository: Path | None, name: str, with_fuse: bool) -> int | None:
    """Returns the kernel's end of the file system at `POINT`.

    restic takes a lock of its own host name for stale once the process is gone. So `name` must be
    one that no other host has.
    """
    user, group, fuse = os.getuid(), os.getgid(), None
    try:
        _check(_libc.unshare(_NEW_USERS_MOUNTS_AND_NAME))
        Path("/proc/self/setgroups").write_text("deny")
        Path("/proc/self/uid_map").write_text(f"{user} {user} 1")
        Path("/proc/self/gid_map").write_text(f"{group} {group} 1")
        socket.sethostname(name)
        kept = os.open(repository or "/", os.O_PATH | os.O_DIRECTORY)
        for folder in _HIDDEN:
            _mount("tmpfs", Path(folder), "tmpfs", _NOSUID_NODEV_NOEXEC, "size=1m")
        if repository:
            _mount(f"/proc/self/fd/{kept}", repository, "", _BIND, "")
        os.close(kept)
        if with_fuse:
            fuse = os.open("/dev/fuse", os.O_RDWR)
            options = f"fd={fuse},rootmode=40000,user_id={user},group_id={group}"
            _mount("point", POINT, "fuse", _NOSUID_NODEV_NOEXEC, options)
        _drop_capabilities()
    except OSError as error:
        raise Failed(f"The backup worker cannot enter its sandbox: {error}.") from None
    return fuse


def _mount(source: str, point: Path, kind: str, flags: int, options: str) -> None:
    point.mkdir(parents=True, exist_ok=True)
    words = source.encode(), bytes(point), kind.encode()
    _check(_libc.mount(*words, ctypes.c_ulong(flags), options.encode()))


def _drop_capabilities() -> None:
    for capability in range(64):
        _libc.prctl(_DROP_FROM_BOUNDS, *map(ctypes.c_ulong, (capability, 0, 0, 0)))
    _check(_libc.capset((ctypes.c_uint32 * 2)(_CAPABILITIES_V3, 0), (ctypes.c_uint32 * 6)()))


def _check(result: int) -> None:
    if result:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
