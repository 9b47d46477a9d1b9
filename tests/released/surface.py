"""What programs are written against, as this tree has it."""

import hashlib
import importlib
import pkgutil
from xml.etree import ElementTree

import msgspec
import typer
from dbus_fast import PropertyAccess, introspection

import moorage_core.api
from moorage_cli.main import app
from moorage_commandd.schema import read_migrations
from moorage_core.api.controller import ControllerApi
from moorage_core.api.operation import Api
from moorage_core.bus import codec
from moorage_core.bus.server import BusServer
from moorage_core.http.openapi import controller_document, openapi_document


def _apis():
    for module in pkgutil.iter_modules(moorage_core.api.__path__):
        found = vars(importlib.import_module(f"moorage_core.api.{module.name}")).values()
        yield from (each for each in found if isinstance(each, type) and issubclass(each, Api))


def _operations():
    return list(dict.fromkeys(each for api in _apis() for each in api.operations()))


def between_machines():
    """The routes by which controllers, hosts and estates call each other."""
    public = set(ControllerApi.operations())
    routed = [each for each in _operations() if each.route and each not in public]
    return openapi_document("Moorage, between machines", routed)


def bus_introspection():
    root = ElementTree.Element("node")
    members = [each for each in _operations() if each.member]
    for kind in sorted({each.member[0] for each in members}, key=lambda each: each.interface):
        server = BusServer(
            None, None, [e for e in members if e.member[0].service == kind.service], 1
        )
        methods = [server._describe(each) for each in members if each.member[0] == kind]
        properties = [
            introspection.Property(
                codec.property_name(field.name), codec.signature(field.type), PropertyAccess.READ
            )
            for field in codec.fields_of(kind.record)
        ]
        node = ElementTree.SubElement(root, "node", name=f"{kind.service} {kind.path}")
        node.append(introspection.Interface(kind.interface, methods, None, properties).to_xml())
    ElementTree.indent(root)
    return ElementTree.tostring(root, encoding="unicode") + "\n"


def bus_records():
    """What the `a{sv}` of each method hold, which introspection does not say."""
    members = {f"{e.member[0].interface}.{e.member[1]}": e for e in _operations() if e.member}
    kinds = [kind for each in members.values() for kind in (each.request, each.reply)]
    schemas, components = msgspec.json.schema_components(
        kinds, ref_template="#/components/schemas/{name}"
    )
    methods = dict(zip(members, zip(schemas[::2], schemas[1::2], strict=True), strict=True))
    return {"methods": methods, "components": {"schemas": components}}


def commands(command=None, name="moorage"):
    command = command or typer.main.get_command(app)
    arguments = [each for each in command.params if each.param_type_name == "argument"]
    options = [each for each in command.params if each not in arguments]
    found = {
        name: {
            "arguments": [len([each for each in arguments if each.required]), len(arguments)],
            "flags": sorted(flag for each in options for flag in each.opts + each.secondary_opts),
            "required": sorted(each.opts[0] for each in options if each.required),
        }
    }
    for word, below in getattr(command, "commands", {}).items():
        found |= commands(below, f"{name} {word}")
    return found


def migrations():
    return {
        str(n): hashlib.sha256(sql.encode()).hexdigest() for n, sql in read_migrations().items()
    }


DOCUMENTS = {
    "openapi.json": controller_document,
    "between-machines.json": between_machines,
    "dbus.xml": bus_introspection,
    "dbus-records.json": bus_records,
    "commands.json": commands,
    "migrations.json": migrations,
}
