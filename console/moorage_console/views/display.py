"""Shows one page at a time, and feeds it keys. A dialogue is a coroutine that awaits pages."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from typing import Any, TypeVar

import urwid

from moorage_console.views.forms import Form
from moorage_console.views.pages import Menu, Notice, Page, Reader, Size
from moorage_console.views.terminal import Terminal
from moorage_console.views.text import Line, harmless, shortened
from moorage_core.concurrency import until_one_ends
from moorage_core.errors import MoorageError

T = TypeVar("T")
_WAIT = "Please wait"
_REDRAW_KEYS = ("ctrl l", "window resize")
_BARS_ROWS, _MARGIN_COLUMNS = 3, 2
_LEAST_HEADING_COLUMNS = 24


class Display:
    def __init__(self, terminal: Terminal) -> None:
        self.heading = "Moorage"
        self._terminal = terminal
        self._keys: asyncio.Queue[str] = asyncio.Queue(maxsize=4096)
        self._page: Page[Any] = Notice("", "", [])
        loop = asyncio.get_running_loop()
        self._clock = loop.time
        self._last_key_at = self._clock()
        terminal.start()
        terminal.hook_event_loop(urwid.AsyncioEventLoop(loop=loop), self._on_keys)

    async def show(
        self, page: Page[T], meanwhile: Callable[[], Awaitable[None]] | None = None
    ) -> T | None:
        """`meanwhile` runs again and again, and the page is drawn after each time."""

        async def feed() -> None:
            while not page.finished:
                if self._keys.empty():
                    self._draw()
                key = await self._keys.get()
                page.press(self._page_size(), key)

        async def refresh() -> None:
            while meanwhile and not page.finished:
                await meanwhile()
                self._draw()

        page.finished, self._page = False, page
        # Whole, over whatever the kernel has printed.
        self._terminal.clear()
        await (until_one_ends(feed(), refresh()) if meanwhile else feed())
        return page.result

    async def fill(self, form: Form, send: Callable[[], Awaitable[T]]) -> T | None:
        """Until `send` succeeds, or the form is cancelled. What was typed survives a refusal."""
        while await self.show(form):
            self._draw(hints=_WAIT)
            try:
                return await send()
            except MoorageError as error:
                form.refuse(str(error))
        return None

    async def tell(self, title: str, *lines: Line) -> None:
        await self.show(Reader(title, lines))

    async def read(
        self,
        title: str,
        waiting: str,
        fetch: Callable[[], Awaitable[Sequence[Line]]],
        *,
        at_end: bool = False,
    ) -> None:
        """Shows what `fetch` brings, and again at each refresh."""
        while True:
            self.busy(title, waiting)
            if not await self.show(Reader(title, await fetch(), live=True, at_end=at_end)):
                return

    async def confirm(self, title: str, lines: Sequence[Line], action: str) -> bool:
        return bool(await self.show(Menu(title, lines, [("Cancel", False), (action, True)])))

    def busy(self, title: str, sentence: str) -> None:
        self._page = Notice(title, _WAIT, [sentence])
        self._draw()

    async def until_idle(self, idle_s: float) -> None:
        while (left_s := self._last_key_at + idle_s - self._clock()) > 0:  # noqa: ASYNC110
            await asyncio.sleep(left_s)

    def forget_keys(self) -> None:
        while not self._keys.empty():
            self._keys.get_nowait()

    def _on_keys(self, keys: list[object], _raw: list[int]) -> None:
        for key in keys:
            if key in _REDRAW_KEYS:
                self._terminal.clear()
                self._draw()
            # The others are reports of a mouse or a cursor.
            if isinstance(key, str) and key != "window resize":
                self._last_key_at = self._clock()
                with suppress(asyncio.QueueFull):
                    self._keys.put_nowait(key)

    def _page_size(self) -> Size:
        columns, rows = self._terminal.get_cols_rows()
        return columns - _MARGIN_COLUMNS, rows - _BARS_ROWS

    def _draw(self, hints: str = "") -> None:
        page, inside = self._page, self._page_size()
        # A long name of the machine gives way to the page's title.
        title = f" - {page.title}" if page.title else ""
        top = shortened(self.heading, max(inside[0] - len(title), _LEAST_HEADING_COLUMNS)) + title
        hints = hints or page.hints
        if "bottom" in page.hidden_ends(inside):
            hints += "   More below".rjust(inside[0] - len(hints))
        frame = urwid.Frame(
            urwid.Padding(page, left=1, right=1),
            header=urwid.Pile([_bar(top), urwid.Divider()]),
            footer=_bar(hints),
        )
        size: Size = self._terminal.get_cols_rows()
        self._terminal.draw_screen(size, frame.render(size, focus=True))


def _bar(text: str) -> urwid.Widget:
    return urwid.AttrMap(urwid.Text(f" {harmless(text)}", wrap="clip"), "bar")
