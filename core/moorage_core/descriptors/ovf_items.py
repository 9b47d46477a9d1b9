"""The items of an OVF hardware section, as they stand in one deployment configuration."""

from collections import defaultdict
from enum import IntEnum

from moorage_core.descriptors.ovf_tree import Element, applies
from moorage_core.descriptors.values import position
from moorage_core.errors import Invalid

MAX_ITEMS = 2000
Item = defaultdict[str, str]
"""An item's elements and VMware's settings of it, by names in lower case."""


class Resource(IntEnum):
    """CIM_ResourceAllocationSettingData's ResourceType."""

    OTHER = 1
    CPU = 3
    MEMORY = 4
    IDE = 5
    SCSI = 6
    NIC = 10
    FLOPPY = 14
    CD = 15
    DVD = 16
    DISK = 17
    STORAGE_EXTENT = 19
    OTHER_STORAGE = 20
    SERIAL = 21
    USB = 23
    VIDEO = 24
    LOGICAL_DISK = 31


def resource_of(item: Item) -> int:
    return position(item["resourcetype"])


def settings_of(element: Element) -> dict[str, str]:
    """VMware's own, which OVF has no element for."""
    given = (*element.all("extraconfig"), *element.all("config"))
    return {each["key"].lower(): each.verbatim("value").strip() for each in given}


def items_of(section: Element, configuration: str | None) -> list[Item]:
    """An item of the configuration amends the one with its InstanceID, element by element."""
    kinds = ("item", "storageitem", "ethernetportitem")
    elements = [each for each in section.children if each.kind in kinds]
    if len(elements) > MAX_ITEMS:
        raise Invalid(f"A VM has more than {MAX_ITEMS} hardware items.")
    items: list[Item] = []
    by_instance: dict[str, Item] = {}
    for element in elements:
        if not applies(element, configuration) or element["bound"].lower() in ("min", "max"):
            continue
        given = settings_of(element) | {each.kind: each.text for each in element.children}
        item = defaultdict(str, given, configuration=element["configuration"])
        earlier = by_instance.get(item["instanceid"])
        if earlier is None or not _amends(earlier, item):
            items.append(item)
            by_instance[item["instanceid"]] = item
        elif item["configuration"]:
            earlier.update(given, configuration=item["configuration"])
        else:
            earlier.update({name: text for name, text in given.items() if not earlier[name]})
    return items


def _amends(earlier: Item, item: Item) -> bool:
    """Hand-written descriptors often give two devices one id, with no configuration meant."""
    types = {earlier["resourcetype"], item["resourcetype"]} - {""}
    configured = earlier["configuration"] or item["configuration"]
    return bool(item["instanceid"] and configured and len(types) <= 1)
