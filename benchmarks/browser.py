"""Chromium, signed in to a platform's dashboard. The tests use it too."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager

from playwright.sync_api import Browser, Page, sync_playwright

from grape_app.web.guard import sign_in_link

_NAMES = (os.environ.get("CHROMIUM", "chromium"), "chromium-browser", "google-chrome")
PROGRAM = next(filter(None, map(shutil.which, _NAMES)), None)


@contextmanager
def chromium() -> Iterator[Browser]:
    quiet = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-sync"]
    with sync_playwright() as driver, driver.chromium.launch(executable_path=PROGRAM, args=quiet) as browser:
        yield browser


def new_page(browser: Browser, url: str, width: int = 1440, height: int = 900) -> Page:
    return browser.new_page(base_url=url, viewport={"width": width, "height": height})


def sign_in(page: Page, url: str, token: str) -> None:
    page.goto(sign_in_link(url, token))
    page.get_by_role("link", name="Objectives").wait_for()
