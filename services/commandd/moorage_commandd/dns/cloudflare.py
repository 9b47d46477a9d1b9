"""A zone at Cloudflare, by version 4 of its API."""

from collections.abc import Sequence
from typing import Any, TypeVar

import aiohttp
import msgspec

from moorage_commandd.dns.records import TTL_S, Edit, Expected, Kind
from moorage_core.errors import Busy, Failed, Invalid, Timeout, Unreachable

API = "https://api.cloudflare.com/client/v4"
MAX_RECORDS = 100
_MAX_REPLY_BYTES = 1024 * 1024
T = TypeVar("T")


class _Complaint(msgspec.Struct):
    message: str


class _Reply(msgspec.Struct):
    success: bool
    errors: list[_Complaint] = []
    result: Any = None


class _Record(msgspec.Struct):
    id: str
    content: str

    @property
    def value(self) -> str:
        return self.content.strip('"')


class CloudflareZone:
    def __init__(self, zone_id: str, token: str, patience_s: float, api: str = API) -> None:
        token = token.strip()
        if not (token.isascii() and token.isprintable()):
            raise Invalid("`secret` must be a Cloudflare API token, on one line.")
        self._url = f"{api}/zones/{zone_id}/dns_records"
        self._headers = {"Authorization": f"Bearer {token}"}
        self._patience_s = patience_s

    async def read(self, name: str, kind: Kind) -> frozenset[str]:
        return frozenset(each.value for each in await self._list(name, kind))

    async def change(self, edits: Sequence[Edit], expected: Expected | None = None) -> None:
        """A batch is one transaction, and fails if a record that it deletes has gone.

        Nothing makes it fail because one has appeared, so two may both add the first.
        """
        listed: dict[tuple[str, Kind], list[_Record]] = {}
        if expected:
            listed[expected.name, "TXT"] = found = await self._list(expected.name, "TXT")
            if {each.value for each in found} != expected.texts:
                raise expected.unmet()
        deletes: list[dict[str, str]] = []
        posts = []
        for edit in edits:
            key = edit.name, edit.kind
            if edit.action == "add":
                content = f'"{edit.value}"' if edit.kind == "TXT" else edit.value
                record = {"name": edit.name, "type": edit.kind, "content": content}
                posts.append(record | {"ttl": TTL_S, "proxied": False})
            else:
                found = listed[key] if key in listed else await self._list(*key)
                deletes += ({"id": each.id} for each in found if edit.value in (None, each.value))
        if deletes or posts:
            await self._call(object, "POST", "/batch", json={"deletes": deletes, "posts": posts})

    async def _list(self, name: str, kind: Kind) -> list[_Record]:
        query = {"name.exact": name, "type": kind, "per_page": MAX_RECORDS}
        found = await self._call(list[_Record], "GET", "", params=query)
        if len(found) >= MAX_RECORDS:
            raise Failed(f"{name} has {MAX_RECORDS} or more {kind} records. Remove some.")
        return found

    async def _call(self, kind: type[T], method: str, path: str, **options: Any) -> T:
        body, timeout = b"", aiohttp.ClientTimeout(self._patience_s)
        try:
            async with (
                aiohttp.ClientSession(headers=self._headers, timeout=timeout) as session,
                session.request(method, self._url + path, allow_redirects=False, **options) as http,
            ):
                while len(body) < _MAX_REPLY_BYTES and (more := await http.content.readany()):
                    body += more
        except TimeoutError:
            raise Timeout(f"Cloudflare did not answer in {self._patience_s:g} s.") from None
        except aiohttp.ClientError as error:
            raise Unreachable(f"Cannot reach Cloudflare: {error}.") from None
        if http.status == 429:
            raise Busy("Cloudflare's rate limit for this account has been reached.")
        try:
            reply = msgspec.json.decode(body, type=_Reply)
            if reply.success:
                return msgspec.convert(reply.result, kind)
        except (msgspec.DecodeError, UnicodeError, RecursionError):
            raise Failed(f"Cloudflare answered HTTP {http.status}, not as its API does.") from None
        reasons = " ".join(each.message for each in reply.errors)[:600] or f"HTTP {http.status}"
        raise Failed(f"Cloudflare refused: {reasons.removesuffix('.')}.")
