"""A zone's primary server, by dynamic updates. Questions and answers are signed, and go by TCP."""

import asyncio
import base64
import socket
from collections.abc import Sequence

import dns.asyncquery
import dns.exception
import dns.flags
import dns.message
import dns.rcode
import dns.tsig
import dns.update

from moorage_commandd.dns.records import TTL_S, Edit, Expected, Kind, parse_name
from moorage_core.contracts.doors import Rfc2136
from moorage_core.errors import Conflict, Failed, Invalid, Timeout, Unreachable
from moorage_core.http.fingerprints import describe_os_error


class Primary:
    def __init__(self, zone: str, settings: Rfc2136, secret: str, patience_s: float) -> None:
        try:
            key = base64.b64decode(secret.strip(), validate=True)
        except ValueError:
            raise Invalid("`secret` must be the TSIG key, in base64.") from None
        name = parse_name(settings.key_name, "key_name")
        self._key = dns.tsig.Key(name, key, settings.algorithm)  # type: ignore[no-untyped-call]
        self._zone = zone
        self._settings = settings
        self._patience_s = patience_s
        self._who = f"The DNS server {settings.server}"

    async def read(self, name: str, kind: Kind) -> frozenset[str]:
        question = dns.message.make_query(f"{name}.", kind, flags=0)
        reply = await self._ask(question)
        if reply.rcode() not in (dns.rcode.NOERROR, dns.rcode.NXDOMAIN):
            raise self._refusal(reply, f"a question about {name}")
        if not reply.flags & dns.flags.AA:
            raise Failed(f"{self._who} is not authoritative for {name}.")
        asked = question.question[0]
        return frozenset(
            each.to_text().strip('"')
            for found in reply.answer
            if (found.name, found.rdtype) == (asked.name, asked.rdtype)
            for each in found
        )

    async def change(self, edits: Sequence[Edit], expected: Expected | None = None) -> None:
        update = dns.update.UpdateMessage(self._zone)
        if expected and expected.texts:
            update.present(f"{expected.name}.", "TXT", *(f'"{each}"' for each in expected.texts))
        elif expected:
            update.absent(f"{expected.name}.", "TXT")
        # Beside an alias, a server drops a record and says nothing.
        added = sorted({each.name for each in edits if each.action == "add"})
        for name in added:
            update.absent(f"{name}.", "CNAME")
        for each in edits:
            text = f'"{each.value}"' if each.kind == "TXT" else each.value
            if each.action == "add":
                update.add(f"{each.name}.", TTL_S, each.kind, text)
            else:
                update.delete(f"{each.name}.", each.kind, *([text] if each.value else []))
        reply = await self._ask(update)
        if reply.rcode() in (dns.rcode.YXRRSET, dns.rcode.NXRRSET):
            if expected and await self.read(expected.name, "TXT") != expected.texts:
                raise expected.unmet()
            raise Conflict(f"{' or '.join(added)} is an alias. Remove its CNAME record.")
        if reply.rcode() != dns.rcode.NOERROR:
            raise self._refusal(reply, f"an update of {edits[0].name}")

    async def _ask(self, message: dns.message.Message) -> dns.message.Message:
        message.use_tsig(self._key)
        server, port = self._settings.server, self._settings.port
        try:
            async with asyncio.timeout(self._patience_s):
                loop = asyncio.get_running_loop()
                found = await loop.getaddrinfo(server, port, type=socket.SOCK_STREAM)
                reply = await dns.asyncquery.tcp(message, str(found[0][4][0]), port=port)
        except TimeoutError:
            raise Timeout(f"{self._who} did not answer in {self._patience_s:g} s.") from None
        except OSError as error:
            reason = describe_os_error(error)
            raise Unreachable(f"Cannot connect to the DNS server {server}: {reason}.") from None
        except (dns.tsig.PeerBadTime, dns.tsig.BadTime):
            raise Failed(f"{self._who} and the controller disagree on the time.") from None
        except dns.tsig.PeerError:
            raise self._key_refused() from None
        except (dns.exception.DNSException, EOFError, UnicodeError):
            raise Failed(f"{self._who} sent no answer that the key vouches for.") from None
        if not reply.had_tsig:
            raise self._key_refused()
        return reply

    def _key_refused(self) -> Failed:
        return Failed(
            f"{self._who} refused the key {self._settings.key_name}. Check its name, algorithm "
            f"and secret, and that it may update a zone {self._zone} there."
        )

    def _refusal(self, reply: dns.message.Message, what: str) -> Failed:
        return Failed(
            f"{self._who} refused {what} ({dns.rcode.to_text(reply.rcode())}). "
            f"It must be the primary of {self._zone}, and let the key update it."
        )
