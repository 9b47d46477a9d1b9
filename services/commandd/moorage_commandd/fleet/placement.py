"""Raises an alarm for each affinity rule that no host can satisfy."""

from typing import Any, NoReturn

from moorage_commandd.database import Queries
from moorage_commandd.looping import repeat
from moorage_commandd.scheduling import affinity
from moorage_core.contracts.fleet import ClusterRef
from moorage_core.contracts.monitoring import Alarm
from moorage_core.contracts.tasks import Target
from moorage_core.public.alarms import alarm

_LOOK_S = 10


class PlacementHealth:
    def __init__(self, queries: Queries) -> None:
        self.alarms: list[Alarm] = []
        self._queries = queries

    async def keep_watch(self) -> NoReturn:
        await repeat("The rules were not checked", self._look, _LOOK_S, pause_first=True)

    async def _look(self) -> None:
        sql = "SELECT id, name FROM clusters WHERE id IN (SELECT cluster_id FROM affinity_rules)"
        self.alarms = [
            alarm(
                "vm.placement",
                "warning",
                Target(kind="cluster", **cluster),
                f"No host can satisfy the rule {rule.name}. {rule.unsatisfiable}",
                rule.id,
                affects="Its VMs: one that is bound by a hard rule may not start or fail over.",
                remedy="Change the rule, or give its VMs a host that can take them.",
            )
            for cluster in await self._queries.rows(dict[str, Any], sql)
            for rule in (
                await affinity.list_rules(self._queries, ClusterRef(id=cluster["id"]))
            ).items
            if rule.unsatisfiable
        ]
