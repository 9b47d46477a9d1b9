"""Whether another estate's hosts would serve this one if their controller went down now."""

import asyncio
from typing import Any

from moorage_commandd.far.hosts import FarHosts
from moorage_commandd.federation.estates import Joined
from moorage_core.api.health import HealthApi
from moorage_core.api.operation import Operation
from moorage_core.api.reach import FarHostApi
from moorage_core.contracts.common import Nothing
from moorage_core.contracts.estates import Node
from moorage_core.errors import MoorageError
from moorage_core.listing import some_of

_ANSWER_S = 2


async def what_lacks(far_hosts: FarHosts, deadline_scale: float, joined: Joined) -> list[str]:
    if not joined.agreed.mesh:
        return []
    reach, seconds = joined.agreed.reach, _ANSWER_S * deadline_scale
    question: Operation[Nothing, Any] = FarHostApi.get_bundle if reach else HealthApi.health

    async def unless_it_answers(host: Node) -> str | None:
        try:
            await asyncio.wait_for(far_hosts.call(joined.id, host.id, question, Nothing()), seconds)
        except (MoorageError, TimeoutError):
            return host.name
        return None

    hosts = [node for node in joined.card.nodes if node.kind == "host"]
    if late := sorted(filter(None, await asyncio.gather(*map(unless_it_answers, hosts)))):
        return [
            f"These hosts of {joined.name} do not serve this estate over the mesh yet: "
            f"{some_of(late)}. See `moorage doctor`."
        ]
    if reach and hosts:
        await far_hosts.holding.catch_up()
        if joined.id not in far_hosts.holding.bundles:
            return [f"No credentials of {joined.name} are held yet. See `moorage estate reach`."]
    return []
