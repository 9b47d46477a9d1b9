"""The system bus, read-only: services, their objects, and each object's members."""

import re
from functools import partial

from moorage_console.services import Services
from moorage_console.views.display import Display
from moorage_console.views.pages import Menu
from moorage_console.views.text import Alert, Line
from moorage_core.contracts.appliance import InspectBus
from moorage_core.errors import MoorageError

_TITLE = "Bus browser"


async def browse(display: Display, services: Services) -> None:
    listing = await services.appliance.inspect_bus(InspectBus(verb="list"))
    names = re.findall(r"^\w[\w-]*\.\S+", listing.text, re.MULTILINE)
    menu = Menu(_TITLE, ["Running services. Nothing here can change them."], _items(names))
    while service := await display.show(menu):
        try:
            await _browse_objects(display, services, service)
        except MoorageError as error:
            await display.tell(_TITLE, Alert(str(error)))


async def _browse_objects(display: Display, services: Services, service: str) -> None:
    display.busy(_TITLE, f"Reading the objects of {service}...")
    tree = await services.appliance.inspect_bus(InspectBus(verb="tree", service=service))
    menu = Menu(_TITLE, [f"Objects of {service}"], _items(re.findall(r"/\S*", tree.text) or ["/"]))
    while path := await display.show(menu):
        request = InspectBus(verb="introspect", service=service, path=path)
        await display.read(_TITLE, f"Reading {path}...", partial(_introspect, services, request))


async def _introspect(services: Services, request: InspectBus) -> list[Line]:
    return [str(request.path), *_members((await services.appliance.inspect_bus(request)).text)]


def _items(names: list[str]) -> list[tuple[str, str]]:
    return [(each, each) for each in names]


def _members(table: str) -> list[Line]:
    """busctl's table is wider than a terminal."""
    lines: list[Line] = []
    for row in table.splitlines()[1:]:
        name, kind, *rest = [*row.split(), "", ""]
        details = " ".join(word for word in rest if word not in ("-", "", "emits-change"))
        lines += ["", name] if kind == "interface" else [f"  {name[1:]:24} {kind:8} {details}"]
    return lines
