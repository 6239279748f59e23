import shutil
from contextlib import contextmanager

import pytest

QUIET = (
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--no-first-run",
)


@pytest.fixture(scope="module")
def browser():
    """The Chromium on PATH, or else the one from `playwright install chromium`."""
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)


@contextmanager
def _watched_page(browser):
    """A tab that must see no script error, breach of its policy, or request that leaves the machine."""
    page = browser.new_page()
    problems = []
    page.on("pageerror", problems.append)
    page.on("console", lambda message: "Content Security" in message.text and problems.append(message.text))
    local = ("file:", "http://127.0.0.1:")
    page.on("request", lambda request: request.url.startswith(local) or problems.append(request.url))
    yield page
    assert page.evaluate("window.pwned") is None
    page.close()
    assert problems == []


@pytest.fixture
def page(browser):
    with _watched_page(browser) as page:
        yield page


@pytest.fixture
def other_page(browser):
    """A tab in someone else's browser."""
    with _watched_page(browser) as page:
        yield page
