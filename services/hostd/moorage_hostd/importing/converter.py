"""Runs qemu-img once, inside moorage-convert@.service, on the files that hostd hands over.

Standard input is hostd's connection. Each message is either a batch of open files or, last, the
arguments. qemu-img's output goes back, and then a NUL with its exit status.
"""

import ctypes
import fcntl
import json
import os
import socket
import stat
import struct
import subprocess
import sys
import threading
import time
from contextlib import suppress

FIRST_FILE = 4096
"""The files get the numbers from here on. The first is the one that is written."""
FILES_AT_ONCE = 250
_MAX_MESSAGE = 256 * 1024
_FLUSH_INTERVAL_S = 0.2
# From linux/landlock.h, with x86-64's numbers of its system calls.
_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF, _PATH_BENEATH = 444, 445, 446, 1
_WRITING = 1 << 1 | 1 << 14


def main() -> None:
    hostd = socket.socket(fileno=0)
    files: list[int] = []
    while True:
        message, received, _, _ = socket.recv_fds(hostd, _MAX_MESSAGE, FILES_AT_ONCE)
        if not received:
            break
        for each in received:
            files.append(fcntl.fcntl(each, fcntl.F_DUPFD, FIRST_FILE + len(files)))
            os.close(each)
    if not message:
        return
    output = files[0] if stat.S_ISREG(os.fstat(files[0]).st_mode) else None
    _forbid_writing_but_to(output)
    command = ["/usr/bin/qemu-img", *json.loads(message)]
    process = subprocess.Popen(command, stdout=0, stderr=0, pass_fds=files)
    threading.Thread(target=_stop_when_left, args=(hostd, process), daemon=True).start()
    if output:
        threading.Thread(target=_keep_flushing, args=(output,), daemon=True).start()
    with suppress(ConnectionError):
        hostd.send(b"\0%d" % process.wait())


def _forbid_writing_but_to(output: int | None) -> None:
    """qemu-img opens each file anew by /proc/self/fd, where it could ask to write a source too."""
    call = ctypes.CDLL(None, use_errno=True).syscall
    rules = call(_CREATE_RULESET, struct.pack("Q", _WRITING), ctypes.c_size_t(8), 0)
    if rules < 0:  # Appliances have Landlock. A lab's containers have their machine's kernel.
        print("This kernel has no Landlock to keep sources read-only.", file=sys.stderr)
        return
    # QEMU tries its kind of lock on /dev/null.
    writable = filter(None, (output, os.open(os.devnull, os.O_PATH)))
    allowed = (struct.pack("=Qi", _WRITING, each) for each in writable)
    failed = any(call(_ADD_RULE, rules, _PATH_BENEATH, each, 0) for each in allowed)
    if failed or call(_RESTRICT_SELF, rules, 0):
        raise OSError(ctypes.get_errno(), "Landlock refused the rules")


def _stop_when_left(hostd: socket.socket, process: "subprocess.Popen[bytes]") -> None:
    with suppress(ConnectionError):
        hostd.recv(1)
    process.kill()


def _keep_flushing(output: int) -> None:
    """So that little is left to wait for at the end. An error is met again by the last flush."""
    while True:
        time.sleep(_FLUSH_INTERVAL_S)
        os.fdatasync(output)


if __name__ == "__main__":
    main()
