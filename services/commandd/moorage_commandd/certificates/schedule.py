"""When a certificate is renewed, when a failure is tried again, and when either is an alarm."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from uuid import UUID

import msgspec

from moorage_commandd.mobility.papers import show_span
from moorage_core.contracts.certificates import AcmeSettings, ServedCertificate
from moorage_core.contracts.monitoring import Alarm, Severity
from moorage_core.contracts.tasks import Target
from moorage_core.public.alarms import alarm

WARNING, CRITICAL = timedelta(days=30), timedelta(days=7)
RENEW_BUILT_IN = timedelta(days=90)
_FIRST_PAUSE, _LONGEST_PAUSE = timedelta(minutes=5), timedelta(hours=6)
_SHORTEST_PAUSE = timedelta(seconds=5)


class Enrolled(msgspec.Struct, frozen=True):
    """A machine whose certificate comes from an ACME server."""

    id: UUID
    settings: AcmeSettings
    sealed_key: bytes
    fingerprint: str
    failure: str = ""
    failures: int = 0
    retry_at: datetime | None = None


def next_attempt(served: ServedCertificate, enrolled: Enrolled, now: datetime) -> datetime:
    due = _due(served, enrolled, now)
    return max(due, enrolled.retry_at or due)


def standing_failure(served: ServedCertificate, enrolled: Enrolled, now: datetime) -> str:
    """A renewal that failed only in moving the pin may have been finished since."""
    return enrolled.failure if _due(served, enrolled, now) <= now else ""


def _due(served: ServedCertificate, enrolled: Enrolled, now: datetime) -> datetime:
    """With a third of its life left, or at once if the machine serves some other."""
    if served.fingerprint != enrolled.fingerprint:
        return now
    return renewal_time(served)


def renewal_time(served: ServedCertificate) -> datetime:
    return served.valid_until - _life(served) / 3


def pause_after(served: ServedCertificate, failures: int) -> timedelta:
    """It doubles, but leaves even a short-lived certificate several attempts."""
    doubled: timedelta = _FIRST_PAUSE * 2 ** min(failures, 10)
    return max(_SHORTEST_PAUSE, min(doubled, _LONGEST_PAUSE, _life(served) / 20))


def alarms_of(
    target: Target, served: ServedCertificate, enrolled: Enrolled | None, now: datetime
) -> Iterator[Alarm]:
    left, life = served.valid_until - now, _life(served)
    whose = "the controller" if target.kind == "controller" else target.name
    fate = f"expires in {show_span(left.total_seconds())}" if left > timedelta() else "has expired"
    severity: Severity = "critical" if left < min(CRITICAL, life / 10) else "warning"
    if failure := enrolled and standing_failure(served, enrolled, now):
        kind, remedy = "renewal", "Mend that cause. The controller tries again by itself."
        fate += f", and was not renewed. {failure.removesuffix('.')}"
    elif left < min(WARNING, life / 4):
        kind, remedy = "expiry", "Replace it on the machine's Certificate tab."
    else:
        return
    affects = "Browsers and API clients, which refuse an expired certificate. VMs run on."
    if target.kind == "host":
        affects = "Only clients that call the host itself. The controller goes by its fingerprint."
    message = f"The certificate of {whose} {fate}."
    yield alarm(f"certificate.{kind}", severity, target, message, affects=affects, remedy=remedy)


def _life(served: ServedCertificate) -> timedelta:
    return served.valid_until - served.valid_from
