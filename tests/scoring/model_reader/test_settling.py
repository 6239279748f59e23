import copy
import json
import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from explain_eval.scoring.model_reader import sandbox
from explain_eval.scoring.model_reader.quotes import Text
from explain_eval.scoring.model_reader.request import (
    COMPARISONS,
    MAX_DATA_CHARACTERS,
    PROMPT,
    Listed,
    question,
)
from explain_eval.scoring.model_reader.settling import settle
from explain_eval.scoring.suite import compact_json
from explain_eval.scoring.text import text_suite

DATA = {
    "currency": "EUR",
    "shops": [
        {"name": "Quay St", "cents": 3650000, "staff": 21, "opened": "2019-03-04T08:00:00"},
        {"name": "Häll Rd", "cents": 2980000, "staff": 8, "opened": "2021-09-13T06:00:00"},
    ],
    "visits": {"May": 410, "June": 455},
    "till": "Model T606, 8GB RAM",
    "change": -0.114,
    "open": True,
    "note": None,
}


def claims(*listed, reply="said"):
    return [each.claim for each in settle([Listed(*each) for each in listed], Text(reply), DATA)]


def claim(query, comparison="=", value="5"):
    return claims(("said", query, comparison, value))[0]


@pytest.mark.parametrize(
    ("query", "comparison", "true", "false"),
    [
        ("data['shops'][0]['cents'] / 100", "=", "36.5 thousand", "36.5 million"),
        ("data['shops'][1]['cents'] / 100", "=", "30,000", "29,000"),
        ("data['shops'][0]['staff']", "=", "21", "20"),
        ("data['shops'][0]['staff']", "about", "20", "30"),
        ("100 * data['change']", "=", "-11", "11"),
        ("data['change']", "<", "0", "-1"),
        ("data['shops'][1]['staff']", ">", "7", "8"),
        ("100 * data['change']", ">=", "-11", "-10"),
        ("[s['staff'] for s in data['shops']]", "=", "8", "9"),
        ("[s['name'] for s in data['shops']]", "!=", "Mill Rd", "hall rd"),
        ("max(data['visits'], key=data['visits'].get)", "=", "June", "May"),
        ("next(s['opened'] for s in data['shops'])", "=", "2019-03-04", "2019-04-03"),
        ("data['shops'][0]['opened']", "=", "8:00", "04:08"),
        ("data['shops'][0]['opened']", "<", "2020-01-01", "2019-03-01"),
        ("datetime.fromisoformat(data['shops'][0]['opened']).strftime('%A')", "=", "Monday", "Friday"),
        ("['shut', 'trading'][data['open']]", "=", "trading", "shut"),
        ("data['till']", "=", "8GB RAM", "16GB RAM"),
        ("data['till']", "=", "606", "600"),
        ("data['open']", "=", "true", "false"),
    ],
)
def test_the_query_decides(query, comparison, true, false):
    assert claim(query, comparison, true).status == "supported"
    assert claim(query, comparison, false).status == "contradicted"


@pytest.mark.parametrize(
    ("query", "paths", "truth"),
    [
        ("[s['cents'] / 100 for s in data['shops'] if s['name'] == 'Häll Rd']", ("shops.1.cents",), "29800"),
        ("max(data['visits'].values())", ("visits.June",), "455"),
        ("data['shops'][-1].get('staff')", ("shops.1.staff",), "8"),
        ("data['visits']['June'] - data['visits']['May']", ("visits.June", "visits.May"), "45"),
        ("len(data['shops'])", ("shops",), "2"),
    ],
)
def test_a_claim_has_the_paths_that_were_read_and_the_true_value(query, paths, truth):
    assert (claim(query).paths, claim(query).truth) == (paths, truth)


@pytest.mark.parametrize(
    ("query", "reason"),
    [
        ("shops[?name", "not a Python expression"),
        ("(" * 500 + "data" + ")" * 500, "not a Python expression"),
        ("data['missing']", "KeyError"),
        ("data['note']", "found nothing"),
        ("[s for s in data['shops'] if s['name'] == 'Mill Rd']", "found nothing"),
        ("data['currency']", "cannot be compared"),
        ("data['change'] * float('inf')", "cannot be compared"),
        ("list(range(5000)) + [data['change']]", "more than 1,000 values"),
        ("5", "does not read the data"),
        ("[data for data in [5]]", "does not read the data"),
        ("5 if data else 0", "only repeats"),
        ("data.get('missing', 5)", "only repeats"),
        ("open(data['till'])", "cannot use open"),
        ("data.__class__", "cannot use __class__"),
        ("data['shops'].pop()", "cannot use pop"),
        ("[1 for data['open'] in [5]]", "cannot change the data"),
        ("len(data['till'] * 10**10)", "could not finish"),
    ],
)
def test_a_bad_query_leaves_its_claim_unchecked_and_the_next_one_is_settled(query, reason):
    bad, good = claims(("said", query, "=", "5"), ("said", "len(data['shops'])", "=", "2"))
    assert (bad.status, good.status) == ("unchecked", "supported")
    assert reason in bad.truth


def test_endless_queries_are_stopped(monkeypatch):
    monkeypatch.setattr(sandbox, "QUERY_SECONDS", 0.1)
    monkeypatch.setattr(sandbox, "READING_SECONDS", 0.5)
    endless = "[1 for a in range(10**9) for b in data if a < -{}]"
    began = time.monotonic()
    settled = claims(*(("said", endless.format(n), "=", "5") for n in range(200)))
    assert {each.status for each in settled} == {"unchecked"}
    assert time.monotonic() - began < 5


def test_a_quote_that_is_not_in_the_reply_is_unchecked():
    [settled] = claims(("21 staff", "data['shops'][1]['staff']", "=", "21"), reply="It has 121 staff.")
    assert (settled.status, settled.start, settled.end) == ("unchecked", 0, 0)


def test_quotes_are_found_through_markdown_in_any_field_and_in_order():
    reply = {"first": "**Staff:** 8", "rest": [{"why": "Staff: 8"}]}
    first, second = claims(
        ("Staff: 8", "data['shops'][1]['staff']", "=", "8"),
        ("Staff: 8", "data['shops'][0]['staff']", "=", "8"),
        reply=reply,
    )
    assert (first[:4], second[:4]) == (("first", 2, 12, "supported"), ("rest.0.why", 0, 8, "contradicted"))


def test_large_data_is_shown_cut_short():
    rows = [{"row": n, "text": "x" * 50} for n in range(10_000)]
    shown = question(text_suite(), rows, "said")["data"]
    assert len(compact_json(shown)) <= MAX_DATA_CHARACTERS
    assert shown[:-1] == rows[: len(shown) - 1]
    [last] = settle([Listed("said", "data[-1]['row']", "=", "9999")], Text("said"), rows)
    assert last.claim.status == "supported"


def test_the_example_in_the_prompt_is_settled_as_it_should_be():
    asked, answer = map(json.loads, PROMPT.split("## Example")[1].strip().split("\n\n"))
    settled = settle([Listed(**each) for each in answer["claims"]], Text(asked["reply"]), asked["data"])
    assert [asked["reply"][each.span.start : each.span.end] for each in settled if not each.vouches] == [
        "open since 4 March 2019",
        "sold the most in Q2",
    ]


QUERIES = ["data", "data['till']", "data['change']", "data['open']", "data['shops']", "len(data) ** 999"]
WORDS = st.text(max_size=12) | st.from_regex(r"-?[\d.,:e ]{1,8}", fullmatch=True)


@settings(max_examples=150, derandomize=True, deadline=None)
@given(WORDS, WORDS, st.sampled_from(QUERIES) | st.text(), st.sampled_from(COMPARISONS), WORDS)
def test_any_reading_is_settled_and_leaves_the_data_alone(before, quote, query, comparison, value):
    data, reply = copy.deepcopy(DATA), before + quote
    [settled] = settle([Listed(quote, query, comparison, value)], Text(reply), data)
    assert 0 <= settled.span.start <= settled.span.end <= len(reply)
    assert data == DATA
