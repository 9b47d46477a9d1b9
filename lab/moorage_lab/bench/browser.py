"""How long the web UI takes from a click or a key to the frame that shows the answer."""

import statistics
from collections.abc import Callable

from playwright.sync_api import Page

from moorage_core.contracts.fleet import ListVms
from moorage_lab.bench.machine import with_api
from moorage_lab.chromium import new_page
from moorage_lab.lab import Lab

_RUNS = 7
_FIRST_ROW = "table[aria-label=VMs] tbody tr"
_FIRST_VM_IN_TREE = ".tree [aria-level='3'][href^='/vms/']"
# Timed in the page, since Playwright's own waits back off by tenths of a second.
_WATCH = """([event, selector, text]) => { window.shown = new Promise((resolve, reject) => {
    setTimeout(() => reject(new Error(`${selector} never showed ${text}`)), 20000);
    addEventListener(event, ({ timeStamp }) => {
        const look = () => document.querySelector(selector)?.textContent.includes(text)
            ? resolve(performance.now() - timeStamp) : requestAnimationFrame(look);
        requestAnimationFrame(look);
    }, { once: true, capture: true });
}) }"""


def time_web_ui(lab: Lab) -> dict[str, float]:
    """The median seconds of each action. Each run asks for something that is not yet shown."""
    first, last = (_names(lab, descending=each) for each in (False, True))
    with new_page(lab.url) as page:
        page.goto("/vms")
        page.get_by_label("User name").fill("admin")
        page.get_by_label("Password").fill(lab.password)
        page.get_by_role("button", name="Sign in").click()
        page.locator(_FIRST_ROW, has_text=first[0]).wait_for()
        times = {
            "ui_tree": [_open_host(page, number) for number in range(_RUNS)],
            "ui_sort": [_sort(page, (last, first)[number % 2][0]) for number in range(_RUNS + 1)],
            "ui_filter": [_filter(page, name) for name in last],
            "ui_search": [_search(page, name) for name in last],
        }
    return {name: statistics.median(each) for name, each in times.items()}


def _names(lab: Lab, *, descending: bool) -> list[str]:
    request = ListVms(limit=_RUNS, descending=descending)
    return [vm.name for vm in with_api(lab, lambda api: api.list_vms(request)).items]


def _open_host(page: Page, number: int) -> float:
    toggle = page.locator(".tree [aria-level='2']", has_text="sim").nth(number).locator(".twisty")
    took_s = _time(page, "click", toggle.click, _FIRST_VM_IN_TREE, "")
    toggle.click()
    return took_s


def _sort(page: Page, first: str) -> float:
    header = page.get_by_role("main").get_by_role("columnheader", name="Name")
    return _time(page, "click", header.get_by_role("button").click, _FIRST_ROW, first)


def _filter(page: Page, name: str) -> float:
    return _time(
        page, "input", lambda: page.get_by_label("Filter VMs").fill(name), _FIRST_ROW, name
    )


def _search(page: Page, name: str) -> float:
    page.keyboard.press("Control+k")
    field = page.get_by_role("dialog").get_by_role("combobox")
    took_s = _time(page, "input", lambda: field.fill(name), "#results [role=option]", name)
    page.keyboard.press("Escape")
    return took_s


def _time(page: Page, event: str, act: Callable[[], None], selector: str, text: str) -> float:
    page.evaluate(_WATCH, [event, selector, text])
    act()
    return float(page.evaluate("shown")) / 1000
