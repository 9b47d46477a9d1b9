"""Where another estate's controller is called, and when that changes."""

import re

import msgspec
from msgspec.structs import replace
from yarl import URL

from moorage_core.contracts.estates import Card
from moorage_core.errors import Invalid
from moorage_core.http.trust import parse_address

MOST_LEFT = 1000


class Contact(msgspec.Struct, frozen=True, kw_only=True):
    """`key` is the estate's, and signs for each `fingerprint`. `offered` is the next address."""

    address: str
    fingerprint: str
    key: str
    generation: int = 0
    offered: str = ""
    left: tuple[str, ...] = ()


def parse(text: str) -> str:
    """In the one form in which addresses are compared. It is https unless it says http://."""
    bare, plain = re.subn(r"^http://", "", text.strip(), flags=re.IGNORECASE)
    try:
        url = parse_address(bare)
        if plain:
            port = re.search(r"^(?:[^:]*|\[.*\]):(\d+)/?$", bare)
            if "://" in bare:
                raise Invalid
            url = URL.build(scheme="http", host=url.raw_host or "", port=url.port if port else 80)
    except Invalid:
        raise Invalid(
            f"{text!r} is not an address. Give a host name or an IP address with no path, such as "
            "192.0.2.10 or https://controller.example:8443."
        ) from None
    return f"{url.scheme}://{url.host_port_subcomponent}"


def is_plain(address: str) -> bool:
    return address.startswith("http://")


def exposure(*addresses: str) -> list[str]:
    return [
        f"{each} is plain http: the credentials that are sent to it, and all else, are exposed "
        "to anyone on the path."
        for each in addresses
        if is_plain(each)
    ]


def moved(contact: Contact, address: str) -> Contact:
    left = (each for each in (*contact.left, contact.address) if each != address)
    return replace(contact, address=address, offered="", left=tuple(left)[-MOST_LEFT:])


def offered_by(card: Card, before: Card, contact: Contact) -> str:
    """What it advertises, or else its controller's own address if we call it there."""
    wanted = _read(card.advertised)
    if not wanted and _home(before) in (contact.address, contact.offered or None):
        wanted = _home(card)
    return "" if is_plain(wanted) or wanted in (contact.address, *contact.left) else wanted


def _home(card: Card) -> str:
    return next((_read(node.address) for node in card.nodes if node.kind == "controller"), "")


def _read(text: str) -> str:
    try:
        return parse(text)
    except Invalid:
        return ""
