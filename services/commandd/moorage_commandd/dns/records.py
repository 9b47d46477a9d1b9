"""What is asked of a DNS provider."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, Protocol

from moorage_core.errors import Conflict, Invalid
from moorage_core.network_settings import unicast
from moorage_core.tls.names import is_address, parse_names

TTL_S = 60
PATIENCE_S = 10
_LONGEST_NAME = 253 - len("_acme-challenge.")

Kind = Literal["A", "AAAA", "TXT"]


@dataclass(frozen=True)
class Edit:
    """A `drop` with no value drops all of that kind."""

    action: Literal["add", "drop"]
    name: str
    kind: Kind
    value: str | None = None


@dataclass(frozen=True)
class Expected:
    """The TXT records that a name must have, for a change to be made."""

    name: str
    texts: frozenset[str]

    def unmet(self) -> Conflict:
        return Conflict(f"The TXT records of {self.name} are not those that were just read.")


class Provider(Protocol):
    async def read(self, name: str, kind: Kind) -> frozenset[str]: ...
    async def change(self, edits: Sequence[Edit], expected: Expected | None = None) -> None:
        """Makes all of them in their order, or none."""


def pointing(name: str, address: str | None) -> list[Edit]:
    edits = [Edit("drop", name, "A"), Edit("drop", name, "AAAA")]
    if address:
        edits.append(Edit("add", name, "AAAA" if ":" in address else "A", address))
    return edits


async def addresses_of(provider: Provider, name: str) -> frozenset[str]:
    return await provider.read(name, "A") | await provider.read(name, "AAAA")


def parse_name(typed: str, field: str = "name") -> str:
    try:
        (name,) = parse_names([typed])
    except Invalid:
        name = ""
    if not 0 < len(name) <= _LONGEST_NAME or is_address(name) or "*" in name:
        raise Invalid(
            f"`{field}` must be a DNS name such as vm.example.org, in ASCII, "
            f"of at most {_LONGEST_NAME} characters."
        )
    return name


def parse_ip(typed: str) -> str:
    if (address := unicast(typed.strip())) is None:
        raise Invalid("`address` must be one machine's IP address, such as 192.0.2.10.")
    return str(address)
