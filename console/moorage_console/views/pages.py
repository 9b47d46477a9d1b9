"""Whole screens: a notice, a menu and a text to scroll through."""

from collections.abc import Sequence
from typing import Generic, TypeVar

import urwid

from moorage_console.views.text import Line, draw, draw_all, harmless

T = TypeVar("T")
Size = tuple[int, int]
_SCROLL_KEYS = ("up", "down", "page up", "page down")


class Page(urwid.WidgetWrap, Generic[T]):
    """It is shown until it is `finished`. Esc finishes it with no `result`."""

    def __init__(self, title: str, hints: str, body: urwid.Widget) -> None:
        super().__init__(body)
        self.title = title
        self.hints = hints
        self.finished = False
        self.result: T | None = None

    def finish(self, result: T | None) -> None:
        self.finished, self.result = True, result

    def hidden_ends(self, size: Size) -> set[str]:
        """Which of `top` and `bottom` are out of sight."""
        return _hidden_ends(self._w, size) if isinstance(self._w, urwid.ListBox) else set()

    def press(self, size: Size, key: str) -> None:
        if key == "esc":
            self.finish(None)
        elif self._w.selectable():
            self._w.keypress(size, key)


class Notice(Page[bool]):
    """Any key that does not scroll it finishes it. Its result says whether that was Enter."""

    def __init__(self, title: str, hints: str, lines: Sequence[Line]) -> None:
        super().__init__(title, hints, urwid.ListBox(urwid.SimpleListWalker([])))
        self.update(lines)

    def update(self, lines: Sequence[Line]) -> None:
        self._w.body[:] = map(draw, lines)

    def press(self, size: Size, key: str) -> None:
        if key in _SCROLL_KEYS and self.hidden_ends(size):
            super().press(size, key)
        else:
            self.finish(key == "enter")


class Reader(Page[bool]):
    """Its result says whether to read again, which only a `live` one offers."""

    def __init__(
        self, title: str, lines: Sequence[Line], *, live: bool = False, at_end: bool = False
    ) -> None:
        hints = "Up/Down/PgUp/PgDn scroll   R refresh   Esc back" if live else "Enter continue"
        rows = urwid.ListBox(urwid.SimpleListWalker([draw(each) for each in lines]))
        if at_end and lines:
            rows.set_focus(len(lines) - 1)
            rows.set_focus_valign("bottom")
        super().__init__(title, hints, rows)
        self._live = live

    def press(self, size: Size, key: str) -> None:
        if key == "enter":
            self.finish(False)
        elif key in ("r", "R") and self._live:
            self.finish(True)
        else:
            super().press(size, key)


class Menu(Page[T]):
    def __init__(
        self,
        title: str,
        intro: Sequence[Line],
        items: Sequence[tuple[str, T]],
        *,
        focus: T | None = None,
        escape: str | None = "back",
        columns: str = "",
    ) -> None:
        self._items: Sequence[tuple[str, T]] = []
        self._rows = urwid.ListBox(urwid.SimpleListWalker([]))
        self._frame = urwid.Frame(self._rows)
        hints = "Up/Down move   Enter choose" + (f"   Esc {escape}" if escape else "")
        super().__init__(title, hints, self._frame)
        self.update(intro, columns)
        self.offer(items, focus)

    @property
    def focused(self) -> T | None:
        return self._items[self._rows.focus_position][1] if self._items else None

    def offer(self, items: Sequence[tuple[str, T]], focus: T | None) -> None:
        if items != self._items:
            self._items = items
            self._rows.body[:] = [_row(label) for label, _ in items]
            values = [value for _, value in items]
            if focus is not None and focus in values:
                self._rows.body.set_focus(values.index(focus))

    def update(self, intro: Sequence[Line], columns: str = "") -> None:
        """`columns` heads the items."""
        lines = [*intro, ""] if intro else []
        lines += [f"  {columns}"] if columns else []
        self._frame.header = draw_all(lines) if lines else None

    def hidden_ends(self, size: Size) -> set[str]:
        taken, _ = self._frame.frame_top_bottom(size, focus=True)
        return _hidden_ends(self._rows, (size[0], size[1] - sum(taken)))

    def press(self, size: Size, key: str) -> None:
        if key == "enter":
            self.finish(self.focused)
        elif len(key) == 1:
            self._jump_to(key.lower())
        else:
            super().press(size, "down" if key == "tab" else key)

    def _jump_to(self, initial: str) -> None:
        count = len(self._items)
        for step in range(1, count + 1):
            position = (self._rows.focus_position + step) % count
            if self._items[position][0].lower().startswith(initial):
                self._rows.set_focus(position)
                return


class _Row(urwid.Text):
    """Marked as well as highlighted."""

    _selectable = True
    ignore_focus = False

    def keypress(self, size: tuple[int], key: str) -> str:
        return key

    def render(self, size: tuple[int], focus: bool = False) -> urwid.Canvas:
        return urwid.Text(("> " if focus else "  ") + self.text, wrap="clip").render(size)


def _row(label: str) -> urwid.Widget:
    return urwid.AttrMap(_Row(harmless(label), wrap="clip"), None, "focus")


def _hidden_ends(rows: urwid.ListBox, size: Size) -> set[str]:
    return {"top", "bottom"} - set(rows.ends_visible(size, focus=True))
