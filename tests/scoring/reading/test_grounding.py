import pytest

from explain_eval.scoring.reading.grounding import Grounds, ground_texts

INVOICE = {
    "number": "INV-1042",
    "due": "2025-03-14",
    "visit": {"start": "09:00", "end": "11:30"},
    "lines": [{"item": "12 bolts", "eur": 1234.56}, {"item": "power", "kwh": 25}],
    "discount": -20,
    "balance": -5,
    "tax_rate": 0.19,
    "paid": True,
}


def ungrounded(text):
    return [finding.claimed for finding in ground_texts({"summary": text}, Grounds(INVOICE)).findings]


@pytest.mark.parametrize(
    "text",
    [
        "Invoice INV-1042 for €1.234,56 is due on 14 March 2025.",
        "It has 2 lines, for about EUR 1,200.",
        "We came at 10 am and used 25 kWh and 12 bolts.",
        "Tax is 19%, after a discount of €20.",
        "The balance is \u22125.",
        "One of the three parts took a third of the time.",
    ],
)
def test_what_the_snapshot_holds(text):
    assert ungrounded(text) == []


@pytest.mark.parametrize(
    ("text", "claimed"),
    [
        ("It comes to 5.", "5"),
        ("It used -25.", "-25"),
        ("It comes to €1,100.", "€1,100"),
        ("It comes to €1,234.65.", "€1,234.65"),
        ("It is due on 15 March.", "15 March"),
        ("We came at 2 pm.", "2 pm"),
        ("We sold forty bolts.", "forty"),
        ("It has 1 line.", "1"),
    ],
)
def test_what_it_does_not(text, claimed):
    assert ungrounded(text) == [claimed]


def test_a_finding_names_the_nearest_number():
    [finding] = ground_texts({"summary": "It is €1,324.56."}, Grounds(INVOICE)).findings
    assert (finding.field, finding.start, finding.end) == ("summary", 6, 15)
    assert finding.truth.endswith("1,234.56")


def test_night_periods_iso_times_and_names_with_decimals():
    grounds = Grounds({"quiet": {"start": "22:00", "end": "06:00"}, "at": "2026-01-14T07:52:10+09:00"})
    texts = {"true": "PM2.5 was read at 2 am and at 07:52 on 14 January.", "false": "It was 09:00."}
    assert [finding.field for finding in ground_texts(texts, grounds).findings] == ["false"]
