"""Which VMs a backup job takes, the alarms about them, and how the CLI's notations are read."""

from contextlib import suppress
from datetime import UTC, datetime, timedelta
from uuid import UUID

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from moorage_cli.backup_jobs import parse_retention, parse_timetable
from moorage_commandd.backups.alarms import Failure, Seen, backup_alarms, is_verdict, selecting_none
from moorage_commandd.backups.selection import Selector, Subject, spread
from moorage_core.contracts.backup_jobs import BackupJob, Retention, Timetable, VmSelection
from moorage_core.errors import Conflict, Failed, Invalid, Timeout, Unreachable, Unsupported

NOW = datetime(2026, 6, 15, 12, tzinfo=UTC)
ID = UUID(int=1000)
JOB = BackupJob(
    id=ID,
    name="nightly",
    revision=1,
    enabled=True,
    repository_id=ID,
    repository="r",
    selection=VmSelection(folders=["Web"]),
    schedule=Timetable(times=["02:00"]),
    retention=Retention(),
    cap_mib_s=0,
    at_once=4,
    test_schedule=None,
    test_timeout_s=300,
    next_run_at=NOW,
    next_test_at=None,
    last_run_at=None,
    last_outcome="",
)


def vm(n, host=0, **fields):
    return Subject(UUID(int=n), f"vm{n}", UUID(int=host), **fields)


def raised(vms=(), failures=(), jobs=(JOB,), now=NOW):
    return backup_alarms(Seen(now, list(jobs), {}, list(vms), list(failures), []))


@pytest.mark.parametrize(
    ("fields", "taken"),
    [
        ({"folder": "Web"}, True),
        ({"folder": "Web/Shop"}, True),
        ({"folder": "Webmail"}, False),
        ({"folder": "Old/Web"}, False),
        ({"tags": ["GOLD"]}, True),
        ({"tags": ["gold", "No-Backup"]}, False),
        ({}, False),
    ],
)
def test_a_job_takes_the_vms_of_its_folders_and_tags(fields, taken):
    selector = Selector([VmSelection(folders=["Web"], tags=["Gold"], vm_ids=[UUID(int=2)])])
    assert selector.takes(vm(1, **fields)) == taken
    assert selector.takes(vm(2, **fields))


def test_a_run_goes_from_host_to_host_and_leaves_a_silent_one_until_last():
    vms = [vm(1, 9, stale=True), vm(2, 7), vm(3, 7), vm(4, 8)]
    assert [each.name for each in spread(vms)] == ["vm2", "vm4", "vm3", "vm1"]


def test_a_backup_is_absent_unless_it_is_in_hand_or_unwanted():
    vms = [vm(1), vm(2, folder="Web"), vm(3, folder="Web", lost=True), vm(4, backed_up=True)]
    (alarm,) = raised([*vms, vm(5, tags=["no-backup"])])
    assert alarm.message == "There is no backup of vm1, vm3."
    assert raised(vms, jobs=[]) == []


def test_a_run_that_is_overdue_is_missed():
    assert raised(now=NOW + timedelta(minutes=14)) == []
    assert [each.kind for each in raised(now=NOW + timedelta(minutes=16))] == ["vm.backup-missed"]


def test_a_failure_lasts_while_a_job_covers_it_and_many_are_one_alarm():
    vms = [vm(n, folder="Web" * bool(n), backed_up=True) for n in range(8)]
    old = [Failure(each.id, ID, NOW - timedelta(days=2), "It is full.") for each in vms]
    assert [each.target.name for each in raised(vms, old[:3])] == ["vm1", "vm2"]
    (alarm,) = raised(vms, old)
    assert alarm.message.endswith("vm1, vm2, vm3, vm4, vm5 and 2 more. It is full.")


def test_schedules_and_retention_are_read_as_typed():
    assert str(parse_timetable("Mon,thu 14:00,2:00", "UTC")) == "mon, thu at 02:00, 14:00 UTC"
    assert parse_timetable("every 8h", "UTC").times == ["00:00", "08:00", "16:00"]
    assert parse_retention("daily=7, weekly=4") == Retention(last=1, daily=7, weekly=4)
    assert parse_retention("3") == Retention(last=3)
    for text in ("every 5h", "24:00", "mon", ""):
        with pytest.raises(Invalid):
            parse_timetable(text, "UTC")


@given(st.lists(st.sampled_from([*"0123:, =h²٣", "every", "mon", "daily", "12:30"])).map("".join))
def test_any_text_gives_a_valid_schedule_or_a_sentence(text):
    with suppress(Invalid):
        msgspec.convert(msgspec.to_builtins(parse_timetable(text, "UTC")), Timetable)
    with suppress(Invalid):
        parse_retention(text)


def test_only_a_job_whose_run_failed_is_said_to_select_no_vm():
    failed = msgspec.structs.replace(JOB, last_outcome="failed")
    assert selecting_none([JOB, failed], [vm(1)]) == [failed]
    assert selecting_none([JOB, failed], [vm(1), vm(2, folder="Web")]) == []


def test_a_check_that_could_not_be_made_says_nothing_of_damage():
    assert is_verdict(Failed("The repository is damaged."))
    assert not any(
        is_verdict(kind("No.")) for kind in (Conflict, Timeout, Unreachable, Unsupported)
    )
