import os
import shutil

import pytest
from hypothesis import settings

import tepal

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # some tests load onnxruntime themselves
os.environ["TEPAL_DEBUG"] = "1"  # or a broken chart or report section would only leave a notice
settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def iris_run():
    return tepal.compare()


@pytest.fixture(scope="session")
def browser():
    from playwright.sync_api import sync_playwright

    names = ("chromium", "chromium-browser", "google-chrome")
    path = next(filter(None, map(shutil.which, names)), None)
    if path is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not on PATH")
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=path)
        yield chromium
        chromium.close()


@pytest.fixture
def as_for_users(monkeypatch):
    """Faults in tepal are reported instead of raised."""
    monkeypatch.delenv("TEPAL_DEBUG")


@pytest.fixture
def visit(browser):
    """Opens a page, and fails the test on a script error, a blocked load or an outside request."""
    context, faults = browser.new_context(reduced_motion="reduce"), []
    page = context.new_page()
    page.on("pageerror", faults.append)
    page.on("console", lambda it: "Content Security Policy" in it.text and faults.append(it.text))
    page.on("request", lambda it: "//127.0.0.1:" in it.url or faults.append(it.url))

    def open_page(url):
        page.goto(url)
        return page

    yield open_page
    context.close()
    assert not faults
