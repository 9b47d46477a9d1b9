"""A cluster's load over time, from what its VMs take. After a restart it is measured afresh."""

from collections.abc import Collection, Mapping
from statistics import fmean

from moorage_core.api.host import HostApi
from moorage_core.api.operation import Transport
from moorage_core.contracts.common import HostId, VmId
from moorage_core.contracts.monitoring import ReadLatestSamples, ReadVmSamples, Samples
from moorage_core.contracts.upkeep import BalanceSettings
from moorage_core.errors import MoorageError, NotFound
from moorage_core.placement import Estate
from moorage_core.placement.balancing import Resource, loads

_READINGS_IN_A_WINDOW = 10
_LEAST_INTERVAL_S, _MOST_INTERVAL_S = 2, 30
_SAMPLES_A_READING = 4  # They are 10 s apart.
_INTERVALS_UNTIL_OLD = 3
_SLACK_S = 10

_Trace = list[tuple[float, float]]
"""Times and values, reaching just over one window back."""


def interval_s(settings: BalanceSettings) -> float:
    return min(_MOST_INTERVAL_S, max(_LEAST_INTERVAL_S, settings.window_s / _READINGS_IN_A_WINDOW))


async def read_samples(host: Transport, vms: Collection[VmId]) -> dict[VmId, Samples]:
    """Of those VMs that the host answers for."""
    try:
        latest = await HostApi(host).get_latest_samples(ReadLatestSamples(count=_SAMPLES_A_READING))
    except NotFound:  # Its release has only the call for one VM.
        return await _read_each(HostApi(host), vms)
    except MoorageError:
        return {}
    return {each.id: each for each in latest.vms if each.id in vms}


async def _read_each(host: HostApi, vms: Collection[VmId]) -> dict[VmId, Samples]:
    found = {}
    for id in vms:
        try:
            found[id] = await host.get_vm_samples(ReadVmSamples(id=id))
        except MoorageError as error:
            if error.retryable:  # Otherwise it has just left.
                break
    return found


def cores_used(samples: Samples, vcpus: int, over_s: float) -> float | None:
    """`None` if the host has no recent measurement."""
    found = samples.samples
    if not found or samples.now - found[-1].at > _INTERVALS_UNTIL_OLD * samples.interval_s:
        return None
    return fmean(s.cpu_percent for s in found if s.at > found[-1].at - over_s) * vcpus / 100


class Gauges:
    def __init__(self) -> None:
        self.read_at: float | None = None
        self._vms: dict[VmId, _Trace] = {}
        self._hosts: dict[tuple[HostId, Resource], _Trace] = {}

    def add(
        self, now: float, estate: Estate, cores: Mapping[VmId, float], settings: BalanceSettings
    ) -> None:
        """What is not read now loses its past, so a window never spans a gap."""
        if not self.are_current(now, settings):
            self._vms, self._hosts = {}, {}

        def extended(trace: _Trace | None, value: float) -> _Trace:
            trace = [*(trace or ()), (now, value)]
            while len(trace) > 1 and trace[1][0] <= now - settings.window_s:
                del trace[0]
            return trace

        answering = {node.id for node in estate.nodes if node.answers}
        self._vms = {id: extended(self._vms.get(id), used) for id, used in cores.items()}
        self._hosts = {
            (host, resource): extended(self._hosts.get((host, resource)), percent)
            for host, load in loads(estate, cores).items()
            for resource, percent in load.items()
            if host in answering
        }
        self.read_at = now

    def are_current(self, now: float, settings: BalanceSettings) -> bool:
        limit_s = _INTERVALS_UNTIL_OLD * interval_s(settings) + _SLACK_S
        return self.read_at is not None and now - self.read_at <= limit_s

    def cores(self) -> dict[VmId, float]:
        """Averaged over the window."""
        return {id: fmean(value for _, value in trace) for id, trace in self._vms.items()}

    def sustained(self, settings: BalanceSettings) -> set[tuple[HostId, Resource]]:
        return {
            key
            for key, trace in self._hosts.items()
            if trace[-1][0] - trace[0][0] >= settings.window_s
            and all(value > settings.threshold_percent for _, value in trace)
        }
