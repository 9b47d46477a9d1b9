"""Every page that a link leads to, light and dark, as axe judges it."""

import re
from pathlib import Path

import pytest
from browser import ui_fixture  # noqa: F401

AXE = Path(__file__).parents[2] / "web/node_modules/axe-core/axe.min.js"
SCREENS = Path(__file__).parents[2] / "build/tour"
LINKS = """() => [...document.querySelectorAll("a[href^='/']:not([target]):not([download])")]
    .map((link) => link.pathname).filter((path) => !path.startsWith("/api"))"""
JUDGE = """async () => (await axe.run({ resultTypes: ["violations"] })).violations.map(
    ({ id, nodes }) => `${id}: ${nodes[0].html.slice(0, 120)} ${nodes[0].any[0]?.message ?? ""}`)"""
# The pages read again at every change, so the network is never idle.
SETTLE_MS = 1200


def kind_of(path):
    return re.sub(r"[0-9a-f-]{36}", "id", path)


def tour(ui):
    """Leaves a screenshot of each in build/tour, and returns what is wrong, by page."""
    SCREENS.mkdir(parents=True, exist_ok=True)
    waiting, seen, faults = ["/"], {"/"}, {}
    while waiting:
        ui.page.goto(path := waiting.pop(0))
        ui.heading.first.wait_for()
        ui.page.wait_for_timeout(SETTLE_MS)
        ui.page.evaluate(AXE.read_text())
        name = kind_of(path).strip("/").replace("/", "-") or "overview"
        for scheme in ("light", "dark"):
            ui.page.emulate_media(color_scheme=scheme, reduced_motion="reduce")
            ui.page.screenshot(path=SCREENS / f"{name}-{scheme}.png", animations="disabled")
            if found := ui.page.evaluate(JUDGE) + ui.overflowing():
                faults[f"{name}, {scheme}"] = found
        for link in ui.page.evaluate(LINKS):
            if kind_of(link) not in seen:
                seen.add(kind_of(link))
                waiting.append(link)
    assert len(seen) > 40
    return faults


@pytest.mark.slow
def test_no_page_overflows_or_fails_axe(ui):
    ui.open("/")
    assert tour(ui) == {}
