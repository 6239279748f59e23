"""Whole days from rows: intervals, order, overlaps, gaps and clock changes."""

import datetime as dt
import random
import subprocess
import sys
from zoneinfo import ZoneInfo

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from explain_eval.errors import UserError
from explain_eval.intake.prices.files import read_history, read_prices
from explain_eval.intake.prices.format import PriceFormat
from tests.intake.samples import aemo_rows, day_prices, save


def read(folder, *tables, **fmt):
    files = [save(folder / f"{i}.csv", rows) for i, rows in enumerate(tables)]
    return read_prices(files, PriceFormat(**fmt))


def days(prices):
    return [str(date) for date in prices.dates]


def reasons(prices):
    return {str(day.date): day.reason for day in prices.left_out}


def averaged(prices, count):
    return prices.reshape(len(prices), count, -1).mean(axis=2)


@pytest.mark.parametrize(("minutes", "solved_at"), [(5, 30), (15, 30), (30, 30), (60, 60)])
def test_a_day_is_the_intervals_that_end_by_its_midnight(minutes, solved_at, tmp_path):
    given_prices = day_prices(2, minutes)
    prices = read(tmp_path, aemo_rows(given_prices))
    assert (days(prices), prices.interval_minutes, prices.left_out) == (
        ["2025-01-13", "2025-01-14"],
        solved_at,
        (),
    )
    np.testing.assert_array_equal(prices.per_mwh, averaged(given_prices, 1440 // solved_at))


def test_five_minutes_on_request_keeps_fine_prices_and_holds_coarse_ones(tmp_path):
    fine, coarse = day_prices(1, 5), day_prices(1, 30)
    prices = read(tmp_path, aemo_rows(fine), aemo_rows(coarse, "2025-01-14"), interval_minutes=5)
    np.testing.assert_array_equal(prices.per_mwh, [fine[0], coarse[0].repeat(6)])


def test_intervals_mix_across_files_and_the_longest_sets_the_step(tmp_path):
    parts = [day_prices(1, minutes) for minutes in (5, 30, 15, 60)]
    tables = [aemo_rows(part, f"2025-01-{13 + i}") for i, part in enumerate(parts)]
    np.testing.assert_array_equal(
        read(tmp_path, *tables[:3]).per_mwh, [averaged(p, 48)[0] for p in parts[:3]]
    )
    np.testing.assert_array_equal(read(tmp_path, *tables).per_mwh, [averaged(p, 24)[0] for p in parts])


def test_the_interval_may_change_within_a_file(tmp_path):
    before, after = day_prices(2, 30), day_prices(2, 5)
    prices = read(tmp_path, aemo_rows(before) + aemo_rows(after, "2025-01-15")[1:])
    np.testing.assert_array_equal(prices.per_mwh, [*before, *averaged(after, 48)])


@settings(max_examples=15)
@given(seed=st.integers(0, 999), pieces=st.integers(1, 6), shuffle=st.booleans())
def test_order_split_and_repeats_change_no_bit(seed, pieces, shuffle, tmp_path_factory):
    folder = tmp_path_factory.mktemp("pieces")
    header, *rows = aemo_rows(day_prices(3, 5, seed))
    clean = read(folder, [header, *rows])
    if shuffle:
        rows += rows[100:400]
        random.Random(seed).shuffle(rows)
    prices = read(folder, *([header, *rows[i::pieces]] for i in range(pieces)))
    assert (days(prices), prices.per_mwh.tobytes()) == (days(clean), clean.per_mwh.tobytes())


def test_conflicting_duplicates_name_both_lines(tmp_path):
    rows = aemo_rows(day_prices())
    correction = [rows[0], ["VIC1", "2025/01/13 12:00:00", "1", "77.7", "TRADE"]]
    with pytest.raises(
        UserError, match=r"conflicting prices.*77\.7 at \S+1\.csv, line 2, but .*0\.csv, line 25"
    ):
        read(tmp_path, rows, correction)
    with pytest.raises(UserError, match=r"from 2025-01-13 11:30: .*line 25, but 77\.7 .*line 98"):
        read(tmp_path, rows + correction[1:])


def test_files_of_two_intervals_may_overlap_if_they_agree(tmp_path):
    fine = day_prices(2, 5)
    published = averaged(fine, 48).round(2)
    prices = read(tmp_path, aemo_rows(published), aemo_rows(fine)[:400])
    np.testing.assert_array_equal(prices.per_mwh, [averaged(fine, 48)[0], published[1]])
    published[0, 3] += 1
    with pytest.raises(UserError, match="conflicting prices for the interval from 2025-01-13 01:30"):
        read(tmp_path, aemo_rows(published), aemo_rows(fine))


def test_a_finer_file_that_starts_at_midnight_does_not_disturb_the_day_before(tmp_path):
    coarse, fine = day_prices(1, 30), day_prices(2, 5, seed=1)
    header, *rows = aemo_rows(fine)
    prices = read(tmp_path, aemo_rows(coarse), [header, *rows[287:]])
    np.testing.assert_array_equal(prices.per_mwh, [coarse[0], averaged(fine, 48)[1]])


@pytest.mark.parametrize("blank", [None, "", "n/a"])
def test_one_missing_price_leaves_the_day_out(blank, tmp_path):
    rows = aemo_rows(day_prices(2, 5))
    if blank is None:
        del rows[8]
    else:
        rows[8][3] = blank
    prices = read(tmp_path, rows)
    assert days(prices) == ["2025-01-14"]
    assert reasons(prices) == {
        "2025-01-13": "incomplete: no price for 1 of its 288 intervals, the first from 00:35"
    }


def test_a_thinned_day_is_a_gap_and_not_a_longer_interval(tmp_path):
    rows = [row for row in aemo_rows(day_prices(3)) if not ("01/14" in row[1] and ":30" in row[1])]
    prices = read(tmp_path, rows)
    assert (prices.interval_minutes, list(reasons(prices))) == (30, ["2025-01-14"])


def test_days_without_any_row_are_reported_as_spans(tmp_path):
    save(tmp_path / "a.csv", aemo_rows(day_prices(1)))
    save(tmp_path / "b.csv", aemo_rows(day_prices(1), "2025-01-20"))
    assert read_history([tmp_path], PriceFormat()).absent_spans() == [
        (dt.date(2025, 1, 14), dt.date(2025, 1, 19))
    ]


def test_no_complete_day_is_an_error(tmp_path):
    with pytest.raises(UserError, match=r"0\.csv: no complete day \(2025-01-13: incomplete"):
        read(tmp_path, aemo_rows(day_prices(1))[:-1])


def test_stamps_off_the_grid_are_refused(tmp_path):
    rows = aemo_rows(day_prices(1))
    rows[-1][1] = "2025/01/13 23:59:00"
    with pytest.raises(UserError, match=r"line 49.*5, 15, 30 or 60 minutes"):
        read(tmp_path, rows)


def berlin_hours(first, count, written):
    start = dt.datetime.fromisoformat(first).replace(tzinfo=ZoneInfo("Europe/Berlin")).astimezone(dt.UTC)
    local = [(start + dt.timedelta(hours=i)).astimezone(ZoneInfo("Europe/Berlin")) for i in range(count)]
    return [["time", "price"], *([written(time), i] for i, time in enumerate(local))]


WRITTEN = {
    "local": lambda time: f"{time:%Y-%m-%d %H:%M}",
    "offset": lambda time: time.isoformat(),
    "utc": lambda time: f"{time.astimezone(dt.UTC):%Y-%m-%dT%H:%MZ}",
    "epoch": lambda time: int(time.timestamp()),
}


@pytest.mark.parametrize("written", WRITTEN)
@pytest.mark.parametrize("stamps", ["start", "end"])
@pytest.mark.parametrize(
    ("first", "changes", "hours"), [("2022-03-26", "2022-03-27", 23), ("2022-10-29", "2022-10-30", 25)]
)
def test_clock_change_days_are_left_out_and_their_neighbours_unshifted(
    written, stamps, first, changes, hours, tmp_path
):
    rows = berlin_hours(f"{first} 0{int(stamps == 'end')}:00", 48 + hours, WRITTEN[written])
    prices = read(tmp_path, rows, stamps=stamps, time_zone="Europe/Berlin")
    assert reasons(prices) == {changes: "the clocks change in Europe/Berlin"}
    assert prices.per_mwh.tolist() == [list(range(24)), list(range(24 + hours, 48 + hours))]


@pytest.mark.parametrize("written", ["local", "offset"])
def test_a_clock_change_without_a_zone_asks_for_one(written, tmp_path):
    with pytest.raises(UserError, match=r"time.zone"):
        read(tmp_path, berlin_hours("2022-10-29", 73, WRITTEN[written]), stamps="start")


def test_the_real_prices(shared_data):
    prices = read_prices([shared_data / "prices"], PriceFormat())
    assert (prices.region, prices.currency, prices.per_mwh.shape) == ("VIC1", "AUD", (1718, 48))
    assert list(reasons(prices)) == ["2017-12-31"]


def test_reading_csv_does_not_import_pandas(tmp_path):
    file = save(tmp_path / "p.csv", aemo_rows(day_prices()))
    script = (
        "import sys, pathlib; from explain_eval.intake.prices.files import *;"
        "read_prices([pathlib.Path(sys.argv[1])], PriceFormat()); sys.exit('pandas' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script, file], check=True)
