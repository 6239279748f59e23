"""Numbers and time stamps, as people write them."""

import datetime as dt
from math import nan

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from explain_eval.errors import UserError
from explain_eval.intake.columns import Column
from explain_eval.intake.numbers import read_numbers
from explain_eval.intake.stamps import read_stamps
from explain_eval.intake.table_format import TableFormat


def column(cells, separator=","):
    return Column("t.csv", "c", list(cells), np.arange(2, len(cells) + 2), separator)


def numbers(cells, separator=",", decimal=None):
    return read_numbers(column(cells, separator), TableFormat(decimal=decimal), largest=1e300)


def times(cells, order=None, dates=None):
    stamps = read_stamps(column(cells), dates and column(dates), order, TableFormat())
    return [str(time).replace("T", " ")[:-3] for time in stamps.seconds.astype("datetime64[s]")]


@given(st.lists(st.from_regex(r"-?[0-9]{1,9}\.[0-9]{4,25}(e-?[0-9]{1,2})?", fullmatch=True), min_size=1))
def test_numbers_equal_pythons_float_with_either_mark(cells):
    expected = [float(cell) for cell in cells]
    assert numbers(cells).tolist() == expected
    assert numbers([cell.replace(".", ",") for cell in cells], ";").tolist() == expected


@pytest.mark.parametrize(
    ("cells", "separator", "expected"),
    [
        (["1,234.5", "1,234", "7"], ",", [1234.5, 1234, 7]),
        (["1.234,5", "1.234", "7"], ";", [1234.5, 1234, 7]),
        (["1\N{NO-BREAK SPACE}234,5", "1'234"], ";", [1234.5, 1234]),
        (["1.234", "7"], ",", [1.234, 7]),
        (["1,234", "7"], ";", [1.234, 7]),
        (["0.125", "1.234"], ";", [0.125, 1.234]),
        (["\N{MINUS SIGN}5.5", "(2.5)", "+1"], ",", [-5.5, -2.5, 1]),
        (["$12.50", "-$3.00", "4.5 €"], ",", [12.5, -3, 4.5]),
        (["", "-", "N/A", "#N/A", "NaN", "null", "2"], ",", [nan, nan, nan, nan, nan, nan, 2]),
        (["", "-"], ";", [nan, nan]),
    ],
)
def test_spellings_of_numbers(cells, separator, expected):
    np.testing.assert_array_equal(numbers(cells, separator), expected)


@pytest.mark.parametrize(("cell", "separator"), [("1,234", ","), ("1.234", ";")])
def test_a_mark_that_could_be_either_is_asked_about(cell, separator):
    with pytest.raises(UserError, match=rf"line 3: '{cell}'.*decimal mark or a thousands mark"):
        numbers(["7", cell], separator)
    readings = {mark: numbers([cell], separator, mark)[0] for mark in ("point", "comma")}
    assert readings == ({"point": 1234, "comma": 1.234} if "," in cell else {"point": 1.234, "comma": 1234})


@pytest.mark.parametrize(
    "cell", ["about 5", "#DIV/0!", "5-", "1,5", "12 34", "1.2.3", "inf", "1e999", "(-5)"]
)
def test_what_is_not_a_number_is_refused_with_its_line(cell):
    with pytest.raises(UserError, match="line 4: "):
        numbers(["1.5", "2.25", cell])


@pytest.mark.parametrize(
    "cell",
    [
        "2025/01/31 14:30:00",
        "2025-01-31T14:30",
        "2025-01-31 14:29:59.999",
        "2025-1-31 2:30 PM",
        "31/01/2025 14:30",
        "31.01.25 14:30",
        "1/31/2025 2:30:00\N{NARROW NO-BREAK SPACE}pm",
        "31-Jan-25 14:30",
        "31 January 2025 14:30",
        "Jan 31, 2025, 2:30 PM",
        "20250131 14:30",
        "31.01.2025 14:30 - 31.01.2025 14:45",
        "45688.604166667",
        "45688,604166667",
        "1738333800",
        "1738333800000",
    ],
)
def test_spellings_of_stamps(cell):
    assert times([cell]) == ["2025-01-31 14:30"]


def test_spellings_of_midnight_and_noon():
    cells = [
        "2025-01-30 24:00",
        "2025-01-31",
        "2025-01-31 12:00 AM",
        "2025-01-31 0:00",
        "2025-01-31 12:00 PM",
    ]
    assert times(cells) == ["2025-01-31 00:00"] * 4 + ["2025-01-31 12:00"]


def test_dates_and_clock_times_in_two_columns():
    found = times(["0:30", "14:30:00", "7"], dates=["2025-01-31", "2025-01-31 00:00:00", "2025-01-31"])
    assert found == ["2025-01-31 00:30", "2025-01-31 14:30", "2025-01-31 07:00"]
    assert times(["12:00"], dates=["45688"]) == ["2025-01-31 12:00"]


def test_offsets():
    cells = [f"2025-01-31T14:30:00{offset}" for offset in ("Z", "+10:00", "-0530", " UTC", "+01")]
    assert read_stamps(column(cells), None, None, TableFormat()).offsets.tolist() == [0, 600, -330, 0, 60]
    with pytest.raises(UserError, match=r"line 7.*no UTC offset, though other rows do"):
        times([*cells, "2025-01-31 15:00"])


def test_a_short_year_that_may_come_first_is_refused():
    assert times(["25/01/13", "26/01/13"]) == ["2013-01-25 00:00", "2013-01-26 00:00"]
    with pytest.raises(UserError, match="year first or last"):
        times(["25/01/13", "25/01/14"])


@pytest.mark.parametrize(
    ("cell", "cause"),
    [
        ("2025-02-30 00:00", "is not a date"),
        ("0025-02-03 00:00", "is not a date"),
        ("2025-01-31 24:30", "no clock time"),
        ("2025-01-31 13:00 PM", "no clock time"),
        ("2025-01-31 14:30 AEST", "no clock time"),
        ("31/01/2025 14:30", "not written like the dates above"),
        ("2025年1月31日14:30", "is not a date"),
    ],
)
def test_bad_stamps_are_refused_with_their_line(cell, cause):
    with pytest.raises(UserError, match=f"line 3: '{cell}'.*{cause}"):
        times(["2025-01-31 14:00", cell])


def test_dates_that_could_be_either_way_round_are_asked_about():
    cells = ["01/01/2025 00:00", "02/01/2025 00:00"]
    with pytest.raises(UserError, match=r"line 3: '02/01/2025 00:00'.*day-first or month-first.*date_order"):
        times(cells)
    assert times(cells, "day-first")[1] == "2025-01-02 00:00"
    assert times(cells, "month-first")[1] == "2025-02-01 00:00"


def test_dates_that_contradict_the_order_are_refused():
    with pytest.raises(UserError, match=r"line 2.*not a month-first date"):
        times(["13/01/2025 00:00"], "month-first")
    with pytest.raises(UserError, match=r"line 3.*not a day-first date"):
        times(["13/01/2025 00:00", "01/14/2025 00:00"])


@pytest.mark.parametrize(("right", "swapped"), [("%d/%m/%Y", "%m/%d/%Y"), ("%Y-%m-%d", "%Y-%d-%m")])
@pytest.mark.parametrize("days", [31, 365])
def test_dates_that_a_spreadsheet_half_swapped_are_refused(right, swapped, days):
    dates = [dt.date(2019, 3, 1) + dt.timedelta(days=i) for i in range(days)]
    assert len(times([f"{date:{right}}" for date in dates])) == days
    with pytest.raises(UserError, match="day and month swapped"):
        times([f"{date:{swapped if date.day <= 12 else right}}" for date in dates])


@given(st.lists(st.dates(dt.date(2000, 1, 1), dt.date(2030, 1, 1)), min_size=1, max_size=4), st.booleans())
def test_day_and_month_are_never_silently_swapped(dates, day_first):
    try:
        found = times([f"{date:%d/%m/%Y}" if day_first else f"{date:%m/%d/%Y}" for date in dates])
    except UserError:
        assert all(date.day <= 12 for date in dates)
    else:
        assert found == [f"{date} 00:00" for date in dates]
