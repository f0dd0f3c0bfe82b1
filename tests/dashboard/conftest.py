"""Real Chromium against the real services. Only the language model is scripted."""

import re
from pathlib import Path

import browser as browsers
import harness
import pytest
from fake_models import for_the_table, serve_models
from playwright.sync_api import expect

AXE = Path(__file__).parents[2] / "frontend/node_modules/axe-core/axe.min.js"

expect.set_options(timeout=60_000)


@pytest.fixture(scope="package")
def services(tmp_path_factory):
    with serve_models() as models:
        models.usual = for_the_table
        variables = harness.ROVER | models.variables
        with harness.platform("embedded", tmp_path_factory.mktemp("dashboard"), **variables) as running:
            yield running


@pytest.fixture(scope="package")
def chromium():
    if not browsers.PROGRAM:
        pytest.skip("the dashboard's tests need Chromium on the PATH, or its path in CHROMIUM")
    with browsers.chromium() as browser:
        yield browser


@pytest.fixture
def expected_errors():
    """Patterns of the console errors that a test brings about on purpose."""
    return []


@pytest.fixture
def page(chromium, services, expected_errors):
    """Signed in, at the narrowest width. It fails on a console error, or a request to another origin."""
    url, faults = services.urls["api"], []
    with browsers.new_page(chromium, url, 1024, 768) as page:
        page.set_default_timeout(60_000)
        page.emulate_media(reduced_motion="reduce")  # Videos that play by themselves would take a core.
        page.on("console", lambda message: message.type == "error" and faults.append(message.text))
        page.on("pageerror", lambda error: faults.append(str(error)))
        own = (f"{url}/", f"blob:{url}/", "data:")
        page.on("request", lambda request: request.url.startswith(own) or faults.append(request.url))
        browsers.sign_in(page, url, services.token)
        yield page
    assert [fault for fault in faults if not any(re.search(each, fault) for each in expected_errors)] == []


@pytest.fixture
def audit(page):
    """Checks what is on the page, once it has loaded, in both themes."""

    def check():
        expect(page.locator("[aria-busy=true]")).to_have_count(0)
        page.evaluate(AXE.read_text("utf-8"))
        for theme, options in (("dark", {"runOnly": ["color-contrast"]}), ("light", {})):
            page.emulate_media(color_scheme=theme)
            found = page.evaluate("options => axe.run(options)", options)["violations"]
            serious = [each for each in found if each["impact"] in ("serious", "critical")]
            assert [(theme, each["id"], each["nodes"][0]["html"]) for each in serious] == []
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")

    return check
