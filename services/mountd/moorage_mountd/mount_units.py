"""What systemd is asked to mount, and with which options."""

import re
from dataclasses import dataclass
from pathlib import Path

from moorage_core.contracts.mounts import nfs_source
from moorage_core.contracts.storage import NfsExport
from moorage_core.errors import Invalid

# With nofail, no target of the boot waits for the mount.
_ALWAYS = "nofail,nosuid,nodev,noexec"
# systemd expands these in mount's arguments, or takes them for the syntax of a unit file.
_NOT_TEXT = re.compile(r"\$[${]|[\s\\]$")


@dataclass(frozen=True)
class MountUnit:
    """`description` holds no text of a user's. `needs` are units that must run first."""

    description: str
    what: str
    type: str
    options: str
    patience_s: int
    needs: tuple[str, ...] = ()


def unit_name(place: Path) -> str:
    """Of a mount point's characters, systemd escapes only the hyphens."""
    return "-".join(part.replace("-", r"\x2d") for part in place.parts[1:]) + ".mount"


def for_export(nfs: NfsExport) -> MountUnit:
    source = nfs_source(nfs)
    if ":" in nfs.server and not source.startswith("["):
        raise Invalid(f"{nfs.server} is neither a host name nor an IP address. Give no port.")
    if _NOT_TEXT.search(source):
        raise Invalid("An export's path cannot hold $$ or ${, or end in a space or a backslash.")
    return MountUnit(
        description=f"Moorage datastore by NFS {nfs.version}",
        what=source,
        type="nfs",
        # A soft mount would fail a guest's writes whenever the server is slow. So would the
        # forced unmount of another export of the same file system, if the two shared a cache.
        # A cached absence would hide another host's new image or lease for up to a minute.
        # A hard mount may send a write after its process was killed, which the leases allow for.
        options=f"{_ALWAYS},vers={nfs.version},hard,nosharecache,retry=0,lookupcache=positive",
        patience_s=30,
        # QEMU's locks keep a second host off a disk, and NFS 3 has none without statd.
        needs=("rpc-statd.service",) if nfs.version == "3" else (),
    )


def for_disk(node: Path) -> MountUnit:
    return MountUnit(
        description="Moorage datastore on a disk",
        what=str(node),
        type="ext4",
        options=f"{_ALWAYS},noatime,errors=remount-ro",
        # After a power cut, ext4 first watches for signs of another host.
        patience_s=120,
    )
