"""The estates that hold reach, as this host's controller named them. They end with its tenure."""

import asyncio
import logging
from contextlib import suppress
from datetime import datetime
from hmac import compare_digest
from pathlib import Path
from typing import NoReturn

import msgspec

from moorage_core.contracts.common import EstateId
from moorage_core.contracts.reach import Grant
from moorage_core.errors import MoorageError, Unauthenticated
from moorage_core.pairing_record import Controller
from moorage_core.passwords import hash_secret
from moorage_core.state import StateFile

log = logging.getLogger(__name__)

_LOOK_S, _TIDY_S = 1, 5


class _Stored(msgspec.Struct, frozen=True):
    tenure: str
    grant: Grant


class Grants:
    def __init__(self, state_dir: Path, pairing: StateFile[Controller]) -> None:
        self._folder = state_dir / "reach"
        self._pairing = pairing
        self._changing = asyncio.Lock()
        self._granted = asyncio.Event()
        self._stored: dict[EstateId, _Stored] = {}
        for path in self._folder.glob("*.json"):
            try:
                if stored := StateFile(path, _Stored).read():
                    self._stored[stored.grant.estate] = stored
            except MoorageError as error:
                log.warning("An estate has no reach until it is granted again: %s", error)

    def standing(self) -> dict[EstateId, Grant]:
        """The pairing is read each time: a restored controller may not know of these estates."""
        tenure = self._tenure() if self._stored else None
        return {id: each.grant for id, each in self._stored.items() if each.tenure == tenure}

    def identify(self, token: str | None, now: datetime) -> Grant:
        offered = hash_secret(token or "")
        for grant in self.standing().values():
            if any(compare_digest(offered, h.token_hash) and now < h.until for h in grant.honoured):
                return grant
        raise Unauthenticated("This host does not honour that token.")

    async def until_withdrawn(self, estate: EstateId) -> None:
        """For consoles, which outlive the check that opened them, and a new minting."""
        with suppress(MoorageError):
            while estate in self.standing():  # noqa: ASYNC110
                await asyncio.sleep(_LOOK_S)

    async def put(self, grant: Grant) -> None:
        async with self._changing:
            if (tenure := self._tenure()) is None:
                raise Unauthenticated("This host is not paired with a controller.")
            stored = _Stored(tenure, grant)
            self._folder.mkdir(exist_ok=True)
            await asyncio.to_thread(self._file(grant.estate).write, stored)
            self._stored[grant.estate] = stored
        self._granted.set()
        log.info("The estate %s holds reach", grant.name)

    async def drop(self, estate: EstateId, *, if_lapsed: bool = False) -> None:
        async with self._changing:
            stored = self._stored.get(estate)
            if stored and not (if_lapsed and stored.tenure == self._tenure()):
                await asyncio.to_thread(self._file(estate).remove)
                del self._stored[estate]
                log.info("The estate %s no longer holds reach", stored.grant.name)

    async def end_with_the_tenure(self) -> NoReturn:
        """A bundle can hold secrets, which must not stay on a host that has left the estate."""
        while True:
            if not self._stored:
                self._granted.clear()
                await self._granted.wait()
            try:
                await self.drop_the_lapsed()
            except (MoorageError, OSError) as error:
                log.warning("Void credentials are still on disk: %s", error)
            await asyncio.sleep(_TIDY_S)

    async def drop_the_lapsed(self) -> None:
        for estate in list(self._stored):
            await self.drop(estate, if_lapsed=True)

    def _file(self, estate: EstateId) -> StateFile[_Stored]:
        return StateFile(self._folder / f"{estate}.json", _Stored)

    def _tenure(self) -> str | None:
        paired = self._pairing.read()
        return f"{paired.id} {paired.tenure}" if paired else None
