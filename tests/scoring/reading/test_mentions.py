import time
import timeit

import pytest
from hypothesis import given
from hypothesis import strategies as st

from explain_eval.scoring.reading.clocks import on_12_hour_clock, on_24_hour_clock
from explain_eval.scoring.reading.dates import day_of
from explain_eval.scoring.reading.mentions import find_mentions
from explain_eval.scoring.reading.notation import fold


@pytest.mark.parametrize(
    ("text", "kind", "value", "step"),
    [
        ("$6.3 million", "money", 6.3e6, 1e5),
        ("51.4k", "number", 51400, 100),
        ("A$147,000", "money", 147000, 1000),
        ("AUD\u00a06\u202f658", "money", 6658, 1),
        ("\u22122\u2009842 AUD", "money", -2842, 1),
        ("AUD \u221231.02/MWh", "price", -31.02, 0.01),
        ("minus $20 per megawatt-hour", "price", -20, 10),
        ("9 cents per kWh", "price", 90, 10),
        ("€1.234,56", "money", 1234.56, 0.01),
        ("12,50 €", "money", 12.5, 0.01),
        ("₹1,23,456", "money", 123456, 1),
        ("CHF 1'250.50", "money", 1250.5, 0.01),
        ("eight dollars and eighty cents", "money", 8.8, 0.01),
        ("one hundred and forty-seven thousand dollars", "money", 147000, 1000),
        ("half a million dollars", "money", 5e5, 1e5),
        ("seventy-six per cent", "share", 76, 1),
        ("one and a half", "number", 1.5, 0.5),
        ("644.4 kWh", "energy", 0.6444, 0.0001),
        ("300-megawatt", "power", 300, 100),
        ("90 minutes", "duration", 90, 10),
        ("5.8e-05", "number", 5.8e-5, 1e-6),
        ("5.8 \u00d7 10⁻⁵", "number", 5.8e-5, 1e-6),
        ("12th", "ordinal", 12, 1),
    ],
)
def test_figures(text, kind, value, step):
    [figure] = find_mentions(f"It was **{text}**.")
    assert (figure.start, figure.end, figure.kind) == (9, 9 + len(text), kind)
    assert (figure.value, figure.step) == pytest.approx((value, step))


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("(144.957, -37.809)", [144.957, -37.809]),
        ("steps 3-7", [3, 7]),
        ("A$132\u2013A$136", [132, 136]),
        ("$50-60k", [50000, 60000]),
        ("$500 in sales minus $20", [500, 20]),
        ("from $5 to minus $20", [5, -20]),
        ("- $500", [500]),
        ("it paid us $3", [3]),
        ("5 m from VIC1, B2b and a k-d tree", [5]),
        ("1) 40 apples; 2) 3 pears", [40, 3]),
    ],
)
def test_figures_in_company(text, values):
    assert [figure.value for figure in find_mentions(text)] == values


@pytest.mark.parametrize(
    ("text", "readings"),
    [
        ("14:30", ["14:30-14:30"]),
        ("7pm", ["19:00-19:00"]),
        ("11:30 p.m.", ["23:30-23:30"]),
        ("5:30 in the evening", ["17:30-17:30"]),
        ("at eleven at night", ["23:00-23:00"]),
        ("12:30 am", ["00:30-00:30"]),
        ("noon", ["12:00-12:00"]),
        ("midnight", ["00:00-00:00", "24:00-24:00"]),
        ("7:30", ["07:30-07:30", "19:30-19:30"]),
        ("half past twelve", ["00:30-00:30", "12:30-12:30"]),
        ("from 1 to 3 pm", ["13:00-15:00"]),
        ("between 11 and 1 pm", ["11:00-13:00"]),
        ("10 pm to midnight", ["22:00-24:00"]),
        ("23:30\u201300:00", ["23:30-24:00"]),
        ("0200-0430", ["02:00-04:30"]),
        ("16h30 until 17h", ["16:30-17:00"]),
    ],
)
def test_times(text, readings):
    [clock] = find_mentions(text)
    assert ["-".join(map(on_24_hour_clock, reading)) for reading in clock.readings] == readings


@given(st.integers(0, 24 * 60), st.sampled_from([on_12_hour_clock, on_24_hour_clock]))
def test_a_written_time_reads_back(minutes, write):
    [clock] = find_mentions(f"It began at {write(minutes)}.")
    assert (minutes, minutes) in clock.readings


@pytest.mark.parametrize(
    "text", ["4 March 2025", "March 4th, 2025", "the 4th of March", "2025-03-04", "04/03/2025", "4 Mar 25"]
)
def test_dates(text):
    [date] = find_mentions(text)
    assert date.could_be(day_of(2025, 3, 4))
    assert not date.could_be(day_of(2025, 3, 5))


@given(st.text() | st.text("0123456789 ,.:-$%apmk"))
def test_spans_are_in_order_and_inside_the_text(text):
    assert len(fold(text)) == len(text)
    edges = [edge for mention in find_mentions(text) for edge in (mention.start, mention.end)]
    assert edges == sorted(edges)
    assert all(0 <= edge <= len(text) for edge in edges)


@pytest.mark.parametrize("unit", ["1", "1,", "1 ", ".", "-", "$", " ", "one hundred and ", "1:1", "9e9"])
def test_time_is_linear(unit):
    def seconds(characters):
        # `timeit` stops the garbage collector, whose time depends on what other tests have left.
        text = unit * (characters // len(unit))
        return timeit.timeit(lambda: find_mentions(text), timer=time.process_time, number=1)

    assert seconds(40_000) < 30 * seconds(4_000) + 0.05


def test_cents_are_money_at_the_end_of_a_sentence_too():
    [figure] = find_mentions("The high was minus 14 cents.")
    assert (figure.kind, figure.value) == ("money", pytest.approx(-0.14))
