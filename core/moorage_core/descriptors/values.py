"""Numbers, units, switches and names, as exporters spell them."""

import math
import re
from fractions import Fraction
from urllib.parse import unquote

from moorage_core.errors import Invalid

MAX_NAME = 1024
"""Of a VM, a network or a file. A plan repeats one in each sentence about it."""

_NUMBER = re.compile(r"\+?[0-9]{1,20}(\.[0-9]{1,9})?")
# Exporters mean powers of 1024 by every one of these; a decimal unit is written `byte * 10^6`.
_UNIT = re.compile(
    r"(?:bytes?|b)|(?P<prefix>[kmgt])(?:i?b|i?bytes?|i)?"
    r"|(?P<word>kilo|mega|giga|tera|kibi|mebi|gibi|tebi)bytes?"
)
_FACTOR = re.compile(r"([0-9]{1,13})(?:\^\+?([0-9]{1,2}))?")
_MAX_UNIT_BYTES = 2**50
_SWITCHES = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


def quoted(text: str) -> str:
    return repr(text if len(text) <= 80 else text[:80] + "…")


def number(text: str, what: str) -> Fraction:
    if not _NUMBER.fullmatch(text):
        raise Invalid(f"{what} is {quoted(text)}, which is not a plain number.")
    return Fraction(text)


def count(text: str, what: str) -> int:
    value = number(text, what)
    if value.denominator != 1 or value < 1:
        raise Invalid(f"{what} is {quoted(text)}, and must be a whole number above 0.")
    return int(value)


def size_in_bytes(quantity: str, unit: str, what: str) -> int:
    return math.ceil(number(quantity, what) * _unit_bytes(unit, what))


def _unit_bytes(unit: str, what: str) -> int:
    """A programmatic unit of DSP0004, such as `byte * 2^20`, or an older word for one."""
    base, *terms = "".join(unit.lower().split()).split("*", 8)
    named = _UNIT.fullmatch(base)
    factors = [found for term in terms if (found := _FACTOR.fullmatch(term))]
    if named and len(factors) == len(terms):
        prefix = named["prefix"] or named["word"]
        size: int = 1024 ** (1 + "kmgt".index(prefix[0])) if prefix else 1
        size *= math.prod(int(each[1]) ** int(each[2] or 1) for each in factors)
        if 1 <= size <= _MAX_UNIT_BYTES:
            return size
    raise Invalid(f"{what} is in the unit {quoted(unit)}, which is not a known unit of size.")


def switch(text: str, what: str, default: bool = False) -> bool:
    if text and text.lower() not in _SWITCHES:
        raise Invalid(f"{what} is {quoted(text)}, which is neither true nor false.")
    return _SWITCHES.get(text.lower(), default)


def position(text: str) -> int:
    """On a controller. What has none keeps the file's order, after those that have."""
    return int(text) if re.fullmatch("[0-9]{1,9}", text) else 10**9


def check_name(text: str, what: str = "The name of the file") -> None:
    if len(text) > MAX_NAME:
        raise Invalid(f"{what} {quoted(text)} has more than {MAX_NAME:,} characters.")


def display_name(text: str) -> str:
    """vSphere stores `%`, `/` and `\\` escaped in every name, and nothing else."""
    check_name(text, "The name")
    return re.sub("(?i)%(25|2f|5c)", lambda found: unquote(found[0]), " ".join(text.split()))


def mac_address(text: str, lost: list[str]) -> str | None:
    digits = re.sub(r"[:.\s-]", "", text.lower())
    if re.fullmatch("[0-9a-f][02468ace][0-9a-f]{10}", digits) and int(digits, 16):
        return ":".join(re.findall("..", digits))
    if text:
        lost.append(f"{quoted(text)} is not a MAC address that a NIC can have: it gets a new one.")
    return None


def cores_per_socket(text: str, vcpus: int, lost: list[str]) -> int:
    # VMware writes 0 where it chooses at each start.
    cores = count(text, "The count of cores in a socket") if text not in ("", "0") else 1
    if vcpus % cores:
        lost.append(f"{vcpus} vCPUs do not fill sockets of {cores} cores, so each is a socket.")
        return 1
    return cores


def is_windows(guest_os: str) -> bool:
    return bool(re.search(r"(?i)\bwin|\blonghorn|\bwhistler", guest_os))
