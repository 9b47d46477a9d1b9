"""Keeps each host's list of its peers current, whether or not HA is on."""

import asyncio
import secrets
from collections.abc import Collection
from functools import partial
from typing import NoReturn

import msgspec
from msgspec.structs import replace

from moorage_commandd import audit
from moorage_commandd.database import Queries
from moorage_commandd.links import Link, Links
from moorage_commandd.looping import repeat
from moorage_commandd.quorum.lists import Entry, lists_for
from moorage_commandd.quorum.rounds import Rounds
from moorage_core.api.members import MembersApi
from moorage_core.contracts.common import HostId, Nothing
from moorage_core.contracts.peers import Members
from moorage_core.errors import Invalid, MoorageError, NotFound
from moorage_core.service import Unit
from moorage_core.state import StateFile

_LOOK_S, _RETRY_S, _CHECK_S, _CHECK_NONE_S = 1, 2, 10, 60
_FLEET = """SELECT id, name, h.address, h.fingerprint, next_fingerprint, first_fingerprint,
    h.cluster_id, cluster FROM host_views JOIN hosts h USING (id) ORDER BY id"""


class _Key(msgspec.Struct):
    key: bytes


class Telling:
    def __init__(self, unit: Unit, database: Queries, links: Links) -> None:
        self._database = database
        self._links = links
        self._rounds = Rounds(unit.tasks, "The list of peers", _RETRY_S)
        # Like the sealing key, it stays out of the database.
        file = StateFile(unit.state_dir / "peer-key.json", _Key)
        stored = file.read()
        if stored is None:
            stored = _Key(secrets.token_bytes(32))
            file.write(stored)
        self._key = stored.key
        self._fleet: list[Entry] = []
        self.lists: dict[HostId, Members] = {}

    async def keep_up(self) -> NoReturn:
        await repeat("Hosts were not told of their peers", self._attend, _LOOK_S)

    async def yet_to_hear(self, of: HostId, among: Collection[HostId]) -> list[str]:
        """The names of those of its peers that do not hold the present list. Tells them nothing."""
        fleet = await self._database.rows(Entry, _FLEET)
        own = {each.cluster_id for each in fleet if each.id == of}
        lists = lists_for((each for each in fleet if each.cluster_id in own), self._key)
        peers = [peer for peer in lists[of].peers if peer.id in among] if of in lists else []

        async def holds(id: HostId) -> bool:
            try:
                held = await MembersApi(self._links.get(id)).get_members(Nothing())
            except NotFound:  # Unpaired, or of a release that calls no peer.
                return True
            except MoorageError:
                return False
            return held.digest == lists[id].digest

        answers = await asyncio.gather(*(holds(peer.id) for peer in peers))
        return [peer.name for peer, held in zip(peers, answers, strict=True) if not held]

    async def _attend(self) -> None:
        fleet = await self._database.rows(Entry, _FLEET)
        if fleet != self._fleet:
            self._fleet, self.lists = fleet, lists_for(fleet, self._key)
        for link in self._links:
            if members := self.lists.get(link.peer.id):
                self._rounds.visit_if_due(link, members.digest, partial(self._tell, link, members))

    async def _tell(self, link: Link, members: Members) -> float:
        host = MembersApi(link)
        if (await host.get_members(Nothing())).digest != members.digest:
            what = f"Give {link.peer.name} its cluster's members"
            async with audit.attempt(self._database, "host.peers", what):
                await _set_members(host, members)
        return _CHECK_S if members.cluster_id else _CHECK_NONE_S


async def _set_members(host: MembersApi, members: Members) -> None:
    try:
        await host.set_members(members)
    except Invalid:
        # An older release holds one pin a peer, so it follows just after a replacement.
        peers = [replace(peer, next_fingerprint=None) for peer in members.peers]
        await host.set_members(replace(members, peers=peers))
