"""One reviewer: nothing that they enter is lost."""

import pytest
from playwright.sync_api import expect

from tests.report.homes import HOSTILE, two_models
from tests.report.serving import (
    FAILED_REPLY,
    estimate,
    expect_saved,
    open_reply,
    press_in_queue,
    serving,
    stored,
)

pytestmark = pytest.mark.slow


@pytest.fixture
def address(tmp_path):
    with serving(two_models(tmp_path)) as address:
        yield address


def hold_saves(page):
    held = []
    page.route("**/api/reviews", lambda route: held.append(route), times=1)
    return held


def test_reviews_by_mouse_keep_their_history_in_the_server_and_the_file(page, tmp_path):
    with serving(two_models(tmp_path)) as address:
        page.goto(address + FAILED_REPLY)
        page.get_by_label("4 Good").check()
        page.get_by_label("Note").fill(HOSTILE)
        page.get_by_role("button", name="Overrule: it passes").click()
        expect(page.locator(".standing li")).to_contain_text([HOSTILE])
        page.get_by_role("link", name="Replies", exact=True).click()
        page.get_by_role("combobox", name="Review").select_option("overruled")
        expect(page.locator("#page-replies li")).to_contain_text(["overruled in review"])
    with serving(tmp_path) as address:
        page.goto(address + FAILED_REPLY)
        expect(page.get_by_label("Note")).to_have_value(HOSTILE)
        page.get_by_role("button", name="Uphold the fail").click()
        expect(page.locator(".review li b")).to_have_text(
            ["ada: it fails, as the scorer says", "ada: it passes, though the scorer failed it"]
        )
    assert stored(tmp_path, where="true") == [
        ("I2", passed, 4, HOSTILE, "picked") for passed in (True, False)
    ]
    page.goto((tmp_path / "report.html").as_uri() + FAILED_REPLY)
    expect(page.locator(".review li p")).to_have_text([HOSTILE, HOSTILE])
    expect(page.get_by_role("button", name="Uphold")).to_have_count(0)


def test_the_queue_can_be_worked_by_keyboard_alone(page, address, tmp_path):
    open_reply(page, f"{address}#queue?run=run-1")
    page.keyboard.type("2nout of 5")
    page.keyboard.press("Escape")
    for place, key in enumerate("ouuuuu", start=1):
        press_in_queue(page, place, key)
    expect(page.locator("[data-run=run-1] .figures b")).to_have_text(["66.7%", "66.7%", "100.0%", "66.7%"])
    expect(page.get_by_text("2 upheld, 1 overruled")).to_be_visible()
    first, *rest = stored(tmp_path)
    assert first[1:] == (True, 2, "out of 5", "queue")
    assert [review[2:] for review in rest] == [(None, "", "queue")] * 5


def test_a_slip_is_corrected_by_going_back_or_from_the_list(page, address):
    page.goto(f"{address}#queue?run=run-1")
    press_in_queue(page, 1, "o")
    expect(page.get_by_text("Random queue: 2 of 6")).to_be_visible()
    page.go_back()
    press_in_queue(page, 1, "u")
    slip = press_in_queue(page, 2, "o")
    page.get_by_role("link", name="Reviews", exact=True).click()
    expect(estimate(page)).to_contain_text("rate0.0%")
    page.goto(f"{address}#replies?run=run-1&review=overruled")
    page.get_by_role("link", name=slip).click()
    page.get_by_role("button", name="Uphold").click()
    page.get_by_role("link", name="Reviews", exact=True).click()
    expect(estimate(page)).to_contain_text("rate50.0%")
    page.get_by_role("link", name="Overview").click()
    expect(page.get_by_text("50.0% by review")).to_be_visible()


def test_a_rating_or_a_long_note_after_the_verdict_is_saved_and_a_rating_can_be_cleared(
    page, address, tmp_path
):
    open_reply(page, address + FAILED_REPLY)
    page.keyboard.press("u")
    expect_saved(page)
    page.keyboard.press("4")
    expect_saved(page)
    assert stored(tmp_path, "quality") == [(4,)]
    page.keyboard.type("0n")
    page.keyboard.insert_text("long " * 5_000)
    expect_saved(page)
    assert stored(tmp_path, "quality, length(note)") == [(None, 25_000)]


def test_keys_during_a_save_are_saved_after_it(page, address, tmp_path):
    held = hold_saves(page)
    open_reply(page, f"{address}#queue?run=run-1")
    page.keyboard.type("uo3")
    expect(page.locator(".decide")).to_contain_text("Saving")
    held[0].continue_()
    expect(page.get_by_text("Random queue: 2 of 6")).to_be_visible()
    assert stored(tmp_path, "reviewer_passed, quality") == [(True, 3)]


def test_the_queue_waits_for_a_note_that_was_begun_during_a_save(page, address, tmp_path):
    held = hold_saves(page)
    open_reply(page, f"{address}#queue?run=run-1")
    page.keyboard.type("unour")
    held[0].continue_()
    expect_saved(page)
    page.keyboard.type(" own")
    page.keyboard.press("Escape")
    press_in_queue(page, 1, "j")
    expect(page.get_by_text("Random queue: 2 of 6")).to_be_visible()
    assert stored(tmp_path, "note") == [("our own",)]


def test_a_save_that_fails_after_moving_on_says_so_and_a_retry_stores_it_once(page, address, tmp_path):
    held = hold_saves(page)
    open_reply(page, address + FAILED_REPLY)
    page.keyboard.type("uj")
    expect(page.get_by_role("heading", level=1)).to_have_text("I3")
    # The server stores it, but its answer never arrives.
    held[0].fetch()
    held[0].abort()
    expect(page.locator("#unsaved-reviews")).to_contain_text("Your review of case I2 is not saved")
    page.get_by_role("button", name="Try again").click()
    expect(page.locator("#unsaved-reviews")).to_be_empty()
    assert stored(tmp_path, "case_id", "true") == [("I2",)]


def test_a_note_with_no_verdict_outlasts_moving_on_and_a_reload(page, address, tmp_path):
    open_reply(page, address + FAILED_REPLY)
    page.keyboard.type("3")
    page.get_by_label("3 Fair").press("Enter")
    page.keyboard.type("nA thought")
    page.keyboard.press("Escape")
    page.keyboard.press("j")
    expect(page.locator("#unsaved-reviews")).to_contain_text("kept as a draft")
    page.reload()
    page.get_by_role("link", name="Your review of case I2").click()
    expect(page.get_by_label("Note")).to_have_value("A thought")
    expect(page.get_by_label("3 Fair")).to_be_checked()
    assert stored(tmp_path) == []


def test_a_review_that_was_not_saved_says_so_and_keeps_its_note(page, tmp_path):
    with serving(two_models(tmp_path)) as address:
        page.goto(address + FAILED_REPLY)
        page.get_by_label("Note").fill("A long thought")
    page.get_by_role("button", name="Uphold").click()
    expect(page.locator(".decide")).to_contain_text("not answering")
    expect(page.get_by_label("Note")).to_have_value("A long thought")


def test_side_by_side_the_keys_act_on_one_reply_and_go_on_working(page, address, tmp_path):
    open_reply(page, f"{address}{FAILED_REPLY}&beside=run-2&besideRepeat=1")
    page.get_by_role("button", name="Uphold the pass").click()
    expect_saved(page)
    page.keyboard.type("o5")
    expect_saved(page)
    assert stored(tmp_path, "run_id, reviewer_passed, quality") == [("run-2", False, 5)]


def test_a_finding_is_rejected_and_a_missed_error_is_marked(page, address, tmp_path):
    open_reply(page, address + FAILED_REPLY)
    page.get_by_role("button", name="Not an error").click()
    page.locator(".piece").first.evaluate(
        "({firstChild: text}) => getSelection().setBaseAndExtent(text, 3, text, 10)"
    )
    page.keyboard.type("mu")
    expect_saved(page)
    page.reload()
    expect(page.locator(".missed")).to_have_text("You owe")
    expect(page.locator(".findings .rejected")).to_contain_text("$999")
    assert stored(tmp_path, "marks ->> '$[1].start', marks ->> '$[1].end'") == [("2", "9")]
    page.get_by_role("link", name="Reviews", exact=True).click()
    expect(page.locator("[data-reader=rules] td")).to_contain_text(
        ["0 of 0", "1 of 1 false replies", "1 of 1", "1"]
    )
