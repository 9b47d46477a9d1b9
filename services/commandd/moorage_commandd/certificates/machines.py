"""Shows and changes the certificate of a host or, given no host, of the controller."""

import asyncio
import importlib
import socket
from collections.abc import Awaitable, Callable
from datetime import UTC, datetime
from uuid import uuid4

from cryptography.hazmat.primitives.asymmetric import ec
from msgspec.structs import replace

from moorage_commandd import audit
from moorage_commandd.certificates import enrolments
from moorage_commandd.certificates.pins import Pins
from moorage_commandd.certificates.schedule import (
    Enrolled,
    next_attempt,
    pause_after,
    standing_failure,
)
from moorage_commandd.dns.zones import Zones
from moorage_commandd.liveness import Notice
from moorage_commandd.parts import Parts
from moorage_commandd.quorum.telling import Telling
from moorage_core import certificates
from moorage_core.api.appliance import ApplianceApi
from moorage_core.api.certificates import CertificateApi
from moorage_core.api.operation import Transport
from moorage_core.concurrency import Locks
from moorage_core.contracts.certificates import (
    AcmeSettings,
    AcmeStanding,
    AnswerChallenges,
    CertificateStatus,
    MakeSigningRequest,
    SelfSign,
    ServedCertificate,
    StageCertificate,
    StagedCertificate,
    UploadCertificate,
)
from moorage_core.contracts.common import HostId, Nothing
from moorage_core.contracts.tasks import Target
from moorage_core.errors import Conflict, Invalid, NotFound, Problem, Unsupported
from moorage_core.public.callers import Origin
from moorage_core.public.own_certificate import staging
from moorage_core.tls.keyring import Keyring
from moorage_core.tls.names import parse_names
from moorage_core.tls.pem import read_pem, write_pem


class Machines:
    def __init__(self, parts: Parts) -> None:
        self._parts = parts
        self._database = parts.database
        self._telling = Telling(parts.unit, parts.database, parts.links)
        self.own = Keyring(parts.unit.state_dir, parts.tls, "controller")
        self.pins = Pins(parts.database, self._yet_to_hear, parts.unit.config.deadline_scale)
        self.changing = Locks()
        self.seen: dict[HostId | None, tuple[ServedCertificate, Enrolled | None]] = {}

    def target(self, host: HostId | None) -> Target:
        if host is None:
            return Target(kind="controller", id=None, name=socket.gethostname())
        return Target(kind="host", id=host, name=self._parts.links.get(host).peer.name)

    async def show(self, host: HostId | None) -> CertificateStatus:
        api = CertificateApi(self._reach(host))
        try:
            status = await api.get_served(Nothing())
        except NotFound:
            raise Unsupported(
                f"{self.target(host).name} needs an update before its certificate can be managed."
            ) from None
        enrolled = await enrolments.find(self._database, host)
        self.seen[host] = status.served, enrolled
        if enrolled:
            now = datetime.now(UTC)
            standing = AcmeStanding(
                settings=enrolled.settings,
                next_attempt_at=next_attempt(status.served, enrolled, now),
                failure=standing_failure(status.served, enrolled, now),
            )
            status = replace(status, acme=standing)
        if host:
            upcoming = self._parts.links.get(host).peer.next_fingerprint
            status = replace(status, next_fingerprint=upcoming)
        return status

    async def install(
        self, host: HostId | None, wanted: StageCertificate, origin: Origin
    ) -> CertificateStatus:
        """An operator's own choice ends renewal by ACME, which would undo it."""
        async with self.changing.of(host):
            await self.show(host)
            await self._switch(host, wanted, lambda: enrolments.remove(self._database, host))
            await self.note(host, "Replace", origin)
            return await self.show(host)

    async def enrol(
        self, host: HostId | None, settings: AcmeSettings, origin: Origin
    ) -> CertificateStatus:
        """Nothing is changed unless the first order succeeds."""
        settings = replace(settings, names=parse_names(settings.names))
        if not settings.dns_challenge and any(name.startswith("*") for name in settings.names):
            raise Invalid("`names` holds a wildcard, which an HTTP challenge cannot prove.")
        if settings.authority:
            authority = write_pem(*read_pem(settings.authority).certificates)
            settings = replace(settings, authority=authority.decode())
        async with self.changing.of(host):
            await self.show(host)
            await self.order(host, settings)
            await self.note(host, "Replace", origin)
            return await self.show(host)

    async def withdraw(self, host: HostId | None) -> CertificateStatus:
        async with self.changing.of(host):
            await enrolments.remove(self._database, host)
            self._parts.events.inventory_changed()
            return await self.show(host)

    async def order(self, host: HostId | None, settings: AcmeSettings) -> None:
        # Most controllers never need the ACME library, which takes memory and a second to load.
        await asyncio.to_thread(importlib.import_module, "acme.client")
        from moorage_commandd.certificates.ordering import order, order_by_dns

        sealer, earlier = self._parts.sealer, await enrolments.find(self._database, host)
        key = (earlier and sealer.unseal(earlier.id, earlier.sealed_key)) or new_account_key()
        appliance = ApplianceApi(self._reach(host) if host else self._parts.own_appliance)
        request = await CertificateApi(self._reach(host)).make_signing_request(
            MakeSigningRequest(names=settings.names, applicant="acme")
        )
        if settings.dns_challenge:
            zone = await Zones(self._database, sealer).of_all(settings.names)
            chain = await order_by_dns(settings, key, request.pem, zone.proving)
        else:
            chain = await order(
                settings,
                key,
                request.pem,
                lambda answers: appliance.answer_challenges(AnswerChallenges(answers=answers)),
            )
        # It was issued this minute, whatever the controller's clock says.
        issued = certificates.describe(write_pem(*read_pem(chain).certificates))
        wanted = staging(UploadCertificate(secret_pem=chain), settings.names[0].removeprefix("*."))
        id, now = uuid4(), wanted.now
        # The pause keeps a machine that fails to serve it from using up the server's quota.
        enrolled = Enrolled(
            id,
            settings,
            sealer.seal(id, key),
            issued.fingerprint,
            retry_at=now + pause_after(issued, 0),
        )
        await self._switch(
            host,
            replace(wanted, now=max(now, issued.valid_from)),
            lambda: enrolments.save(self._database, host, enrolled),
        )

    async def self_sign_again(self, host: HostId, served: ServedCertificate) -> None:
        link = self._parts.links.get(host)
        wanted = staging(SelfSign(names=served.names[:20]), link.peer.address)
        await self._switch(host, wanted, lambda: enrolments.remove(self._database, host))

    async def note(
        self, host: HostId | None, verb: str, origin: Origin | None, problem: Problem | None = None
    ) -> None:
        target = self.target(host)
        title = f"{verb} the certificate of {target.name if host else 'the controller'}"
        notice = Notice(f"certificate.{verb.lower()}", title, target, problem)
        self._parts.events.inventory_changed()
        await self._parts.tasks.note(notice, origin)
        if origin is None:  # The gate records what an operator asks for.
            detail = f"{title}: {problem.detail}" if problem else title
            await audit.record_own(
                self._database, notice.kind, "failed" if problem else "succeeded", detail
            )

    async def _switch(
        self, host: HostId | None, wanted: StageCertificate, accepted: Callable[[], Awaitable[None]]
    ) -> None:
        """`accepted` is called once the certificate has passed the checks."""
        link = self._parts.links.get(host) if host else None
        if link:
            await self.pins.finish(link)
        api = CertificateApi(link or self.own)
        staged = await api.stage_certificate(wanted)
        if link is None:
            await accepted()
            await api.serve_certificate(StagedCertificate(fingerprint=staged.fingerprint))
            return
        for other in self._parts.links:
            if other is not link and staged.fingerprint in (
                other.peer.fingerprint,
                other.peer.next_fingerprint,
            ):
                raise Conflict(
                    f"{other.peer.name} has that certificate. Hosts are told apart by theirs, "
                    "so each needs its own."
                )
        await accepted()
        await self.pins.move(link, staged.fingerprint)

    def _reach(self, host: HostId | None) -> Transport:
        return self._parts.links.get(host) if host else self.own

    async def _yet_to_hear(self, host: HostId) -> list[str]:
        """A peer that does not answer is told when it does."""
        watched = (self._parts.poller.watched(link.peer.id) for link in self._parts.links)
        answering = {
            each.link.peer.id
            for each in watched
            if each and each.verdict.liveness != "unreachable" and not each.verdict.is_terminal
        }
        return await self._telling.yet_to_hear(host, answering)


def new_account_key() -> str:
    return write_pem(ec.generate_private_key(ec.SECP256R1())).decode()
