"""Turns counters that only grow into rates over time, kept for an hour and for a day."""

from collections import deque
from dataclasses import dataclass

from msgspec.structs import asdict, replace

from moorage_core.contracts.common import VmId
from moorage_core.contracts.monitoring import Sample, Samples, Span, VmSamples

INTERVAL_S = 10
_SPANS: dict[Span, tuple[int, int]] = {"hour": (INTERVAL_S, 3600), "day": (300, 86400)}


@dataclass(frozen=True)
class Reading:
    """`clock_s` is monotonic, and `at` Unix time. `counts` are in the order of a sample's rates."""

    clock_s: float
    at: int
    cpu_s: float
    cpus: int
    memory_mib: int
    counts: tuple[int, int, int, int]

    def follows(self, earlier: "Reading") -> bool:
        """False across a restart, or a time in which nothing could be read."""
        pairs = zip((self.cpu_s, *self.counts), (earlier.cpu_s, *earlier.counts), strict=True)
        soon = 0 < self.clock_s - earlier.clock_s < 3 * INTERVAL_S
        return soon and all(now >= then for now, then in pairs)


class _Track:
    def __init__(self, interval_s: int, span_s: int) -> None:
        self.interval_s, self.span_s = interval_s, span_s
        self.samples: deque[Sample] = deque(maxlen=span_s // interval_s)
        self._first: Reading | None = None
        self._memories: list[int] = []

    def add(self, now: Reading, continuous: bool) -> None:
        if self._first and continuous:
            self._memories.append(now.memory_mib)
            if now.clock_s - self._first.clock_s < self.interval_s - INTERVAL_S / 2:
                return
            self.samples.append(_between(self._first, now, self._memories))
        self._first, self._memories = now, []


class Series:
    def __init__(self) -> None:
        self._tracks = {span: _Track(*times) for span, times in _SPANS.items()}
        self._last: Reading | None = None

    def add(self, reading: Reading) -> None:
        for track in self._tracks.values():
            track.add(reading, self._last is not None and reading.follows(self._last))
        self._last = reading

    def read(self, span: Span, now: int) -> Samples:
        track = self._tracks[span]
        recent = (each for each in track.samples if now - track.span_s < each.at <= now)
        samples = sorted(recent, key=lambda each: each.at)  # The clock may have been set back.
        return Samples(now=now, interval_s=track.interval_s, span_s=track.span_s, samples=samples)

    def latest(self, id: VmId, count: int, now: int) -> VmSamples:
        hour = self.read("hour", now)
        return VmSamples(id=id, **asdict(replace(hour, samples=hour.samples[-count:])))


def _between(first: Reading, last: Reading, memories: list[int]) -> Sample:
    seconds = last.clock_s - first.clock_s
    read, written, received, sent = (
        round((now - then) / seconds) for now, then in zip(last.counts, first.counts, strict=True)
    )
    return Sample(
        at=last.at,
        cpu_percent=round(min(100.0, 100 * (last.cpu_s - first.cpu_s) / seconds / last.cpus), 1),
        memory_mib=sum(memories) // len(memories),
        disk_read=read,
        disk_write=written,
        network_in=received,
        network_out=sent,
    )
