"""Tables for people, JSON for programs. Only the result goes to standard output."""

import re
import shutil
import sys
from collections.abc import Callable, Mapping, Sequence
from datetime import UTC, datetime
from typing import Annotated, TypeVar

import msgspec
import typer
from rich.cells import cell_len

from moorage_core.contracts.common import MIB
from moorage_core.sizes import show_mib

T = TypeVar("T")
Json = Annotated[bool, typer.Option("--json", help="Print one JSON value, and nothing else.")]

_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f]")
# rich folds a table to the terminal's width, but takes a millisecond for each row.
_MOST_FOLDED_ROWS = 500


def printable(text: str, *, keep_lines: bool = False) -> str:
    """A name that a host or a guest reports must not steer the terminal."""
    lines = text.split("\n") if keep_lines else [text]
    return "\n".join(_CONTROLS.sub("\ufffd", line) for line in lines)


def print_json(value: object) -> None:
    sys.stdout.buffer.write(msgspec.json.format(msgspec.json.encode(value)) + b"\n")


def say(sentence: str) -> None:
    print(printable(sentence), file=sys.stderr)


def print_result(value: object, sentence: str, as_json: bool) -> None:
    if as_json:
        print_json(value)
    else:
        print(printable(sentence))


def print_list(
    items: Sequence[T], columns: Mapping[str, Callable[[T], object]], empty: str, as_json: bool
) -> None:
    if as_json:
        print_json(items)
    elif not items:
        say(empty)
    else:
        rows = [[cell(item) for cell in columns.values()] for item in items]
        _print_table([name.upper() for name in columns], rows)


def print_details(value: object, details: Mapping[str, object], as_json: bool) -> None:
    if as_json:
        print_json(value)
    else:
        _print_table(None, [[name, each] for name, each in details.items() if each is not None])


def print_log_entry(unix_time_us: int, origin: str, message: str) -> None:
    # Indented, so that no entry can pass for two.
    lines = printable(message.expandtabs().replace("\n", "\n    "), keep_lines=True)
    print(f"{local_unix_time(unix_time_us // 1_000_000)} {printable(origin)}: {lines}")


def observed(value: object, stale: bool, age_s: int) -> str:
    return f"{value} (stale, {_age(age_s)} old)" if stale else str(value)


def local_time(moment: datetime) -> str:
    return moment.astimezone().strftime("%Y-%m-%d %H:%M:%S")


def local_unix_time(seconds: int) -> str:
    try:
        return local_time(datetime.fromtimestamp(seconds, UTC))
    except (OverflowError, ValueError, OSError):
        return "unknown"  # A file on a datastore can bear any date.


def show_bytes(count: int) -> str:
    if count >= 1024 * MIB:
        return show_mib(count // MIB)
    for unit, size in (("MiB", MIB), ("KiB", 1024)):
        if count >= size:
            return f"{count / size:.1f}".removesuffix(".0") + f" {unit}"
    return f"{count} B"


def _age(seconds: int) -> str:
    for unit, size in (("d", 86400), ("h", 3600), ("min", 60)):
        if seconds >= 2 * size:
            return f"{seconds // size} {unit}"
    return f"{seconds} s"


def _print_table(header: list[str] | None, rows: list[list[object]]) -> None:
    lines = [["-" if cell is None else printable(str(cell)) for cell in row] for row in rows]
    everything = [header, *lines] if header else lines
    columns = list(zip(*everything, strict=True))
    foldable = sys.stdout.isatty() and len(rows) <= _MOST_FOLDED_ROWS
    if foldable and (widths := _fitted(columns, shutil.get_terminal_size().columns)):
        _print_folded(header, lines, widths)
        return
    widths = [max(map(cell_len, column)) for column in columns]
    for line in everything:
        cells = zip(line, widths, strict=True)
        print("  ".join(cell + " " * (width - cell_len(cell)) for cell, width in cells))
    sys.stdout.flush()  # So that it precedes what is said about it on standard error.


def _fitted(columns: list[tuple[str, ...]], room: int) -> list[int] | None:
    """Widths that break no word, since an id is there to be copied. None if the room has none."""
    least = [max(map(cell_len, " ".join(column).split()), default=0) for column in columns]
    spare = room - sum(least) - 2 * (len(columns) - 1)
    if spare < 0:
        return None
    wanted = [max(map(cell_len, column)) for column in columns]
    widths = list(least)
    # The columns that lack least come first, and none takes more than an equal share of the rest.
    for done, at in enumerate(sorted(range(len(columns)), key=lambda at: wanted[at] - least[at])):
        more = min(wanted[at] - least[at], spare // (len(columns) - done))
        widths[at] += more
        spare -= more
    return widths


def _print_folded(header: list[str] | None, lines: list[list[str]], widths: list[int]) -> None:
    from rich.console import Console  # These slow every command's start.
    from rich.table import Table
    from rich.text import Text

    table = Table(box=None, pad_edge=False, show_header=header is not None)
    for name, width in zip(header or ["", ""], widths, strict=True):
        table.add_column(name, overflow="fold", width=width)
    for line in lines:
        table.add_row(*map(Text, line))
    Console().print(table)
