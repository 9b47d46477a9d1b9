"""The properties by which an OVF appliance is configured at its first boot."""

import re
from collections.abc import Mapping

from msgspec.structs import astuple

from moorage_core.contracts.descriptors import SourceProperty
from moorage_core.descriptors.ovf_tree import Element, applies
from moorage_core.descriptors.values import quoted, switch
from moorage_core.errors import Invalid

MAX_PROPERTIES = 1000
MAX_CHARACTERS = 256 * 1024


def resolve(text: str, values: Mapping[str, str]) -> str:
    """A whole value of the form `${key}` stands for that property's."""
    found = re.fullmatch(r"\s*\$\{(.+)\}\s*", text)
    return values.get(found[1], "") if found else text


def properties_of(
    content: Element, inherited: list[SourceProperty], configuration: str | None
) -> list[SourceProperty]:
    """Those of a VM or a collection, after those of the collections around it."""
    found = {each.key: each for each in inherited}
    values = {each.key: each.value for each in inherited}
    for section in (*content.all("productsection"), *content.all("propertysection")):
        # The last of a key counts, so a long class is not joined to it again for each repeat.
        last = {e["key"]: e for e in section.all("property") if applies(e, configuration)}
        for own, each in last.items():
            if own:
                key = ".".join(filter(None, (section["class"], own, section["instance"])))
                found[key] = _property(key, each, values, configuration)
                if len(found) > MAX_PROPERTIES:
                    raise Invalid(f"A VM has more than {MAX_PROPERTIES:,} properties.")
    characters = sum(len(str(text)) for each in found.values() for text in astuple(each))
    if characters > MAX_CHARACTERS:
        raise Invalid("A VM has more than 256 KiB of properties.")
    return list(found.values())


def _property(
    key: str, element: Element, inherited: Mapping[str, str], configuration: str | None
) -> SourceProperty:
    chosen = [each for each in element.all("value") if applies(each, configuration)]
    value = (chosen[-1] if chosen else element).verbatim("value") or element["defaultvalue"]
    return SourceProperty(
        key=key,
        label=element.text_of("label"),
        description=element.text_of("description"),
        type=element["type"].lower() or "string",
        qualifiers=element.verbatim("qualifiers"),
        value=resolve(value, inherited),
        configurable=switch(element["userconfigurable"], f"userConfigurable of {quoted(key)}"),
        secret=switch(element["password"], f"password of {quoted(key)}"),
    )
