"""Calls any node of a pool: a host through its link, and the controller over its own D-Bus."""

import asyncio
from dataclasses import dataclass

from moorage_commandd.links import Links
from moorage_core.api.operation import Operation, Rep, Req, Transport
from moorage_core.contracts.ceph import WITNESS
from moorage_core.contracts.common import HostId
from moorage_core.errors import Timeout, Unreachable
from moorage_core.routing import own_address as own_address


@dataclass(frozen=True)
class Reach:
    links: Links
    own: Transport
    scale: float

    def transport(self, node: HostId) -> Transport:
        return self.own if node == WITNESS else self.links.get(node)

    async def call(self, node: HostId, operation: Operation[Req, Rep], request: Req) -> Rep:
        """So that `NotFound` is always the node's own answer."""
        if node != WITNESS and all(each.peer.id != node for each in self.links):
            raise Unreachable("That host is not paired with this controller.")
        return await self.transport(node).call(operation, request)

    async def within(
        self, seconds: float, node: HostId, operation: Operation[Req, Rep], request: Req
    ) -> Rep:
        try:
            async with asyncio.timeout(seconds * self.scale):
                return await self.call(node, operation, request)
        except TimeoutError:
            raise Timeout(f"It did not answer in {seconds * self.scale:g} s.") from None
