"""The values of an appliance's OVF properties, and the document in which its guest finds them."""

import re
from collections.abc import Iterator

from lxml import etree
from lxml.builder import ElementMaker
from msgspec.structs import replace

from moorage_core import __version__
from moorage_core.contracts.descriptors import SourceProperty, SourceVm
from moorage_core.contracts.imports import PropertyChoice

_ENVIRONMENT = "http://schemas.dmtf.org/ovf/environment/1"
_FORMS = {
    r"boolean": ("true|false", "true or false"),
    r"uint\d+": (r"\d+", "a whole number"),
    r"sint\d+|int": (r"-?\d+", "a whole number"),
    r"real\d*": (r"-?\d+(\.\d+)?(e[-+]?\d+)?", "a number"),
}


def with_values(
    vm: SourceVm, choices: list[PropertyChoice]
) -> tuple[list[SourceProperty], list[str]]:
    """With what is wrong with them. A sentence never quotes a value, which may be a secret."""
    given = {each.key: each.value for each in choices if each.vm is None}
    given |= {each.key: each.value for each in choices if each.vm in (vm.id, vm.name)}
    faults = [
        f"The property {each.key} {fault}."
        for each in vm.properties
        if each.key in given and (fault := _fault(each, given[each.key]))
    ]
    return [replace(each, value=given.get(each.key, each.value)) for each in vm.properties], faults


def losses(vm: SourceVm) -> Iterator[str]:
    if vm.properties and vm.transports and "iso" not in map(str.lower, vm.transports):
        yield "Its properties come on a disc, and it says that it reads them only by other ways."
    for each in vm.properties:
        if each.configurable and not each.value and _bound(each, "MinLen"):
            yield f"The property {each.key} should have a value, and has none."


def environment(id: str, properties: list[SourceProperty]) -> str:
    make = ElementMaker(namespace=_ENVIRONMENT, nsmap={None: _ENVIRONMENT, "oe": _ENVIRONMENT})
    oe = f"{{{_ENVIRONMENT}}}"
    values = (make.Property({f"{oe}key": e.key, f"{oe}value": e.value}) for e in properties)
    platform = make.PlatformSection(make.Kind("Moorage"), make.Version(__version__))
    root = make.Environment(platform, make.PropertySection(*values), {f"{oe}id": id})
    # Many guests read it with grep and sed, and so need each property on a line of its own.
    return etree.tostring(root, xml_declaration=True, encoding="UTF-8", pretty_print=True).decode()


def _fault(property: SourceProperty, value: str) -> str | None:
    if not property.configurable:
        return "is fixed by the package"
    for kind, (form, words) in _FORMS.items():
        if re.fullmatch(kind, property.type) and not re.fullmatch(form, value, re.IGNORECASE):
            return f"must be {words}"
    if len(value) < (least := _bound(property, "MinLen") or 0):
        return f"must have at least {least} characters"
    if (most := _bound(property, "MaxLen")) and len(value) > most:
        return f"must have at most {most} characters"
    listed = property.qualifiers.partition("ValueMap")[2].partition("}")[0]
    allowed = [quoted or bare for quoted, bare in re.findall(r'"([^"]*)"|([^\s,{"]+)', listed)]
    if allowed and ".." not in listed and value not in allowed:
        return f"must be one of: {', '.join(allowed)}"
    return None


def _bound(property: SourceProperty, name: str) -> int | None:
    found = re.search(rf"{name}\((\d{{1,9}})\)", property.qualifiers)
    return int(found[1]) if found else None
