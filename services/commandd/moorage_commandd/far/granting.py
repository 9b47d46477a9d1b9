"""Keeps this estate's hosts' grants as they were minted, and collects the uses made of them."""

import asyncio
from contextlib import suppress
from functools import partial

from moorage_commandd import audit
from moorage_commandd.database import Database
from moorage_commandd.far.minting import Minting
from moorage_commandd.links import Link, Links
from moorage_commandd.quorum.rounds import Rounds
from moorage_core.api.operation import Deadline
from moorage_core.api.reach import GrantsApi
from moorage_core.concurrency import Locks
from moorage_core.contracts.common import EstateId, HostId, Nothing
from moorage_core.contracts.reach import USES_AT_ONCE, ForgetUses, Granted, HolderRef, Use
from moorage_core.errors import NotFound
from moorage_core.public.callers import Origin
from moorage_core.service import Unit

_VISIT_S, _RETRY_S = 5, 1


class Granting:
    def __init__(self, unit: Unit, database: Database, links: Links, minting: Minting) -> None:
        self._unit = unit
        self._database = database
        self._links = links
        self._minting = minting
        self._rounds = Rounds(unit.tasks, "The grants of reach", _RETRY_S)
        self._turns = Locks()
        self._involved: set[HostId] = set()
        self._seen: dict[HostId, dict[EstateId, int]] = {}

    async def load(self) -> None:
        rows = await self._database.rows(dict[str, HostId], "SELECT host_id FROM reach_hosts")
        self._involved = {each["host_id"] for each in rows}

    def concerned(self) -> list[Link]:
        """None, in an estate that has given no reach."""
        everyone = bool(self._minting.grants)
        return [link for link in self._links if everyone or link.peer.id in self._involved]

    def behind(self, estate: EstateId) -> list[str]:
        wanted = self._wanted().get(estate)
        links = self.concerned()
        return sorted(
            k.peer.name for k in links if self._seen.get(k.peer.id, {}).get(estate) != wanted
        )

    def yet_to_drop(self) -> list[str]:
        wanted = self._wanted().keys()
        return sorted(
            link.peer.name
            for link in self._links
            if link.peer.id in self._involved
            and (link.peer.id not in self._seen or self._seen[link.peer.id].keys() - wanted)
        )

    def visit_those_due(self) -> None:
        for link in self.concerned():
            self._rounds.visit_if_due(link, "", partial(self._visit, link))

    async def tell_all(self) -> None:
        """Returns when the hosts that answer have the present grants. The rest are tried again."""

        async def tell(link: Link) -> None:
            with suppress(Exception):  # The next visit meets the same, and logs it.
                await self._tell(link)

        wanted = self._wanted()
        late = [link for link in self.concerned() if self._seen.get(link.peer.id) != wanted]
        if telling := [self._unit.tasks.create_task(tell(link)) for link in late]:
            await asyncio.wait(
                telling, timeout=Deadline.POLL.value * self._unit.config.deadline_scale
            )

    def _wanted(self) -> dict[EstateId, int]:
        return {id: grant.version for id, grant in self._minting.grants.items()}

    async def _visit(self, link: Link) -> float:
        found, id = await self._tell(link), link.peer.id
        if found.uses:
            await self._store(link.peer.name, found.uses)
            await GrantsApi(link).forget_uses(ForgetUses(ids=[use.id for use in found.uses]))
        elif not (found.versions or found.busy or self._minting.grants):
            async with self._turns.of(id):
                if not self._minting.grants and not self._seen[id]:
                    sql = "DELETE FROM reach_hosts WHERE host_id = %(id)s"
                    await self._database.execute(sql, {"id": id})
                    self._involved.discard(id)
        return 0 if len(found.uses) == USES_AT_ONCE else _VISIT_S

    async def _tell(self, link: Link) -> Granted:
        """Returns what the host had before."""
        host, id = GrantsApi(link), link.peer.id
        async with self._turns.of(id):
            try:
                found = await host.get_granted(Nothing())
            except NotFound:  # An older release honours no grant.
                self._seen[id] = {}
                return Granted(versions={}, uses=[])
            held = self._seen[id] = dict(found.versions)
            for estate in held.keys() - self._minting.grants.keys():
                await host.withdraw(HolderRef(estate=estate))
                del held[estate]
            for estate, grant in list(self._minting.grants.items()):
                if held.get(estate) != grant.version:
                    await self._involve(id)
                    held[estate] = 0  # It may arrive, though no answer does.
                    await host.grant(grant)
                    held[estate] = grant.version
        return found

    async def _involve(self, id: HostId) -> None:
        await self._database.execute(
            "INSERT INTO reach_hosts SELECT id FROM hosts WHERE id = %(id)s ON CONFLICT DO NOTHING",
            {"id": id},
        )
        self._involved.add(id)

    async def _store(self, host: str, uses: list[Use]) -> None:
        """A host hands over again what it was not told to forget.

        The far estate chooses a job's id, so that alone does not make an entry a repeat.
        """
        sql = """SELECT FROM audit
            WHERE request_id = %(id)s AND outcome = %(outcome)s AND detail = %(detail)s LIMIT 1"""
        for use in uses:
            detail = f"On {host} at {use.at:%Y-%m-%d %H:%M:%S.%f} UTC, {use.detail}"
            detail = detail.replace("\0", "")
            entry = {"id": use.request_id, "outcome": use.outcome, "detail": detail}
            if await self._database.execute(sql, entry):
                continue
            origin = Origin(use.actor, use.source, use.request_id)
            await audit.record(self._database, origin, f"reach.{use.action}", use.outcome, detail)
        for estate, at in {use.estate: use.at for use in uses}.items():
            await self._database.execute(
                """UPDATE reach_minted SET last_used_at = greatest(last_used_at, %(at)s)
                WHERE estate_id = %(id)s""",
                {"id": estate, "at": at},
            )
