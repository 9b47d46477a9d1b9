"""A page of a headless Chromium, aimed at a lab's controller."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager

from playwright.sync_api import Page, sync_playwright

_QUIET = ["--disable-background-networking", "--disable-component-update", "--no-first-run"]


@contextmanager
def new_page(url: str) -> Iterator[Page]:
    found = shutil.which("chromium")
    # Playwright cannot drive a snap. Given no program, it uses its own.
    program = None if found is None or found.startswith("/snap/") else found
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=_QUIET).new_page(
            base_url=url, ignore_https_errors=True, viewport={"width": 1280, "height": 800}
        )
