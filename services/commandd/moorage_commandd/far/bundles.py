"""A reach bundle's life: when it is minted, how it is signed, and why one is refused."""

from datetime import timedelta

import msgspec
from cryptography import x509
from cryptography.exceptions import InvalidSignature, UnsupportedAlgorithm
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec

from moorage_commandd.mobility.authority import Authority
from moorage_core.contracts.common import EstateId
from moorage_core.contracts.estates import Card
from moorage_core.contracts.reach import MAX_SHARED_BYTES, Bundle, SignedBundle
from moorage_core.errors import Failed

RENEWAL = timedelta(days=30)
LIFETIME = 2 * RENEWAL
"""So a token is honoured for one more period after the next is minted."""
_MAX_BYTES = MAX_SHARED_BYTES + 1024
_SIGNING = ec.ECDSA(hashes.SHA256())
# The CA signs certificates too. No certificate begins so.
_PURPOSE = b"Moorage reach bundle\0"


def sign(bundle: Bundle, authority: Authority) -> SignedBundle:
    content = msgspec.json.encode(bundle)
    signature = authority.key.sign(_PURPOSE + content, _SIGNING)
    return SignedBundle(content=content, authority=authority.pem, signature=signature)


def opened(signed: SignedBundle, issuer: Card, holder: EstateId) -> Bundle:
    def refusal(why: str) -> Failed:
        return Failed(f"The reach bundle from a host of {issuer.name} was refused: {why}.")

    if len(signed.content) > _MAX_BYTES:
        raise refusal("it is larger than 256 KiB")
    try:
        bundle = msgspec.json.decode(signed.content, type=Bundle)
        authority = x509.load_pem_x509_certificate(signed.authority.encode())
        key = authority.public_key()
    except (ValueError, RecursionError, msgspec.DecodeError, UnsupportedAlgorithm):
        raise refusal("it cannot be read") from None
    if bundle.issuer != issuer.id:
        raise refusal(f"it names another issuer, {bundle.issuer}")
    if bundle.holder != holder:
        raise refusal("it was minted for another estate")
    known = authority.fingerprint(hashes.SHA256()).hex() == issuer.reach.authority
    if not known or not isinstance(key, ec.EllipticCurvePublicKey):
        raise refusal("its CA is not the one that the estate's controller named")
    try:
        key.verify(signed.signature, _PURPOSE + signed.content, _SIGNING)
    except InvalidSignature:
        raise refusal("its CA did not sign it") from None
    return bundle


def supersedes(offered: Bundle, held: Bundle | None, announced: int) -> bool:
    """A host that was away serves an old one. The issuer's word counts if its clock went back."""
    return held is None or offered.version > held.version or offered.version == announced
