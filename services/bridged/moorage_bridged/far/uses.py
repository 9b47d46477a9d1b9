"""Other estates' uses of reach: in the journal, and on disk until the controller has them."""

import asyncio
import logging
import time
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import islice
from pathlib import Path
from uuid import UUID

from moorage_core.contracts.common import EstateId
from moorage_core.contracts.reach import USES_AT_ONCE, Use
from moorage_core.contracts.tasks import AuditOutcome
from moorage_core.errors import Conflict, MoorageError
from moorage_core.journal import log_fields
from moorage_core.state import StateFile

log = logging.getLogger(__name__)

MAX_KEPT = 10_000
_MAX_DETAIL = 2000


@dataclass(frozen=True)
class Act:
    """`request_id` ties its entries together."""

    request_id: UUID
    estate: EstateId
    actor: str
    source: str
    action: str
    subject: str


class Uses:
    def __init__(self, state_dir: Path, most: int = MAX_KEPT) -> None:
        self._folder = state_dir / "reach-uses"
        self._most = most
        self._kept = dict.fromkeys(sorted(path.stem for path in self._folder.glob("*.json")))
        self._last = 0
        self.under_way: set[UUID] = set()

    def require_room(self, *, vital: bool) -> None:
        """A copy takes two entries for each part, and must not use up what power needs."""
        if len(self._kept) >= (self._most if vital else self._most * 4 // 5):
            raise Conflict(
                f"The host keeps {len(self._kept):,} audit entries that its controller has not "
                "collected, and does no more of this for other estates until it has."
            )

    async def note(self, act: Act, outcome: AuditOutcome, detail: str = "") -> None:
        self._last = max(self._last + 1, time.time_ns())
        use = Use(
            id=f"{self._last:020}",
            request_id=act.request_id,
            at=datetime.now(UTC),
            estate=act.estate,
            actor=act.actor,
            source=act.source,
            action=act.action,
            outcome=outcome,
            detail=": ".join(filter(None, (act.subject, detail)))[:_MAX_DETAIL],
        )
        with log_fields(estate=act.estate, actor=act.actor):
            log.info("%s by %s %s: %s", act.action, act.actor, outcome, use.detail)
        self._folder.mkdir(exist_ok=True)
        try:
            await asyncio.to_thread(self._file(use.id).write, use)
        finally:
            self.under_way.discard(act.request_id)
        self._kept[use.id] = None
        if outcome == "requested":
            self.under_way.add(act.request_id)

    async def oldest(self) -> list[Use]:
        ids = list(islice(self._kept, USES_AT_ONCE))
        uses = await asyncio.to_thread(lambda: [self._read(id) for id in ids]) if ids else []
        await self.forget([id for id, use in zip(ids, uses, strict=True) if use is None])
        return [use for use in uses if use]

    async def forget(self, ids: list[str]) -> None:
        """Not synced: one that comes back after a power cut is recognised by the controller."""
        for id in ids:
            if id in self._kept:
                self._file(id).path.unlink(missing_ok=True)
                del self._kept[id]

    def _read(self, id: str) -> Use | None:
        try:
            return self._file(id).read()
        except MoorageError as error:
            log.warning("A use of reach is in the journal alone: %s", error)
            return None

    def _file(self, id: str) -> StateFile[Use]:
        return StateFile(self._folder / f"{id}.json", Use)
