"""Addresses and certificates: whom a client talks to, and why it believes them."""

import asyncio
import ipaddress
import re
import ssl
from pathlib import Path

import aiohttp
from yarl import URL

from moorage_core.errors import Invalid

_HOST_NAME = re.compile(r"(?=.{1,253}$)[a-z0-9_-]{1,63}(\.[a-z0-9_-]{1,63})*\.?")


def parse_address(text: str) -> URL:
    """Takes a name or an IP address, with a port or `https://` or neither."""
    bare = re.sub(r"^https://", "", text.strip(), flags=re.IGNORECASE).removesuffix("/")
    if bare.count(":") > 1 and "[" not in bare and "/" not in bare:
        bare = f"[{bare}]"
    try:
        url = URL(f"https://{bare}")
        host = url.raw_host or ""
        if ":" in host or re.fullmatch(r"[\d.]+", host):
            ipaddress.ip_address(host)
        elif not _HOST_NAME.fullmatch(host):
            raise ValueError(host)
        if re.search(r"[/@?#\s]", bare) or url.explicit_port == 0:
            raise ValueError(bare)
    except (ValueError, IndexError):  # yarl raises the second for `[...]@`.
        raise Invalid(
            f"{text!r} is not an address. Give a host name or an IP address, such as "
            "192.0.2.10 or host.example:8443; only HTTPS is used."
        ) from None
    return URL.build(scheme="https", host=host, port=None if url.port == 443 else url.port)


def endpoint(url: URL) -> tuple[str, int]:
    return url.raw_host or "", url.port or 443


class Pin(aiohttp.Fingerprint):
    """aiohttp compares it after the handshake, before it sends a byte of the request."""

    def __init__(self, fingerprint: str, upcoming: str | None = None) -> None:
        self.move(fingerprint, upcoming)

    def move(self, fingerprint: str, upcoming: str | None) -> None:
        """Connections that are open stay so."""
        super().__init__(_digest(fingerprint))
        self._upcoming = upcoming and _digest(upcoming)

    def check(self, transport: asyncio.Transport) -> None:
        try:
            super().check(transport)
        except aiohttp.ServerFingerprintMismatch as mismatch:
            if mismatch.got != self._upcoming:
                raise


def pinned(fingerprint: str, upcoming: str | None = None) -> Pin:
    """`upcoming` is trusted too, while a certificate is being replaced."""
    return Pin(fingerprint, upcoming)


def _digest(fingerprint: str) -> bytes:
    return bytes.fromhex(fingerprint.replace(":", ""))


def trusting(ca: Path) -> ssl.SSLContext:
    try:
        text = ca.read_text(encoding="ascii", errors="ignore")
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.load_verify_locations(cadata=text)
    except (ssl.SSLError, ValueError):
        raise Invalid(f"{ca} holds no certificate in PEM form.") from None
    except OSError as error:
        raise Invalid(f"{ca} cannot be read: {error.strerror}.") from None
    # A certificate that can sign no other identifies one server, under whatever name.
    context.check_hostname = context.cert_store_stats()["x509_ca"] > 0
    return context
