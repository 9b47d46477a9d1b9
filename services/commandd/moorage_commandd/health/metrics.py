"""The fleet as Prometheus reads it. What is not observed now has no series."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import get_args

import msgspec
from prometheus_client import CollectorRegistry, generate_latest
from prometheus_client.core import Metric
from prometheus_client.registry import Collector

from moorage_commandd.database import Queries
from moorage_commandd.health.clocks import clock_offset_s
from moorage_commandd.health.survey import Survey
from moorage_core import __version__
from moorage_core.contracts.common import MIB
from moorage_core.contracts.fleet import Datastore, Host, Liveness
from moorage_core.contracts.monitoring import Alarm, Severity

Labels = dict[str, str]

_HELP = {
    "build_info": "The controller's release",
    "host_liveness": "1 for the liveness that the host has, and 0 for the others",
    "host_report_age_seconds": "Time since the host last reported",
    "host_maintenance": "1 while the host is in maintenance, or entering it",
    "host_info": "The host's release",
    "host_cpus": "The host's logical CPUs",
    "host_cpu_busy_ratio": "The share of its CPUs that is in use",
    "host_memory_bytes": "The host's memory",
    "host_memory_used_bytes": "The host's memory that is in use",
    "host_clock_offset_seconds": "How far the host's clock is ahead of the controller's",
    "host_vms": "VMs that are defined on the host",
    "host_running_vms": "VMs that run on the host",
    "datastore_ready": "1 while the host can use the datastore",
    "datastore_capacity_bytes": "The datastore's size",
    "datastore_free_bytes": "The datastore's free space",
    "vm_state": "1, with the VM's state as a label",
    "vm_backed_up_seconds": "When the VM's newest restore point was taken, in Unix time",
    "vm_backup_booted_seconds": "When a restore test last booted the VM's backup, in Unix time",
    "backup_points": "Restore points in the repository",
    "backup_job_succeeded": "1 if the job's last run backed up all of its VMs",
    "alarms": "Alarms that are no consequence of another",
    "alarm_since_seconds": "When the alarm was raised, in Unix time",
    "channel_failures": "Attempts in a row that failed",
    "channel_waiting": "Notifications in the channel's outbox",
}


class Sample(msgspec.Struct):
    name: str
    labels: Labels
    value: float


async def vm_labels(queries: Queries) -> list[Labels]:
    """From columns alone: no VM's report is opened."""
    return await queries.rows(
        Labels,
        """WITH current AS MATERIALIZED (SELECT id, name FROM host_views WHERE NOT stale)
        SELECT v.id::text AS vm_id, v.name AS vm, h.id::text AS host_id, h.name AS host, v.state
        FROM vm_reports v JOIN current h ON h.id = v.host_id
        WHERE v.state <> 'unknown' AND v.departed_at IS NULL""",
    )


async def backup_samples(queries: Queries) -> list[Sample]:
    return await queries.rows(
        Sample,
        """SELECT DISTINCT m.name, jsonb_build_object('vm_id', v.id, 'vm', v.name) AS labels,
            extract(epoch FROM m.at)::float AS value
        FROM vm_backups b JOIN vm_reports v ON v.id = b.vm_id, LATERAL (VALUES
            ('vm_backed_up_seconds', backed_up_at),
            ('vm_backup_booted_seconds', backup_booted_at)) m(name, at) WHERE m.at IS NOT NULL
        UNION ALL SELECT 'backup_points', jsonb_build_object('repository', r.name),
            (SELECT count(*) FROM restore_points WHERE repository_id = r.id)
        FROM backup_repositories r
        UNION ALL SELECT 'backup_job_succeeded', jsonb_build_object('backup_job', name),
            (last_outcome = 'succeeded')::int FROM backup_jobs WHERE last_outcome <> '' """,
    )


@dataclass(eq=False)
class _Gauges(Collector):
    families: dict[str, Metric] = field(default_factory=dict)

    def set(self, name: str, labels: Labels, value: float | None) -> None:
        if value is not None:
            if name not in self.families:
                self.families[name] = Metric(f"moorage_{name}", _HELP[name], "gauge")
            self.families[name].add_sample(f"moorage_{name}", labels, float(value))

    def collect(self) -> Iterable[Metric]:
        return self.families.values()


def render(survey: Survey, vms: list[Labels], samples: Iterable[Sample] = ()) -> bytes:
    gauges = _Gauges()
    gauges.set("build_info", {"version": __version__}, 1)
    for host in survey.hosts:
        _add_host(gauges, host, survey.at)
    for datastore in survey.datastores:
        _add_datastore(gauges, datastore)
    for vm in vms:
        gauges.set("vm_state", vm, 1)
    for sample in samples:
        gauges.set(sample.name, sample.labels, sample.value)
    _add_alarms(gauges, [each for each in survey.alarms if not each.cause_id])
    for channel in survey.channels:
        if channel.enabled:
            gauges.set("channel_failures", {"channel": channel.name}, channel.failures)
            gauges.set("channel_waiting", {"channel": channel.name}, channel.waiting)
    registry = CollectorRegistry()
    registry.register(gauges)
    return generate_latest(registry)


def _add_host(gauges: _Gauges, host: Host, now: float) -> None:
    labels = {"host_id": str(host.id), "host": host.name, "cluster": host.cluster or ""}
    # An old report says `online` until the first poll after the controller's start.
    if not (host.stale and host.liveness == "online"):
        for each in get_args(Liveness):
            gauges.set("host_liveness", labels | {"liveness": each}, host.liveness == each)
    gauges.set("host_report_age_seconds", labels, host.age_s)
    gauges.set("host_maintenance", labels, host.maintenance != "no")
    if host.stale:
        return
    gauges.set("host_info", labels | {"version": host.facts.version}, 1)
    gauges.set("host_cpus", labels, host.facts.cpus)
    gauges.set("host_memory_bytes", labels, host.facts.memory_mib * MIB)
    gauges.set("host_vms", labels, host.vm_count)
    gauges.set("host_running_vms", labels, host.running_vm_count)
    gauges.set("host_clock_offset_seconds", labels, clock_offset_s(host, now))
    if host.load:
        gauges.set("host_memory_used_bytes", labels, host.load.memory_used_mib * MIB)
        if host.load.cpu_percent is not None:
            gauges.set("host_cpu_busy_ratio", labels, host.load.cpu_percent / 100)


def _add_datastore(gauges: _Gauges, datastore: Datastore) -> None:
    labels = {"datastore_id": str(datastore.id), "datastore": datastore.name}
    for mount in datastore.mounts:
        if not mount.stale and mount.state != "unknown":
            where = {"host_id": str(mount.host_id), "host": mount.host}
            gauges.set("datastore_ready", labels | where, mount.state == "ready")
    if datastore.space and not datastore.stale:
        owner = datastore.mounts[0].host if datastore.kind == "local" else ""
        labels |= {"kind": datastore.kind, "host": owner}
        gauges.set("datastore_capacity_bytes", labels, datastore.space.capacity_mib * MIB)
        gauges.set("datastore_free_bytes", labels, datastore.space.free_mib * MIB)


def _add_alarms(gauges: _Gauges, alarms: list[Alarm]) -> None:
    for severity in get_args(Severity):
        gauges.set("alarms", {"severity": severity}, sum(a.severity == severity for a in alarms))
    for each in alarms:
        labels = {
            "alarm_id": each.id,
            "kind": each.kind,
            "area": each.area,
            "severity": each.severity,
            "object": each.target.name,
            "silenced": "true" if each.silenced else "false",
        }
        gauges.set("alarm_since_seconds", labels, each.since.timestamp() if each.since else None)
