"""The console's views: they fit 80x24, take any key, and pass on no control code."""

import asyncio
import os
import re

import pytest
import urwid
from hypothesis import given, settings
from hypothesis import strategies as st

from moorage_console.views.display import Display
from moorage_console.views.network_form import NetworkForm, settings_like
from moorage_console.views.pages import Menu, Notice, Reader
from moorage_console.views.summary import summary
from moorage_console.views.terminal import Terminal
from moorage_console.views.text import Alert, Fact, column, shortened
from moorage_core.contracts.appliance import ApplianceStatus
from moorage_core.contracts.network import (
    HardwareNic,
    ManagementSettings,
    ObservedAddress,
    ObservedManagement,
)
from moorage_core.errors import Invalid, Unavailable

BODY = (78, 21)
NIC = HardwareNic(mac="02:00:00:00:00:0a", name="eno1", link="up")
KEYS = ["up", "down", "left", "right", "tab", "enter", "home", "end", "page up", "page down"]
KEYS += ["backspace", "delete", "ctrl u", "ctrl c", "meta x", "f1", " ", "7", "é", "\x9b", "界"]
seeded = settings(derandomize=True, database=None, deadline=None, max_examples=100)


@pytest.fixture(autouse=True)
def utf8():
    urwid.set_encoding("utf-8")


def drawn(page):
    return [row.decode() for row in page.render(BODY, focus=True).text]


@seeded
@given(st.text(st.characters(max_codepoint=0xA0) | st.characters(), max_size=200))
def test_no_text_carries_a_control_code_to_the_screen(text):
    lines = [text, Alert(text), Fact("Name", [text])]
    for page in (Reader("", lines), Menu("", [text], [(text, 1), (column(text, 40), 2)])):
        assert not re.search("[\x00-\x1f\x7f-\x9f\u202a-\u202e]", "".join(drawn(page)))


@seeded
@given(st.lists(st.sampled_from(KEYS), max_size=30))
def test_any_keys_leave_every_page_drawable(keys):
    form = NetworkForm([], [NIC], ManagementSettings(nic=NIC.mac))
    for page in (form, Menu("", [], []), Menu("", ["a"], [("7", 1)]), Reader("", ["a"] * 50)):
        for key in keys:
            page.press(BODY, key)
        assert len(drawn(page)) == BODY[1]


def test_the_fullest_network_form_shows_its_button_and_a_long_refusal():
    form = NetworkForm(["a", "b"], [NIC], ManagementSettings(nic="", ipv4="static", ipv6="static"))
    form.refuse("IPv6 gateway " + "is wrong " * 20 + "indeed.")
    screen = "\n".join(drawn(form))
    assert all(each in screen for each in ("> IPv6 gateway", "[ Apply ]", "indeed."))


def test_a_hidden_field_is_not_sent_and_a_bad_number_names_its_field():
    form = NetworkForm([], [NIC], ManagementSettings(nic="", ipv4="static", ipv4_address="a"))
    for key in ("down", "down", "left"):
        form.press(BODY, key)
    assert (form.change().ipv4, form.change().ipv4_address) == ("dhcp", "")
    for key in ("up", "x"):
        form.press(BODY, key)
    with pytest.raises(Invalid, match=r"^VLAN "):
        form.change()


def test_the_form_does_not_turn_a_lease_into_static_settings():
    lease = ObservedAddress(address="192.0.2.7/24", static=False)
    offered = {"gateways": ["192.0.2.1"], "dns": ["192.0.2.53"], "ntp": []}
    seen = ObservedManagement(nic=NIC, addresses=[lease], **offered)
    assert settings_like(seen) == ManagementSettings(nic=NIC.mac, ipv4="dhcp", ipv6="off")


def test_the_summary_of_a_machine_in_trouble_fits_and_claims_nothing():
    status = ApplianceStatus(
        role="host",
        version="1",
        hostname="a",
        addresses=[f"2001:db8::{n}/64" for n in range(9)],
        has_users=False,
        problems=["A unit has failed."] * 30,
    )
    screen = "\n".join(drawn(Reader("", summary(status, Unavailable("hostd is gone.")))))
    for each in ("Certificate +could not", "KVM +could not", "and 27 more", "no password yet"):
        assert re.search(each, screen)


def test_a_serial_terminal_gets_ascii_at_80x24(monkeypatch):
    monkeypatch.setenv("TERM", "vt220")
    ours, its = os.openpty()
    with os.fdopen(ours, "rb", 0) as line, os.fdopen(its, "w") as port:
        terminal = Terminal(port, port)
        terminal.write("a\u011b界b")
        terminal.flush()
        assert (line.read(100), terminal.get_cols_rows()) == (b"a???b", (80, 24))


def test_a_shortened_name_keeps_the_end_that_tells_it_from_others():
    assert shortened("database-replica-12", 12) == "datab...a-12"
    assert column("数据库" * 5, 12) == "数据...据库 "


def test_a_notice_that_is_cut_off_scrolls_and_keeps_its_place():
    lines = [f"line {n}" for n in range(30)]
    page = Notice("", "", lines)
    page.press(BODY, "page down")
    page.update(lines)
    assert (page.finished, drawn(page)[-1].strip()) == (False, "line 29")
    page.update(["short"])
    page.press(BODY, "down")
    assert page.finished


class Paper:
    """A terminal that keeps what was last drawn, and presses Enter."""

    def __init__(self, size):
        self.get_cols_rows = lambda: size

    def start(self): ...

    def clear(self): ...

    def hook_event_loop(self, _, on_keys):
        self._on_keys = on_keys

    def draw_screen(self, _, canvas):
        self.rows = [row.decode().strip() for row in canvas.text]
        self._on_keys(["enter"], [])


def shown(page, size):
    async def show():
        display = Display(paper)
        display.heading = "Moorage host: " + "a" * 64
        await display.show(page)

    paper = Paper(size)
    asyncio.run(show())
    return paper.rows


@pytest.mark.parametrize(("items", "more"), [(19, False), (20, True)])
def test_the_bars_keep_the_title_and_say_when_there_is_more(items, more):
    rows = shown(Menu("Units", ["Intro"], [(str(n), n) for n in range(items)]), (80, 24))
    assert rows[0].endswith("a - Units")
    assert rows[-1].endswith("More below") == more


@pytest.mark.parametrize("size", [(10, 2), (20, 3), (20, 4), (200, 60)])
def test_a_terminal_of_any_size_is_drawn(size):
    lines = [Fact("Name", ["a long value " * 9])] * 9
    for page in (Notice("A", "", lines), Reader("A", lines), Menu("A", lines, [("a", 1)])):
        assert len(shown(page, size)) == size[1]
