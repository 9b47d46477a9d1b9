"""A sample of each state file, lease record and task step, and whether each still opens whole.

Run as a program, it prints what does not. It stands in for the libraries that only appliances
have, since it needs no more of a service than its types.
"""

import ast
import functools
import importlib
import json
import re
import sys
import tempfile
import typing
from pathlib import Path
from unittest.mock import MagicMock

import hypothesis
import msgspec
from msgspec import inspect

import moorage_core
from moorage_core.errors import Failed
from moorage_core.state import StateFile
from moorage_core.timing import TIMINGS, Timing

SAMPLES = Path(__file__).with_name("formats.json")
_CHECKOUT = Path(moorage_core.__file__).parents[2]
_ON_APPLIANCES = "libvirt libvirt_qemu nbd pyfuse3 pyfuse3.asyncio rados rbd sdnotify systemd"
_SCALARS = {
    inspect.AnyType: "anything",
    inspect.BoolType: True,
    inspect.BytesType: "Ynl0ZXM=",
    inspect.DateTimeType: "2026-01-02T03:04:05Z",
    inspect.FloatType: 1.5,
    inspect.UUIDType: "00000000-0000-4000-8000-000000000001",
}


def stored_kinds():
    """By the name of the sample. Each is a type, and its upgrades."""
    sys.modules.update({name: MagicMock() for name in _ON_APPLIANCES.split()})
    kinds = {}
    for path in sorted([*_CHECKOUT.glob("core/**/*.py"), *_CHECKOUT.glob("services/**/*.py")]):
        if "StateFile(" in (source := path.read_text()):
            kinds |= _state_files(re.search(r"moorage_\w+/.*(?=\.py)", str(path))[0], source)
    for module, base in (
        ("moorage_leased.protocol.records", msgspec.Struct),
        ("moorage_hostd.moving.records", msgspec.Struct),
    ):
        for name, kind in vars(importlib.import_module(module)).items():
            if isinstance(kind, type) and issubclass(kind, base) and kind.__module__ == module:
                kinds[f"{module}: {name}"] = kind, ()
    step = importlib.import_module("moorage_commandd.tasks.steps").Step
    return kinds | {f"step: {e.__struct_config__.tag}": (e, ()) for e in typing.get_args(step)}


def _state_files(path, source):
    module = path.replace("/", ".")
    names, kinds = vars(importlib.import_module(module)), {}
    for call in ast.walk(ast.parse(source)):
        if isinstance(call, ast.Call) and ast.unparse(call.func) == "StateFile":
            kind = ast.unparse(call.args[1])
            upgrades = [*call.args[2:3], *(k.value for k in call.keywords if k.arg == "upgrades")]
            if not kind.endswith("kind"):  # A store of several kinds, which are listed above.
                steps = eval(ast.unparse(upgrades[0]), names) if upgrades else ()
                kinds[f"{module}: {kind}"] = eval(kind, names), steps
    return kinds


def example(info):
    """With every field given, so that none can be dropped unnoticed."""
    match info:
        case inspect.Metadata():
            return example(info.type)
        case inspect.UnionType():
            return example(next(e for e in info.types if not isinstance(e, inspect.NoneType)))
        case inspect.StructType() if info.cls is Timing:
            return msgspec.to_builtins(TIMINGS["fast"])
        case inspect.StructType() | inspect.DataclassType():
            tag = {info.tag_field: info.tag} if getattr(info, "tag", None) else {}
            return tag | {each.encode_name: example(each.type) for each in info.fields}
        case inspect.CollectionType():
            return [example(info.item_type)] * (info.min_length or 1)
        case inspect.TupleType():
            return [example(each) for each in info.item_types]
        case inspect.DictType():
            return {str(example(info.key_type)): example(info.value_type)}
        case inspect.LiteralType():
            return info.values[-1]
        case inspect.IntType():
            return max(info.ge or 1, 1)
        case inspect.StrType():
            return _text(info.pattern or "", info.min_length or 0)
        case inspect.NoneType():
            return None
    return _SCALARS[type(info)]


@functools.cache
def _text(pattern, least):
    if re.search(pattern, plain := "text".ljust(least, "t")):
        return plain
    texts = hypothesis.strategies.from_regex(pattern)
    quickly = hypothesis.settings(database=None, derandomize=True)
    return hypothesis.find(texts, lambda text: len(text) >= least, settings=quickly)


def with_new_samples(samples):
    """A sample is never replaced. One is added for each format, and for each that has grown."""
    for name, (kind, upgrades) in stored_kinds().items():
        sample = {"format": len(upgrades) + 1, "data": example(inspect.type_info(kind))}
        if sample not in samples.setdefault(name, []):
            samples[name].append(sample)
    return dict(sorted(samples.items()))


def faults(samples):
    kinds = stored_kinds()
    for name in kinds.keys() - samples.keys():
        yield f"{name} has no sample: run `make record`"
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "sample.json")
        for name, sample in ((key, each) for key in samples for each in samples[key]):
            if name not in kinds:
                yield f"Nothing reads {name}. If it has moved, rename its sample"
                continue
            path.write_text(json.dumps(sample))
            file = StateFile(path, *kinds[name])
            try:
                opened = json.loads(msgspec.json.encode(file.read()))
            except Failed as error:
                yield f"{name} does not open: {error}"
                continue
            if sample["format"] == file.format and not _holds(opened, sample["data"]):
                yield f"{name} has lost something"


def _holds(opened, stored):
    if isinstance(stored, dict):
        return all(_holds(opened.get(name), value) for name, value in stored.items())
    if isinstance(stored, list):
        return len(opened or ()) == len(stored) and all(map(_holds, opened, stored))
    return opened == stored


if __name__ == "__main__":
    print(*faults(json.loads(Path(sys.argv[1]).read_text())), sep="\n")
