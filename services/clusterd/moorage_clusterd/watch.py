"""Has bridged call the peers every few seconds, and answers from what it saw."""

import asyncio
import logging
import socket
from collections.abc import Callable
from typing import NoReturn

from msgspec.structs import replace

from moorage_clusterd.switch import Switch
from moorage_clusterd.view import Seen, check_switch, view_of
from moorage_core.api.peers import PeerApi
from moorage_core.clock import Clock
from moorage_core.contracts.common import Nothing
from moorage_core.contracts.quorum import ClusterFacts, HostView, ReadView, SetMode
from moorage_core.errors import MoorageError

log = logging.getLogger(__name__)

ROUND_S = 5
_SHOWN_SWITCHINGS = 5


class Watch:
    def __init__(
        self,
        peers: PeerApi,
        switch: Switch,
        publish: Callable[[ClusterFacts], None],
        clock: Clock,
        deadline_scale: float,
    ) -> None:
        self._peers = peers
        self._switch = switch
        self._publish = publish
        self._clock = clock
        self._pause_s = ROUND_S * deadline_scale
        self._busy = asyncio.Lock()
        self._seen = Seen()
        self._alarms: set[str] = set()
        self._announce()

    async def keep_looking(self) -> NoReturn:
        while True:
            async with self._busy:
                await self._look()
            await self._clock.sleep(self._pause_s)

    async def read(self, request: ReadView) -> HostView:
        # A view grows that old only if this process stood still.
        if request.fresh or self._clock.now() - self._seen.at > 2 * self._pause_s:
            async with self._busy:
                await self._look()
        return self._view()

    async def set_mode(self, request: SetMode) -> HostView:
        actor = request.actor or "root on this host"
        async with self._busy:
            if request.armed:
                await self._look()
            try:
                check_switch(request, self._view())
            except MoorageError as refusal:
                await self._switch.record_refusal(actor, str(refusal))
                raise
            await self._switch.move(self._seen.survey.cluster_id if request.armed else None, actor)
            self._announce()
        return self._view()

    async def _look(self) -> None:
        try:
            survey = await self._peers.survey_peers(Nothing())
        except MoorageError as error:
            self._seen = self._seen.blinded(f"The peers could not be called. {error}")
        else:
            self._seen = self._seen.after(survey, self._clock.now())
            if self._switch.armed_in not in (None, survey.cluster_id):
                await self._disarm()
        self._announce()

    async def _disarm(self) -> None:
        try:
            await self._switch.move(None, "clusterd, as the host left its cluster")
        except OSError as error:  # The next round tries again.
            log.warning("The switch stays armed, since its position was not stored: %s", error)

    def _view(self) -> HostView:
        view = view_of(self._seen, self._switch.mode, socket.gethostname())
        return replace(view, switchings=self._switch.latest(_SHOWN_SWITCHINGS))

    def _announce(self) -> None:
        view = self._view()
        alarms = {each.message for each in view.alarms}
        for message in sorted(alarms - self._alarms):
            log.warning("%s", message)
        self._alarms = alarms
        self._publish(ClusterFacts(mode=view.mode, quorum=view.quorum))
