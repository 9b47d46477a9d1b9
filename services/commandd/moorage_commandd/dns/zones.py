"""The stored zones, each with the secret that may change it."""

import asyncio
import importlib
import secrets
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from uuid import NAMESPACE_DNS, uuid5

import msgspec
from msgspec.structs import replace

from moorage_commandd.database import Database, as_json
from moorage_commandd.dns.cloudflare import CloudflareZone
from moorage_commandd.dns.records import PATIENCE_S, Edit, Provider, parse_name
from moorage_commandd.sealing import Sealer
from moorage_core.contracts.doors import SetZone, ZoneSettings
from moorage_core.errors import Conflict, Invalid, MoorageError, NotFound, Unavailable
from moorage_core.tls.names import is_address
from moorage_core.tls.pem import read_pem, write_pem

MAX_ZONES = 32


class Zone(msgspec.Struct, frozen=True):
    settings: ZoneSettings
    secret: str

    def __repr__(self) -> str:
        return f"Zone({self.settings.name})"

    async def provider(self) -> Provider:
        match self.settings:
            case ZoneSettings(rfc2136=None, cloudflare=at) if at:
                return CloudflareZone(at.zone_id, self.secret, PATIENCE_S)
            case ZoneSettings(rfc2136=server, cloudflare=None) if server:
                await asyncio.to_thread(importlib.import_module, "moorage_commandd.dns.rfc2136")
                from moorage_commandd.dns.rfc2136 import Primary

                if not is_address(server.server):
                    parse_name(server.server, "server")
                return Primary(parse_name(self.settings.name), server, self.secret, PATIENCE_S)
        raise Invalid("A zone has either `rfc2136` or `cloudflare`.")

    @asynccontextmanager
    async def proving(self, proofs: Sequence[tuple[str, str]]) -> AsyncIterator[None]:
        """Publishes TXT records for a while. Another estate may be proving the same name."""
        provider = await self.provider()
        try:
            await provider.change([Edit("add", name, "TXT", text) for name, text in proofs])
            await asyncio.sleep(self.settings.propagation_s)
            yield
        finally:
            with suppress(MoorageError):  # One that is left behind proves nothing.
                await provider.change([Edit("drop", name, "TXT", text) for name, text in proofs])


def is_in(name: str, zone: str) -> bool:
    return f".{name}".endswith(f".{zone}")


class _Row(msgspec.Struct):
    settings: ZoneSettings
    sealed_secret: bytes


@dataclass(frozen=True)
class Zones:
    database: Database
    sealer: Sealer

    async def all(self) -> list[ZoneSettings]:
        return [each.settings for each in await self._rows()]

    async def of(self, name: str) -> Zone:
        """The innermost that holds the name."""
        holding = [each for each in await self._rows() if is_in(name, each.settings.name)]
        if not holding:
            raise Conflict(f"{name} is in no DNS zone that the controller can change. Add one.")
        return self._unlock(max(holding, key=lambda each: len(each.settings.name)))

    async def of_all(self, names: Sequence[str]) -> Zone:
        zones = {(zone := await self.of(each)).settings.name: zone for each in names}
        if len(zones) > 1:
            raise Invalid(f"`names` must lie in one DNS zone, not in {' and '.join(zones)}.")
        return zone

    async def store(self, request: SetZone) -> None:
        """Only once a record has been written to it."""
        settings = replace(request.zone, name=parse_name(request.zone.name))
        if settings.acme.authority:
            authority = write_pem(*read_pem(settings.acme.authority).certificates).decode()
            settings = replace(settings, acme=replace(settings.acme, authority=authority))
        rows = {each.settings.name: each for each in await self._rows()}
        before = rows.pop(settings.name, None)
        if len(rows) >= MAX_ZONES:
            raise Conflict(f"There are at most {MAX_ZONES} DNS zones. Remove one.")
        if (secret := request.secret) is None:
            if before is None or _provider_of(before.settings) != _provider_of(settings):
                raise Invalid("`secret` must be given for a new zone, or a new provider.")
            secret = self._unlock(before).secret
        trial = Zone(replace(settings, propagation_s=0), secret)
        name, text = f"_moorage-check.{settings.name}", secrets.token_hex(8)
        async with trial.proving([(name, text)]):
            if text not in await (await trial.provider()).read(name, "TXT"):
                raise Conflict(f"The provider took a record for {name}, but does not show it.")
        await self.database.execute(
            """INSERT INTO dns_zones VALUES (%(name)s, %(settings)s, %(sealed)s)
            ON CONFLICT (name) DO UPDATE SET settings = %(settings)s, sealed_secret = %(sealed)s""",
            {
                "name": settings.name,
                "settings": as_json(settings),
                "sealed": self.sealer.seal(uuid5(NAMESPACE_DNS, settings.name), secret),
            },
        )

    async def remove(self, typed: str, in_use: Sequence[str]) -> None:
        name = parse_name(typed)
        others = [each.name for each in await self.all() if each.name != name]
        for each in in_use:
            if is_in(each, name) and not any(is_in(each, other) for other in others):
                raise Conflict(f"{each} needs the zone {name}. Remove that first.")
        sql = "DELETE FROM dns_zones WHERE name = %(name)s"
        if not await self.database.execute(sql, {"name": name}):
            raise NotFound(f"There is no DNS zone {name}.")

    async def _rows(self) -> list[_Row]:
        return await self.database.rows(_Row, "SELECT * FROM dns_zones ORDER BY name")

    def _unlock(self, row: _Row) -> Zone:
        secret = self.sealer.unseal(uuid5(NAMESPACE_DNS, row.settings.name), row.sealed_secret)
        if secret is None:
            raise Unavailable(f"The secret of {row.settings.name} cannot be read. Enter it again.")
        return Zone(row.settings, secret)


def _provider_of(settings: ZoneSettings) -> object:
    return settings.rfc2136, settings.cloudflare
