"""Judges a certificate's key, chain, names and dates, and gives every reason against it."""

from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from typing import TypeVar

from cryptography import x509
from cryptography.exceptions import InvalidSignature, UnsupportedAlgorithm
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec, rsa
from cryptography.hazmat.primitives.asymmetric.types import CertificatePublicKeyTypes
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID

from moorage_core.tls.names import covers, names_in

E = TypeVar("E", bound=x509.ExtensionType)

# A certificate that was issued this minute may come from a clock that is a little ahead.
_SKEW = timedelta(minutes=5)
_CURVES = {"secp256r1": "P-256", "secp384r1": "P-384"}


def find_leaf(certificates: Sequence[x509.Certificate]) -> x509.Certificate:
    """The one that issued none of the others, and of several such the one that lasts longest."""
    issuers = [(each, each.issuer) for each in certificates]  # Each use parses a name anew.

    def has_issued(one: x509.Certificate) -> bool:
        return one.subject in [issuer for other, issuer in issuers if other != one]

    return min(
        certificates,
        key=lambda one: (
            has_issued(one),
            _is_authority(one),
            -one.not_valid_after_utc.timestamp(),
        ),
    )


def build_chain(
    leaf: x509.Certificate, certificates: Sequence[x509.Certificate]
) -> list[x509.Certificate]:
    """From the leaf up, as far as issuers were given. The others are left out."""
    chain = [leaf]
    subjects = [(each, each.subject) for each in certificates]
    while not _signed(chain[-1], chain[-1]):
        issuer = chain[-1].issuer
        named = [each for each, subject in subjects if subject == issuer and each not in chain]
        if not named:
            break
        chain.append(max(named, key=lambda c: (_signed(chain[-1], c), c.not_valid_after_utc)))
    return chain


def reasons_against(
    chain: Sequence[x509.Certificate], wanted_names: Sequence[str], now: datetime
) -> Iterator[str]:
    yield from _key_faults(chain[0])
    yield from _chain_faults(chain)
    names = names_in(chain[0].extensions)
    if not names:
        yield "It has no subject alternative name, and clients ignore the common name."
    elif missing := [each for each in wanted_names if not covers(names, each)]:
        yield f"It is for {', '.join(names[:10])}, and not for {', '.join(missing)}."
    for each in chain:
        who = "It" if each is chain[0] else f"The issuer {show_name(each.subject)}"
        if each.not_valid_after_utc <= now:
            yield f"{who} expired on {show_time(each.not_valid_after_utc)}."
        elif each.not_valid_before_utc > now + _SKEW:
            yield (
                f"{who} is not valid before {show_time(each.not_valid_before_utc)}, "
                f"and the clock here shows {show_time(now)}."
            )


def _key_faults(leaf: x509.Certificate) -> Iterator[str]:
    key = leaf.public_key()
    if not (
        (isinstance(key, rsa.RSAPublicKey) and 2048 <= key.key_size <= 8192)
        or (isinstance(key, ec.EllipticCurvePublicKey) and key.curve.name in _CURVES)
    ):
        yield (
            f"Its key is {show_key(key)}, and must be RSA of 2048 to 8192 bits, "
            "or ECDSA on P-256 or P-384."
        )
    uses, usage = _extension(leaf, x509.ExtendedKeyUsage), _extension(leaf, x509.KeyUsage)
    if uses is not None and ExtendedKeyUsageOID.SERVER_AUTH not in uses:
        yield "It is not for a TLS server: its extended key usage lacks serverAuth."
    if usage is not None and not usage.digital_signature:
        yield "Its key usage lacks digitalSignature, which a TLS server needs."


def _chain_faults(chain: Sequence[x509.Certificate]) -> Iterator[str]:
    """Clients have the root, so a chain may end below it, but not at the leaf."""
    if len(chain) == 1 and chain[0].issuer != chain[0].subject:
        yield f"The certificate of its issuer, {show_name(chain[0].issuer)}, is missing."
    for each, issuer in zip(chain, [*chain[1:], None], strict=True):
        name = show_name(each.subject)
        if each is not chain[0] and not _is_authority(each):
            yield f"The issuer {name} is not a certificate authority."
        if _is_weakly_signed(each) and (each is chain[0] or each.issuer != each.subject):
            yield f"{name} is signed with SHA-1, MD5 or an unknown hash, which clients refuse."
        elif issuer is not None and not _signed(each, issuer):
            yield f"{name} was not signed by the {show_name(issuer.subject)} that was given."


def _is_weakly_signed(certificate: x509.Certificate) -> bool:
    try:
        return isinstance(certificate.signature_hash_algorithm, hashes.SHA1 | hashes.MD5)
    except UnsupportedAlgorithm:
        return True


def _signed(certificate: x509.Certificate, issuer: x509.Certificate) -> bool:
    try:
        certificate.verify_directly_issued_by(issuer)
    except (ValueError, TypeError, InvalidSignature, UnsupportedAlgorithm):
        return False
    return True


def _is_authority(certificate: x509.Certificate) -> bool:
    constraints = _extension(certificate, x509.BasicConstraints)
    usage = _extension(certificate, x509.KeyUsage)
    return bool(constraints and constraints.ca and (usage is None or usage.key_cert_sign))


def _extension(certificate: x509.Certificate, kind: type[E]) -> E | None:
    try:
        return certificate.extensions.get_extension_for_class(kind).value
    except x509.ExtensionNotFound:
        return None


def show_name(name: x509.Name) -> str:
    common = name.get_attributes_for_oid(NameOID.COMMON_NAME)
    return (str(common[0].value) if common else name.rfc4514_string())[:100] or "(no name)"


def show_key(key: CertificatePublicKeyTypes) -> str:
    if isinstance(key, rsa.RSAPublicKey):
        return f"RSA {key.key_size}"
    if isinstance(key, ec.EllipticCurvePublicKey):
        return f"ECDSA {_CURVES.get(key.curve.name, key.curve.name)}"
    return type(key).__name__.removesuffix("PublicKey")


def show_time(moment: datetime) -> str:
    return f"{moment:%Y-%m-%d %H:%M} UTC"
