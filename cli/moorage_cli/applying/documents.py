"""Reads YAML into a tree whose scalars are all text, as typed, and whose size is bounded.

YAML 1.1 would make a number of a MAC address, and a flag of a VM named `no`.
"""

import yaml
from yaml import MappingNode, Node, ScalarNode, SequenceNode

from moorage_core.errors import Invalid

MAX_BYTES = 1024 * 1024
MAX_DEPTH = 16
MAX_VALUES = 200_000
_KNOWN_TAGS = {
    f"tag:yaml.org,2002:{kind}" for kind in ("str", "int", "float", "bool", "null", "seq", "map")
}


def line_of(node: Node) -> int:
    return int(node.start_mark.line) + 1


def mistake(node: Node, sentence: str) -> Invalid:
    return Invalid(f"Line {line_of(node)}: {sentence}")


def key_of(node: Node) -> str:
    if not isinstance(node, ScalarNode):
        raise mistake(node, "a key must be a word. Put text that starts with { or [ in quotes.")
    return str(node.value).lower().replace("-", "_")


class _Composer(yaml.BaseLoader):
    def __init__(self, content: bytes) -> None:
        super().__init__(content)
        self._depth = self._values = 0
        self._sizes: dict[Node, int] = {}

    def compose_node(self, parent: Node | None, index: Node | int | None) -> Node:
        is_alias = self.check_event(yaml.AliasEvent)
        if parent and self._depth >= MAX_DEPTH:
            raise mistake(parent, f"it is nested more than {MAX_DEPTH} deep.")
        self._values += index is not None  # A key has no index.
        if parent and self._values > MAX_VALUES:
            raise mistake(parent, f"this holds more than {MAX_VALUES:,} values.")
        self._depth += 1
        node = super().compose_node(parent, index)
        self._depth -= 1
        assert node is not None
        if not is_alias:
            self._finish(node)
        elif node not in self._sizes:
            raise mistake(node, "an alias is inside its own anchor.")
        return node

    def _finish(self, node: Node) -> None:
        if node.tag not in _KNOWN_TAGS:
            raise mistake(node, "YAML's tags are not read. Put text that starts with ! in quotes.")
        inner = node.value if isinstance(node, SequenceNode) else []
        if isinstance(node, MappingNode):
            inner = [value for _, value in node.value]
        self._sizes[node] = 1 + sum(self._sizes[each] for each in inner)
        if self._sizes[node] > MAX_VALUES:
            raise mistake(node, f"with its aliases, this holds more than {MAX_VALUES:,} values.")
        if isinstance(node, MappingNode):
            node.value = _merged(node.value)


def _merged(pairs: list[tuple[Node, Node]]) -> list[tuple[Node, Node]]:
    own: dict[str, tuple[Node, Node]] = {}
    for key, value in pairs:
        first, _ = own.setdefault(key_of(key), (key, value))
        if first is not key:
            raise mistake(key, f"`{key.value[:64]}` was already given on line {line_of(first)}.")
    if "<<" in own:
        key, merged = own.pop("<<")
        for source in merged.value if isinstance(merged, SequenceNode) else [merged]:
            if not isinstance(source, MappingNode):
                raise mistake(key, "`<<` takes the alias of a mapping, or a list of them.")
            for pair in source.value:
                own.setdefault(key_of(pair[0]), pair)
    return list(own.values())


def compose(content: bytes) -> Node:
    """No error quotes a line: it may be part of a secret."""
    if len(content) > MAX_BYTES:
        raise Invalid("The file is larger than 1 MiB.")
    try:
        root = _Composer(content).get_single_node()
    except yaml.MarkedYAMLError as error:
        marks = [each for each in (error.problem_mark, error.context_mark) if each]
        cause = ", ".join(filter(None, (error.context, error.problem)))
        hint = " Indent with spaces." if "'\\t'" in cause else ""
        if "\N{NO-BREAK SPACE}".encode() in content:
            hint += " The file has no-break spaces, which YAML does not take for spaces."
        raise Invalid(f"Line {marks[0].line + 1}: this is not YAML: {cause}.{hint}") from None
    except (yaml.YAMLError, ValueError, OverflowError):  # The last two are of escapes.
        raise Invalid("The file holds something that is not text. Save it as UTF-8.") from None
    if root is None:
        raise Invalid("The file is empty.")
    return root
