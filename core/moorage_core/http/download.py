"""Fetches a file from a web server, as the body of an upload.

A URL's query often is a credential, so no sentence here quotes more than the server's name.
"""

import asyncio
import ssl
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from ipaddress import ip_address
from typing import Any

import aiohttp
from aiohttp.connector import Connection
from yarl import URL

from moorage_core import __version__
from moorage_core.concurrency import until_one_ends
from moorage_core.contracts.common import MAX_IMAGE_BYTES
from moorage_core.errors import Cancelled, Failed, Invalid, MoorageError, TooLarge
from moorage_core.http.fingerprints import describe_os_error

MAX_REDIRECTS = 10
PATIENCE_S = 30
_HEADERS = {"Accept-Encoding": "identity", "User-Agent": f"Moorage/{__version__}"}


class Download:
    def __init__(self, response: aiohttp.ClientResponse, patience_s: float) -> None:
        self.server = response.url.host
        self.size_bytes = _size_of(response)
        self.failure: Failed | None = None
        self._content = response.content
        self._patience_s = patience_s

    async def chunks(self) -> AsyncIterator[bytes]:
        """Ends early on a failure, so that the receiver cleans up as after any short upload."""
        received = 0
        try:
            while chunk := await asyncio.wait_for(self._content.readany(), self._patience_s):
                received += len(chunk)
                yield chunk
        except (aiohttp.ClientError, OSError) as error:
            how = "stalled" if isinstance(error, TimeoutError) else "broke off"
            self.failure = Failed(
                f"The download from {self.server} {how} "
                f"after {received:,} of {self.size_bytes:,} bytes."
            )


class _OutwardConnector(aiohttp.TCPConnector):
    """What listens on loopback or link-local trusts this machine, and not whoever gave the URL.

    The peer is judged, so that no name, redirect or spelling of an address gets past.
    """

    async def connect(self, req: aiohttp.ClientRequest, *args: Any, **kwargs: Any) -> Connection:
        connection = await super().connect(req, *args, **kwargs)
        peer = connection.transport and connection.transport.get_extra_info("peername")
        if not peer:
            connection.close()
            raise aiohttp.ServerDisconnectedError
        address = ip_address(peer[0].removeprefix("::ffff:") if "." in peer[0] else peer[0])
        if address.is_loopback or address.is_link_local:
            connection.close()
            raise Invalid(
                f"{req.url.host} is at a loopback or link-local address. "
                "Nothing is downloaded from those."
            )
        return connection


def parse_url(text: str) -> URL:
    try:
        url = URL(text)
        if url.host:
            return url
    except (ValueError, IndexError):
        pass
    raise Invalid("`url` does not have a valid host name and port.")


@asynccontextmanager
async def open_download(
    text: str, deadline_scale: float, cancelled: Callable[[], bool], *, anonymous: bool = False
) -> AsyncIterator[Download]:
    """If the server fails midway, that is raised in place of the receiver's complaint.

    An `anonymous` request does not tell the version.
    """
    url, patience_s = parse_url(text), PATIENCE_S * deadline_scale
    trust = await asyncio.to_thread(ssl.create_default_context)
    async with AsyncExitStack() as held:
        session = aiohttp.ClientSession(
            connector=_OutwardConnector(ssl=trust),
            timeout=aiohttp.ClientTimeout(total=None),
            headers=(_HEADERS | {"User-Agent": "Moorage"}) if anonymous else _HEADERS,
            auto_decompress=False,
            # A signed URL that a mirror redirects to must be asked for byte for byte.
            requote_redirect_url=False,
        )
        await held.enter_async_context(session)
        answers: list[aiohttp.ClientResponse] = []

        async def ask() -> None:
            try:
                async with asyncio.timeout(patience_s):
                    asking = session.get(url, max_redirects=MAX_REDIRECTS + 1)
                    answers.append(await held.enter_async_context(asking))
            except (aiohttp.ClientError, OSError, ValueError) as error:
                raise Failed(_explain(error, url, patience_s)) from None

        await until_one_ends(ask(), _until(cancelled))
        if not answers:
            raise Cancelled("The download was cancelled.")
        download = Download(answers[0], patience_s)
        try:
            yield download
        except MoorageError as complaint:
            raise (complaint if cancelled() else download.failure or complaint) from None


async def _until(cancelled: Callable[[], bool]) -> None:
    while not cancelled():  # noqa: ASYNC110
        await asyncio.sleep(0.5)


def _size_of(response: aiohttp.ClientResponse) -> int:
    server, size = response.url.host, response.content_length
    if response.status != 200:
        raise Failed(f"{server} answered with HTTP {response.status}, and not with the file.")
    if size is None:
        raise Failed(
            f"{server} did not say how large the file is (no Content-Length). "
            "Fetch it yourself, and upload it."
        )
    if size == 0:
        raise Failed(f"The file on {server} is empty.")
    if size > MAX_IMAGE_BYTES:
        raise TooLarge(f"The file on {server} is larger than 2 TiB.")
    return size


def _explain(error: Exception, url: URL, patience_s: float) -> str:
    match error:
        case TimeoutError():
            return f"{url.host} did not answer in {patience_s:g} s."
        case aiohttp.TooManyRedirects():
            return f"{url.host} redirected the request more than {MAX_REDIRECTS} times."
        case aiohttp.RedirectClientError():
            return f"{url.host} redirected the request to what is not an http or https URL."
        case aiohttp.ClientConnectorCertificateError():
            reason = getattr(error.certificate_error, "verify_message", "")
            return f"The certificate of {error.host} is not trusted: {reason.rstrip('.')}."
        case aiohttp.ClientConnectorError():
            return f"Cannot connect to {error.host}: {describe_os_error(error.os_error)}."
        case ValueError():
            return f"{url.host} is not a valid host name, or redirected to one that is not."
    return f"{url.host} closed the connection, or did not answer in HTTP."
