"""A user's own data and replies, shown exactly."""

import json

import pytest
from playwright.sync_api import expect

from explain_eval.report.build import write_report
from tests.report.homes import HOSTILE, one_reply

pytestmark = pytest.mark.slow

OBJECT = '{"type":"object"}'
BILL = {
    "total": 130,
    "services": [{"name": "Disk", "cost": 30}, {"name": "Compute", "cost": 100}],
    "history": [{"month": f"2026-0{n}", "spend": n * n} for n in range(1, 7)],
}


@pytest.fixture
def show(page, tmp_path):
    def show(*arguments, **named):
        page.goto(write_report(one_reply(tmp_path, *arguments, **named)).as_uri() + "#case?run=run-1&case=I0")

    return show


def test_markdown_is_drawn_with_its_marks_in_place_and_loads_nothing(page, show):
    unsafe = f"![a](http://127.0.0.1:9/a.png) [b](javascript:window.pwned=1) {HOSTILE}"
    reply = f"## 🧾 Bill\n\nIt is **$130**.\n\n| Service | Cost |\n|---|---|\n| Disk | $31 |\n\n- {unsafe}"
    show(reply, [("", "$130", "supported"), ("", "Disk", "present")], [("", "$31", "30")])
    text = page.locator(".markdown")
    expect(text.locator("h4")).to_have_text("🧾 Bill")
    expect(text.locator("strong .supported")).to_have_text("$130")
    expect(text.locator("td .claim")).to_have_class(["claim unchecked piece", "claim faulty piece"])
    expect(text.locator("li")).to_have_text(unsafe)
    expect(text.locator("a, img, script")).to_have_count(0)


def test_choosing_a_claim_lights_its_cells_and_shows_its_query(page, show):
    claims = [
        ("", "$130", "supported", ["services.*.cost"], "130", "sum(services[].cost)"),
        ("", "Disk", "supported", ["services.0"], "", ""),
        ("", "$9", "contradicted", ["history.3.spend"], "16", ""),
    ]
    show("$130 in all, with Disk. April cost $9.", claims, snapshot=json.dumps(BILL))
    expect(page.locator(".key span span")).to_have_text(["2 supported", "1 contradicted", "0 not checked"])
    expect(page.locator(".data .chart .point")).to_have_count(6)
    total, disk, april = page.locator(".text .claim").all()
    total.click()
    expect(page.locator(".lit")).to_have_text(["30", "100"])
    expect(page.locator(".chosen-claim")).to_contain_text("Query sum(services[].cost)Gave 130")
    disk.press("Enter")
    expect(page.locator(".lit")).to_have_text(["Disk", "30"])
    april.click()
    expect(page.locator(".lit")).to_have_text(["16"])
    page.wait_for_function("() => document.querySelector('.data .chart').data[0].marker.size[3] > 5")


def test_a_cell_far_down_a_bare_list_of_rows_is_brought_into_view(page, show):
    rows = [{"shop": f"S{n}", "sales": n} for n in range(10_000)]
    show(
        "S9000 sold 9,000.",
        [("", "9,000", "supported", ["9000.sales"], "9000", "")],
        snapshot=json.dumps(rows),
    )
    expect(page.locator(".data tbody tr")).to_have_count(100)
    page.locator(".text .claim").click()
    expect(page.locator(".lit")).to_have_text("9000")
    expect(page.locator(".lit")).to_be_in_viewport()


@pytest.mark.parametrize(
    ("snapshot", "cells"),
    [
        ("7", ["7"]),
        ("[]", ["none"]),
        (
            '{"2025": 1.50, "2024": 1234567890123456811, "a\\":": null}',
            ["1.50", "1234567890123456811", "null"],
        ),
        ('{"x": [1, 2, 3, 4], "y": [5, 6, 7, 8]}', list("15263748")),
        ('[[1, 2], [3], {"__proto__": {"a": true}}]', ["1", "2", "3", "", "", "true"]),
    ],
)
def test_any_json_is_shown_as_it_was_written(page, show, snapshot, cells):
    show("Fine.", snapshot=snapshot)
    expect(page.locator(".data td:not(:empty)")).to_have_text([cell for cell in cells if cell])


def test_fields_keep_their_names_order_digits_and_direction(page, show):
    reply = {"2025": "It rose \u202eby 12 to 345.", "2024": 1234567890123456789012345, "notes": ["a"]}
    show(json.dumps(reply), [("2025", "12", "supported"), ("2025", "345", "supported")], schema=OBJECT)
    expect(page.locator(".field h3")).to_have_text(["2025", "2024", "1"])
    expect(page.locator(".field .text")).to_have_text(
        ["It rose \ufffdby 12 to 345.", "1234567890123456789012345", "a"]
    )
    first, second = (claim.bounding_box()["x"] for claim in page.locator(".text .claim").all())
    assert first < second
    expect(page.get_by_text("would reorder its text")).to_be_visible()


def test_a_finding_far_into_a_long_reply_is_seen_in_its_place(page, show):
    show("word " * 12_000 + "It cost $999 in all. " + "word " * 999, findings=[("", "$999", "$100")])
    expect(page.locator(".text .faulty")).to_have_text("$999")
    expect(page.locator(".text")).to_contain_text("It cost $999 in all.")
    for _ in range(3):
        page.locator(".gap").first.click()
    assert len(page.locator(".text").text_content()) == 5 * 12_999 + 21
