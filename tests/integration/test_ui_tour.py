"""Every page that a link leads to, light and dark, as axe judges it."""

import re
from pathlib import Path

import pytest
from browser import ui_fixture  # noqa: F401
from playwright.sync_api import expect

AXE = Path(__file__).parents[2] / "web/node_modules/axe-core/axe.min.js"
SCREENS = Path(__file__).parents[2] / "build/tour"
LINKS = """() => [...document.querySelectorAll("a[href^='/']:not([target]):not([download])")]
    .map((link) => link.pathname + (/^[?]view=[a-z-]+$/.test(link.search) ? link.search : ""))
    .filter((path) => !path.startsWith("/api"))"""
JUDGE = """async () => (await axe.run({ resultTypes: ["violations"] })).violations.map(
    ({ id, nodes }) => `${id}: ${nodes[0].html.slice(0, 120)} ${nodes[0].any[0]?.message ?? ""}`)"""
# The pages read again at every change, so the network is never idle.
SETTLE_MS = 1200
TALL = {"width": 1280, "height": 1200}


def kind_of(path):
    return re.sub(r"[0-9a-f-]{36}", "id", path)


def tour(ui, state="healthy", first=()):
    """Leaves a screenshot of each in build/tour, and returns what is wrong, by page.

    Of each kind of object it visits one: that among `first`, if there is one.
    """
    screens = SCREENS / state
    screens.mkdir(parents=True, exist_ok=True)
    ui.page.set_viewport_size(TALL)
    waiting, faults = [*first, "/"], {}
    seen = set(map(kind_of, waiting))
    while waiting:
        ui.page.goto(path := waiting.pop(0))
        ui.heading.first.wait_for()
        ui.page.wait_for_timeout(SETTLE_MS)
        ui.page.evaluate(AXE.read_text())
        name = re.sub(r"\W+", "-", kind_of(path).strip("/")) or "overview"
        for scheme in ("light", "dark"):
            ui.page.emulate_media(color_scheme=scheme, reduced_motion="reduce")
            ui.page.screenshot(path=screens / f"{name}-{scheme}.png", animations="disabled")
            if found := ui.page.evaluate(JUDGE) + ui.overflowing():
                faults[f"{name}, {scheme}"] = found
        for link in ui.page.evaluate(LINKS):
            if kind_of(link) not in seen:
                seen.add(kind_of(link))
                waiting.append(link)
    assert len(seen) > 40
    print(faults)  # In full, where the assertion is cut short.
    return faults


@pytest.mark.slow
def test_no_page_overflows_or_fails_axe(ui):
    ui.open("/")
    assert tour(ui) == {}


@pytest.mark.slow
def test_no_page_overflows_or_fails_axe_while_a_host_is_off(ui, estate, new_vm):
    vm = new_vm("stranded", "--datastore", "shared", "--start", host="host3", image=None)
    host = f"/hosts/{vm['host_id']}"
    ui.open(host)
    estate.lab.power_off("host3")
    expect(ui.header).to_contain_text("Unreachable")
    assert tour(ui, "failing", [host, f"/vms/{vm['id']}"]) == {}
