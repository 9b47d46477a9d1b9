"""Turns outside data into a request, or into a sentence that names the field."""

import re
from collections.abc import Mapping
from typing import TypeVar

import msgspec
from msgspec import inspect

from moorage_core.errors import Invalid

R = TypeVar("R", bound=msgspec.Struct)

_TOO_LONG = re.compile(r"Expected `\w+` of length <= (\d+)")


def decode_request(kind: type[R], fields: Mapping[str, object], *, from_text: bool = False) -> R:
    """`from_text` is for query strings, where numbers and flags arrive as text."""
    try:
        return msgspec.convert(fields, kind, strict=not from_text)
    except msgspec.ValidationError as error:
        raise Invalid(_explain(kind, str(error))) from None
    except UnicodeError:
        raise Invalid("The request holds text that is not valid UTF-8.") from None


def struct_fields(kind: type[msgspec.Struct]) -> tuple[inspect.Field, ...]:
    info = inspect.type_info(kind)
    assert isinstance(info, inspect.StructType)
    return info.fields


def _explain(kind: type[msgspec.Struct], message: str) -> str:
    # An unknown field's name is quoted whole, so any part of the message may be the caller's.
    complaint, at, path = message.removesuffix("`").rpartition(" - at `$.")
    if not at or len(path) > 300:
        return message.replace("Object", "The request", 1)[:300] + "."
    name, rule = _nearest_rule(inspect.type_info(kind), path)
    if not rule:
        return f"`{path}` is not valid: {complaint[:300]}."
    most = _TOO_LONG.match(complaint)
    if most and most[1] not in rule.replace(",", "") and "KiB" not in rule:
        return f"`{name}` must be {rule}, and no longer than {int(most[1]):,}."
    return f"`{name}` must be {rule}."


def _nearest_rule(info: inspect.Type, path: str) -> tuple[str, str | None]:
    """Of the innermost part that has one. A list's rule says nothing of the records in it."""
    name, rule = path, None
    for step in re.finditer(r"\[\d+\]|\w+", path):
        match bare_type(info):
            case inspect.StructType(fields=fields):
                info = {each.name: each.type for each in fields}.get(step[0], inspect.AnyType())
            case inspect.ListType(item_type=info):
                pass
            case _:
                break
        if _rule(info) or isinstance(bare_type(info), inspect.StructType):
            name, rule = path[: step.end()], _rule(info)
    return name, rule


def bare_type(info: inspect.Type) -> inspect.Type:
    """Without its constraints, and without `None`."""
    match info:
        case inspect.Metadata():
            return bare_type(info.type)
        case inspect.UnionType():
            (only,) = (each for each in info.types if not isinstance(each, inspect.NoneType))
            return bare_type(only)
    return info


def _rule(info: inspect.Type) -> str | None:
    match info:
        case inspect.Metadata(extra_json_schema={"description": str(description)}):
            return description
        case inspect.UnionType(types=types):
            return next(filter(None, map(_rule, types)), None)
        case inspect.LiteralType(values=values):
            return "one of " + ", ".join(map(str, values))
    return None
