import signal
import subprocess
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect

from tests.report.homes import HOSTILE, two_models
from tests.running import COMMAND, query

pytestmark = pytest.mark.slow

FAILED_REPLY = "#case?run=run-1&case=I2&repeat=1"


@contextmanager
def serving(home):
    command = [*COMMAND, "review", "--home", home]
    with subprocess.Popen(
        [*command, "--port", "0", "--reviewer", "ada"], stdout=subprocess.PIPE, text=True
    ) as server:
        try:
            yield server.stdout.readline().strip()
        finally:
            server.send_signal(signal.SIGINT)
    assert server.returncode == 0


def stored(home):
    return query(
        home, "SELECT case_id, reviewer_passed, quality, note, source FROM reviews ORDER BY reviewed_at"
    )


def test_reviews_by_mouse_keep_their_history_in_the_server_and_the_file(page, tmp_path):
    with serving(two_models(tmp_path)) as address:
        page.goto(address + FAILED_REPLY)
        page.get_by_label("Good").check()
        page.get_by_label("Note").fill(HOSTILE)
        page.get_by_role("button", name="Overrule: it passes").click()
        expect(page.locator(".review li")).to_contain_text([HOSTILE])
        page.get_by_role("link", name="Replies", exact=True).click()
        page.get_by_role("combobox", name="Review").select_option("overruled")
        expect(page.locator("#page-replies li")).to_contain_text(["overruled in review"])
    with serving(tmp_path) as address:
        page.goto(address + FAILED_REPLY)
        page.get_by_role("button", name="Uphold the fail").click()
        expect(page.locator(".review li b")).to_have_text(["Upheld: a fail", "Overruled: a pass"])
    assert stored(tmp_path) == [("I2", True, 4, HOSTILE, "picked"), ("I2", False, None, "", "picked")]
    page.goto((tmp_path / "report.html").as_uri() + FAILED_REPLY)
    expect(page.locator(".review li p")).to_have_text(["", HOSTILE])
    expect(page.get_by_role("button", name="Uphold")).to_have_count(0)


def test_the_queue_can_be_worked_by_keyboard_alone(page, tmp_path):
    with serving(two_models(tmp_path)) as address:
        page.goto(f"{address}#queue?run=run-1")
        expect(page.get_by_text("Random queue: 1 of 6")).to_be_visible()
        page.keyboard.type("2nout of 5")
        page.keyboard.press("Escape")
        page.keyboard.press("o")
        for place in range(2, 7):
            expect(page.get_by_text(f"Random queue: {place} of 6")).to_be_visible()
            page.keyboard.press("u")
        expect(page.locator("[data-run=run-1] .figures b")).to_have_text(
            ["100.0%", "66.7%", "66.7%", "66.7%"]
        )
    first, *rest = stored(tmp_path)
    assert first[1:] == (True, 2, "out of 5", "queue")
    assert [review[2:] for review in rest] == [(None, "", "queue")] * 5


def test_going_back_in_the_queue_corrects_a_slip(page, tmp_path):
    with serving(two_models(tmp_path)) as address:
        page.goto(f"{address}#reviews")
        page.locator("[data-run=run-1]").get_by_role("link", name="random queue").click()
        page.get_by_role("button", name="Overrule").click()
        expect(page.get_by_text("Random queue: 2 of 6")).to_be_visible()
        page.go_back()
        page.get_by_role("button", name="Uphold the fail").click()
        expect(page.get_by_text("Random queue: 2 of 6")).to_be_visible()
    slip, correction = stored(tmp_path)
    assert correction == (slip[0], False, None, "", "queue")


def test_a_review_that_was_not_saved_says_so_and_keeps_its_note(page, tmp_path):
    with serving(two_models(tmp_path)) as address:
        page.goto(address + FAILED_REPLY)
        page.get_by_label("Note").fill("A long thought")
    page.get_by_role("button", name="Uphold").click()
    expect(page.locator(".decide")).to_contain_text("not answering")
    expect(page.get_by_label("Note")).to_have_value("A long thought")


def test_beside_another_reply_keys_act_only_on_the_one_with_the_focus(page, tmp_path):
    with serving(two_models(tmp_path)) as address:
        page.goto(f"{address}{FAILED_REPLY}&beside=run-2&besideRepeat=1")
        expect(page.locator(".reply")).to_have_count(2)
        page.keyboard.press("u")
        page.get_by_label("Note").last.fill("The second")
        page.keyboard.press("Escape")
        page.keyboard.press("u")
        expect(page.locator(".reply").last.locator(".review li")).to_contain_text(["The second"])
    assert stored(tmp_path) == [("I2", True, None, "The second", "picked")]
