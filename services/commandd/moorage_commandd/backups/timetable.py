"""When a schedule falls due."""

from datetime import UTC, datetime, time, timedelta
from typing import get_args
from zoneinfo import ZoneInfo

from moorage_core.contracts.backup_jobs import Timetable, Weekday
from moorage_core.errors import Invalid

LATE = timedelta(minutes=15)
_WEEK = get_args(Weekday)


def zone_of(timetable: Timetable) -> ZoneInfo:
    try:
        return ZoneInfo(timetable.time_zone)
    except (KeyError, ValueError, OSError):
        raise Invalid(
            f"There is no time zone {timetable.time_zone}. Name one such as Europe/Berlin."
        ) from None


def next_after(timetable: Timetable, moment: datetime) -> datetime:
    """A time that the clocks skip comes that much later. One that they repeat comes once."""
    zone = zone_of(timetable)
    today = moment.astimezone(zone).date()
    days = (today + timedelta(days=ahead) for ahead in range(-1, 9))
    slots = (
        datetime.combine(day, time.fromisoformat(at), zone).astimezone(UTC)
        for day in days
        if not timetable.days or _WEEK[day.weekday()] in timetable.days
        for at in timetable.times
    )
    return min(slot for slot in slots if slot > moment)
