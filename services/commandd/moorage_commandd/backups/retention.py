"""Decides which of one VM's restore points a job no longer keeps."""

from collections.abc import Callable, Hashable, Iterable
from datetime import datetime, tzinfo
from uuid import UUID

import msgspec

from moorage_core.contracts.backup_jobs import Retention


class Candidate(msgspec.Struct, frozen=True):
    """`booted` is the outcome of its restore test, if it has had one."""

    id: UUID
    taken_at: datetime
    booted: bool | None = None


_PERIODS: dict[str, Callable[[datetime], Hashable]] = {
    "daily": lambda at: at.date(),
    "weekly": lambda at: at.isocalendar()[:2],
    "monthly": lambda at: (at.year, at.month),
    "yearly": lambda at: at.year,
}


def outdated(
    points: Iterable[Candidate], retention: Retention, zone: tzinfo, now: datetime
) -> set[UUID]:
    """Only periods that have a point count, so a VM whose backups stop loses none to time.

    The newest point that booted always stays, and so does the newest that has not failed to.
    """
    # One that lies in the future, by a wrong clock, stays and takes no other's place.
    past = [each for each in points if each.taken_at <= now]
    past.sort(key=lambda each: (each.taken_at, each.id), reverse=True)
    kept = [
        *past[: retention.last],
        *[each for each in past if each.booted][:1],
        *[each for each in past if each.booted is not False][:1],
    ]
    for rule, period_of in _PERIODS.items():
        newest: dict[Hashable, Candidate] = {}
        for each in past:
            newest.setdefault(period_of(each.taken_at.astimezone(zone)), each)
        kept += list(newest.values())[: getattr(retention, rule)]
    return {each.id for each in past} - {each.id for each in kept}
