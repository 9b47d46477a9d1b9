"""Follows the release feed, if an operator has named one."""

import asyncio
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta

from msgspec.structs import replace

from moorage_commandd.database import Queries, as_json
from moorage_commandd.inventory import hosts
from moorage_commandd.looping import repeat
from moorage_core import __version__
from moorage_core.contracts.monitoring import Alarm
from moorage_core.contracts.rollouts import FeedRelease, ReleaseFeed
from moorage_core.errors import Conflict, Failed, Invalid, MoorageError
from moorage_core.http.download import open_download, parse_url
from moorage_core.public.alarms import alarm
from moorage_core.public.events import Events
from moorage_core.public.wording import THE_CONTROLLER
from moorage_core.release.feed import Feed, read_feed, require_current, require_within_limit
from moorage_core.release.manifest import parse_version
from moorage_core.release.verifying import read_trusted_keys

_EVERY, _AFTER_A_FAILURE = timedelta(days=1), timedelta(hours=1)
_LOOK_EVERY_S = 60
_FETCH_LIMIT_S = 45


class Following:
    def __init__(self, database: Queries, events: Events, deadline_scale: float) -> None:
        self._database, self._events, self._scale = database, events, deadline_scale
        self._turn = asyncio.Lock()
        self._newer: list[FeedRelease] = []

    async def show(self) -> ReleaseFeed:
        """The estate's versions are compared here, so the feed's server need not know them."""
        feed = await self._stored()
        if feed.url is None:
            self._newer = []
            return replace(feed, issued_at=None)
        on_hosts = [each.facts.version for each in await hosts.all_hosts(self._database)]
        oldest = {
            "controller": parse_version(__version__),
            "host": min(map(parse_version, on_hosts or [__version__])),
        }
        newer = [each for each in feed.releases if parse_version(each.version) > oldest[each.role]]
        self._newer = sorted(newer, key=lambda each: parse_version(each.version), reverse=True)
        return replace(feed, releases=self._newer)

    async def follow(self, url: str | None) -> ReleaseFeed:
        """An address whose feed is refused changes nothing."""
        if url and parse_url(url).query_string:
            raise Invalid("`url` must have no query, which could tell the server who is asking.")
        async with self._turn:
            await self._store(url, await self._fetch(url) if url else None)
        return await self.show()

    async def check(self) -> ReleaseFeed:
        async with self._turn:
            if (url := (await self._stored()).url) is None:
                raise Conflict("No release feed is followed. Give its address first.")
            try:
                await self._store(url, await self._fetch(url))
            except MoorageError as error:
                sql = "UPDATE release_feed SET checked_at = now(), problem = %(problem)s"
                await self._database.execute(sql, {"problem": str(error)})
                self._events.inventory_changed()
                raise
        return await self.show()

    async def keep_up(self) -> None:
        await repeat("The release feed was not read", self._check_if_due, _LOOK_EVERY_S)

    def alarms(self) -> Iterator[Alarm]:
        for release in self._newer[:1]:
            yield alarm(
                "release-available",
                "warning",
                THE_CONTROLLER,
                f"Moorage {release.version} has been released, and not every machine runs it.",
                affects="The others lack what it mends.",
                remedy="Fetch its ISOs from the addresses under Settings, Releases, and update.",
            )

    async def _check_if_due(self) -> None:
        feed = await self.show()
        rest = _AFTER_A_FAILURE if feed.problem else _EVERY
        if feed.checked_at and datetime.now(UTC) > feed.checked_at + rest:
            await self.check()

    async def _stored(self) -> ReleaseFeed:
        feed = await self._database.row(ReleaseFeed, "SELECT * FROM release_feed")
        assert feed is not None
        return feed

    async def _fetch(self, url: str) -> Feed:
        limit_s = _FETCH_LIMIT_S * self._scale
        try:
            async with (
                asyncio.timeout(limit_s),
                open_download(url, self._scale, lambda: False, anonymous=True) as download,
            ):
                require_within_limit(download.size_bytes)
                data = b"".join([chunk async for chunk in download.chunks()])
        except TimeoutError:
            raise Failed(f"The feed did not arrive within {limit_s:g} s.") from None
        if download.failure:
            raise download.failure
        feed = read_feed(data, await asyncio.to_thread(read_trusted_keys))
        require_current(feed, (await self._stored()).issued_at, datetime.now(UTC))
        return feed

    async def _store(self, url: str | None, feed: Feed | None) -> None:
        await self._database.execute(
            """UPDATE release_feed SET url = %(url)s, checked_at = %(now)s, problem = NULL,
                issued_at = coalesce(%(issued_at)s, issued_at), releases = %(releases)s""",
            {
                "url": url,
                "now": datetime.now(UTC) if feed else None,
                "issued_at": feed.issued_at if feed else None,
                "releases": as_json(feed.releases if feed else []),
            },
        )
        self._events.inventory_changed()
