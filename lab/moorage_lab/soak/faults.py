"""Does a fault to a lab, and mends it."""

import shutil
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import cast

from moorage_core.errors import MoorageError
from moorage_lab import images, linux, tools
from moorage_lab.bench.machine import run_in, wait_until_none
from moorage_lab.lab import Lab
from moorage_lab.process import Say
from moorage_lab.soak.schedule import Fault
from moorage_lab.state import Link

_SHARED_MIB = 2048
_FAKETIME = "usr/lib/x86_64-linux-gnu/faketime/libfaketimeMT.so.1"
# Containers share the machine's clock, so only the host's services are shown another.
_PRELOADED = "var/lib/lab-faketime.so"
_SKEW = f"""
file=/run/systemd/system/moorage-.service.d/skew.conf
mkdir -p "${{file%/*}}"
faking="LD_PRELOAD=/{_PRELOADED} FAKETIME=$0 FAKETIME_DONT_FAKE_MONOTONIC=1 NO_FAKE_STAT=1"
printf '[Service]\\nEnvironment=%s\\n' "${{0:+$faking}}" >$file
systemctl daemon-reload
systemctl --no-block try-restart moorage-hostd moorage-leased moorage-bridged
"""
_DOOR_IS_OFF_BY_S = """
import email.utils, http.client, ssl, time
door = http.client.HTTPSConnection("127.0.0.1", timeout=5, context=ssl._create_unverified_context())
door.request("GET", "/healthz")
said = email.utils.parsedate_to_datetime(door.getresponse().headers["Date"])
print(abs(said.timestamp() - time.time()))
"""


class Faults:
    def __init__(self, lab: Lab, say: Say) -> None:
        self._lab = lab
        self._shared = lab.folder / "shared"
        with images.building(lab.home, say) as (cache, _):
            self._faketime = tools.ensure(cache, "faketime", ["libfaketime"]).root / _FAKETIME

    @contextmanager
    def small_shared_folder(self) -> Iterator[None]:
        """So that it can be filled, and the machine's disk cannot. Needs a mount namespace."""
        hosts, aside = list(self._lab.hosts), self._shared.with_name("shared-before")
        self._lab.power_off(*hosts)
        self._shared.rename(aside)
        self._shared.mkdir()
        linux.mount("tmpfs", self._shared, f"size={_SHARED_MIB}m")
        try:
            shutil.copytree(aside, self._shared, dirs_exist_ok=True)
            for source in (aside, *aside.rglob("*")):
                owner = source.stat()
                copy = self._shared / source.relative_to(aside)
                shutil.chown(copy, owner.st_uid, owner.st_gid)
            self._lab.power_on(*hosts)
            yield
        finally:
            linux.unmount(self._shared)

    def lasting(self, fault: Fault) -> AbstractContextManager[None]:
        """Raises if it cannot be done, as when a watchdog has just reset the machine."""
        return {
            "kill": self._kill,
            "power-off": self._power_off,
            "freeze": self._freeze,
            "cut": self._cut,
            "fill": self._fill,
            "skew": self._skew,
        }[fault.kind](fault)

    @contextmanager
    def _kill(self, fault: Fault) -> Iterator[None]:
        run_in(self._lab, fault.machine, "systemctl", "kill", "--signal=KILL", fault.what)
        yield

    @contextmanager
    def _power_off(self, fault: Fault) -> Iterator[None]:
        self._lab.power_off(fault.machine)
        yield
        self._lab.power_on(fault.machine)

    @contextmanager
    def _freeze(self, fault: Fault) -> Iterator[None]:
        self._lab.freeze(fault.machine)
        yield
        self._lab.thaw(fault.machine)

    @contextmanager
    def _cut(self, fault: Fault) -> Iterator[None]:
        self._lab.cut(fault.machine, cast(Link, fault.what))
        yield
        self._lab.heal(fault.machine, cast(Link, fault.what))

    @contextmanager
    def _fill(self, _: Fault) -> Iterator[None]:
        ballast = self._shared / "ballast"
        with suppress(OSError):
            _write_until_full(ballast)
        yield
        ballast.unlink()

    @contextmanager
    def _skew(self, fault: Fault) -> Iterator[None]:
        script = (
            f'cat >/{_PRELOADED}.new && chmod 644 /{_PRELOADED}.new && mv /{_PRELOADED}.new "$0"'
        )
        machine = self._lab.machine(fault.machine)
        machine.exec(["sh", "-c", script, f"/{_PRELOADED}"], self._faketime.read_bytes(), 10)
        try:
            run_in(self._lab, fault.machine, "sh", "-c", _SKEW, fault.what)
            unskewed = partial(self._unskewed, fault.machine)
            wait_until_none(self._lab, unskewed, 15, "The clock was not skewed.")
            yield
        finally:
            with suppress(MoorageError):  # A reset has ended it.
                run_in(self._lab, fault.machine, "sh", "-c", _SKEW, "")

    def _unskewed(self, host: str) -> list[str]:
        """A library that cannot be preloaded is passed over in silence."""
        asked = self._lab.exec(host, ["python3", "-c", _DOOR_IS_OFF_BY_S])
        if asked.returncode:
            return [asked.stderr[-200:]]
        return [] if float(asked.stdout) > 60 else ["bridged gives the right time."]


def _write_until_full(path: Path) -> None:
    with path.open("wb", buffering=0) as file:
        for _ in range(_SHARED_MIB):
            file.write(bytes(2**20))
