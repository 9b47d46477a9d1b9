"""A disk that QEMU serves over NBD, as it was at one instant."""

from collections.abc import Iterator
from typing import Any

import nbd

from moorage_core.contracts.common import MIB
from moorage_core.errors import Failed
from moorage_hostd.repository import points
from moorage_hostd.repository.orders import Source

_BLOCK_BYTES = points.SMALLEST_SEGMENT
_BLOCKS_AHEAD, _BLOCKS_KEPT = 4, 16
_STATUS_BYTES = 1024 * MIB
_SILENCE_MS = 120_000
_DIRTY = 1


def connect(descriptor: int, name: str, *contexts: str) -> Any:
    server = nbd.NBD()
    server.set_export_name(name)
    server.set_pread_initialize(False)
    for context in contexts:
        server.add_meta_context(context)
    server.connect_socket(descriptor)
    return server


class Export:
    """`stamps` are those of the new point, and `wanted` the segments that restic will ask for."""

    def __init__(self, descriptor: int, source: Source) -> None:
        self.device, self.size_bytes, self.read_bytes = source.device, source.size_bytes, 0
        dirty = [f"qemu:dirty-bitmap:{source.bitmap}"] if source.bitmap else []
        self._server = connect(descriptor, source.device, nbd.CONTEXT_BASE_ALLOCATION, *dirty)
        if self._server.get_size() != self.size_bytes:
            raise Failed(f"The disk {self.device} has changed its size.")
        data, changes = self._survey(dirty) if source.has_data is None else ([], [])
        has_data = source.has_data or points.touched(self.size_bytes, data)
        if source.stamps is None:
            self.stamps = self.wanted = has_data
        else:
            changed = source.changed or points.touched(self.size_bytes, changes)
            self.stamps = points.next_stamps(source.stamps, changed, has_data)
            self.wanted = bytes(map(min, changed, has_data))
        self._segment_bytes = points.segment_bytes(self.size_bytes)
        self._blocks: dict[int, tuple[int | None, bytearray]] = {}
        self._spare: list[bytearray] = []
        self._asked = bytearray(-(-self.size_bytes // _BLOCK_BYTES))

    def want_all(self) -> None:
        self.wanted = bytes(map(bool, self.stamps))

    def bytes_in(self, flags: bytes) -> int:
        last = points.segment_span(self.size_bytes, len(flags) - 1)[1] if flags[-1] else 0
        return (len(flags) - 1 - flags[:-1].count(0)) * self._segment_bytes + last

    def read(self, offset: int, length: int) -> memoryview:
        """It holds until the next read."""
        data = [self._read_in_block(offset, length)]
        while (done := sum(map(len, data))) < length:
            data = [memoryview(b"".join(data)), self._read_in_block(offset + done, length - done)]
        return data[0] if len(data) == 1 else memoryview(b"".join(data))

    def _read_in_block(self, offset: int, length: int) -> memoryview:
        number, within = divmod(offset, _BLOCK_BYTES)
        if number not in self._blocks:
            self._ask(number)
        if not within:
            for ahead in self._following(number):
                if not self._asked[ahead] and len(self._blocks) < _BLOCKS_KEPT:
                    self._ask(ahead)
        block = self._arrived(number)
        if within + length >= len(block):
            self._spare.append(self._blocks.pop(number)[1])
        return memoryview(block)[within : within + length]

    def _following(self, block: int) -> Iterator[int]:
        per_segment = self._segment_bytes // _BLOCK_BYTES
        for _ in range(_BLOCKS_AHEAD):
            segment = self.wanted.find(1, (block + 1) // per_segment)
            block = max(block + 1, segment * per_segment)
            if segment < 0 or block >= len(self._asked):
                return
            yield block

    def _ask(self, number: int) -> None:
        length = min(_BLOCK_BYTES, self.size_bytes - number * _BLOCK_BYTES)
        block = self._spare.pop() if self._spare else bytearray()
        block = block if len(block) == length else bytearray(length)
        # In one piece, or QEMU would look for holes again.
        cookie = self._server.aio_pread_structured(
            block, number * _BLOCK_BYTES, lambda *_: 0, flags=nbd.CMD_FLAG_DF
        )
        self._blocks[number], self._asked[number] = (cookie, block), 1
        self.read_bytes += length

    def _arrived(self, number: int) -> bytearray:
        cookie, block = self._blocks[number]
        while cookie is not None and not self._server.aio_command_completed(cookie):
            if not self._server.poll(_SILENCE_MS):
                raise Failed(f"The disk {self.device} does not answer.")
        self._blocks[number] = None, block
        return block

    def _survey(self, dirty: list[str]) -> tuple[list[tuple[int, int]], list[tuple[int, int]]]:
        """The extents that hold data, and those that have changed."""
        contexts = [nbd.CONTEXT_BASE_ALLOCATION, *dirty]
        found: dict[str, list[tuple[int, int]]] = {each: [] for each in contexts}
        reached = dict.fromkeys(contexts, 0)

        def note(context: str, offset: int, entries: list[int], error: object) -> None:
            extents = found[context]
            for length, state in zip(entries[::2], entries[1::2], strict=True):
                if state & _DIRTY if context in dirty else not state & nbd.STATE_ZERO:
                    extents.append((offset, length))
                offset += length
            reached[context] = offset

        if not all(map(self._server.can_meta_context, contexts)):
            raise Failed(f"QEMU does not say which blocks of {self.device} have changed.")
        while (offset := min(reached.values())) < self.size_bytes:
            self._server.block_status(min(_STATUS_BYTES, self.size_bytes - offset), offset, note)
        return found[contexts[0]], found[dirty[0]] if dirty else []
