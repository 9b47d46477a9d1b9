"""All text reaches the screen through here, so that none of it can steer the terminal."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass

import urwid

# Nothing depends on colour, which a serial terminal may lack.
PALETTE = [
    ("bar", "standout", "default"),
    ("focus", "standout", "default"),
    ("strong", "bold", "default"),
    ("alert", "light red,bold", "default"),
    ("loud", "dark red,standout", "default"),
]
LABEL_COLUMNS = 17
_STEERING = {"Cc", "Cf", "Cs", "Co", "Cn", "Zl", "Zp"}


@dataclass(frozen=True)
class Alert:
    text: str


@dataclass(frozen=True)
class Banner:
    text: str


@dataclass(frozen=True)
class Fact:
    label: str
    values: Sequence[str | Alert]


Line = str | Alert | Banner | Fact


def harmless(text: str) -> str:
    return "".join(
        " " if each in "\t\n" else "?" if unicodedata.category(each) in _STEERING else each
        for each in text
    )


def shortened(text: str, columns: int) -> str:
    """It loses its middle, since names and serials often differ only at the end."""
    text = harmless(text)
    if _width(text) <= columns:
        return text
    room = columns - len("...")
    head, _ = urwid.calc_text_pos(text, 0, len(text), room - room // 2)
    tail, _ = urwid.calc_text_pos(text[::-1], 0, len(text), room // 2)
    return f"{text[:head]}...{text[len(text) - tail :]}"


def column(text: str, columns: int) -> str:
    """Exactly so wide on the screen, where a letter may take two columns."""
    text = shortened(text, columns)
    return text + " " * (columns - _width(text))


def at_most(texts: Sequence[str], most: int) -> list[str]:
    if len(texts) <= most:
        return list(texts)
    return [*texts[: most - 1], f"and {len(texts) - most + 1} more"]


def url_at(address: str) -> str:
    host = address.partition("/")[0]
    return f"https://[{host}]/" if ":" in host else f"https://{host}/"


def draw(line: Line) -> urwid.Widget:
    match line:
        case Alert(text):
            return urwid.Text(("alert", harmless(text)))
        case Banner(text):
            return urwid.AttrMap(urwid.Text(harmless(text), align="center"), "loud")
        case Fact(label, values):
            name = urwid.Text(("strong", harmless(label)))
            return urwid.Columns([(LABEL_COLUMNS, name), draw_all(values or ["none"])])
    return urwid.Text(harmless(line))


def draw_all(lines: Sequence[Line]) -> urwid.Widget:
    return urwid.Pile([draw(each) for each in lines])


def _width(text: str) -> int:
    return int(urwid.calc_width(text, 0, len(text)))
