"""Orders a door's certificate by a DNS challenge, and renews it."""

import asyncio
import importlib
import time
from dataclasses import dataclass
from datetime import UTC, datetime

from moorage_commandd import audit
from moorage_commandd.certificates.machines import new_account_key
from moorage_commandd.certificates.schedule import pause_after, renewal_time
from moorage_commandd.dns.zones import Zone
from moorage_commandd.parts import Parts
from moorage_core.api.doors import NodeDoorApi
from moorage_core.contracts.certificates import ServedCertificate
from moorage_core.contracts.doors import DoorChain, DoorName
from moorage_core.errors import MoorageError
from moorage_core.state import StateFile
from moorage_core.tls.door_key import DoorKey


def valid_until(served: ServedCertificate | None, name: str) -> datetime | None:
    """None, unless a CA issued it for that name."""
    return served.valid_until if served and not served.built_in and name in served.names else None


@dataclass
class Renewal:
    failure: str = ""
    failures: int = 0
    not_before: float = 0

    def wait_s(self, served: ServedCertificate, name: str) -> float:
        now = datetime.now(UTC)
        due = renewal_time(served) if valid_until(served, name) else now
        return max((due - now).total_seconds(), self.not_before - time.monotonic(), 0)


class Certifier:
    """All doors share one ACME account. If its key is lost, another serves as well."""

    def __init__(self, parts: Parts) -> None:
        self._database = parts.database
        self._account = StateFile(parts.unit.state_dir / "door-account.json", str)
        # CAs limit orders that are open, and each takes a thread.
        self._few_at_once = asyncio.Semaphore(4)

    async def order(self, zone: Zone, name: str, key: DoorKey | NodeDoorApi) -> ServedCertificate:
        await asyncio.to_thread(importlib.import_module, "acme.client")
        from moorage_commandd.certificates.ordering import order_by_dns

        if (account := self._account.read()) is None:
            self._account.write(account := new_account_key())
        async with self._few_at_once:
            request = await key.request_door_certificate(DoorName(name=name))
            chain = await order_by_dns(zone.settings.acme, account, request.pem, zone.proving)
        return await key.install_door_certificate(DoorChain(name=name, pem=chain))

    async def renew_if_due(
        self,
        renewal: Renewal,
        served: ServedCertificate,
        zone: Zone,
        name: str,
        key: DoorKey | NodeDoorApi,
    ) -> ServedCertificate:
        if renewal.wait_s(served, name):
            return served
        failure, what = "", f"Renew the certificate of {name}"
        try:
            async with audit.attempt(self._database, "door.renew", what):
                served = await self.order(zone, name, key)
        except MoorageError as error:
            failure = f"Its certificate was not renewed. {error}"
        # After a success too, so that no fault uses up the CA's quota.
        pause = pause_after(served, renewal.failures if failure else 0)
        renewal.not_before = time.monotonic() + pause.total_seconds()
        renewal.failure, renewal.failures = failure, renewal.failures + 1 if failure else 0
        return served
