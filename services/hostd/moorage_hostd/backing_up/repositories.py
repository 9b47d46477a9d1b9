"""Gives an order to a worker, and follows it. A repository's key lives only in these calls."""

import asyncio
import hashlib
import socket
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeVar

import msgspec

from moorage_core.api.operation import Deadline
from moorage_core.contracts.restore_points import RepositoryAccess, S3Bucket
from moorage_core.errors import (
    Failed,
    Invalid,
    NotFound,
    Timeout,
    Unavailable,
    Unsupported,
    error_from_code,
)
from moorage_hostd.datastores import Datastores
from moorage_hostd.repository import orders

T = TypeVar("T")
Report = Callable[[int, str], None]

_SILENCE_S = 300
# What restic may hold in its buffers, and send before it reads again.
_BUFFERED_KIB = 128 * 1024
_Line = orders.Step | orders.Result | orders.Failure


@dataclass(frozen=True)
class Repository:
    datastores: Datastores
    access: RepositoryAccess
    limit_kib_s: int | None = None

    def __post_init__(self) -> None:
        if (self.access.s3 is None) == (self.access.datastore_id is None):
            raise Invalid("A repository lies on a datastore or in an S3 bucket. Give one of them.")

    @property
    def key(self) -> str:
        """It tells places apart, and is no secret."""
        access, s3 = self.access, self.access.s3
        place = (s3.endpoint, s3.bucket, s3.prefix) if s3 else (access.datastore_id, access.folder)
        return hashlib.sha256(msgspec.json.encode(place)).hexdigest()[:16]

    async def do(
        self,
        work: orders.Work,
        result: type[T],
        disks: Sequence[socket.socket] = (),
        report: Report = lambda *_: None,
    ) -> T:
        """Cancelling it ends the worker."""
        place = self.access.s3 or await self._folder(isinstance(work, orders.Open) and work.create)
        order = orders.Order(
            self.datastores.host_id, place, self.access.password, self.limit_kib_s, work
        )
        patience_s = self._patience_s(work)
        try:
            with socket.socket(socket.AF_UNIX) as worker:
                worker.setblocking(False)
                worker.connect(str(orders.SOCKET))
                socket.send_fds(worker, [b"\n"], [each.fileno() for each in disks])
                reader, writer = await asyncio.open_unix_connection(
                    sock=worker.dup(), limit=orders.MAX_LINE_BYTES
                )
            try:
                writer.write(msgspec.json.encode(order) + b"\n")
                while line := await asyncio.wait_for(reader.readline(), patience_s):
                    match msgspec.json.decode(line, type=_Line):
                        case orders.Step(percent, message):
                            report(percent, message)
                        case orders.Result(value):
                            return msgspec.convert(value, result)
                        case orders.Failure(code, detail):
                            raise error_from_code(code, detail)
            finally:
                writer.transport.abort()
        except TimeoutError:
            where = f"{place.endpoint}" if isinstance(place, S3Bucket) else place
            raise Timeout(
                f"The repository at {where} made no progress for {patience_s:.0f} s."
            ) from None
        except (OSError, ValueError, msgspec.DecodeError) as error:
            raise Unavailable(f"The backup worker is not answering: {error}.") from None
        raise Failed("The backup worker ended unexpectedly. The host's journal may say why.")

    def _patience_s(self, work: orders.Work) -> float:
        if isinstance(work, orders.Forget | orders.Check):
            return Deadline.TRANSFER.value
        held_back_s = _BUFFERED_KIB / self.limit_kib_s if self.limit_kib_s else 0
        return _SILENCE_S * self.datastores.deadline_scale + held_back_s

    async def _folder(self, create: bool) -> str:
        assert self.access.datastore_id
        datastore = self.datastores.get(self.access.datastore_id)
        if datastore.attachment.is_pooled:
            raise Unsupported("An HCI datastore holds no repository. Use another datastore, or S3.")
        await datastore.require_ready()
        folder = datastore.layout.root / "backups" / self.access.folder

        def find() -> None:
            datastore.layout.confirm()
            if folder.resolve() != folder:
                raise Failed(f"{folder} lies behind a link.")
            if create:
                folder.mkdir(parents=True, exist_ok=True)
            if not folder.is_dir():
                raise NotFound(f"There is no backup repository at {folder}.")

        await datastore.files.run(find)
        return str(folder)
