"""Reviews that outlast later runs, and several people at once."""

import pytest
from playwright.sync_api import expect

from tests.report.homes import Home, review, two_models
from tests.report.serving import (
    FAILED_REPLY,
    estimate,
    expect_saved,
    open_reply,
    press_in_queue,
    serving,
    stored,
)
from tests.running import evaluate, query

pytestmark = pytest.mark.slow


def run_faulty(home, repeats=1, **selection):
    evaluate(home, selection=selection, models=("template:faulty",), repeats=repeats)
    return query(home, "SELECT run_id FROM runs WHERE latest AND NOT stale")[0][0]


def test_reviews_bookmarks_and_open_tabs_outlast_a_new_prompt(page, tmp_path):
    home, prompt = tmp_path / "results", tmp_path / "prompt.md"
    prompt.write_text("Explain the day, briefly.")
    earlier = run_faulty(home, cases=8)
    with serving(home) as address:
        page.goto(f"{address}#queue?run={earlier}")
        press_in_queue(page, 1, "o")
        press_in_queue(page, 2, "u")
        page.goto(f"{address}#replies?run={earlier}&review=none")
        page.locator("#page-replies li").first.click()
        expect(page.get_by_label("Note")).to_be_visible()
        bookmark = page.url
        later = run_faulty(home, cases=8, prompt=prompt)
        page.keyboard.press("u")
        expect_saved(page)
        expect(page.locator("#problem")).to_be_hidden()
        page.get_by_role("link", name="Reviews", exact=True).click()
        expect(page.locator(f"[data-run='{earlier}']")).to_contain_text("People reviewed 3 replies")
        expect(page.locator(f"[data-run='{later}']")).to_contain_text("No reviews yet")
        page.get_by_role("link", name="Overview").click()
        expect(page.get_by_text("stale: prompt changed")).to_be_visible()
    assert len(stored(home, where="true")) == 3
    page.goto(bookmark.replace(address, (home / "report.html").as_uri()))
    expect(page.locator(".standing li")).to_have_count(1)
    page.get_by_text("Exact prompt").click()
    expect(page.locator("[data-slot=system]")).not_to_contain_text("Explain the day, briefly.")
    page.get_by_role("link", name="Read beside").click()
    expect(page.locator(".reply")).to_have_count(2)


def test_every_queue_review_still_counts_when_a_run_grows(page, tmp_path):
    run = run_faulty(tmp_path, cases=20)
    with serving(tmp_path) as address:
        page.goto(f"{address}#queue?run={run}")
        for place in range(1, 7):
            press_in_queue(page, place, "u")
        for growth in ({"cases": 20, "repeats": 2}, {"cases": 40, "repeats": 2}):
            run = run_faulty(tmp_path, **growth)
            [(rate, corrected)] = query(
                tmp_path, "SELECT pass_rate, corrected_rate FROM runs WHERE run_id = ?", run
            )
            page.goto(f"{address}#reviews")
            expect(estimate(page, run)).to_contain_text(f"rate{rate:.1%}")
            expect(estimate(page, run)).to_contain_text("from 6 replies in the queue")
            assert corrected == pytest.approx(rate)


def test_lists_follow_what_someone_else_reviews(page, tmp_path):
    with serving(two_models(tmp_path)) as address:
        page.goto(f"{address}#replies?run=run-1&review=none")
        expect(page.locator("#page-replies li")).to_have_count(6)
        review(tmp_path, 2, True, "bo")
        expect(page.locator("#page-replies li")).to_have_count(5)
        open_reply(page, address + FAILED_REPLY)
        page.get_by_label("Note").fill("Mine")
        review(tmp_path, 2, True, "cy")
        expect(page.locator(".standing li")).to_have_count(2)
        expect(page.get_by_label("Note")).to_have_value("Mine")


def test_two_people_share_a_queue_overlap_blindly_and_settle_a_dispute(page, other_page, tmp_path):
    home = Home(cases=20).add_set()
    home.add_run("openai:small", "pf" * 10)
    with serving(home.save(tmp_path)) as address:
        page.goto(f"{address}#queue?run=run-1")
        expect(page.get_by_label("Reviewing as")).to_have_value("ada")
        adas = [press_in_queue(page, place, "u") for place in (1, 2)]
        other_page.goto(address)
        other_page.get_by_label("Reviewing as").fill("Bo")
        other_page.get_by_role("link", name="Start reviewing").click()
        other_page.reload()
        other_page.get_by_role("link", name="Review the random queue").click()
        bos = [press_in_queue(other_page, place, "u") for place in (3, 4, 5, 6)]
        assert not {*adas, page.get_by_role("heading", level=1).inner_text()} & set(bos)

        expect(other_page.get_by_text("Random queue: 7 of")).to_be_visible()
        expect(other_page.locator(".review li")).to_have_count(0)
        shared = press_in_queue(other_page, 7, "o")
        assert shared in adas
        page.get_by_role("link", name="Reviews", exact=True).click()
        expect(page.locator("[data-pair]")).to_contain_text("Bo and ada 0.0% 0.0% to 79.3% on 0 of 1")
        expect(page.get_by_text("1 reply is in dispute")).to_be_visible()
        page.locator(".disputes").get_by_role("link", name=shared).click()
        expect(page.locator(".standing li")).to_have_count(2)
        page.get_by_role("button", name="Settle: it fails").click()
        expect(page.locator(".standing li").first).to_contain_text("ada settled it: it fails")
        other_page.get_by_role("link", name="Reviews", exact=True).click()
        expect(other_page.get_by_text("No dispute is open")).to_be_visible()
