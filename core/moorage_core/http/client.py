"""Calls declared operations over HTTPS."""

import asyncio
import ssl
from collections.abc import AsyncIterable, AsyncIterator, Callable
from contextlib import asynccontextmanager
from functools import cache
from typing import Any, Self
from urllib.parse import quote

import aiohttp
import msgspec
from yarl import URL

from moorage_core.api.operation import Operation, Rep, Req
from moorage_core.contracts.common import Request
from moorage_core.errors import (
    Failed,
    MoorageError,
    Problem,
    Timeout,
    TlsPin,
    TooLarge,
    Unreachable,
    error_from_code,
)
from moorage_core.http.fingerprints import describe_os_error, show_digest

MAX_REPLY_BYTES = 64 * 1024 * 1024


class HttpClient:
    """One peer, with connections of its own, so that a silent peer holds up no other."""

    def __init__(
        self,
        url: URL,
        trust: aiohttp.Fingerprint | ssl.SSLContext,
        *,
        token: str | None = None,
        deadline_scale: float = 1.0,
        peer: str | None = None,
        advice: str = "",
        keepalive_s: float = 15,
    ) -> None:
        """`advice` says what to do if the peer's certificate is not the trusted one."""
        self.url = url
        self.token = token
        self._scale = deadline_scale
        self._peer = peer or str(url.host_port_subcomponent)
        self._advice = advice and f" {advice}"
        self._session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(ssl=trust, limit=0, keepalive_timeout=keepalive_s),
            timeout=aiohttp.ClientTimeout(total=None),
            cookie_jar=aiohttp.DummyCookieJar(),
        )

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def close(self) -> None:
        await self._session.close()

    async def call(self, operation: Operation[Req, Rep], request: Req) -> Rep:
        return await self._send(operation, request, None)

    async def upload(
        self, operation: Operation[Req, Rep], request: Req, body: AsyncIterable[bytes]
    ) -> Rep:
        return await self._send(operation, request, body)

    async def download(
        self, operation: Operation[Req, Rep], request: Req, write: Callable[[bytes], object]
    ) -> None:
        """Hands over a reply of any size as it arrives."""
        await self._exchange(operation, request, None, write)

    async def open_socket(
        self, operation: Operation[Req, Rep], request: Req
    ) -> aiohttp.ClientWebSocketResponse:
        url, _ = self._locate(operation, request)
        async with self._deadline(operation):
            try:
                return await self._session.ws_connect(
                    url, headers=self._headers(), heartbeat=10 * self._scale
                )
            except aiohttp.WSServerHandshakeError:
                # aiohttp drops a refusal's body. A plain request meets the same refusal.
                await self.call(operation, request)
                raise

    async def _send(
        self, operation: Operation[Req, Rep], request: Req, upload: AsyncIterable[bytes] | None
    ) -> Rep:
        content = await self._exchange(operation, request, upload)
        return self._decode(200, content, operation.reply)

    async def _exchange(
        self,
        operation: Operation[Req, Rep],
        request: Req,
        upload: AsyncIterable[bytes] | None,
        write: Callable[[bytes], object] | None = None,
    ) -> bytearray:
        url, fields = self._locate(operation, request)
        headers = self._headers()
        if operation.has_json_body:
            headers["Content-Type"] = "application/json"
        body = msgspec.json.encode(fields) if operation.has_json_body else upload
        async with (
            self._deadline(operation),
            self._session.request(
                operation.method, url, data=body, headers=headers, allow_redirects=False
            ) as response,
        ):
            content = bytearray()
            async for chunk in response.content.iter_any():
                if write and response.status == 200:
                    write(chunk)
                    continue
                content += chunk
                if len(content) > MAX_REPLY_BYTES:
                    raise TooLarge(f"{self._peer} sent a reply of more than 64 MiB.")
        if response.status == 200:
            return content
        problem = self._decode(response.status, content, Problem)
        raise error_from_code(problem.code, problem.detail)

    def _decode(self, status: int, content: bytearray, kind: type[Rep]) -> Rep:
        try:
            return msgspec.json.decode(content, type=kind)
        except (msgspec.DecodeError, UnicodeError, RecursionError):
            raise Failed(
                f"{self._peer} answered with HTTP {status}, but not as Moorage does."
            ) from None

    def _locate(self, operation: Operation[Req, Rep], request: Req) -> tuple[URL, dict[str, Any]]:
        fields = chosen_fields(request)
        # Dots too, or `..` would lead to another route.
        segments = {
            name: quote(fields.pop(name), safe="").replace(".", "%2E")
            for name in operation.path_fields
        }
        url = self.url.with_path(operation.path.format(**segments), encoded=True)
        if operation.has_json_body:
            return url, fields
        query = {
            name: str(value).lower() if isinstance(value, bool) else value
            for name, value in fields.items()
            if value is not None
        }
        return url.with_query(query), {}

    def _headers(self) -> dict[str, str]:
        return {"Authorization": f"Bearer {self.token}"} if self.token else {}

    @asynccontextmanager
    async def _deadline(self, operation: Operation[Req, Rep]) -> AsyncIterator[None]:
        seconds = operation.deadline.value * self._scale
        try:
            async with asyncio.timeout(seconds):
                yield
        except TimeoutError:
            raise Timeout(f"{self._peer} did not answer in {seconds:g} s.") from None
        except aiohttp.ClientError as error:
            raise self._explain(error) from None

    def _explain(self, error: aiohttp.ClientError) -> MoorageError:
        match error:
            case aiohttp.ServerFingerprintMismatch():
                return TlsPin(
                    f"The certificate of {self._peer} is not the trusted one: "
                    f"it has the fingerprint {show_digest(error.got)}.{self._advice}"
                )
            case aiohttp.ClientConnectorCertificateError():
                reason = getattr(error.certificate_error, "verify_message", "")
                return TlsPin(
                    f"The certificate of {self._peer} is not trusted: {reason}.{self._advice}"
                )
            case aiohttp.ClientConnectorError():
                reason = describe_os_error(error.os_error)
                return Unreachable(f"Cannot connect to {self._peer}: {reason}.")
        return Unreachable(f"The connection to {self._peer} broke before it had answered.")


def chosen_fields(request: msgspec.Struct) -> dict[str, Any]:
    """Without those at their defaults: an older peer refuses a field that it does not know."""
    kind: type = type(request)
    defaults = _defaults_of(kind)
    chosen = {
        name: _pared(value)
        for name, value in msgspec.structs.asdict(request).items()
        if value != defaults[name]
    }
    fields: dict[str, Any] = msgspec.to_builtins(chosen)
    return fields


_chosen_fields = chosen_fields


def _pared(value: object) -> object:
    if isinstance(value, list):
        return [_pared(each) for each in value]
    return chosen_fields(value) if isinstance(value, Request) else value


@cache
def _defaults_of(kind: type) -> dict[str, object]:
    return {
        each.name: each.default
        if each.default_factory is msgspec.NODEFAULT
        else each.default_factory()
        for each in msgspec.structs.fields(kind)
    }
