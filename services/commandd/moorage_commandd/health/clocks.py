"""Finds whose clock is off. Where most hosts agree against the controller, it is the controller."""

from collections.abc import Iterable, Iterator
from statistics import median_low

from moorage_commandd.mobility.papers import show_span
from moorage_core.contracts.fleet import Host
from moorage_core.contracts.monitoring import Alarm, Severity
from moorage_core.contracts.tasks import Target
from moorage_core.public.alarms import alarm
from moorage_core.public.wording import THE_CONTROLLER

# Well above the error of an offset, which is the time that a poll takes.
WARNING_S = 30
CRITICAL_S = 3600
CONTROLLER = THE_CONTROLLER


def clock_offset_s(host: Host, now: float) -> float | None:
    """How far its clock is ahead of the controller's, which shows `now`."""
    if host.stale or host.load is None or host.load.clock is None:
        return None
    return host.load.clock + host.age_s - now


def clock_alarms(hosts: Iterable[Host], now: float) -> Iterator[Alarm]:
    offsets = [(host, s) for host in hosts if (s := clock_offset_s(host, now)) is not None]
    if not offsets:
        return
    middle = median_low(offset for _, offset in offsets)
    agreeing = sum(abs(offset - middle) < WARNING_S for _, offset in offsets)
    right, reference = 0.0, "the controller's"
    if abs(middle) >= WARNING_S and agreeing > max(1, len(offsets) / 2):
        right, reference = middle, "the other hosts'"
        message = f"The controller's clock is {_off(-middle)} those of {agreeing} hosts."
        yield alarm("controller.clock", _severity(middle), CONTROLLER, message)
    for host, offset in offsets:
        if abs(skew := offset - right) >= WARNING_S:
            target = Target(kind="host", id=host.id, name=host.name)
            message = f"The clock of {host.name} is {_off(skew)} {reference}."
            yield alarm("host.clock", _severity(skew), target, message)


def _off(skew_s: float) -> str:
    return f"{show_span(abs(skew_s))} {'ahead of' if skew_s > 0 else 'behind'}"


def _severity(skew_s: float) -> Severity:
    return "critical" if abs(skew_s) >= CRITICAL_S else "warning"
