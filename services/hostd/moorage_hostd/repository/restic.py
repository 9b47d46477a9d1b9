"""Runs restic, and turns what it complains of into a sentence."""

import os
import subprocess
import tempfile
import threading
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

import msgspec

from moorage_core.contracts.common import MIB
from moorage_core.errors import Busy, Failed, Invalid, MoorageError, NotFound, TooLarge
from moorage_hostd.repository.orders import Order

_MAX_OUTPUT_BYTES = 256 * MIB
_NO_REPOSITORY, _LOCKED, _WRONG_PASSWORD = 10, 11, 12
_LOCKING = ("backup", "forget", "prune", "check")
_UNLOCK_S = 30
_TRIES_TO_OPEN = 2


class _Why(msgspec.Struct):
    message: str = ""


class _Complaint(msgspec.Struct):
    message_type: str
    message: str = ""
    error: _Why = msgspec.field(default_factory=_Why)


class Restic:
    def __init__(self, order: Order) -> None:
        self.was_killed = False
        self._environment = {
            "PATH": os.defpath,
            "RESTIC_PASSWORD": order.password,
            # Or every folder would differ from its parent's by the number of the mount.
            "RESTIC_FEATURES": "device-id-for-hardlinks",
        }
        self._options: list[str] = []
        self._process: subprocess.Popen[bytes] | None = None
        self._stopped: MoorageError | None = None
        if order.limit_kib_s:
            self._options += [
                f"--limit-{way}={order.limit_kib_s}" for way in ("upload", "download")
            ]
        if isinstance(place := order.place, str):
            self._where = self._environment["RESTIC_REPOSITORY"] = place
            self._options.append("--no-cache")
            return
        self._where = f"{place.endpoint.rstrip('/')}/{place.bucket}/{place.prefix}".rstrip("/")
        self._options.append("--cleanup-cache")
        self._environment |= {
            "RESTIC_REPOSITORY": f"s3:{self._where}",
            "RESTIC_CACHE_DIR": os.environ["CACHE_DIRECTORY"],
            "AWS_ACCESS_KEY_ID": place.access_key,
            "AWS_SECRET_ACCESS_KEY": place.secret_key,
            "AWS_DEFAULT_REGION": place.region,
        }
        if place.ca_pem:
            authorities = Path(tempfile.mkdtemp(), "authorities.pem")
            authorities.write_text(place.ca_pem)
            self._options.append(f"--cacert={authorities}")

    def stop(self, why: MoorageError) -> None:
        """From any thread. It is killed, since it would save a point with a file left out."""
        self._stopped = self._stopped or why
        if process := self._process:
            process.kill()

    def run(self, *arguments: str, folder: Path = Path("/")) -> bytes:
        """Tries again once the locks that crashes have left are gone."""
        with suppress(Busy):
            return self._output(arguments, folder)
        self.unlock()
        return self._output(arguments, folder)

    def unlock(self) -> None:
        """Only stale locks go: those of this host's dead processes, and any after 30 minutes."""
        with suppress(subprocess.TimeoutExpired):
            command = ["restic", *self._options, "unlock"]
            subprocess.run(command, env=self._environment, capture_output=True, timeout=_UNLOCK_S)

    @contextmanager
    def running(self, *arguments: str, folder: Path = Path("/")) -> Iterator[IO[bytes]]:
        # `env` enters the folder, since this process may be the one that serves it.
        command = ["setpriv", "--pdeathsig=KILL", "env", "-C", str(folder), "restic"]
        said: deque[str] = deque(maxlen=4)
        with subprocess.Popen(
            [*command, *self._options, *arguments],
            env=self._environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
        ) as process:
            assert process.stdout
            self._process = process
            if self._stopped:
                process.kill()
            listener = threading.Thread(target=self._listen, args=(process.stderr, said))
            listener.start()
            try:
                yield process.stdout
                process.stdout.read(MIB)
            except BaseException:
                process.kill()
                raise
            finally:
                process.stdout.close()
                listener.join()
        if process.returncode:
            self.was_killed |= process.returncode < 0 and arguments[0] in _LOCKING
            why, self._stopped = self._stopped, None
            raise why or self._failure(process.returncode, said)

    def _output(self, arguments: tuple[str, ...], folder: Path) -> bytes:
        with self.running(*arguments, folder=folder) as output:
            if len(data := output.read(_MAX_OUTPUT_BYTES + 1)) > _MAX_OUTPUT_BYTES:
                raise TooLarge("The repository holds more restore points than can be listed.")
        return data

    def _listen(self, errors: IO[bytes], said: deque[str]) -> None:
        tries = 0
        while line := errors.readline(4096).decode(errors="replace"):
            with suppress(msgspec.DecodeError):
                complaint = msgspec.json.decode(line, type=_Complaint)
                line = complaint.message or complaint.error.message
                if complaint.message_type == "error":
                    self.stop(Failed(f"restic reported: {_plain(line)}."))
            # It would try for a quarter of an hour.
            tries += "<config/" in line and "retrying" in line
            if tries >= _TRIES_TO_OPEN:
                cause = _plain(line.split(": ", 1)[-1])
                self.stop(Failed(f"The repository at {self._where} cannot be reached: {cause}."))
            if line.strip():
                said.append(line)

    def _failure(self, status: int, said: deque[str]) -> MoorageError:
        if status == _NO_REPOSITORY:
            return NotFound(f"There is no backup repository at {self._where}.")
        if status == _WRONG_PASSWORD:
            return Invalid(f"That is not the key of the repository at {self._where}.")
        if status == _LOCKED:
            return Busy(
                f"Another job has locked the repository at {self._where}. "
                "The lock of a host that went down lapses in 30 minutes."
            )
        if any("no space left" in line or "quota exceeded" in line for line in said):
            return Failed(f"The repository at {self._where} is full.")
        return Failed(f"restic reported: {_plain(said[-1]) if said else f'status {status}'}.")


def _plain(text: str) -> str:
    return " ".join(text.replace("Fatal: ", "").split()).rstrip(".")[:600]
