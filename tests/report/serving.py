"""The real review server, and what a browser test asks of it again and again."""

import signal
import subprocess
from contextlib import contextmanager

from playwright.sync_api import expect

from tests.running import COMMAND, query

FAILED_REPLY = "#case?run=run-1&case=I2&repeat=1"


@contextmanager
def serving(home):
    command = [*COMMAND, "review", "--home", home, "--port", "0", "--reviewer", "ada"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield server.stdout.readline().strip()
        finally:
            server.send_signal(signal.SIGINT)
    assert server.returncode == 0


def stored(home, columns="case_id, reviewer_passed, quality, note, source", where="standing"):
    return query(home, f"SELECT {columns} FROM reviews WHERE {where} ORDER BY reviewed_at")


def open_reply(page, address):
    page.goto(address)
    expect(page.get_by_label("Note").first).to_be_visible()


def expect_saved(page):
    expect(page.locator(".active .decide")).to_contain_text("Saved as")


def press_in_queue(page, place, keys):
    """Review the queue's reply at `place`, and give its case once the queue has moved on."""
    expect(page.get_by_text(f"Random queue: {place} of")).to_be_visible()
    case, address = page.get_by_role("heading", level=1).inner_text(), page.url
    page.keyboard.type(keys)
    expect(page).not_to_have_url(address)
    return case


def estimate(page, run="run-1"):
    return page.locator(f"[data-run='{run}'] .figures > div").first
