"""Alarms for backups that failed, were missed or are absent, and for failed restore tests."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import partial
from uuid import UUID

import msgspec

from moorage_commandd.backups.selection import Selector, Subject, few
from moorage_commandd.backups.timetable import LATE
from moorage_core.contracts.backup_catalogue import Repository
from moorage_core.contracts.backup_jobs import NO_BACKUP_TAG, BackupJob
from moorage_core.contracts.common import VmId
from moorage_core.contracts.monitoring import Alarm
from moorage_core.contracts.tasks import Target
from moorage_core.errors import Conflict, MoorageError, Unsupported
from moorage_core.public.alarms import alarm
from moorage_core.public.wording import THE_CONTROLLER

_ONE_BY_ONE = 5
_UNSCHEDULED = timedelta(days=1)
_AT_STAKE = "What has changed since the last good backup could not be restored."


class Failure(msgspec.Struct, frozen=True):
    """With no repository, it is of a restore test."""

    vm_id: VmId
    repository_id: UUID | None
    at: datetime
    detail: str


@dataclass(frozen=True)
class Seen:
    """`jobs` are those that are on, and `missed` says when each that runs late was due."""

    now: datetime
    jobs: list[BackupJob]
    missed: dict[UUID, datetime]
    vms: list[Subject]
    failures: list[Failure]
    repositories: list[Repository]


def backup_alarms(seen: Seen) -> list[Alarm]:
    return [*_failed(seen), *_missed(seen), *_absent(seen), *_of_repositories(seen)]


def selecting_none(jobs: list[BackupJob], vms: list[Subject]) -> list[BackupJob]:
    """Of those whose last run failed."""
    failed = (job for job in jobs if job.last_outcome == "failed")
    return [job for job in failed if not any(map(Selector([job.selection]).takes, vms))]


def is_verdict(error: MoorageError) -> bool:
    """A check that no host could make neither finds damage, nor replaces what was found."""
    return not (error.retryable or isinstance(error, Conflict | Unsupported))


def _failed(seen: Seen) -> Iterator[Alarm]:
    """A failure that no job will try again lasts for a day. Many alike are one alarm."""
    vms, names = {vm.id: vm for vm in seen.vms}, {each.id: each.name for each in seen.repositories}
    grouped = defaultdict(list)
    for each in seen.failures:
        if each.vm_id in vms:
            grouped[each.repository_id].append(each)
    for id, failures in grouped.items():
        again = Selector(
            job.selection
            for job in seen.jobs
            if (job.repository_id == id if id else job.test_schedule)
        )
        kept = [f for f in failures if again.takes(vms[f.vm_id]) or seen.now - f.at < _UNSCHEDULED]
        what, on = (f"backup to {names.get(id)}", [id]) if id else ("restore test", [])
        raised = partial(
            alarm,
            "vm.backup-failed" if id else "vm.restore-test-failed",
            "warning",
            affects=_AT_STAKE if id else "The backup may not give back a VM that boots.",
            remedy="Mend the cause, then try again from the VM's Backups tab.",
        )
        if len(kept) > _ONE_BY_ONE:
            who = few(sorted(vms[each.vm_id].name for each in kept))
            yield raised(THE_CONTROLLER, f"The {what} failed for {who}. {kept[0].detail}", *on)
            continue
        for each in kept:
            target = Target(kind="vm", id=each.vm_id, name=vms[each.vm_id].name)
            yield raised(target, f"The {what} failed for {target.name}. {each.detail}", *on)


def _missed(seen: Seen) -> Iterator[Alarm]:
    for job in seen.jobs:
        due = seen.missed.get(job.id) or job.next_run_at
        if due and seen.now - due > LATE:
            yield alarm(
                "vm.backup-missed",
                "warning",
                THE_CONTROLLER,
                f"The backup job {job.name} missed its run of {due:%Y-%m-%d %H:%M} UTC.",
                job.id,
                affects=_AT_STAKE,
                remedy="It catches up by itself. If its runs overlap, make them fewer or faster.",
            )


def _absent(seen: Seen) -> Iterator[Alarm]:
    """Only once the estate has a job. A VM that awaits its job's first run is in hand."""
    covered = Selector(job.selection for job in seen.jobs)
    bare = (vm for vm in seen.vms if seen.jobs and not (vm.backed_up or vm.opted_out))
    if names := [vm.name for vm in bare if vm.lost or not covered.takes(vm)]:
        yield alarm(
            "vm.backup-absent",
            "warning",
            THE_CONTROLLER,
            f"There is no backup of {few(names)}.",
            affects="Those VMs could not be restored.",
            remedy=f"Back them up, add them to a job, or tag them {NO_BACKUP_TAG}.",
        )
    for job in selecting_none(seen.jobs, seen.vms):
        yield alarm(
            "vm.backup-absent",
            "warning",
            THE_CONTROLLER,
            f"The backup job {job.name} selects no VM.",
            job.id,
            affects="The VMs that it was meant for may have no recent backup.",
            remedy="Check its folders and tags, or delete it.",
        )


def _of_repositories(seen: Seen) -> Iterator[Alarm]:
    for each in seen.repositories:
        if each.damage or (each.problem and each.point_count):
            state = "failed its check" if each.damage else "could not be read or pruned"
            yield alarm(
                "datastore.backup-repository",
                "critical" if each.damage else "warning",
                THE_CONTROLLER,
                f"The backup repository {each.name} {state}. {each.damage or each.problem}",
                each.id,
                affects="Its backups may not restore.",
                remedy="Mend the cause, then scan and check the repository.",
            )
