"""Keeps a running VM's qcow2 disks readable as they were at one instant, while it goes on writing.

    device ── filter ── the disk              The filter copies what is about to be overwritten
                ├────── aside, a bounded file   to `aside`, and `view` shows the two together.
              view ── NBD

libvirt's own backup job builds the same, but fails the guest's write when that copy fails, and
keeps the VM from migrating. Here such a failure breaks only the view. These calls block.
"""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import msgspec

from moorage_core.errors import Failed
from moorage_hostd.disk_points import ask_qemu
from moorage_hostd.hypervisor import Domain
from moorage_hostd.marks import drives_of

CHANGES = "moorage-changes"
_VIEW, _FILTER, _ASIDE = "view-", "filter-", "aside-"
_LONGEST_COPY_S = 5


@dataclass(frozen=True)
class OpenDisk:
    """`aside` is an empty qcow2 file as long as `room_bytes`. `since` is the last backup's mark."""

    name: str
    device: str
    node: str
    aside: Path
    room_bytes: int
    since: str | None


class _Bitmap(msgspec.Struct):
    name: str = ""


class _Named(msgspec.Struct, rename="kebab"):
    node_name: str
    dirty_bitmaps: list[_Bitmap] = []


def prepare(domain: Domain, disk: OpenDisk) -> None:
    # Uncached, or a failed write could be reported late, and read back as something else.
    file = {"driver": "file", "filename": str(disk.aside), "cache": {"direct": True}}
    bounded = {"driver": "raw", "size": disk.room_bytes, "file": file}
    _add(domain, _ASIDE + disk.node, "qcow2", {"file": bounded, "backing": None})
    how = {"on-cbw-error": "break-snapshot", "cbw-timeout": _LONGEST_COPY_S, "discard": "unmap"}
    between = {"file": disk.node, "target": _ASIDE + disk.node}
    _add(domain, _FILTER + disk.node, "copy-before-write", between | how)


def begin(domain: Domain, disk: OpenDisk) -> None:
    """This is the instant. The new mark must be there already."""
    _attach(domain, disk.device, _FILTER + disk.node)


def export(domain: Domain, disks: list[OpenDisk], socket: Path) -> None:
    ask_qemu(domain, "nbd-server-start", {"addr": {"type": "unix", "data": {"path": str(socket)}}})
    for disk in disks:
        view, changes = _VIEW + disk.node, {"node": disk.node, "name": CHANGES}
        _add(domain, view, "snapshot-access", {"file": _FILTER + disk.node})
        if disk.since:  # A copy, since the mark must go on recording until this backup is safe.
            ask_qemu(domain, "block-dirty-bitmap-add", changes | {"disabled": True})
            merged = {"node": disk.node, "target": CHANGES, "bitmaps": [disk.since]}
            ask_qemu(domain, "block-dirty-bitmap-merge", merged)
        what = {"type": "nbd", "id": view, "node-name": view, "name": disk.name}
        ask_qemu(domain, "block-export-add", what | {"bitmaps": [changes] if disk.since else []})


def end(domain: Domain) -> None:
    """Takes down whatever QEMU has of all that."""
    if not domain.isActive():
        return
    with suppress(Failed):  # It was not running.
        ask_qemu(domain, "nbd-server-stop", {})
    answer = ask_qemu(domain, "query-named-block-nodes", {"flat": True})
    nodes = msgspec.convert(answer, list[_Named])

    def delete(kind: str) -> None:
        for node in nodes:
            if node.node_name.startswith(kind):
                ask_qemu(domain, "blockdev-del", {"node-name": node.node_name})

    delete(_VIEW)
    for device, top in drives_of(domain):
        if top.node_name.startswith(_FILTER):
            _attach(domain, device, top.node_name.removeprefix(_FILTER))
    delete(_FILTER)
    delete(_ASIDE)
    for node in nodes:
        if any(each.name == CHANGES for each in node.dirty_bitmaps):
            ask_qemu(domain, "block-dirty-bitmap-remove", {"node": node.node_name, "name": CHANGES})


def _add(domain: Domain, name: str, driver: str, options: dict[str, object]) -> None:
    ask_qemu(domain, "blockdev-add", {"driver": driver, "node-name": name} | options)


def _attach(domain: Domain, device: str, node: str) -> None:
    ask_qemu(domain, "qom-set", {"path": device, "property": "drive", "value": node})
