"""A front door's record and its claim, as the zone's provider holds them."""

import secrets
import time
from uuid import UUID

from moorage_commandd.dns.records import Edit, Expected, addresses_of, pointing
from moorage_commandd.dns.zones import Zone
from moorage_commandd.doors.claims import Watch, claim_name, new_claim
from moorage_commandd.federation.estates import Estates
from moorage_core.contracts.doors import FrontDoorTiming, Pointing


class Record:
    def __init__(self, name: str) -> None:
        self.name = name
        self.watch = Watch()
        self.addresses: frozenset[str] | None = None
        """Unknown from the first failure to read them."""

    async def read(self, zone: Zone) -> None:
        try:
            provider = await zone.provider()
            texts = await provider.read(claim_name(self.name), "TXT")
            self.watch = self.watch.read(time.monotonic(), texts)
            self.addresses = await addresses_of(provider, self.name)
        except Exception:
            self.addresses = None
            raise

    async def move(self, zone: Zone, address: str, claimant: UUID | None) -> None:
        at = claim_name(self.name)
        claims = [new_claim(claimant, secrets.randbits(64))] if claimant else []
        edits = [
            *([] if self.points_at(address) else pointing(self.name, address)),
            Edit("drop", at, "TXT"),
            *(Edit("add", at, "TXT", each) for each in claims),
        ]
        await (await zone.provider()).change(edits, Expected(at, self.watch.claims))
        self.watch = self.watch.read(time.monotonic(), claims)
        self.addresses = frozenset([address])

    def points_at(self, address: str) -> bool:
        return self.addresses == frozenset([address])

    def holder(self, timing: FrontDoorTiming) -> UUID | None:
        return self.watch.holder(time.monotonic(), timing)

    def shown(self, timing: FrontDoorTiming, estates: Estates) -> Pointing | None:
        if self.addresses is None:
            return None
        names = {each.id: each.name for each in estates.all()} | {estates.id: estates.name}
        holder = self.holder(timing)
        name = next((name for id, name in names.items() if id == holder), f"estate {holder}")
        return Pointing(addresses=sorted(self.addresses), holder=name if holder else None)
