"""The engine on data and text of any shape and size."""

import random
import time
import timeit
from functools import partial

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.labelled import REPLIES, read_labelled
from explain_eval import check
from explain_eval.errors import UserError
from explain_eval.scoring.self_test import self_test
from explain_eval.scoring.text import text_suite
from tests.scoring.claims.test_kinds import CASES, SHOPS

KEYS = (
    "name date sales prev_sales total target cost_usd rate pct days unit currency start end 2024 2025 q1 id"
)
TEXTS = [
    "Leeds",
    "York",
    "2025-03-04",
    "2025-03-05T10:00:00Z",
    "14:30",
    "USD",
    "kWh",
    "$5.50",
    "3%",
    "total",
    "",
]
NUMBERS = st.integers(-20, 3_000) | st.floats(allow_nan=False, allow_infinity=False) | st.integers()
keys = st.sampled_from(KEYS.split()) | st.text(max_size=4)
leaves = st.none() | st.booleans() | NUMBERS | st.sampled_from(TEXTS) | st.text(max_size=6)
tables = st.lists(keys, min_size=1, max_size=4).flatmap(
    lambda names: st.lists(st.fixed_dictionaries(dict.fromkeys(names, leaves)), max_size=5)
)
data = st.recursive(
    leaves | tables,
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(keys, inner, max_size=5),
    max_leaves=12,
)
WORDS = sorted(
    {*(word for case in CASES for word in case.reply.split(" ")), *TEXTS, "0", "1e308", "twice", "then"}
)
texts = st.lists(st.sampled_from(WORDS) | st.text(max_size=3), max_size=30).map(" ".join)


@given(texts, data | st.just(SHOPS))
def test_any_text_about_any_data_gets_a_verdict_whose_spans_quote_it(text, snapshot):
    for finding in check(text, snapshot).findings:
        assert finding.start == finding.end or finding.claimed == text[finding.start : finding.end]


@given(data)
def test_the_self_test_passes_on_any_data(snapshot):
    assert [trial for trial in self_test(text_suite(), {"case": snapshot}) if not trial.ok] == []


def test_the_self_test_passes_on_data_of_many_fields_and_plants_both_faults():
    snapshots = {case.topic: case.snapshot for case in read_labelled(REPLIES / "business-held-out.jsonl")}
    trials = self_test(text_suite(), snapshots)
    assert [trial for trial in trials if not trial.ok] == []
    assert {check for trial in trials for check in trial.fired} == {"valid_reply", "grounded", "attributed"}


def seconds(action):
    return timeit.timeit(action, timer=time.process_time, number=1)


def table(rows):
    draw = random.Random(rows)
    return [
        {"sku": f"Item {at}", "sales": draw.randrange(10**6), "prev_sales": draw.randrange(10**6)}
        for at in range(rows)
    ]


def test_a_row_of_a_long_table_is_found():
    rows = table(10_000)
    assert check(f"Item 7312 had sales of {rows[7312]['sales']:,}.", rows).passed
    (finding,) = check(f"Item 7312 had sales of {rows[12]['sales']:,}.", rows).findings
    assert finding.path == "7312.sales"


def test_time_is_linear_in_the_data():
    reply = "Item 5 had the highest sales, up 12% on last month. Three fell. Sales ranged from 10 to 900."
    small, large = (seconds(partial(check, reply, table(rows))) for rows in (1_000, 10_000))
    assert large < 30 * small + 0.1


@pytest.mark.parametrize("phrase", ["Leeds rose 5% to £3,000, ", "Acme ", "| 7 ", "- York: 12\n", "most "])
def test_time_is_linear_in_the_text(phrase):
    short, long = (seconds(partial(check, phrase * count, SHOPS)) for count in (100, 1_000))
    assert long < 30 * short + 0.1


def test_text_past_the_limit_fails_unread():
    assert {finding.kind for finding in check("Revenue was £91,300. " * 20_000, SHOPS).findings} == {
        "too_long"
    }


def test_data_nested_past_the_limit_is_refused():
    nested = 1
    for _ in range(150):
        nested = {"inner": nested}
    with pytest.raises(UserError, match="nested"):
        check("It is 1.", nested)
