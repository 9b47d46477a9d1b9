"""Has a foreign disk converted where there is no network, and no file but those of the job."""

import asyncio
import os
import re
import socket
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path
from typing import Any

import msgspec

from moorage_core.api.operation import Deadline
from moorage_core.errors import Failed, Timeout, Unavailable
from moorage_core.packages.disks import Image, in_sectors
from moorage_core.packages.files import Member
from moorage_hostd.backing_up.serving import served
from moorage_hostd.datastore import Datastore
from moorage_hostd.importing.converter import FILES_AT_ONCE, FIRST_FILE
from moorage_hostd.lanes import Lane
from moorage_hostd.layout import SHARED_MODE
from moorage_hostd.pooled.names import is_pointer
from moorage_hostd.qemu_img import as_name

SOCKET = "/run/moorage-convert"
_PROGRESS = re.compile(rb"\s*\((\d{1,3})\.\d+/100%\)\r?")
_SILENCE_LIMIT_S, _STOP_S = 3600, 10

Given = Member | str
"""A file of the package, or the text of one that is made here."""


async def convert(
    image: Image, source: Lane, target: Datastore, disk: Path, report: Callable[[int], None]
) -> None:
    """Into an empty disk. Zeroes stay holes."""
    given: list[Given] = []
    arguments = ["convert", "-p", "-n", "--target-is-zero", "-f", image.format]
    arguments.append(as_name(layers(image, given)))
    with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as converter:
        converter.settimeout(Deadline.CALL.value)
        try:
            await asyncio.to_thread(converter.connect, SOCKET)
        except OSError as error:
            raise Unavailable(f"The disk converter does not answer: {error.strerror}.") from None

        async def run(format: str, file: dict[str, Any]) -> None:
            for at in range(0, len(given), FILES_AT_ONCE):
                batch = given[at : at + FILES_AT_ONCE]
                await source.run(partial(_hand_over, converter, batch), Deadline.LONG)
            output = ["-O", format, as_name({"driver": format, "file": file})]
            await _follow(converter, arguments + output, image.member.name, report)

        if is_pointer(disk):  # The pool is on the network, so it is reached by way of a socket.
            arguments.append("-W")
            async with served(disk, "") as pool:
                socket.send_fds(converter, [b"f"], [pool.fileno()])
                await run(
                    "raw", {"driver": "nbd", "server": {"type": "fd", "str": str(FIRST_FILE)}}
                )
        else:
            await target.files.run(partial(disk.chmod, SHARED_MODE))
            await target.files.run(partial(_hand_over, converter, [disk]))
            await run("qcow2", _file(FIRST_FILE))


def layers(image: Image, given: list[Given]) -> dict[str, Any]:
    """Spells out every file, so that QEMU follows no name that an image holds."""

    def number(file: Given) -> int:
        given.append(file)
        return FIRST_FILE + len(given)

    def window(member: Member) -> dict[str, Any]:
        return {"driver": "raw", "offset": member.offset, "size": in_sectors(member.size)}

    def whole(member: Member) -> dict[str, Any]:
        file = _file(number(member))
        return file if _is_alone(member) else window(member) | {"file": file}

    if image.format == "raw":
        return {"driver": "raw", "file": whole(image.member)}
    if not image.extents:
        layer: dict[str, Any] = {"driver": image.format, "file": whole(image.member)}
    else:
        lines = [f"CID={image.cid}", f"parentCID={image.parent_cid}", 'createType="vmfs"']
        windows = {}
        for index, each in enumerate(image.extents):
            path = _file(number(each.member))["filename"]
            offset = f" {each.start}" if each.kind == "FLAT" else ""
            lines.append(f'RW {each.sectors} {each.kind} "{path}"{offset}')
            if not _is_alone(each.member):
                windows[f"extents.{index}"] = window(each.member)
        layer = {"driver": "vmdk", "file": _file(number("\n".join([*lines, ""]))), **windows}
    if image.format != "vhdx":
        layer["backing"] = layers(image.parent, given) if image.parent else None
    return layer


def _is_alone(member: Member) -> bool:
    return member.offset == 0 and (member.stamp or (0,))[0] == member.size


def _file(number: int) -> dict[str, Any]:
    return {"driver": "file", "filename": f"/proc/self/fd/{number}"}


def _hand_over(converter: socket.socket, files: list[Given] | list[Path]) -> None:
    with ExitStack() as opened:
        descriptors = []
        for each in files:
            if isinstance(each, Member):
                descriptors.append(each.open())
            elif isinstance(each, Path):
                descriptors.append(os.open(each, os.O_RDWR | os.O_NOFOLLOW))
            else:
                descriptors.append(os.memfd_create("extents"))
                os.write(descriptors[-1], each.encode().ljust(in_sectors(len(each)), b"\0"))
            opened.callback(os.close, descriptors[-1])
        socket.send_fds(converter, [b"f"], descriptors)


async def _follow(
    converter: socket.socket, arguments: list[str], name: str, report: Callable[[int], None]
) -> None:
    loop, said = asyncio.get_running_loop(), b""
    converter.setblocking(False)
    try:
        await loop.sock_sendall(converter, msgspec.json.encode(arguments))
        while output := await asyncio.wait_for(loop.sock_recv(converter, 4096), _SILENCE_LIMIT_S):
            said = (said + _PROGRESS.sub(b"", output))[-1000:]
            if percents := _PROGRESS.findall(output):
                report(min(100, int(percents[-1])))
    except TimeoutError:
        raise Timeout(f"The conversion of {name} made no progress for an hour.") from None
    except OSError as error:
        raise Failed(f"The disk converter stopped: {error.strerror}.") from None
    finally:
        with suppress(OSError):  # Its output is removed only once it has let go of that.
            converter.shutdown(socket.SHUT_WR)
            async with asyncio.timeout(_STOP_S):
                while await loop.sock_recv(converter, 4096):
                    pass
    complaint, _, status = said.decode(errors="replace").rpartition("\0")
    if status != "0":
        reason = " ".join(complaint.rpartition("}': ")[2].replace("qemu-img: ", "").split())
        raise Failed(f"{name} could not be converted: {reason[:300] or 'the converter stopped'}.")
