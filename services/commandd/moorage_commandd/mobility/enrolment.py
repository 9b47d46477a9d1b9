"""Keeps each host's certificate and roster current. Each host is served by a task of its own."""

import asyncio
import logging
import time
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from weakref import WeakKeyDictionary

from moorage_commandd import audit
from moorage_commandd.database import Queries
from moorage_commandd.inventory.sites import Site, all_sites
from moorage_commandd.links import Link, Links
from moorage_commandd.looping import repeat
from moorage_commandd.mobility.authority import Authority
from moorage_commandd.mobility.cpus import Cpus
from moorage_commandd.mobility.papers import Papers
from moorage_commandd.mobility.traffic import Traffic
from moorage_commandd.poller import POLL_INTERVAL_S, Poller
from moorage_core.api.host import HostApi
from moorage_core.contracts.common import HostId, Nothing
from moorage_core.errors import MoorageError
from moorage_core.failures import as_moorage_error
from moorage_core.journal import log_fields
from moorage_core.service import Unit

log = logging.getLogger(__name__)

_LONGEST_PAUSE_S = 60
_HURRY_S = 8
_HURRIED_PAUSES_S = (0, 0, 0.3, 0.7, 1.5, 0)


@dataclass
class _Account:
    """It lasts as long as a link, so a start-up and a pairing each bring a new certificate."""

    certified: bool = False
    work: asyncio.Task[None] | None = None
    aim: tuple[str, str] = ("", "")
    pause_s: float = 0
    not_before: float = 0
    failure: str = ""


class Enrolment:
    def __init__(
        self,
        unit: Unit,
        database: Queries,
        links: Links,
        poller: Poller,
        authority: Authority,
        traffic: Traffic,
        cpus: Cpus,
    ) -> None:
        self._unit = unit
        self._database = database
        self._links = links
        self._poller = poller
        self._authority = authority
        self._traffic = traffic
        self._cpus = cpus
        self._accounts: WeakKeyDictionary[Link, _Account] = WeakKeyDictionary()

    def papers(self, fleet: list[Site]) -> Papers:
        return Papers(fleet, self._authority.fingerprint, time.time())

    def is_serving(self, id: HostId) -> bool:
        return any(link.peer.id == id and each.work for link, each in self._accounts.items())

    def last_failure(self, id: HostId) -> str:
        with suppress(MoorageError):
            return self._accounts.get(self._links.get(id), _Account()).failure
        return ""

    async def keep_up(self) -> None:
        # Certificates age, and pauses end, with nothing to report it.
        subject = "Migration peers were not looked after"
        await repeat(subject, self._attend_all, POLL_INTERVAL_S, self._poller.stirred)

    async def hurry(self, ids: Collection[HostId]) -> None:
        """Gives these hosts what they lack now, and waits a moment for it to be in force."""
        with suppress(TimeoutError):
            async with asyncio.timeout(_HURRY_S * self._unit.config.deadline_scale):
                # Work that was under way may bring an older roster, and a host may be starting up.
                for pause_s in _HURRIED_PAUSES_S:
                    fleet = await all_sites(self._database)
                    papers = self.papers(fleet)
                    begun = [self._attend(s, papers, hurried=True) for s in fleet if s.id in ids]
                    if not any(begun):
                        return
                    await asyncio.wait(filter(None, begun))
                    await asyncio.sleep(pause_s)

    async def _attend_all(self) -> None:
        fleet = await all_sites(self._database)
        papers = self.papers(fleet)
        self._traffic.limit(fleet)
        for site in fleet:
            self._attend(site, papers, hurried=False)

    def _attend(self, site: Site, papers: Papers, *, hurried: bool) -> asyncio.Task[None] | None:
        if site.mobility is None or not site.answers:
            return None
        try:
            link = self._links.get(site.id)
        except MoorageError:
            return None
        account = self._accounts.setdefault(link, _Account())
        if account.work:
            return account.work
        # A certificate that still serves is not swapped under a move.
        in_use = papers.has_certificate(site) and (site.moves or self._traffic.touches(site.id))
        certify = not in_use and (not account.certified or papers.needs_certificate(site))
        if not certify and papers.has_roster(site):
            account.pause_s, account.not_before, account.failure = 0, 0, ""
            self._cpus.read_ahead(site)
            return None
        aim = papers.digest(site), site.facts.boot_id
        if aim != account.aim:
            account.aim, account.pause_s = aim, 0
        elif not hurried and time.monotonic() < account.not_before:
            return None
        with log_fields(host=site.id):
            account.work = self._unit.tasks.create_task(
                self._serve(link, account, site, papers, certify)
            )
        return account.work

    async def _serve(
        self, link: Link, account: _Account, site: Site, papers: Papers, certify: bool
    ) -> None:
        # Neither waits for the other: a roster that drops a host must get through regardless.
        outcomes = await asyncio.gather(
            *([self._certify(link, account)] if certify else []),
            *([] if papers.has_roster(site) else [self._push(link, site, papers)]),
            return_exceptions=True,
        )
        account.failure = " ".join(
            str(as_moorage_error(each)) for each in outcomes if isinstance(each, Exception)
        )
        if account.failure:
            log.warning("%s is not ready for migration: %s", site.name, account.failure)
        await self._poller.poll_now(site.id)
        # Also after a success, in case the host goes on reporting what it did before.
        account.pause_s = min(max(1, 2 * account.pause_s), _LONGEST_PAUSE_S)
        account.not_before, account.work = time.monotonic() + account.pause_s, None
        self._poller.stirred.set()

    async def _certify(self, link: Link, account: _Account) -> None:
        what = f"Issue a migration certificate to {link.peer.name}"
        async with audit.attempt(self._database, "host.enrol", what):
            request = await HostApi(link).request_certificate(Nothing())
            issued = self._authority.issue(link.peer.id, request.pem, datetime.now(UTC))
            await HostApi(link).install_certificate(issued)
        account.certified = True
        log.info("Issued a migration certificate to %s", link.peer.name)

    async def _push(self, link: Link, site: Site, papers: Papers) -> None:
        what = f"Give {link.peer.name} its migration peers"
        async with audit.attempt(self._database, "host.enrol", what):
            await HostApi(link).set_peers(papers.roster(site))
