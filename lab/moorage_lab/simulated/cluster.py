"""A cluster of simulated hosts, on the loopback of a lab's controller."""

import sys
from dataclasses import dataclass

from moorage_core.api.controller import ControllerApi
from moorage_core.contracts.common import ClusterId
from moorage_core.contracts.fleet import ClusterRef, CreateCluster, PairHost, ProbeHost
from moorage_core.contracts.upkeep import SetBalanceSettings
from moorage_core.errors import Failed
from moorage_lab import cgroups, launch, process
from moorage_lab.lab import Lab
from moorage_lab.state import CONTROLLER

PORT = 9443
READY = "Serving"


def name_of(number: int) -> str:
    return f"simulated{number}"


def address_of(number: int, index: int) -> str:
    return f"127.1.{number}.{index}"


@dataclass(frozen=True)
class SimulatedCluster:
    """One process, which goes down with its lab."""

    lab: Lab
    number: int
    hosts: int

    @property
    def name(self) -> str:
        return name_of(self.number)

    def start(self) -> None:
        folder = self.lab.folder / self.name
        folder.mkdir()
        log, inside = folder / "server.log", self.lab.machine(CONTROLLER).pids()[0]
        command = launch.command(
            [launch.JoinCgroup(str(self._scope.path)), launch.JoinNetwork(inside)],
            [sys.executable, "-P", "-m", __package__, str(self.number), str(self.hosts), folder],
        )
        child = process.spawn([*self._scope.delegation(), *command], log=log)

        def serving() -> bool:
            if child.poll() is not None:
                raise Failed(f"{self.name} stopped: {process.log_tail(log)}")
            return READY in log.read_text()

        process.wait_for(serving, timeout=60, what=f"{self.name} to start")

    async def pair(self, api: ControllerApi) -> ClusterId:
        """As an operator would, and with HA and balancing on."""
        cluster = await api.create_cluster(CreateCluster(name=self.name))
        for index in range(1, self.hosts + 1):
            seen = await api.probe_host(
                ProbeHost(address=f"{address_of(self.number, index)}:{PORT}")
            )
            await api.pair_host(
                PairHost(
                    address=seen.address,
                    fingerprint=seen.fingerprint,
                    password="simulated",
                    cluster_id=cluster.id,
                )
            )
        await api.enable_ha(ClusterRef(id=cluster.id))
        revision = (await api.get_balance(ClusterRef(id=cluster.id))).revision
        await api.set_balance_settings(
            SetBalanceSettings(id=cluster.id, revision=revision, mode="automatic")
        )
        return cluster.id

    def hang(self, hanging: bool) -> None:
        """The kernel goes on accepting connections, and nothing answers on them."""
        self._scope.freeze(hanging)

    @property
    def _scope(self) -> cgroups.Cgroup:
        return cgroups.scope(self.lab.home, self.lab.name, self.name)
