"""An OVF descriptor's XML, looked up by local names in any letter case.

Exporters disagree on namespaces, prefixes and case (`InstanceID`, `InstanceId`), and OVF 0.9 names
a section by `xsi:type` where later versions have an element for it.
"""

import re
from collections.abc import Iterator
from functools import cached_property

from lxml import etree

from moorage_core.descriptors.values import MAX_NAME
from moorage_core.errors import Invalid

MAX_ATTRIBUTE = 4096
"""Of any but a value, since one attribute can be read for thousands of items."""
MAX_TAGS = 100_000
"""A tag of four bytes takes some hundreds in memory."""

MAX_ATTRIBUTES = 256
"""In one tag. libxml2 and lxml both compare each with all that came before it."""

_CROWDED_TAG = re.compile(
    rb"""<(?!!)(?:[^<>"']*+(?:"[^"<]*+"|'[^'<]*+')){%d}""" % (MAX_ATTRIBUTES + 1)
)
_SCHEMA_TYPE = "{http://www.w3.org/2001/XMLSchema-instance}type"


class Element:
    """Names are given in lower case. What is absent is the empty text."""

    def __init__(self, element: etree._Element) -> None:
        self._element = element
        self.kind = _local(element.tag)
        if self.kind in ("section", "content") and (typed := element.get(_SCHEMA_TYPE)):
            self.kind = typed.strip().rpartition(":")[2].lower().removesuffix("_type")

    def __getitem__(self, attribute: str) -> str:
        value = self.verbatim(attribute)
        if len(value) > MAX_ATTRIBUTE:
            raise Invalid(f"An attribute {attribute} has more than {MAX_ATTRIBUTE} characters.")
        return value.strip()

    def verbatim(self, attribute: str) -> str:
        return self._attributes.get(attribute, "")

    @property
    def text(self) -> str:
        return (self._element.text or "").strip()

    def text_of(self, kind: str) -> str:
        return next((each.text for each in self.all(kind)), "")

    def all(self, *path: str) -> Iterator["Element"]:
        for child in self.children:
            if child.kind == path[0]:
                yield from child.all(*path[1:]) if path[1:] else [child]

    @cached_property
    def children(self) -> list["Element"]:
        return [Element(each) for each in self._element.iterchildren(etree.Element)]

    @cached_property
    def _attributes(self) -> dict[str, str]:
        given = self._element.items()
        return {_local(name): value for name, value in given if name != _SCHEMA_TYPE}


def parse_envelope(content: bytes) -> Element:
    _check_counts(content.count(b"<"), bool(_CROWDED_TAG.search(content)))
    parser = etree.XMLParser(
        resolve_entities=False, no_network=True, remove_comments=True, remove_pis=True
    )
    try:
        root = etree.fromstring(content.lstrip(), parser)
    except etree.XMLSyntaxError as error:
        raise Invalid(f"It is not well-formed XML: {' '.join(error.msg.split())}.") from None
    # Again, since in an encoding such as UTF-16 the bytes may not show the markup.
    crowded = root.xpath("boolean(//@*[$most + 1])", most=MAX_ATTRIBUTES)
    _check_counts(sum(1 for _ in root.iter()), bool(crowded))
    # lxml spells a namespace out in the name of each tag and attribute that is in it.
    declared = (pair for _, pair in etree.iterwalk(root, events=("start-ns",)))
    if any(pair and len(pair[1]) > MAX_NAME for pair in declared):
        raise Invalid(f"It has a namespace of more than {MAX_NAME:,} characters.")
    if root.getroottree().docinfo.doctype:
        raise Invalid("It has a DOCTYPE. OVF needs none, and entities are not accepted.")
    envelope = Element(root)
    if envelope.kind != "envelope":
        raise Invalid("It is XML, but its root is not an OVF Envelope.")
    return envelope


def _check_counts(tags: int, crowded: bool) -> None:
    if tags > MAX_TAGS:
        raise Invalid(f"It has more than {MAX_TAGS:,} tags.")
    if crowded:
        raise Invalid(f"It has a tag with more than {MAX_ATTRIBUTES} attributes.")


def applies(element: Element, configuration: str | None) -> bool:
    """An element that names no deployment configuration belongs to all."""
    named = element["configuration"]
    return not named or configuration == named or configuration in named.split()


def _local(name: object) -> str:
    return str(name).rpartition("}")[2].lower()
