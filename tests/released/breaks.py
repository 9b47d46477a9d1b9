"""Finds what would stop working, between a release's documents and this tree's."""

from xml.etree import ElementTree

_AT_MOST = ("maximum", "exclusiveMaximum", "maxLength", "maxItems")
_AT_LEAST = ("minimum", "exclusiveMinimum", "minLength", "minItems")


class Schemas:
    """A request must still be taken. A reply must still hold all that it held."""

    def __init__(self, old_document, new_document):
        self._old = old_document["components"]["schemas"]
        self._new = new_document["components"]["schemas"]
        self._compared = set()

    def breaks(self, where, old, new, *, request):
        if "$ref" in old and "$ref" in new:
            if (pair := (old["$ref"], new["$ref"], request)) in self._compared:
                return
            self._compared.add(pair)
        olds, news = _choices(old, self._old), _choices(new, self._new)
        # A program sends any of the old choices, and may be answered with any of the new.
        for kind in (olds.keys() - news.keys()) if request else (news.keys() - olds.keys()):
            yield f"{where} {'no longer takes' if request else 'may now be'} {kind}"
        for kind in olds.keys() & news.keys():
            yield from self._of_one_kind(where, olds[kind], news[kind], request)

    def _of_one_kind(self, where, old, new, request):
        was, now = set(old.get("required", ())), set(new.get("required", ()))
        if request:
            yield from (f"{where}.{name} is now required" for name in now - was)
            yield from _narrowings(where, old, new)
        for name, schema in old.get("properties", {}).items():
            if name not in new.get("properties", {}):
                yield f"{where}.{name} is gone"
                continue
            successor = new["properties"][name]
            if request and "default" in schema and schema["default"] != successor.get("default"):
                yield f"{where}.{name} has another default"
            yield from self.breaks(f"{where}.{name}", schema, successor, request=request)
        for part in ("items", "additionalProperties"):
            if isinstance(old.get(part), dict) and isinstance(new.get(part), dict):
                yield from self.breaks(f"{where}[]", old[part], new[part], request=request)


def _choices(schema, components):
    if "$ref" in schema:
        return _choices(components[schema["$ref"].rpartition("/")[2]], components)
    if "anyOf" in schema:
        return {k: v for each in schema["anyOf"] for k, v in _choices(each, components).items()}
    tags = [
        p["enum"][0] for p in schema.get("properties", {}).values() if len(p.get("enum", ())) == 1
    ]
    tagged = tags and schema.get("title", "")
    return {tagged or schema.get("type", "string" if "enum" in schema else "anything"): schema}


def _narrowings(where, old, new):
    if "enum" in new and not set(old.get("enum", [None])) <= set(new["enum"]):
        yield f"{where} takes fewer values"
    if new.get("pattern") not in (None, old.get("pattern")):
        yield f"{where} has another pattern"
    for bound in (*_AT_MOST, *_AT_LEAST):
        sign = 1 if bound in _AT_MOST else -1
        if bound in new and (bound not in old or sign * new[bound] < sign * old[bound]):
            yield f"{where} has a tighter {bound}"


def of_openapi(old, new):
    schemas = Schemas(old, new)
    for path, methods in old["paths"].items():
        for method, was in methods.items():
            route, now = f"{method.upper()} {path}", new["paths"].get(path, {}).get(method)
            if now is None:
                yield f"{route} is gone"
                continue
            for name in ("operationId", "x-permission"):
                if was[name] != now[name]:
                    yield f"{route} has another {name}"
            yield from schemas.breaks(route, _parameters(was), _parameters(now), request=True)
            yield from schemas.breaks(route, _body(was), _body(now), request=True)
            replies = (_content(each["responses"].get("200", {})) for each in (was, now))
            yield from schemas.breaks(f"{route} reply", *replies, request=False)


def _parameters(entry):
    return {
        "type": "object",
        "properties": {each["name"]: each["schema"] for each in entry["parameters"]},
        "required": [each["name"] for each in entry["parameters"] if each["required"]],
    }


def _body(entry):
    return _content(entry.get("requestBody", {}))


def _content(holder):
    schemas = (each.get("schema") for each in holder.get("content", {}).values())
    return next(schemas, None) or {"type": "object"}


def of_bus_records(old, new):
    schemas = Schemas(old, new)
    for name in old["methods"].keys() & new["methods"].keys():
        for was, now, request in zip(
            old["methods"][name], new["methods"][name], (True, False), strict=True
        ):
            yield from schemas.breaks(name, was, now, request=request)


def of_introspection(old, new):
    def members(text):
        return {
            f"{node.get('name')} {interface.get('name')}.{member.get('name')}": [
                (each.get("direction"), each.get("type")) for each in (member, *member)
            ]
            for node in ElementTree.fromstring(text)
            for interface in node
            for member in interface
        }

    now = members(new)
    for name, signature in members(old).items():
        if now.get(name) != signature:
            yield f"{name} {'has another signature' if name in now else 'is gone'}"


def of_commands(old, new):
    for name, was in old.items():
        if name not in new:
            yield f"{name} is gone"
            continue
        now = new[name]
        yield from (f"{name} {flag} is gone" for flag in {*was["flags"]} - {*now["flags"]})
        yield from (f"{name} now needs {f}" for f in {*now["required"]} - {*was["required"]})
        if now["arguments"][0] > was["arguments"][0] or now["arguments"][1] < was["arguments"][1]:
            yield f"{name} takes other arguments"


def of_migrations(old, new):
    return (f"Migration {number} was edited" for number in old if new.get(number) != old[number])


FINDERS = {
    "openapi.json": of_openapi,
    "between-machines.json": of_openapi,
    "dbus.xml": of_introspection,
    "dbus-records.json": of_bus_records,
    "commands.json": of_commands,
    "migrations.json": of_migrations,
}
