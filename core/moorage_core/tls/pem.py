"""Reads certificates and keys from PEM text, as editors, mail and forms leave it."""

import base64
import re
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial

from cryptography import x509
from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.types import PrivateKeyTypes
from cryptography.hazmat.primitives.serialization import pkcs7

from moorage_core.errors import Invalid
from moorage_core.tls.key_costs import check_rounds, validated

MAX_BLOCKS = 20
# Loading an RSA key tests its primes, in time that grows with the cube of their size.
_MAX_KEY_CHARACTERS = 7000
_BLOCK = re.compile(
    r"-----BEGIN\s([A-Z0-9\s]{1,40})-----((?:(?!-----).)*)(-----END)?", re.DOTALL | re.IGNORECASE
)
# OpenSSL's older way to encrypt a key.
_CIPHER = re.compile(r"Proc-Type:\s*4,ENCRYPTED\s*DEK-Info:\s*([\w-]+,[0-9A-Fa-f]+)")
_UNREADABLE = (
    ValueError,
    UnsupportedAlgorithm,
    x509.InvalidVersion,
    x509.DuplicateExtension,
    x509.UnsupportedGeneralNameType,
)


@dataclass
class Bundle:
    certificates: list[x509.Certificate] = field(default_factory=list)
    keys: list[PrivateKeyTypes] = field(default_factory=list)


def read_pem(text: str, passphrase: str | None = None) -> Bundle:
    """Whatever stands between the blocks is ignored."""
    bundle, labels = Bundle(), set()
    for number, (label, body) in enumerate(_blocks(text), 1):
        labels.add(label)
        try:
            if label.endswith("PRIVATE KEY"):
                if bundle.keys:
                    raise Invalid(
                        "There is more than one private key. Give only the certificate's."
                    )
                bundle.keys.append(_key(label, body, passphrase))
            elif label in ("CERTIFICATE", "X509 CERTIFICATE", "PKCS7"):
                found = _certificates(base64.b64decode(_bare(body), validate=True))
                bundle.certificates += [each for each in found if each not in bundle.certificates]
        except _UNREADABLE:
            raise Invalid(f"Block {number}, {label}, is damaged or of an unknown kind.") from None
    if len(bundle.certificates) > MAX_BLOCKS:
        raise Invalid(f"There are more than {MAX_BLOCKS} certificates.")
    if any(label.endswith("REQUEST") for label in labels) and not bundle.certificates:
        raise Invalid("That is a signing request. Give the certificate that a CA made from it.")
    if not bundle.certificates:
        raise Invalid(
            "There is no certificate in PEM form, which starts with -----BEGIN CERTIFICATE-----. "
            "Convert a binary file with `openssl x509 -inform der` or `openssl pkcs12`."
        )
    return bundle


def write_pem(*parts: x509.Certificate | PrivateKeyTypes) -> bytes:
    pem = serialization.Encoding.PEM
    return b"".join(
        each.public_bytes(pem)
        if isinstance(each, x509.Certificate)
        else each.private_bytes(
            pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
        )
        for each in parts
    )


def _blocks(text: str) -> Iterator[tuple[str, str]]:
    # NULs are what is left of UTF-16, and `\n` of a value that was copied from JSON.
    for number, block in enumerate(_BLOCK.finditer(re.sub(r"\0|\\[rn]", "", text)), 1):
        label = " ".join(block[1].upper().split())
        if number > MAX_BLOCKS:
            raise Invalid(f"There are more than {MAX_BLOCKS} PEM blocks.")
        if not block[3]:
            raise Invalid(f"Block {number}, {label}, is cut short: it has no END line.")
        yield label, block[2]


def _bare(body: str) -> str:
    return re.sub(r"[\s>\u200b\ufeff]", "", body)


def _certificates(der: bytes) -> list[x509.Certificate]:
    try:
        found = [x509.load_der_x509_certificate(der)]
    except ValueError:  # Windows labels a PKCS #7 chain CERTIFICATE too.
        found = pkcs7.load_der_pkcs7_certificates(der)
    for each in found:  # These are parsed on first use.
        _ = each.subject, each.issuer, each.extensions, each.public_key()
        _ = each.not_valid_before_utc, each.not_valid_after_utc
    return found


def _key(label: str, body: str, passphrase: str | None) -> PrivateKeyTypes:
    cipher = _CIPHER.search(body)
    head = ["Proc-Type: 4,ENCRYPTED", f"DEK-Info: {cipher[1]}", ""] if cipher else []
    digits = _bare(_CIPHER.sub("", body))
    if len(digits) > _MAX_KEY_CHARACTERS:
        raise Invalid("The private key is larger than RSA of 8192 bits, which is the limit.")
    lines = textwrap.wrap(digits, 64)
    pem = "\n".join([f"-----BEGIN {label}-----", *head, *lines, f"-----END {label}-----", ""])
    load = partial(
        serialization.load_pem_private_key, pem.encode(), unsafe_skip_rsa_key_validation=True
    )
    if not (cipher or label.startswith("ENCRYPTED")):
        return validated(load(None))
    if not passphrase:
        raise Invalid("The private key is encrypted. Give its `passphrase`.")
    if label.startswith("ENCRYPTED"):
        if cipher:  # The outer cipher would hide the inner one's rounds.
            raise Invalid("The private key is encrypted twice. Decrypt it with `openssl pkey`.")
        check_rounds(base64.b64decode(digits, validate=True))
    try:
        return validated(load(passphrase.encode()))
    except (ValueError, TypeError):
        raise Invalid("The `passphrase` does not open the private key.") from None
