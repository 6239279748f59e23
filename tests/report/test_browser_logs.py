"""Imported logs, from the command to the page."""

import json

import pytest
from playwright.sync_api import expect

from tests.report.serving import expect_saved, open_reply, serving, stored
from tests.running import cli

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    """Two prompts that share no case. The replies of `old` are wrong in the east."""
    folder = tmp_path_factory.mktemp("logs")
    rows = [
        {
            "id": f"order-{n}",
            "model": "old" if n < 12 else "new",
            "time": f"2026-03-{n % 12 + 1:02}T09:00:00Z",
            "tags": {"region": "east" if n % 2 else "west"},
            "snapshot": {"total": 100 + n},
            "reply": f"The total is **${987 if n < 12 and n % 2 else 100 + n}**.",
        }
        for n in range(24)
    ]
    (folder / "log.jsonl").write_text("\n".join(map(json.dumps, rows)))
    assert cli("import", "log.jsonl", "--suite", "orders", cwd=folder).returncode == 0
    assert cli("report", cwd=folder).returncode == 0
    return folder / "results"


def test_rates_are_given_by_tag_day_and_week_and_an_unpaired_test_says_so(page, home):
    page.goto((home / "report.html").as_uri())
    expect(page.locator(".sentences")).to_contain_text("unpaired")
    expect(page.locator("[data-chart=history]:visible .point")).to_have_count(24)
    page.get_by_text("By week").click()
    expect(page.locator("[data-chart=history]").last.locator(".point")).to_have_count(6)
    page.get_by_text("By region").click()
    expect(page.get_by_role("row", name="East").locator("td")).to_contain_text(["6 of 6", "0 of 6"])
    expect(page.locator("[data-label=Contradicted]")).to_contain_text(["0", "6"])
    page.get_by_role("link", name="Side by side").click()
    expect(page.get_by_role("status")).to_contain_text("no case in common")


def test_a_logged_reply_is_found_by_its_day_and_reviewed_under_its_own_id(page, home):
    with serving(home) as address:
        page.goto(f"{address}#replies?verdict=fail&find=4 March 2026")
        expect(page.locator("#page-replies li b")).to_have_text(["order-3"])
        open_reply(page, address + page.locator("#page-replies li a").get_attribute("href"))
        expect(page.locator(".reply header")).to_contain_text("2026-03-04 09:00 UTC · region: east")
        expect(page.locator(".markdown strong .faulty")).to_have_text("$987")
        page.keyboard.press("u")
        expect_saved(page)
    assert stored(home, "model, upheld") == [("old", True)]
