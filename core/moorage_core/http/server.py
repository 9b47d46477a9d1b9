"""Serves declared operations over HTTPS, on the socket that systemd passes."""

import asyncio
import socket
import ssl
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from typing import Any

import msgspec
from aiohttp import web

from moorage_core.api.operation import Operation, Rep, Req
from moorage_core.contracts.decoding import decode_request
from moorage_core.errors import Invalid, MoorageError, NoSuchMethod, NotFound, Timeout, TooLarge
from moorage_core.failures import as_moorage_error

Handler = Callable[[web.Request], Awaitable[web.StreamResponse]]

MAX_BODY_BYTES = 1024 * 1024
BODY_PATIENCE_S = 60
_FIRST_SYSTEMD_FD = 3
_SILENT = web.AppKey("silent_connections", set[web.RequestHandler])
_SECURITY_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; "
        "font-src 'self'; connect-src 'self'; base-uri 'none'; form-action 'none'; "
        "frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Server": "Moorage",
}


def new_app() -> web.Application:
    # aiohttp 3.11 refuses a body of exactly the size that it is given.
    app = web.Application(middlewares=[_problems], client_max_size=MAX_BODY_BYTES + 1)
    app.on_response_prepare.append(_add_headers)
    app[_SILENT] = set()
    return app


def add_route(app: web.Application, operation: Operation[Any, Any], handler: Handler) -> None:
    app.router.add_route(operation.method, operation.path, handler)


def add_fixed_reply(app: web.Application, path: str, value: object) -> None:
    body = msgspec.json.encode(value)

    async def answer(_: web.Request) -> web.Response:
        return web.Response(body=body, content_type="application/json")

    app.router.add_get(path, answer)


def json_reply(value: object) -> web.Response:
    return web.Response(body=msgspec.json.encode(value), content_type="application/json")


def bearer_token(http: web.Request) -> str | None:
    scheme, _, token = http.headers.get("Authorization", "").partition(" ")
    return token.strip() if scheme.lower() == "bearer" else None


def source_of(http: web.Request) -> str:
    """The listening socket takes both families, and shows IPv4 peers in IPv6 form."""
    return (http.remote or "unknown").removeprefix("::ffff:")


async def read_request(operation: Operation[Req, Rep], http: web.Request) -> Req:
    if not operation.has_json_body:
        return decode_request(operation.request, {**http.query, **http.match_info}, from_text=True)
    if http.query:
        raise Invalid(f"{operation.route} takes its fields in a JSON body, not in the query.")
    return decode_request(operation.request, {**await _read_json(http), **http.match_info})


async def read_upload(http: web.Request) -> AsyncIterator[bytes]:
    try:
        while chunk := await asyncio.wait_for(http.content.readany(), BODY_PATIENCE_S):
            yield chunk
    except (OSError, web.RequestPayloadError):
        return  # The receiver knows the size, and says how much is missing.


@asynccontextmanager
async def listening(
    app: web.Application, context: ssl.SSLContext, port: socket.socket | None = None
) -> AsyncIterator[None]:
    # A body is never inflated, so its size on the wire bounds the work.
    runner = web.AppRunner(
        app, access_log=None, shutdown_timeout=1, keepalive_timeout=75, auto_decompress=False
    )
    await runner.setup()
    accept, loop = runner.server, asyncio.get_running_loop()
    assert accept is not None

    def close_if_silent(connection: web.RequestHandler) -> None:
        if connection in app[_SILENT]:
            app[_SILENT].remove(connection)
            connection.force_close()

    def connect() -> web.RequestHandler:
        """aiohttp times out an idle connection only after its first request."""
        connection = accept()
        app[_SILENT].add(connection)
        loop.call_later(BODY_PATIENCE_S, close_if_silent, connection)
        return connection

    port = port or socket.socket(fileno=_FIRST_SYSTEMD_FD)
    server = await loop.create_server(connect, sock=port, ssl=context, backlog=1024)
    try:
        yield
    finally:
        server.close()
        await runner.cleanup()


async def _read_json(http: web.Request) -> dict[str, object]:
    too_large = TooLarge("A request may hold at most 1 MiB.")
    if (http.content_length or 0) > MAX_BODY_BYTES:
        raise too_large
    try:
        body = await asyncio.wait_for(http.read(), BODY_PATIENCE_S)
        return msgspec.json.decode(body or b"{}", type=dict[str, object])
    except web.HTTPRequestEntityTooLarge:
        raise too_large from None
    except (OSError, web.RequestPayloadError):
        raise Timeout("The request's body did not arrive whole.") from None
    except RecursionError:
        raise Invalid("The request is nested too deeply.") from None
    except (msgspec.DecodeError, UnicodeError) as error:
        raise Invalid(f"The request is not a JSON object in UTF-8: {error}.") from None


@web.middleware
async def _problems(request: web.Request, handler: Handler) -> web.StreamResponse:
    error: MoorageError
    headers = {}
    request.app[_SILENT].discard(request.protocol)
    try:
        return await handler(request)
    except web.HTTPNotFound:
        error = NotFound(f"Nothing is at {request.rel_url.raw_path[:200]}.")
    except web.HTTPMethodNotAllowed as refusal:
        headers["Allow"] = ", ".join(sorted(refusal.allowed_methods))
        error = NoSuchMethod(f"This path takes {headers['Allow']}.")
    except web.HTTPBadRequest as refusal:
        error = Invalid(refusal.text)
    except Exception as raised:
        error = as_moorage_error(raised)
    if error.status == 401:
        headers["WWW-Authenticate"] = "Bearer"
    return web.Response(
        status=error.status,
        body=msgspec.json.encode(error.problem()),
        content_type="application/problem+json",
        headers=headers,
    )


async def _add_headers(_: web.Request, response: web.StreamResponse) -> None:
    response.headers.update(_SECURITY_HEADERS)
    response.headers.setdefault("Cache-Control", "no-store")
