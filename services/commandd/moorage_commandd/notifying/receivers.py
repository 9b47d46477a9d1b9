"""A receiver's address and trust, the rules for its settings, and words for its failures."""

import asyncio
import ssl
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from functools import lru_cache

from yarl import URL

from moorage_commandd.sign_in.trust import trusting
from moorage_core.contracts.notifications import Channel, ChannelKind, ChannelSettings
from moorage_core.errors import Failed, Invalid
from moorage_core.http.fingerprints import describe_os_error
from moorage_core.http.trust import parse_address

_PATIENCE_S = 15
_SHORTEST_KEY = 16
_SCHEMES: dict[str, tuple[ChannelKind, int]] = {
    "smtp": ("email", 587),
    "smtps": ("email", 465),
    "smtp+plain": ("email", 25),
    "https": ("webhook", 443),
    "http": ("webhook", 80),
    "syslog+tls": ("syslog", 6514),
    "syslog+tcp": ("syslog", 514),
}
_PLAIN = ("smtp+plain", "http", "syslog+tcp")


@dataclass(frozen=True)
class Receiver:
    channel: Channel
    secret: str = field(repr=False)

    @property
    def scheme(self) -> str:
        return URL(self.channel.url).scheme

    @property
    def endpoint(self) -> tuple[str, int]:
        url = URL(self.channel.url)
        return url.raw_host or "", url.explicit_port or _SCHEMES[url.scheme][1]

    @property
    def tls(self) -> ssl.SSLContext | None:
        return None if self.scheme in _PLAIN else _trusting(self.channel.ca)

    @asynccontextmanager
    async def reached(self, within_s: float = _PATIENCE_S) -> AsyncIterator[None]:
        """Bounds an attempt, and turns what the network says into a sentence."""
        server = URL(self.channel.url).raw_authority
        try:
            async with asyncio.timeout(within_s):
                yield
        except ssl.SSLCertVerificationError as error:
            reason = error.verify_message.rstrip(".")
            raise Failed(f"The certificate of {server} is not trusted: {reason}.") from None
        except OSError as error:
            raise Failed(f"Cannot send to {server}: {describe_os_error(error)}.") from None


def check_settings(settings: ChannelSettings, secret: str) -> ChannelKind:
    scheme, _, rest = settings.url.partition("://")
    kind = _SCHEMES[scheme][0]
    try:
        url = URL(settings.url)
        parse_address(url.raw_authority)
    except (ValueError, IndexError, Invalid):
        raise Invalid("`url` must name a host, and may give a port from 1 to 65535.") from None
    if kind != "webhook" and rest.rstrip("/").count("/") + rest.count("?"):
        raise Invalid("`url` must end after the host or the port.")
    if settings.ca and scheme in _PLAIN:
        raise Invalid(f"`ca` has no use with {scheme}://, which is not encrypted.")
    if settings.ca:
        _trusting(settings.ca)
    if kind == "email":
        _check_mail(settings, secret, encrypted=scheme not in _PLAIN)
    elif settings.username or settings.sender or settings.recipients:
        raise Invalid("A user name, a sender and recipients are for e-mail only.")
    elif kind == "webhook" and len(secret) < _SHORTEST_KEY:
        raise Invalid(f"`secret` must be a signing key of at least {_SHORTEST_KEY} characters.")
    elif kind == "syslog" and (secret or settings.critical_only):
        raise Invalid("Syslog takes no secret, and is sent all entries, whatever their severity.")
    return kind


def _check_mail(settings: ChannelSettings, secret: str, encrypted: bool) -> None:
    if not settings.sender:
        raise Invalid("`sender` must be given for e-mail.")
    if not settings.recipients:
        raise Invalid("`recipients` must hold at least one address.")
    if settings.username and not encrypted:
        raise Invalid("`username` needs TLS: a password is never sent unencrypted.")
    if settings.username and not secret:
        raise Invalid("`secret` must be given with a new user name, server or authority.")
    if secret and not settings.username:
        raise Invalid("`username` must be given with a password.")
    if not (settings.username + secret).isascii():
        raise Invalid("The mail server's user name and password must be in ASCII.")


@lru_cache(maxsize=16)
def _trusting(ca: str) -> ssl.SSLContext:
    """Loading the public CAs holds the event loop up, and syslog is sent every few seconds."""
    if "PRIVATE KEY" in ca or "\0" in ca:
        raise Invalid("`ca` must hold certificates only, and no private key.")
    try:
        return trusting(ca)
    except Invalid:
        raise Invalid("`ca` must hold a certificate in PEM form.") from None
