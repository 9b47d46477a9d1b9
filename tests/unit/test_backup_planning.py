"""When backup jobs run, and what their retention drops."""

from datetime import UTC, datetime, timedelta
from itertools import pairwise
from typing import get_args
from uuid import UUID
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from moorage_commandd.backups.retention import Candidate, outdated
from moorage_commandd.backups.timetable import next_after
from moorage_core.contracts.backup_jobs import Retention, Timetable, Weekday
from moorage_core.errors import Invalid

NOW = datetime(2026, 6, 15, 12, tzinfo=UTC)
ZONES = ["UTC", "Europe/Berlin", "America/Santiago", "Australia/Lord_Howe", "Pacific/Kiritimati"]
few = st.integers(0, 4)
retentions = st.builds(
    Retention, last=st.integers(1, 4), daily=few, weekly=few, monthly=few, yearly=few
)
histories = st.lists(
    st.tuples(st.integers(-48, 200) | st.integers(0, 20_000), st.none() | st.booleans()),
    max_size=25,
).map(
    lambda drawn: [
        Candidate(UUID(int=n), NOW - timedelta(hours=age), booted)
        for n, (age, booted) in enumerate(drawn)
    ]
)
zones = st.sampled_from(ZONES).map(ZoneInfo)
timetables = st.builds(
    Timetable,
    times=st.lists(st.times().map(lambda at: f"{at:%H:%M}"), min_size=1, max_size=3),
    days=st.lists(st.sampled_from(get_args(Weekday)), max_size=2),
    time_zone=st.sampled_from(ZONES),
)
brisk = settings(max_examples=60)


def kept(points, retention, zone=UTC, now=NOW):
    dropped = outdated(points, retention, zone, now)
    return [each for each in points if each.id not in dropped]


def runs(timetable, start, count):
    found = [datetime.fromisoformat(start)]
    for _ in range(count):
        found.append(next_after(timetable, found[-1]))
    return [f"{each:%d %H:%M}" for each in found[1:]]


@brisk
@given(histories, retentions, zones)
def test_the_last_good_point_is_never_dropped(points, retention, zone):
    left = kept(points, retention, zone)
    for good in (lambda p: True, lambda p: p.booted is not False, lambda p: p.booted):
        before, after = (
            max((p.taken_at for p in each if good(p) and p.taken_at <= NOW), default=None)
            for each in (points, left)
        )
        assert after == before
    future = [each for each in points if each.taken_at > NOW]
    assert set(future) <= set(left)
    allowed = sum(getattr(retention, rule) for rule in Retention.__struct_fields__)
    assert len(left) <= allowed + 2 + len(future)


@brisk
@given(histories, retentions, zones)
def test_neither_order_nor_a_second_pass_nor_time_alone_drops_more(points, retention, zone):
    left = kept([each for each in points if each.taken_at <= NOW], retention, zone)
    assert kept(left[::-1], retention, zone, NOW + timedelta(days=4000)) == left[::-1]


def test_pruning_every_day_leaves_days_weeks_and_months():
    points = []
    for n in range(100):
        points.append(Candidate(UUID(int=n), NOW + timedelta(days=n - 99)))
        points = kept(points, Retention(last=1, daily=3, weekly=3, monthly=3))
    days = [f"{each.taken_at:%m-%d}" for each in points]
    assert days == ["04-30", "05-31", "06-07", "06-13", "06-14", "06-15"]


def test_a_day_ends_in_the_jobs_time_zone():
    late, early = (Candidate(UUID(int=h), NOW - timedelta(hours=h)) for h in (15, 13))
    retention = Retention(last=1, daily=2)
    assert kept([late, early], retention) == [early]
    assert kept([late, early], retention, ZoneInfo("Europe/Berlin")) == [late, early]


@brisk
@given(timetables, st.integers(0, 366 * 24 * 60))
def test_a_run_always_follows_within_a_week_and_none_is_skipped(timetable, minutes):
    moments = [NOW + timedelta(minutes=minutes)]
    for _ in range(3):
        moments.append(next_after(timetable, moments[-1]))
    for before, after in pairwise(moments):
        assert timedelta(0) < after - before <= timedelta(days=7, hours=1)
        assert next_after(timetable, after - timedelta(seconds=1)) == after


def test_a_nightly_job_runs_once_on_the_nights_when_the_clocks_change():
    nightly = Timetable(times=["02:30"], time_zone="Europe/Berlin")
    assert runs(nightly, "2026-03-28T00:00Z", 3) == ["28 01:30", "29 01:30", "30 00:30"]
    assert runs(nightly, "2026-10-24T00:00Z", 3) == ["24 00:30", "25 00:30", "26 01:30"]


def test_weekdays_are_those_of_the_time_zone():
    mondays = Timetable(times=["01:00"], days=["mon"], time_zone="Asia/Tokyo")
    assert runs(mondays, "2026-06-10T00:00Z", 2) == ["14 16:00", "21 16:00"]


@pytest.mark.parametrize("name", ["Mars/Olympus", "Europe", "../UTC", "/UTC", "zone.tab", ""])
def test_an_unknown_time_zone_is_named(name):
    with pytest.raises(Invalid, match="There is no time zone"):
        next_after(Timetable(times=["02:00"], time_zone=name), NOW)
