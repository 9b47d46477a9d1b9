"""The real controller with 200 simulated hosts and 10,000 VMs, beside a tenth of that."""

import asyncio
import statistics
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import partial

from moorage_core.api.controller import ControllerApi
from moorage_core.contracts.common import ClusterId
from moorage_core.contracts.fleet import ListHosts, ListVms, StartVm, StopVm
from moorage_core.contracts.host import VmRef
from moorage_core.contracts.scheduling import WhatIf
from moorage_core.contracts.tasks import MAX_PAGE
from moorage_core.errors import Failed
from moorage_core.following import follow_task
from moorage_lab.bench.figure import Figure
from moorage_lab.bench.machine import run_in, with_api
from moorage_lab.bench.memory import measure_controller
from moorage_lab.lab import Lab
from moorage_lab.process import Say
from moorage_lab.simulated.cluster import SimulatedCluster
from moorage_lab.simulated.reports import VMS_A_HOST
from moorage_lab.state import CONTROLLER

NAMES = (
    "controller_memory",
    "poll_200_hosts",
    "list_10000_vms",
    "list_first_page",
    "api_p95_hanging",
    "status_age_hanging",
    "plan_500_restarts",
    *("ui_tree", "ui_sort", "ui_filter", "ui_search"),
)
_TENTH = "the same with 20 simulated hosts and 1,000 VMs"
_USUAL = "the same with no host hanging"
_ROUND_S, _SETTLE_S, _WATCH_S = 2, 12, 30
_PAGES = 200
_UNITS = ("moorage-commandd", "moorage-postgres")


@dataclass(frozen=True)
class _Costs:
    poll_round_s: float
    all_vms_s: float
    first_page_s: float
    web_ui_s: dict[str, float]


def measure_scale(lab: Lab, say: Say) -> list[Figure]:
    """Leaves the simulated hosts paired, so it is the last on its lab."""
    start_s = with_api(lab, _time_starts)
    small, *large = [SimulatedCluster(lab, n, hosts) for n, hosts in enumerate((20, 60, 60, 60), 1)]
    _add(lab, small, say)
    tenth = _costs(lab)
    last = [_add(lab, each, say) for each in large][-1]
    whole = _costs(lab)
    plan_s = with_api(lab, partial(_time_plans, last))
    usual_p95_s, usual_age_s = with_api(lab, partial(_use, last))
    small.hang(True)
    time.sleep(_SETTLE_S)
    p95_s, age_s = with_api(lab, partial(_use, last))
    small.hang(False)
    rows = [
        ("poll_200_hosts", whole.poll_round_s, tenth.poll_round_s, _TENTH),
        ("list_10000_vms", whole.all_vms_s, tenth.all_vms_s, _TENTH),
        ("list_first_page", whole.first_page_s, tenth.first_page_s, _TENTH),
        ("api_p95_hanging", p95_s, usual_p95_s, _USUAL),
        ("status_age_hanging", age_s, usual_age_s, _USUAL),
        ("plan_500_restarts", plan_s, start_s, "starting one VM on a real host"),
        *((name, s, tenth.web_ui_s[name], _TENTH) for name, s in whole.web_ui_s.items()),
    ]
    figures = [Figure(name, "s", round(a, 4), round(b, 4), of) for name, a, b, of in rows]
    return [measure_controller(lab), *figures]


def _add(lab: Lab, cluster: SimulatedCluster, say: Say) -> ClusterId:
    say(f"Pairing {cluster.hosts} simulated hosts")
    cluster.start()
    return with_api(lab, cluster.pair)


def _costs(lab: Lab) -> _Costs:
    # Here, so that the other benchmarks run without Playwright.
    from moorage_lab.bench.browser import time_web_ui

    time.sleep(_SETTLE_S)
    before_s, began = _cpu_s(lab), time.monotonic()
    time.sleep(_WATCH_S)
    poll_round_s = (_cpu_s(lab) - before_s) * _ROUND_S / (time.monotonic() - began)

    async def time_lists(api: ControllerApi) -> tuple[float, float]:
        # A controller that had fallen behind would seem cheap.
        hosts = (await api.list_hosts(ListHosts(limit=MAX_PAGE))).items
        if late := [each.name for each in hosts if each.age_s > 2 * _ROUND_S]:
            raise Failed(f"The controller did not keep up with {len(late)} hosts.")
        # A mean of as many pages at either size: a median of single pages would leave out
        # the collector's pauses, which every run of ten includes.
        pages = len(hosts) * VMS_A_HOST // MAX_PAGE
        all_s = statistics.mean(await _times_s(_PAGES // pages, lambda: _list_all(api)))
        return all_s, await _median_s(51, lambda: api.list_vms(ListVms()))

    return _Costs(poll_round_s, *with_api(lab, time_lists), time_web_ui(lab))


def _cpu_s(lab: Lab) -> float:
    """Of commandd and every process of PostgreSQL."""
    used = run_in(lab, CONTROLLER, "systemctl", "show", "--value", "-p", "CPUUsageNSec", *_UNITS)
    return sum(map(int, used.split())) / 1e9


async def _list_all(api: ControllerApi) -> None:
    offset, total = 0, 1
    while offset < total:
        page = await api.list_vms(ListVms(offset=offset, limit=MAX_PAGE))
        offset, total = offset + len(page.items), page.total


async def _time_starts(api: ControllerApi) -> float:
    """Leaves the lab's VM stopped."""
    (vm,) = (await api.list_vms(ListVms(name="demo"))).items

    async def start() -> None:
        await follow_task(api, await api.start_vm(StartVm(id=vm.id)))

    times = []
    for _ in range(5):
        await follow_task(api, await api.stop_vm(StopVm(id=vm.id, force=True)))
        times.append(await _median_s(1, start))
    await follow_task(api, await api.stop_vm(StopVm(id=vm.id, force=True)))
    return statistics.median(times)


async def _time_plans(cluster: ClusterId, api: ControllerApi) -> float:
    """What-if reads the cluster and plans as the engine does."""
    hosts = (await api.list_hosts(ListHosts(cluster_id=cluster, limit=500 // VMS_A_HOST))).items
    request = WhatIf(id=cluster, lose=",".join(str(each.id) for each in hosts))
    return await _median_s(7, lambda: api.what_if(request))


async def _use(cluster: ClusterId, api: ControllerApi) -> tuple[float, float]:
    """The 95th percentile of an operator's reads, and the mean age of the cluster's hosts."""
    (vm,) = (await api.list_vms(ListVms(cluster_id=cluster, limit=1))).items
    ages: list[int] = []

    async def read_hosts() -> None:
        hosts = await api.list_hosts(ListHosts(cluster_id=cluster))
        ages.extend(each.age_s for each in hosts.items)

    reads: list[Callable[[], Awaitable[object]]] = [
        read_hosts,
        lambda: api.list_vms(ListVms()),
        lambda: api.list_vms(ListVms(search="db-a")),
        lambda: api.get_vm(VmRef(id=vm.id)),
    ]
    times, until = [], time.monotonic() + _WATCH_S
    while time.monotonic() < until:
        times += [await _median_s(1, read) for read in reads]
        await asyncio.sleep(0.1)
    return statistics.quantiles(times, n=20)[-1], statistics.mean(ages)


async def _median_s(runs: int, work: Callable[[], Awaitable[object]]) -> float:
    return statistics.median(await _times_s(runs, work))


async def _times_s(runs: int, work: Callable[[], Awaitable[object]]) -> list[float]:
    times = []
    for _ in range(runs):
        began = time.perf_counter()
        await work()
        times.append(time.perf_counter() - began)
    return times
