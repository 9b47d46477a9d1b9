"""Brings hosts under this controller, and lets them go."""

import asyncio
from contextlib import AsyncExitStack, suppress
from typing import Protocol

import msgspec

from moorage_commandd.database import Database, as_json
from moorage_commandd.hci.tables import require_unpooled
from moorage_commandd.inventory import clusters, hosts, reinstalls
from moorage_commandd.links import Link, Links, Peer
from moorage_commandd.liveness import Notice, Verdict
from moorage_commandd.poller import Poller, Watched
from moorage_commandd.sealing import Sealer
from moorage_commandd.tasks.store import TaskStore
from moorage_core.api.appliance import ApplianceApi
from moorage_core.api.health import HealthApi
from moorage_core.api.host import PairingApi
from moorage_core.api.operation import PUBLIC, Deadline, Operation, Rep, Req, Transport
from moorage_core.concurrency import Locks
from moorage_core.contracts.common import HostId, Nothing
from moorage_core.contracts.fleet import Host, HostCertificate, Liveness, PairHost, ProbeHost
from moorage_core.contracts.host import HostDatastore, Pair, Paired
from moorage_core.contracts.tasks import Target
from moorage_core.errors import (
    HostAuth,
    Invalid,
    MoorageError,
    Problem,
    Unauthenticated,
    Unavailable,
)
from moorage_core.http.client import HttpClient
from moorage_core.http.fingerprints import fetch_fingerprint, parse_fingerprint
from moorage_core.http.trust import endpoint, parse_address, pinned
from moorage_core.public.callers import Caller
from moorage_core.public.events import Events

UNCLAIMED = Unavailable("It has not reported since the controller was restored.").problem()
_CLAIMED = "DELETE FROM restore_debts WHERE kind IN ('token', 'stranger') AND id = %(id)s"


class Unclaimed(Link):
    """Until a restored controller has adopted the host, no engine reaches it."""

    async def call(self, operation: Operation[Req, Rep], request: Req) -> Rep:
        if operation.permission != PUBLIC and operation not in ApplianceApi.operations():
            raise Unavailable(UNCLAIMED.detail)
        return await super().call(operation, request)


class Warden(Protocol):
    async def require_own(self, host: Transport) -> None: ...
    async def welcome(self, link: Link) -> None: ...


class _Stored(Peer, frozen=True):
    unclaimed: bool
    sealed_token: bytes
    liveness: Liveness
    problem: Problem | None
    datastores: list[HostDatastore]


class Pairing:
    def __init__(
        self,
        database: Database,
        sealer: Sealer,
        links: Links,
        poller: Poller,
        tasks: TaskStore,
        events: Events,
        deadline_scale: float,
    ) -> None:
        self._database = database
        self._sealer = sealer
        self._links = links
        self._poller = poller
        self._tasks = tasks
        self._events = events
        self._scale = deadline_scale
        self._pairing = Locks()
        self.warden: Warden | None = None
        """Set before `resume`. It stores tokens here, so it is made afterwards."""

    async def resume(self) -> None:
        """Whatever was seen before this start is stale until it is seen again."""
        await self._database.execute("UPDATE host_reports SET current_until = '-infinity'")
        for host in await self._database.rows(
            _Stored,
            """SELECT v.*, h.sealed_token, h.next_fingerprint,
                id IN (SELECT id FROM restore_debts) AS unclaimed
            FROM host_views v JOIN hosts h USING (id)""",
        ):
            kind = Unclaimed if host.unclaimed else Link
            link = kind(host, self._sealer.unseal(host.id, host.sealed_token), self._scale)
            await self._poller.watch(
                Watched(link, Verdict(host.liveness, host.problem), host.datastores)
            )

    async def probe(self, request: ProbeHost, _: Caller) -> HostCertificate:
        url = parse_address(request.address)
        fingerprint = await fetch_fingerprint(*endpoint(url), Deadline.CALL.value * self._scale / 2)
        async with self._client(request.address, fingerprint) as client:
            await _require_host(client)
        return HostCertificate(address=str(url.host_port_subcomponent), fingerprint=fingerprint)

    async def pair(self, request: PairHost, caller: Caller) -> Host:
        address = str(parse_address(request.address).host_port_subcomponent)
        fingerprint = parse_fingerprint(request.fingerprint)
        if request.cluster_id:
            known = (each.peer.id for each in self._links if each.peer.fingerprint == fingerprint)
            again = next(known, None)
            await clusters.require_place(self._database, request.cluster_id, again)
            if again:
                await require_unpooled(self._database, again, request.cluster_id)
        async with AsyncExitStack() as held:
            # Two pairings of one host must store their tokens in the order that they were issued.
            await held.enter_async_context(self._pairing.of(fingerprint))
            for link in self._links:
                if link.peer.fingerprint == fingerprint:  # Its old token is about to be refused.
                    await held.enter_async_context(link.observing)
            paired = await self._ask_for_token(request, fingerprint)
            peer = Peer(paired.facts.id, paired.facts.hostname, address, fingerprint)
            await self._store(peer, paired, request)
            link = Link(peer, paired.token, self._scale)
            if self.warden:
                await self.warden.welcome(link)
            await self._poller.watch(Watched(link, Verdict("online")))
        await self._poller.poll_now(peer.id)
        with suppress(MoorageError):  # They are read again later.
            await reinstalls.note_hardware(self._database, link)
        target = Target(kind="host", id=peer.id, name=peer.name)
        await self._tasks.note(
            Notice("host.pair", f"Pair {peer.name}", target, None), caller.origin
        )
        return await hosts.get_host(self._database, peer.id)

    async def forget(self, id: HostId) -> None:
        await self._database.execute("DELETE FROM hosts WHERE id = %(id)s", {"id": id})
        await self._poller.forget(id)
        self._events.inventory_changed()

    def turn_of(self, host: Peer) -> asyncio.Lock:
        """For whatever changes the host's token."""
        return self._pairing.of(host.fingerprint)

    async def token_of(self, id: HostId) -> str | None:
        sql = "SELECT sealed_token FROM hosts WHERE id = %(id)s"
        return self._sealer.unseal(id, await self._database.value(sql, {"id": id}) or b"")

    async def store_token(self, id: HostId, token: str) -> None:
        values = {"id": id, "token": self._sealer.seal(id, token)}
        async with self._database.transaction() as queries:
            await queries.execute(
                "UPDATE hosts SET sealed_token = %(token)s WHERE id = %(id)s", values
            )
            await queries.execute(_CLAIMED, values)

    def _client(self, address: str, fingerprint: str) -> HttpClient:
        return HttpClient(parse_address(address), pinned(fingerprint), deadline_scale=self._scale)

    async def _ask_for_token(self, request: PairHost, fingerprint: str) -> Paired:
        offer = Pair(
            password=request.password,
            controller_id=await self._database.value("SELECT id FROM controller"),
            take_over=request.take_over,
        )
        async with self._client(request.address, fingerprint) as client:
            await _require_host(client)
            if self.warden and not request.take_over:
                await self.warden.require_own(client)
            try:
                return await PairingApi(client).pair(offer)
            except Unauthenticated as refusal:
                raise HostAuth(str(refusal)) from None

    async def _store(self, peer: Peer, paired: Paired, request: PairHost) -> None:
        values = msgspec.structs.asdict(peer) | {
            "token": self._sealer.seal(peer.id, paired.token),
            "cluster": request.cluster_id,
            "facts": as_json(paired.facts),
        }
        async with self._database.transaction() as queries:
            await queries.execute(
                """INSERT INTO hosts (id, address, fingerprint, sealed_token, cluster_id)
                VALUES (%(id)s, %(address)s, %(fingerprint)s, %(token)s,
                        (SELECT id FROM clusters WHERE id = %(cluster)s))
                ON CONFLICT (id) DO UPDATE SET
                    address = excluded.address, fingerprint = excluded.fingerprint,
                    sealed_token = excluded.sealed_token, revision = hosts.revision + 1,
                    next_fingerprint = NULL, first_fingerprint = NULL,
                    cluster_id = coalesce(excluded.cluster_id, hosts.cluster_id)""",
                values,
            )
            await queries.execute(
                """INSERT INTO host_reports (host_id, liveness, facts)
                VALUES (%(id)s, 'online', %(facts)s)
                ON CONFLICT (host_id) DO UPDATE SET liveness = 'online', problem = NULL""",
                values,
            )
            await queries.execute(_CLAIMED, values)


async def _require_host(client: HttpClient) -> None:
    health = await HealthApi(client).health(Nothing())
    if health.service != "bridged":
        raise Invalid(f"{client.url.host_port_subcomponent} is a controller, not a host.")
