"""State on disk: written atomically, and marked with its format."""

import os
import secrets
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, TypeVar

import msgspec

from moorage_core.errors import Failed, TooLarge

T = TypeVar("T")
MAX_STATE_BYTES = 4 * 1024 * 1024


def sync_path(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def write_atomically(path: Path, data: bytes, *, mode: int = 0o600, replace: bool = True) -> None:
    """Readers see the old content or the new, even after a power cut.

    Without `replace`, only the first writer succeeds; the others get `FileExistsError`.
    """
    draft = path.with_name(f".{path.name}.{secrets.token_hex(6)}")
    try:
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        if replace:
            draft.replace(path)
        else:
            path.hardlink_to(draft)
    finally:
        draft.unlink(missing_ok=True)
    sync_path(path.parent)


class _Envelope(msgspec.Struct):
    format: int
    data: Any


@dataclass(frozen=True)
class StateFile(Generic[T]):
    """`upgrades[n]` turns the data of format n + 1 into that of format n + 2."""

    path: Path
    kind: type[T]
    upgrades: Sequence[Callable[[Any], Any]] = ()
    mode: int = 0o600

    @property
    def format(self) -> int:
        return len(self.upgrades) + 1

    def read(self) -> T | None:
        try:
            with self.path.open("rb") as file:
                stored = msgspec.json.decode(file.read(MAX_STATE_BYTES), type=_Envelope)
            if not 1 <= stored.format <= self.format:
                raise Failed(
                    f"{self.path} has format {stored.format}, and this release of Moorage "
                    f"reads formats up to {self.format}."
                )
            data = stored.data
            for upgrade in self.upgrades[stored.format - 1 :]:
                data = upgrade(data)
            return msgspec.convert(data, self.kind)
        except FileNotFoundError:
            return None
        except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
            raise Failed(f"{self.path} is damaged: {error}.") from None

    def remove(self) -> None:
        self.path.unlink(missing_ok=True)
        sync_path(self.path.parent)

    def write(self, value: T, *, replace: bool = True) -> None:
        data = msgspec.json.format(msgspec.json.encode(_Envelope(self.format, value))) + b"\n"
        if len(data) > MAX_STATE_BYTES:  # It could never be read again.
            raise TooLarge(f"{self.path} would be larger than 4 MiB, the limit for a state file.")
        write_atomically(self.path, data, mode=self.mode, replace=replace)
