"""Serves each channel in a task of its own, so that a dead receiver delays no other."""

import asyncio
import logging
import math
import socket
import time
from contextlib import suppress
from datetime import UTC, datetime
from typing import NoReturn
from uuid import uuid4

from msgspec.structs import replace

from moorage_commandd.database import Queries
from moorage_commandd.looping import repeat
from moorage_commandd.notifying import outbox
from moorage_commandd.notifying.channels import ChannelStore, all_channels, record_attempt
from moorage_commandd.notifying.journals import Journals
from moorage_commandd.notifying.mail import send_mail
from moorage_commandd.notifying.receivers import Receiver
from moorage_commandd.notifying.syslog import frame, send_frames
from moorage_commandd.notifying.webhook import send_webhook
from moorage_core.contracts.common import Done
from moorage_core.contracts.journals import BATCH_ENTRIES, JournalEntry
from moorage_core.contracts.notifications import Channel, ChannelId, ChannelRef, Notification
from moorage_core.errors import Busy, Failed, MoorageError
from moorage_core.failures import as_moorage_error
from moorage_core.public.alarms import alarm
from moorage_core.public.wording import THE_CONTROLLER

log = logging.getLogger(__name__)

_LOOK_S = 2
_REST_S = 15
"""Between two messages to one receiver. What comes meanwhile goes in one."""
_SYSLOG_S = 4
_LONGEST_RETRY_S = 300
_SENDERS = {"email": send_mail, "webhook": send_webhook}


def retry_after_s(failures: int) -> float:
    return min(_LONGEST_RETRY_S, 5 << min(failures, 16))


class Courier:
    def __init__(
        self, tasks: asyncio.TaskGroup, database: Queries, store: ChannelStore, journals: Journals
    ) -> None:
        self._tasks = tasks
        self._database = database
        self._store = store
        self._journals = journals
        self._not_before: dict[ChannelId, float] = {}
        self._testing: set[ChannelId] = set()

    async def keep_up(self) -> NoReturn:
        await repeat("No channel was served", self._serve_those_due, _LOOK_S)

    def try_soon(self, id: ChannelId) -> None:
        if self._not_before.get(id) != math.inf:
            self._not_before.pop(id, None)

    async def test(self, request: ChannelRef) -> Done:
        receiver = await self._store.receiver(request.id)
        if request.id in self._testing:
            raise Busy(f"A test of {receiver.channel.name} is under way.")
        self._testing.add(request.id)
        try:
            complaint = await _send_test(receiver)
        except Failed as error:
            await record_attempt(self._database, request.id, str(error), failed=True)
            raise
        finally:
            self._testing.remove(request.id)
        await record_attempt(self._database, request.id, complaint, failed=False)
        self.try_soon(request.id)
        if complaint:
            raise Failed(complaint)
        return Done()

    async def _serve_those_due(self) -> None:
        for channel in await all_channels(self._database):
            due = self._not_before.get(channel.id, 0) <= time.monotonic()
            if due and channel.enabled and (channel.waiting or channel.kind == "syslog"):
                self._not_before[channel.id] = math.inf
                self._tasks.create_task(self._serve(channel))

    async def _serve(self, channel: Channel) -> None:
        try:
            receiver = await self._store.receiver(channel.id)
            serve = self._forward if channel.kind == "syslog" else self._deliver
            pause_s = await serve(receiver)
        except Exception as raised:
            error, pause_s = str(as_moorage_error(raised)), retry_after_s(channel.failures)
            if error != channel.error:
                log.warning("The channel %s fails: %s", channel.name, error)
            with suppress(MoorageError):
                await record_attempt(self._database, channel.id, error, failed=True)
        self._not_before[channel.id] = time.monotonic() + pause_s

    async def _deliver(self, receiver: Receiver) -> float:
        channel = receiver.channel
        if due := await outbox.oldest(self._database, channel):
            complaint = await _SENDERS[channel.kind](receiver, [each.notification for each in due])
            await outbox.remove(self._database, due)
            await record_attempt(self._database, channel.id, complaint, failed=False)
        return _REST_S

    async def _forward(self, receiver: Receiver) -> float:
        counts = await self._journals.forward(receiver)
        if any(counts):
            await record_attempt(self._database, receiver.channel.id, "", failed=False)
        return 0 if BATCH_ENTRIES in counts else _SYSLOG_S


async def _send_test(receiver: Receiver) -> str:
    channel, now = receiver.channel, datetime.now(UTC)
    text = f"This is a test of the channel {channel.name}."
    if channel.kind == "syslog":
        at = int(now.timestamp() * 1e6)
        entry = JournalEntry(
            unix_time_us=at, facility=3, severity=5, source="moorage", message=text
        )
        await send_frames(receiver, [frame(socket.gethostname(), entry)])
        return ""
    made_up = replace(alarm("test", "warning", THE_CONTROLLER, text), since=now)
    news = Notification(id=uuid4(), event="test", at=now, alarm=made_up)
    return await _SENDERS[channel.kind](receiver, [news])
