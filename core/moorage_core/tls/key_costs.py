"""A private key sets the cost of opening and testing it, by numbers that cryptography hides."""

import math

from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa
from cryptography.hazmat.primitives.asymmetric.types import PrivateKeyTypes

from moorage_core.errors import Invalid

_MAX_ROUNDS = 2_000_000
# Those of RSA 8192 have 4096 bits, or nearly.
_MAX_PRIME_BITS = 4608
# The object identifiers, from RFC 8018 and RFC 7914.
_PBES2, _SCRYPT = bytes.fromhex("2a864886f70d01050d"), bytes.fromhex("2b06010401da47040b")


def check_rounds(encrypted: bytes) -> None:
    """Of a key in PKCS #8. Every scheme's parameters start with its salt and its cost."""
    whole, *_ = _values(encrypted)
    algorithm, _ = _values(whole)
    scheme, parameters = _values(algorithm)
    if scheme == _PBES2:
        derivation, _ = _values(parameters)
        scheme, parameters = _values(derivation)
    factors = _values(parameters)[1 : 4 if scheme == _SCRYPT else 2]
    if math.prod(map(int.from_bytes, factors)) > _MAX_ROUNDS:
        raise Invalid(
            f"The private key is encrypted with more than {_MAX_ROUNDS:,} rounds. "
            "Decrypt it with `openssl pkey`."
        )


def validated(key: PrivateKeyTypes) -> PrivateKeyTypes:
    """Of one that was loaded untested. OpenSSL tests RSA's primes whatever the modulus is."""
    if not isinstance(key, rsa.RSAPrivateKey):
        return key
    der = key.private_bytes(
        serialization.Encoding.DER,
        serialization.PrivateFormat.TraditionalOpenSSL,
        serialization.NoEncryption(),
    )
    fields = _values(_values(der)[0])  # RFC 8017's RSAPrivateKey.
    others = [_values(each)[0] for more in fields[9:] for each in _values(more)]
    bits = [int.from_bytes(each).bit_length() for each in fields[4:6] + others]
    if max(bits) > _MAX_PRIME_BITS or sum(bits) > 2 * _MAX_PRIME_BITS:
        raise Invalid("The private key has larger primes than RSA of 8192 bits, the limit.")
    return serialization.load_der_private_key(der, None)


def _values(der: bytes) -> list[bytes]:
    """The content of each value in a row. BER's long tags and open lengths are a `ValueError`."""
    values = []
    while der:
        tag, length = der[:2]
        if tag & 0x1F == 0x1F or length == 0x80:
            raise ValueError("It is not DER.")
        start = 2
        if length > 0x80:
            start += length - 0x80
            length = int.from_bytes(der[2:start])
        values.append(der[start : start + length])
        der = der[start + length :]
    return values
