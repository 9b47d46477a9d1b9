"""An estate's key signs for its controller's certificate, so a pin can follow a new one."""

import asyncio
from uuid import UUID, uuid4

from yarl import URL

from moorage_commandd.federation.addresses import Contact, is_plain
from moorage_core.api.federation import FederationApi
from moorage_core.api.operation import Deadline
from moorage_core.contracts.common import EstateId
from moorage_core.contracts.federation import Challenge, Proof
from moorage_core.errors import Conflict, NotFound, Timeout, TlsPin, Unsupported
from moorage_core.estate_key import is_signed
from moorage_core.http.client import HttpClient
from moorage_core.http.fingerprints import fetch_fingerprint
from moorage_core.http.trust import endpoint, pinned


def proof_text(id: EstateId, generation: int, fingerprint: str, nonce: UUID) -> bytes:
    return f"moorage estate {id} {generation} {fingerprint} {nonce}".encode()


async def demand_proof(id: EstateId, contact: Contact, deadline_scale: float) -> Proof:
    """Sends no secret. Raises unless that estate's present controller is at the address."""
    url, nonce, seen = URL(contact.address), uuid4(), contact.fingerprint
    seconds = Deadline.POLL.value * deadline_scale
    try:
        async with asyncio.timeout(seconds):
            if not is_plain(contact.address):
                seen = await fetch_fingerprint(*endpoint(url), seconds)
            async with HttpClient(url, pinned(seen), deadline_scale=deadline_scale) as client:
                proof = await FederationApi(client).prove(Challenge(nonce=nonce))
    except TimeoutError:
        raise Timeout(f"{contact.address} did not answer in {seconds:g} s.") from None
    except NotFound:
        raise Unsupported(
            f"{contact.address} is not a controller, or has a release that cannot join estates."
        ) from None
    signed = proof_text(id, proof.generation, proof.fingerprint, nonce)
    if not is_signed(contact.key, signed, proof.signature):
        raise TlsPin(f"What answers at {contact.address} does not hold that estate's key.")
    if not is_plain(contact.address) and seen != proof.fingerprint:
        raise TlsPin(
            f"{contact.address} presents a certificate that is not the controller's: {seen}. "
            "A proxy must pass TLS through."
        )
    if proof.generation < contact.generation:
        raise Conflict(
            f"The controller at {contact.address} has been replaced by one that was restored "
            "from its backup."
        )
    return proof
