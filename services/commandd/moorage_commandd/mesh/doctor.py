"""Checks every node and every pair of nodes with real traffic, at the time of asking."""

import asyncio
import time
from collections.abc import Awaitable
from dataclasses import dataclass
from datetime import UTC, datetime
from uuid import UUID

from moorage_commandd.certificates import enrolments
from moorage_commandd.certificates.schedule import alarms_of
from moorage_commandd.federation.estates import Estates
from moorage_commandd.health.clocks import WARNING_S, clock_alarms, clock_offset_s
from moorage_commandd.inventory import hosts
from moorage_commandd.mesh.endpoints import address_in
from moorage_commandd.mesh.findings import judge_paths
from moorage_commandd.mesh.planning import Mesh
from moorage_commandd.mesh.views import status_of
from moorage_commandd.parts import Parts
from moorage_core.api.appliance import ApplianceApi
from moorage_core.api.certificates import CertificateApi
from moorage_core.api.mesh import MeshApi
from moorage_core.api.operation import Transport
from moorage_core.certificates import own_certificate
from moorage_core.contracts.common import Nothing
from moorage_core.contracts.fleet import Host
from moorage_core.contracts.mesh import (
    MAX_TARGETS,
    Check,
    Diagnosis,
    DoctorFinding,
    Outcome,
    ProbedPath,
    ProbePaths,
)
from moorage_core.contracts.tasks import Target
from moorage_core.errors import MoorageError, NotFound
from moorage_core.public.wording import THE_CONTROLLER

# Each node is called by this many at once, at most, and must go on answering polls.
_NODES_AT_ONCE = 32


@dataclass(frozen=True)
class _Patient:
    """With no `host`, it is the controller."""

    id: UUID
    name: str
    address: str
    host: Host | None
    transport: Transport

    def found(self, check: Check, outcome: Outcome, detail: str) -> DoctorFinding:
        return DoctorFinding(node=self.name, check=check, outcome=outcome, detail=detail)


class Doctor:
    def __init__(self, parts: Parts, estates: Estates, mesh: Mesh) -> None:
        self._parts = parts
        self._estates = estates
        self._mesh = mesh
        self._running = asyncio.Lock()
        self._last: tuple[float, Diagnosis] | None = None

    async def examine(self) -> Diagnosis:
        """One round runs at a time. Those who wait for it share the next."""
        asked_at = time.monotonic()
        async with self._running:
            if self._last is None or self._last[0] < asked_at:
                self._last = (
                    time.monotonic(),
                    await _Round(self._parts, self._estates, self._mesh).run(),
                )
            return self._last[1]


class _Round:
    def __init__(self, parts: Parts, estates: Estates, mesh: Mesh) -> None:
        self._parts = parts
        self._estates = estates
        self._mesh = mesh
        self._slots = asyncio.Semaphore(_NODES_AT_ONCE)
        self._patients: list[_Patient] = []
        self._pairs = 0

    async def run(self) -> Diagnosis:
        parts, now = self._parts, time.time()
        found = await hosts.all_hosts(parts.database)
        addresses = await asyncio.gather(*(address_in(each.address) for each in found))
        own = await self._mesh.own_address()
        self._patients = [
            _Patient(self._estates.id, "controller", own, None, parts.own_appliance),
            *(
                _Patient(host.id, host.name, address, host, parts.links.get(host.id))
                for host, address in zip(found, addresses, strict=True)
            ),
        ]
        skews = {each.target.id: each.message for each in clock_alarms(found, now)}
        reports = await asyncio.gather(*map(self._examine, self._patients))
        findings = []
        for patient, report in zip(self._patients, reports, strict=True):
            findings += [*report, *_clock(patient, skews, now)]
        findings += [
            DoctorFinding(node=each.name, check="mesh", outcome="failed", detail=each.problem)
            for each in status_of(self._mesh).estates
            if each.problem
        ]
        return Diagnosis(findings=findings, pairs=self._pairs)

    async def _examine(self, patient: _Patient) -> list[DoctorFinding]:
        if (host := patient.host) and host.problem and host.liveness == "unreachable":
            return [patient.found("answers", "failed", f"It is unreachable. {host.problem.detail}")]

        async def attempt(
            check: Check, work: Awaitable[list[DoctorFinding]]
        ) -> list[DoctorFinding]:
            try:
                return await work
            except NotFound:
                return [patient.found(check, "skipped", "It needs an update for this check.")]
            except MoorageError as error:
                return [patient.found(check, "failed", f"It could not be checked. {error}")]

        async with self._slots:
            reports = await asyncio.gather(
                attempt("answers", self._network(patient)),
                attempt("management", self._management(patient)),
                attempt("mesh", self._through_mesh(patient)),
                attempt("certificate", self._certificate(patient)),
            )
        return [each for report in reports for each in report]

    async def _network(self, patient: _Patient) -> list[DoctorFinding]:
        checks = (await ApplianceApi(patient.transport).check_network(Nothing())).checks
        return [
            patient.found(c.name, c.outcome, c.detail) for c in checks if c.name != "controller"
        ]

    async def _management(self, patient: _Patient) -> list[DoctorFinding]:
        others = [(p.name, p.address) for p in self._patients if p.address and p is not patient]
        found = [await self._probe(patient, "management", others)]
        if patient.host and not patient.address:
            unknown = f"The controller finds no address for {patient.host.address}."
            found.append(patient.found("dns", "failed", unknown))
        return found

    async def _through_mesh(self, patient: _Patient) -> list[DoctorFinding]:
        plan, node, own = self._mesh.plan, self._mesh.nodes.get(patient.id), self._estates.id
        if plan is None:
            return [patient.found("mesh", "skipped", "The mesh is off.")]
        # Without its routes, the packets would leave by the gateway.
        if node is None or not node.holds_plan:
            return [
                patient.found(
                    "mesh", "failed", (node and node.problem) or "It has yet to be given its peers."
                )
            ]
        names = {(own, each.id): each.name for each in self._patients} | {
            (estate.id, each.id): f"{each.name} of {estate.name}"
            for estate in self._estates.all()
            for each in estate.card.nodes
        }
        peers = [
            (names.get((peer.estate, peer.id), peer.addresses[0]), peer.addresses[0])
            for peer in plan.peers
            if (peer.estate, peer.id) != (own, patient.id)
        ]
        return [await self._probe(patient, "mesh", peers)]

    async def _probe(
        self, patient: _Patient, check: Check, peers: list[tuple[str, str]]
    ) -> DoctorFinding:
        tried: list[tuple[str, ProbedPath]] = []
        for start in range(0, len(peers), MAX_TARGETS):
            names, addresses = zip(*peers[start : start + MAX_TARGETS], strict=True)
            paths = await MeshApi(patient.transport).probe_paths(ProbePaths(addresses=[*addresses]))
            tried += zip(names, paths.items, strict=False)
        self._pairs += len(tried)
        return judge_paths(patient.name, check, tried)

    async def _certificate(self, patient: _Patient) -> list[DoctorFinding]:
        if host := patient.host:
            target = Target(kind="host", id=host.id, name=host.name)
            served = (await CertificateApi(patient.transport).get_served(Nothing())).served
        else:
            target, served = THE_CONTROLLER, own_certificate(self._parts.unit.state_dir)
        enrolled = await enrolments.find(self._parts.database, host.id if host else None)
        now = datetime.now(UTC)
        troubles = [each.message for each in alarms_of(target, served, enrolled, now)]
        if served.valid_from > now:
            troubles.append(f"It is not valid before {served.valid_from:%Y-%m-%d %H:%M} UTC.")
        detail = " ".join(troubles) or f"It is valid until {served.valid_until:%Y-%m-%d}."
        return [patient.found("certificate", "failed" if troubles else "passed", detail)]


def _clock(patient: _Patient, skews: dict[UUID | None, str], now: float) -> list[DoctorFinding]:
    host = patient.host
    if skew := skews.get(host.id if host else None):
        return [patient.found("clock", "failed", skew)]
    if host is None or clock_offset_s(host, now) is None:
        return []
    whose = "the other hosts'" if None in skews else "the controller's"
    return [patient.found("clock", "passed", f"It is within {WARNING_S} s of {whose}.")]
