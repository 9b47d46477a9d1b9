"""Chromium as an operator drives it. Any page error or CSP violation fails the test."""

import re
from contextlib import contextmanager
from pathlib import Path

import pytest
from playwright.sync_api import expect

from moorage_lab.chromium import new_page

EVIDENCE = Path(__file__).parents[2] / "build/failures"
WAIT_MS = 45_000
REPORT_VIOLATIONS = """addEventListener("securitypolicyviolation", (event) =>
    reportError(new Error(`CSP: ${event.violatedDirective} blocked ${event.blockedURI}`)))"""
OVERFLOWING = """() => [...document.querySelectorAll(
    "html, main, article > header, .page-body, .table, [role=tree], dialog[open], .dialog-body"
)].filter((box) => box.scrollWidth > box.clientWidth).map((box) => box.className || box.tagName)"""


class Browser:
    """Finds things as a screen reader would: by role and by name."""

    def __init__(self, page, lab):
        self.page = page
        self.lab = lab
        self.main = page.get_by_role("main")
        self.dialog = page.get_by_role("dialog")
        self.tree = page.get_by_role("tree")
        self.dock = page.get_by_role("region", name="Recent tasks")
        self.heading = page.get_by_role("heading", level=1)
        self.header = self.main.locator("article > header")

    def sign_in(self, password=None, user="admin"):
        self.page.get_by_label("User name").fill(user)
        self.page.get_by_label("Password").fill(password or self.lab.password)
        self.page.get_by_role("button", name="Sign in").click()

    def open(self, path):
        """Signs in at this address."""
        self.page.goto(path)
        self.sign_in()
        expect(self.tree).to_be_visible()

    def button(self, name):
        return self.header.get_by_role("button", name=name)

    def choose(self, menu, item):
        self.page.get_by_role("button", name=menu, exact=True).click()
        self.page.get_by_role("menuitem", name=item).click()

    def tab(self, name):
        self.page.get_by_role("navigation", name="Tabs").get_by_role("link", name=name).click()

    def view(self, name):
        """One of the views on a host's Diagnostics tab."""
        views = self.page.get_by_role("navigation", name="Diagnostics")
        views.get_by_role("link", name=name).click()

    def step(self, name):
        """One of a wizard's."""
        steps = self.dialog.get_by_role("navigation", name="Steps")
        steps.get_by_role("button", name=name).click()

    def act(self, name):
        """Presses a button on the page itself."""
        self.main.get_by_role("button", name=name).click()

    def rows(self, table):
        return self.main.get_by_role("table", name=table).locator("tbody tr")

    def card(self, title):
        return self.main.get_by_role("region", name=title, exact=True)

    def finding(self, text):
        """An item of the checklist or the plan in a dialog."""
        return self.dialog.locator(".findings > li").filter(has_text=text)

    def tick(self, label):
        """A checkbox in a dialog. Its name goes on into its hint."""
        self.dialog.get_by_role("checkbox", name=re.compile(rf"^{re.escape(label)}\b")).check()

    def overflowing(self):
        """The boxes that scroll sideways."""
        return self.page.evaluate(OVERFLOWING)

    def field(self, label):
        return self.dialog.get_by_label(label, exact=True)

    def select(self, label, start):
        """Chooses the option whose text starts so."""
        option = self.field(label).locator("option", has_text=re.compile(f"^{re.escape(start)}"))
        self.field(label).select_option(option.get_attribute("value"))

    def press(self, verb):
        self.dialog.get_by_role("button", name=verb, exact=True).click()

    def confirm(self, verb):
        self.press(verb)
        expect(self.dialog).to_be_hidden()

    def task(self, title):
        """The newest row in the dock with this title."""
        return self.dock.get_by_role("row").filter(has_text=title).first


@contextmanager
def chromium(lab):
    expect.set_options(timeout=WAIT_MS)
    with new_page(lab.url) as page:
        page.set_default_timeout(WAIT_MS)
        page.add_init_script(REPORT_VIOLATIONS)
        yield Browser(page, lab)


@pytest.fixture(name="ui")
def ui_fixture(estate, request):
    """A browser at no address yet. A failed test leaves its last screen beside the journals."""
    failed_before = request.session.testsfailed
    errors = []
    with chromium(estate.lab) as browser:
        browser.page.on("pageerror", lambda error: errors.append(error.message))
        yield browser
        if request.session.testsfailed > failed_before:
            folder = EVIDENCE / re.sub(r"\W+", "-", request.node.name)[:100]
            browser.page.screenshot(path=folder / "screen.png")
    assert errors == []
