"""The protocol's store on a pool: keys of one RADOS object, and the monitors' blocklist.

    beat.<host>      its heartbeat, in the order of term and counter
    vm.<vm>          its title, in the order of generations
    retired.<host>   the last of its terms that an operator has ended

A value begins with its place in that order, and replaces only an earlier one. That is the
compare-and-swap, and it makes a write that lands late harmless.
"""

import asyncio
import ipaddress
import json
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar
from uuid import UUID

from moorage_core.contracts.common import HostId, VmId
from moorage_core.errors import Failed
from moorage_core.state import StateFile
from moorage_leased import blocks, sockets
from moorage_leased.files import Remembering
from moorage_leased.pool_link import PoolLink, Session, addresses_in
from moorage_leased.protocol.records import Heartbeat, PoolBeat, Title
from moorage_leased.protocol.tenure import Tenure

T = TypeVar("T")

_DIGITS = 20
_FENCE_S = 20 * 365 * 24 * 3600.0
"""With no expiry given, a fence lifts after an hour. This one must fit Ceph's clock of 32 bits."""
_DRAIN_LOOK_S = 0.2


class RadosStore(Remembering):
    def __init__(self, link: PoolLink, memory: StateFile[Tenure]) -> None:
        super().__init__(memory)
        self.addresses: list[str] = []
        self._link = link
        # No claim, however slow, may delay a renewal.
        self._renewing, self._others = ThreadPoolExecutor(1), ThreadPoolExecutor(8)

    async def find_addresses(self) -> list[str]:
        def find(session: Session) -> list[str]:
            listed = (str(ipaddress.ip_address(each)) for each in self._link.access().addresses)
            return sorted({*listed, *addresses_in(session.cluster.get_addrs())})

        self.addresses = await self._use(find, self._renewing)
        return self.addresses

    async def read_beats(self) -> dict[HostId, PoolBeat]:
        found = await self._use(lambda session: session.read("beat."))
        beats = ((key, _record(value, PoolBeat)) for key, value in found.items())
        return {HostId(UUID(key.removeprefix("beat."))): beat for key, beat in beats if beat}

    async def read_beat(self, host: HostId) -> Heartbeat | None:
        return (await self.read_beats()).get(host)

    async def write_beat(self, host: HostId, beat: Heartbeat) -> None:
        if not await self._put(f"beat.{host}", [beat.term, beat.counter], beat, self._renewing):
            raise Failed("The pool has a later heartbeat of this host.")

    async def latest(self, vm: VmId) -> tuple[int, Title]:
        if not (value := await self._get(f"vm.{vm}")):
            return 0, Title()
        if not (title := _record(value, Title)):
            raise Failed(f"The ownership record of the VM {vm} is from a later release.")
        return int(value[:_DIGITS]), title

    async def advance(self, vm: VmId, generation: int, title: Title) -> bool:
        return await self._put(f"vm.{vm}", [generation], title)

    async def retired_term(self, host: HostId) -> int:
        return int((await self._get(f"retired.{host}"))[:_DIGITS] or 0)

    async def retire(self, host: HostId, term: int) -> None:
        await self._put(f"retired.{host}", [term], term)

    async def block(self, addresses: list[str]) -> None:
        def block(session: Session) -> None:
            # A monitor accepts a change only once it has applied the last. So after the repeat,
            # whichever monitor a new QEMU asks gives it a map that has all the entries.
            for each in [*addresses, *addresses[-1:]]:
                session.command(
                    "osd blocklist", blocklistop="add", addr=_whole(each), expire=_FENCE_S
                )
            session.await_newest_map()

        await self._use(block)

    async def is_blocked(self, addresses: list[str]) -> bool:
        return not (await self._use(_blocked)).isdisjoint(addresses)

    async def lift(self) -> None:
        def lift(session: Session) -> None:
            for each in _blocked(session).intersection(self.addresses):
                session.command("osd blocklist", blocklistop="rm", addr=_whole(each))
            session.await_newest_map()  # Or an OSD might refuse by an older map.

        await self._use(lift)

    async def drain(self) -> None:
        while await self._run(sockets.has_unsent_data):  # noqa: ASYNC110
            await asyncio.sleep(_DRAIN_LOOK_S)

    async def disconnect(self) -> None:
        await self._run(self._link.disconnect)

    async def close(self) -> None:
        self._renewing.submit(self._link.disconnect)
        for threads in (self._renewing, self._others):
            threads.shutdown(wait=False)

    async def _get(self, key: str) -> bytes:
        return (await self._use(lambda session: session.read(key))).get(key, b"")

    async def _put(
        self, key: str, order: list[int], record: object, threads: ThreadPoolExecutor | None = None
    ) -> bool:
        place = "".join(f"{number:0{_DIGITS}}" for number in order)
        value = place.encode() + blocks.pack(record)
        return await self._use(lambda session: session.write_if_below(key, place, value), threads)

    async def _use(
        self, work: Callable[[Session], T], threads: ThreadPoolExecutor | None = None
    ) -> T:
        return await self._run(lambda: self._link.use(work), threads)

    async def _run(self, work: Callable[[], T], threads: ThreadPoolExecutor | None = None) -> T:
        return await asyncio.get_running_loop().run_in_executor(threads or self._others, work)


def _blocked(session: Session) -> set[str]:
    """Entries for single clients are librbd's, against a dead holder of an image's lock."""
    listing = session.command("osd blocklist ls", format="json")
    entries, _ = json.JSONDecoder().raw_decode(listing.strip())  # The ranges follow it.
    whole = (each["addr"] for each in entries if each["addr"].endswith(":0/0"))
    return set(addresses_in(" ".join(whole)))


def _record(value: bytes, kind: type[T]) -> T | None:
    return blocks.unpack(value.lstrip(b"0123456789"), kind)


def _whole(address: str) -> str:
    """With no port and no nonce, an entry refuses every client there."""
    return f"[{address}]:0/0" if ":" in address else f"{address}:0/0"
