"""Rounds of faults under an operator's work, with guests that write throughout."""

import threading
import time
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial

import msgspec

from moorage_core.api.controller import ControllerApi
from moorage_core.contracts.backup_catalogue import CheckBackups
from moorage_core.contracts.tasks import Paged
from moorage_core.errors import Failed, MoorageError
from moorage_lab.bench.cluster import delete_vm, delete_vms, enable_ha, wait_until_guarded
from moorage_lab.bench.machine import run_task, wait_until_none, with_api
from moorage_lab.lab import Lab
from moorage_lab.process import Say
from moorage_lab.soak import invariants
from moorage_lab.soak.faults import Faults
from moorage_lab.soak.growth import take_readings
from moorage_lab.soak.operator import Operator
from moorage_lab.soak.schedule import Round, plan_round
from moorage_lab.writer.disk import LANES
from moorage_lab.writer.vm import Writer, start_writer

_PATIENCE_S = 180
_WRITER_LIFE_S = 480
"""Well inside the quarter of an hour after which a writer's lane is full."""


class Report(msgspec.Struct):
    """`readings` has one entry for each round."""

    seed: int
    rounds: int = 0
    faults: dict[str, int] = {}
    accepted_requests: int = 0
    refused_requests: int = 0
    acknowledged_writes: int = 0
    writers_restarted: int = 0
    watchdog_resets: int = 0
    restore_points: int = 0
    readings: list[dict[str, int]] = []
    violation: str | None = None


class Campaign:
    def __init__(self, lab: Lab, faults: Faults, report: Report, say: Say) -> None:
        self._lab = lab
        self._faults = faults
        self._report = report
        self._say = say
        self._operator = Operator(report.seed)
        self._writers: dict[str, tuple[Writer, float]] = {}

    def run(self, faults: int, first_round: int = 1) -> None:
        """Raises at the first violation."""
        self._until_none("The lab did not come up.", invariants.unhealthy)
        delete_vms(self._lab)
        enable_ha(self._lab)
        number = first_round
        while sum(self._report.faults.values()) < faults:
            self._renew_writers(number)
            planned = plan_round(self._report.seed, number, list(self._lab.hosts))
            self._say(f"Round {number}, {planned.hold_s} s: {'; '.join(map(str, planned.faults))}")
            self._play(planned)
            self._check()
            self._report.rounds += 1
            number += 1
        for host in list(self._writers):
            self._retire(host)
        self._check_backups()

    def _check_backups(self) -> None:
        (repository,) = with_api(self._lab, lambda api: api.list_repositories(Paged())).items
        check = CheckBackups(id=repository.id, read_percent=100)
        run_task(self._lab, lambda api: api.check_backups(check))
        self._report.restore_points = repository.point_count

    def _play(self, planned: Round) -> None:
        stop, writers = threading.Event(), {writer.id for writer, _ in self._writers.values()}
        with ThreadPoolExecutor() as pool, ExitStack() as mending:
            work = pool.submit(
                with_api, self._lab, partial(self._operator.work, writers=writers, stop=stop)
            )
            mending.callback(stop.set)
            time.sleep(1)
            for fault in planned.faults:
                time.sleep(fault.after_s)
                try:
                    mending.enter_context(self._faults.lasting(fault))
                    done = self._report.faults
                    done[fault.name] = done.get(fault.name, 0) + 1
                except MoorageError as error:
                    self._say(f"Not counted, {fault}: {error}")
            time.sleep(planned.hold_s)
        work.result()

    def _check(self) -> None:
        lab, accepted = self._lab, self._operator.accepted
        self._until_none("The lab did not recover.", invariants.unhealthy)
        self._until_none("A task is stuck.", invariants.stuck_tasks)
        self._until_none("The inventory is not libvirt's.", partial(invariants.differences, lab))
        self._until_none("Something is left behind.", partial(invariants.orphans, lab))
        self._until_none("A request is lost.", partial(invariants.lost_requests, accepted))
        for writer, _ in self._writers.values():
            writer.wait_until_writing(*lab.hosts, timeout=_PATIENCE_S)
            if violations := writer.violations():
                raise Failed(f"{writer.name}: {' '.join(each.sentence for each in violations)}")
        # After a short power cut, the first look can come before the host says it is quarantined.
        self._until_none("The lab did not recover.", invariants.unhealthy)
        wait_until_guarded(lab)
        self._report.accepted_requests += len(accepted)
        self._report.refused_requests = self._operator.refused
        self._report.watchdog_resets = sum(host.resets for host in lab.hosts.values())
        self._report.readings.append(take_readings(lab))
        accepted.clear()

    def _until_none(
        self, what: str, check: Callable[[ControllerApi], Awaitable[list[str]]]
    ) -> None:
        def lacking() -> list[str]:
            try:
                return with_api(self._lab, check)
            except MoorageError as error:
                return [str(error)]

        wait_until_none(self._lab, lacking, _PATIENCE_S, what)

    def _renew_writers(self, number: int) -> None:
        for host, (writer, began) in list(self._writers.items()):
            if self._boots(writer) >= LANES - 2 or time.monotonic() > began + _WRITER_LIFE_S:
                self._retire(host)
        for host in self._lab.hosts.keys() - self._writers.keys():
            writer = start_writer(self._lab, f"writer-{host}-{number}", host)
            self._writers[host] = writer, time.monotonic()

    def _retire(self, host: str) -> None:
        writer, _ = self._writers.pop(host)
        self._report.acknowledged_writes += sum(len(writer.acks(h)) for h in self._lab.hosts)
        self._report.writers_restarted += self._boots(writer) - 1
        writer.stop_listening()
        delete_vm(self._lab, writer.id)

    def _boots(self, writer: Writer) -> int:
        return max(ack.generation for host in self._lab.hosts for ack in writer.acks(host))
