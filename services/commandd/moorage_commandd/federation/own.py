"""This estate, as it shows itself to others."""

import socket
import time
from ipaddress import ip_interface
from pathlib import Path

import msgspec

from moorage_commandd.database import Queries
from moorage_commandd.federation import addresses
from moorage_commandd.federation.proofs import demand_proof, proof_text
from moorage_commandd.links import Links
from moorage_commandd.recovery.estate import EstateKey
from moorage_core.api.appliance import ApplianceApi
from moorage_core.certificates import own_fingerprint
from moorage_core.contracts.common import EstateId, Nothing
from moorage_core.contracts.estates import Card, Consent, Node
from moorage_core.contracts.federation import Challenge, Proof
from moorage_core.errors import Conflict, Invalid, MoorageError

_ADDRESS_KEPT_S = 60


class Identity(msgspec.Struct):
    id: EstateId
    name: str
    advertised: str
    generation: int


async def load_identity(queries: Queries) -> Identity:
    """At first an estate has its controller's name."""
    found = await queries.row(
        Identity,
        """UPDATE controller SET estate_name = coalesce(estate_name, %(name)s)
        RETURNING id, estate_name AS name, advertised, generation""",
        {"name": socket.gethostname()},
    )
    assert found
    return found


class Own:
    def __init__(
        self, identity: Identity, state_dir: Path, links: Links, appliance: ApplianceApi
    ) -> None:
        self.identity = identity
        self.key = EstateKey(state_dir)
        self._state_dir = state_dir
        self._links = links
        self._appliance = appliance
        self._ip, self._look_at = "", 0.0

    @property
    def fingerprint(self) -> str:
        return own_fingerprint(self._state_dir)

    def prove(self, challenge: Challenge) -> Proof:
        id, generation, fingerprint = self.identity.id, self.identity.generation, self.fingerprint
        signature = self.key.sign(proof_text(id, generation, fingerprint, challenge.nonce))
        return Proof(id=id, generation=generation, fingerprint=fingerprint, signature=signature)

    async def address(self) -> str:
        """Never the one that a request came by, which may be a tunnel's or a port forward's."""
        known = self.identity.advertised or await self._management_ip()
        return known and addresses.parse(known)

    async def address_to_give(self, typed: str | None) -> str:
        if address := addresses.parse(typed) if typed else await self.address():
            return address
        raise Conflict("This controller's own address is not known. Give one.")

    async def proven(self, typed: str, deadline_scale: float) -> str:
        address = addresses.parse(typed)
        if addresses.is_plain(address):
            raise Invalid("Only an https address can be advertised: estates never move to http.")
        contact = addresses.Contact(
            address=address,
            fingerprint=self.fingerprint,
            key=self.key.public,
            generation=self.identity.generation,
        )
        try:
            await demand_proof(self.identity.id, contact, deadline_scale)
        except MoorageError as error:
            raise Conflict(f"{address} does not lead to this controller. {error}") from None
        return address

    async def card(self, consent: Consent, calls_you_at: str) -> Card:
        controller = Node(
            id=self.identity.id,
            name=socket.gethostname(),
            kind="controller",
            address=await self._management_ip(),
            fingerprint=self.fingerprint,
        )
        hosts = [
            Node(
                id=peer.id,
                name=peer.name,
                kind="host",
                address=peer.address,
                fingerprint=peer.fingerprint,
                next_fingerprint=peer.next_fingerprint,
            )
            for peer in sorted((link.peer for link in self._links), key=lambda peer: peer.id)
        ]
        return Card(
            id=self.identity.id,
            name=self.identity.name,
            consent=consent,
            nodes=[controller, *hosts],
            advertised=self.identity.advertised,
            calls_you_at=calls_you_at,
        )

    async def _management_ip(self) -> str:
        """The last one seen, while the appliance does not say."""
        if not self._ip or time.monotonic() > self._look_at:
            self._look_at = time.monotonic() + _ADDRESS_KEPT_S
            try:
                found = map(ip_interface, (await self._appliance.get_status(Nothing())).addresses)
            except MoorageError:
                return self._ip
            if best := min(found, key=lambda each: each.version, default=None):
                self._ip = str(best.ip) if best.version == 4 else f"[{best.ip}]"
        return self._ip
