"""Our hosts' doors: their names, their certificates, and whom their firewalls admit."""

import asyncio
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial

import msgspec
from msgspec.structs import asdict, replace

from moorage_commandd.dns.records import Edit, addresses_of, parse_ip, parse_name, pointing
from moorage_commandd.dns.zones import Zones
from moorage_commandd.doors.certifying import Certifier, Renewal, valid_until
from moorage_commandd.doors.far_nodes import Resolver, admitted_nodes
from moorage_commandd.federation.estates import Estates
from moorage_commandd.links import Brisk
from moorage_commandd.looping import Loop
from moorage_commandd.parts import Parts
from moorage_commandd.quorum.rounds import Rounds
from moorage_core.api.doors import NodeDoorApi
from moorage_core.api.operation import Deadline
from moorage_core.concurrency import Locks
from moorage_core.contracts.certificates import ServedCertificate
from moorage_core.contracts.common import HostId, Nothing
from moorage_core.contracts.doors import AdmitToDoor, DoorsCard, NodeDoor, OpenNodeDoor
from moorage_core.errors import Conflict, Invalid, MoorageError, NotFound, Unsupported
from moorage_core.tls.pem import read_pem, write_pem

_TICK_S, _RETRY_S, _LOOK_S = 1, 5, 60


class _Row(msgspec.Struct, frozen=True):
    id: HostId
    name: str
    address: str
    issuers: str
    closing: bool = False


@dataclass
class _Seen:
    served: ServedCertificate | None = None
    admits: int = 0
    failure: str = ""
    renewal: Renewal = field(default_factory=Renewal)


class NodeDoors:
    def __init__(self, parts: Parts, estates: Estates, zones: Zones, certifier: Certifier) -> None:
        self._parts = parts
        self._estates = estates
        self._zones = zones
        self._certifier = certifier
        self._rows: dict[HostId, _Row] = {}
        self._seen: dict[HostId, _Seen] = {}
        self._resolver = Resolver()
        self._admitted: list[str] = []
        # Apart, so that a detached estate is shut out while an order is under way.
        self._changing, self._telling = Locks(), Locks()
        self._rounds = Rounds(parts.unit.tasks, "The node door", _RETRY_S)
        self.loop = Loop("Node doors", self._visit_all)

    async def load(self) -> None:
        rows = await self._parts.database.rows(_Row, "SELECT * FROM node_doors ORDER BY name")
        self._rows = {each.id: each for each in rows}

    def names(self, but: HostId | None = None) -> list[str]:
        return [each.name for each in self._rows.values() if each.id != but]

    def card(self) -> DoorsCard:
        rows = [each for each in self._rows.values() if not each.closing]
        issuers = "".join(sorted({each.issuers for each in rows}))
        return DoorsCard(nodes={each.id: each.name for each in rows}, issuers=issuers)

    def shown(self) -> Iterator[NodeDoor]:
        for link in self._parts.links:
            if row := self._rows.get(link.peer.id):
                seen, watched = self._seen_of(row.id), self._parts.poller.watched(row.id)
                answers = watched and watched.verdict.liveness != "unreachable"
                known = answers and not seen.failure and valid_until(seen.served, row.name)
                yield NodeDoor(
                    id=row.id,
                    host=link.peer.name,
                    name=row.name,
                    address=row.address,
                    state="closing" if row.closing else "open" if known else "unknown",
                    admits=seen.admits,
                    valid_until=valid_until(seen.served, row.name),
                    problem=seen.failure or seen.renewal.failure,
                )

    async def open(self, request: OpenNodeDoor) -> None:
        """Nothing is stored unless the first order succeeds."""
        id, name, link = request.id, parse_name(request.name), self._parts.links.get(request.id)
        found = [request.address] if request.address else await self._resolver.of(link.peer.address)
        if not found:
            raise Invalid(f"`address` must be given, as {link.peer.address} leads to none.")
        address, zone = parse_ip(found[0]), await self._zones.of(name)
        async with self._changing.of(id), self._changing.of(name):
            if name in self.names(but=id):
                raise Conflict(f"{name} is another host's door.")
            try:
                served = await self._certifier.order(zone, name, NodeDoorApi(link))
            except NotFound:
                raise Unsupported(f"{link.peer.name} needs an update to have a door.") from None
            await (await zone.provider()).change(pointing(name, address))
            before = self._rows.get(id)
            await self._save(_Row(id, name, address, _issuers(served)))
            self._seen.pop(id, None)
            self._admitted = await admitted_nodes(self._estates, self._resolver)
            await self._tell(id)
            if before and before.name != name:
                await self._unname(before)

    async def close(self, id: HostId) -> None:
        """If the host or the zone does not answer, the rest is done when it does."""
        async with self._changing.of(id):
            if id not in self._rows:
                raise NotFound("That host has no door.")
            await self._save(replace(self._rows[id], closing=True))
        with suppress(MoorageError):
            await self._attend(id)

    async def readmit(self) -> None:
        """Within the request that joins or detaches. A host that misses it is told by the loop."""
        if self._rows:
            before = self._admitted
            self._admitted = await admitted_nodes(self._estates, self._resolver)
            if self._admitted != before:
                await asyncio.gather(*map(self._tell, self._rows), return_exceptions=True)
                self._parts.events.inventory_changed()

    async def _visit_all(self) -> float | None:
        links = {link.peer.id: link for link in self._parts.links}
        for id in self._rows.keys() - links.keys():  # Its row went with the host.
            gone = self._rows.pop(id)
            self._seen.pop(id, None)
            self._estates.announce()
            await self._unname(gone)
        if not self._rows:
            return None
        self._admitted = await admitted_nodes(self._estates, self._resolver)
        for id in self._rows.keys() & links.keys():
            aim = str(hash((self._rows[id], *self._admitted)))
            self._rounds.visit_if_due(links[id], aim, partial(self._attend, id))
        return _TICK_S

    async def _attend(self, id: HostId) -> float:
        async with self._changing.of(id):
            if (row := self._rows.get(id)) is None:
                return _LOOK_S
            seen = self._seen_of(id)
            try:
                served = await self._tell(id)
                if served is None:
                    await self._forget(row)
                    return _LOOK_S
                zone, api = await self._zones.of(row.name), NodeDoorApi(self._parts.links.get(id))
                seen.served = served = await self._certifier.renew_if_due(
                    seen.renewal, served, zone, row.name, api
                )
                if valid_until(served, row.name) and _issuers(served) != row.issuers:
                    await self._save(replace(row, issuers=_issuers(served)))
            except MoorageError as error:
                seen.failure = str(error)
                raise
            return min(seen.renewal.wait_s(served, row.name), _LOOK_S)

    async def _tell(self, id: HostId) -> ServedCertificate | None:
        """None, if the door is now closed."""
        seconds = Deadline.POLL.value * self._parts.unit.config.deadline_scale
        api, seen = NodeDoorApi(Brisk(self._parts.links, id, seconds)), self._seen_of(id)
        async with self._telling.of(id):
            if self._rows[id].closing:
                await api.close_door(Nothing())
                return None
            admitted = self._admitted
            seen.served = await api.open_door(AdmitToDoor(addresses=admitted))
            seen.admits, seen.failure = len(admitted), ""
            return seen.served

    async def _unname(self, row: _Row) -> None:
        """Unless someone has pointed the name elsewhere since."""
        provider = await (await self._zones.of(row.name)).provider()
        if row.address in await addresses_of(provider, row.name):
            kind = pointing(row.name, row.address)[-1].kind
            await provider.change([Edit("drop", row.name, kind, row.address)])

    async def _forget(self, row: _Row) -> None:
        await self._unname(row)
        await self._parts.database.execute("DELETE FROM node_doors WHERE id = %(id)s", asdict(row))
        self._rows.pop(row.id, None)
        self._seen.pop(row.id, None)
        self._parts.events.inventory_changed()

    async def _save(self, row: _Row) -> None:
        await self._parts.database.execute(
            """INSERT INTO node_doors VALUES (%(id)s, %(name)s, %(address)s, %(issuers)s)
            ON CONFLICT (id) DO UPDATE SET name = %(name)s, address = %(address)s,
                issuers = %(issuers)s, closing = %(closing)s""",
            asdict(row),
        )
        self._rows[row.id] = row
        self._estates.announce()
        self._parts.events.inventory_changed()
        self.loop.wake()

    def _seen_of(self, id: HostId) -> _Seen:
        return self._seen.setdefault(id, _Seen())


def _issuers(served: ServedCertificate) -> str:
    return write_pem(*read_pem(served.pem).certificates[1:]).decode()
