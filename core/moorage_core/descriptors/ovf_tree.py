"""An OVF descriptor's XML, looked up by local names in any letter case.

Exporters disagree on namespaces, prefixes and case (`InstanceID`, `InstanceId`), and OVF 0.9 names
a section by `xsi:type` where later versions have an element for it.
"""

import json
import re
from collections.abc import Iterator
from functools import cached_property

from lxml import etree

from moorage_core.descriptors.values import MAX_NAME
from moorage_core.descriptors.vmx_text import codec_named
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
# lxml spells a namespace out in the name of each tag and attribute that is in it.
_LONG_NAMESPACE = re.compile(
    rb"""\sxmlns[^\s=]*+\s*+=\s*+(?:"[^"<]{%d}|'[^'<]{%d})""" % (MAX_NAME + 1, MAX_NAME + 1)
)
_DECLARATION = re.compile(r"\A\s*+<\?xml\s[^>]*+>")
# A declaration that can be read a byte at a time is not in UTF-16, whatever it says.
_ENCODING = re.compile(rb"""(?i)\s*+<\?xml\s[^>]*?encoding\s*+=\s*+["'](?!utf-16)([\w.:-]{1,40})""")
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
    content = _in_utf8(content)
    if content.count(b"<") > MAX_TAGS:
        raise Invalid(f"It has more than {MAX_TAGS:,} tags.")
    if _CROWDED_TAG.search(content):
        raise Invalid(f"It has a tag with more than {MAX_ATTRIBUTES} attributes.")
    if _LONG_NAMESPACE.search(content):
        raise Invalid(f"It has a namespace of more than {MAX_NAME:,} characters.")
    parser = etree.XMLParser(
        resolve_entities=False, no_network=True, remove_comments=True, remove_pis=True
    )
    try:
        root = etree.fromstring(content, parser)
    except etree.XMLSyntaxError as error:
        raise Invalid(f"It is not well-formed XML: {' '.join(error.msg.split())}.") from None
    if root.getroottree().docinfo.doctype:
        raise Invalid("It has a DOCTYPE. OVF needs none, and entities are not accepted.")
    envelope = Element(root)
    if envelope.kind != "envelope":
        raise Invalid("It is XML, but its root is not an OVF Envelope.")
    return envelope


def _in_utf8(content: bytes) -> bytes:
    """The limits are checked on bytes, and another encoding would hide the markup from them."""
    declared = _ENCODING.match(content)
    # XML's first bytes tell UTF-8, 16 and 32 apart just as JSON's do.
    codec = codec_named(declared[1].decode().lower()) if declared else json.detect_encoding(content)
    try:
        text = content.decode(codec)
    except UnicodeError as error:
        raise Invalid(f"It is not well-formed XML: {error}.") from None
    # After a space, libxml2 neither guesses an encoding nor takes a declaration of one.
    return b" " + _DECLARATION.sub("", text).encode()


def applies(element: Element, configuration: str | None) -> bool:
    """An element that names no deployment configuration belongs to all."""
    named = element["configuration"]
    return not named or configuration == named or configuration in named.split()


def _local(name: object) -> str:
    return str(name).rpartition("}")[2].lower()
