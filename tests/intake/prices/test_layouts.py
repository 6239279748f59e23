"""AEMO's, SMARD's and anyone's columns: what is recognised, and what is asked for."""

import datetime as dt

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from explain_eval.errors import UserError
from explain_eval.intake.prices.files import read_prices
from explain_eval.intake.prices.format import PriceFormat
from tests.intake.samples import aemo_rows, as_csv, as_workbook, as_zip, day_prices, save, stamped

PRICES = day_prices()


@pytest.fixture
def read(tmp_path):
    def read(*contents, suffix=".csv", **fmt):
        files = [save(tmp_path / f"{i}{suffix}", content) for i, content in enumerate(contents)]
        return read_prices(files, PriceFormat(**fmt))

    return read


def assert_clean(prices, expected=PRICES):
    assert (str(prices.dates[0]), prices.left_out) == ("2025-01-13", ())
    np.testing.assert_array_equal(prices.per_mwh, expected)


def plain(header, end=False):
    return [header, *stamped(PRICES, end=end)]


@pytest.mark.parametrize("stamp", ["%d-%m-%Y %H:%M", "%m/%d/%Y %I:%M %p", "%d/%m/%y %H:%M"])
def test_aemo_after_a_spreadsheet(read, stamp):
    rows = aemo_rows(PRICES, stamp=stamp)
    prices = read([["REGION", "SETTLEMENTDATE", "TOTALDEMAND", "RRP( Regional price)", ""], *rows[1:]])
    assert_clean(prices)
    assert (prices.region, prices.currency) == ("VIC1", "AUD")


def test_units_totals_and_notes_are_not_intervals(read):
    header, *rows = aemo_rows(PRICES)
    units, total = ["", "AEST", "MW", "$/MWh", ""], ["Total", "", "1", "123456", ""]
    assert_clean(read([header, units, *rows[:9], header, *rows[9:], total, ["Source: AEMO, 2025"]]))


def mms_report():
    rows = [["C", "NEMP.WORLD", "DISPATCHIS", "AEMO"]]
    rows += [["I", "DISPATCH", "REGIONSUM", 1, "SETTLEMENTDATE", "REGIONID", "TOTALDEMAND"]]
    rows += [["D", "DISPATCH", "REGIONSUM", 1, "2025/01/13 00:30:00", "SA1", 5]]
    rows += [["I", "DISPATCH", "PRICE", 1, "SETTLEMENTDATE", "REGIONID", "INTERVENTION", "RRP"]]
    for time, price in reversed(stamped(PRICES)):
        for region, intervention, rrp in (("SA1", 1, -1), ("SA1", 0, price), ("NSW1", 0, 3)):
            rows.append(["D", "DISPATCH", "PRICE", 1, f"{time:%Y/%m/%d %H:%M:%S}", region, intervention, rrp])
    return [*rows, ["C", "END OF REPORT", 99]]


def test_mms_reports_leave_out_intervention_rows_and_other_tables(read):
    assert_clean(read(mms_report(), region="sa1"))
    assert_clean(read(as_csv([["Title"], [], *mms_report()], delimiter=";"), region="SA1"))
    assert_clean(read(as_zip({"R.CSV": as_csv(mms_report())}), suffix=".zip", region="SA1"))


def test_lines_in_mms_reports_count_from_the_top_of_the_file(read):
    rows = mms_report()
    rows[5][-1] = "oops"
    with pytest.raises(UserError, match="line 6: 'oops' in 'RRP'"):
        read(rows, region="SA1")


def test_a_region_must_be_chosen_and_be_there(read):
    files = aemo_rows(PRICES), aemo_rows(PRICES + 1, region="QLD1")
    with pytest.raises(UserError, match=r"several regions \('NSW1', 'SA1'\).*--region"):
        read(mms_report())
    with pytest.raises(UserError, match=r"several regions \('QLD1', 'VIC1'\)"):
        read(*files)
    with pytest.raises(UserError, match="no prices for region 'TAS1', only for 'QLD1', 'VIC1'"):
        read(*files, region="TAS1")
    assert_clean(read(*files, region="VIC1"))


def smard(prices, first):
    rows = [
        [f"{t:%d.%m.%Y}", f"{t:%H:%M}", "-", str(p).replace(".", ",")]
        for t, p in stamped(prices, first, False)
    ]
    return as_csv([["Datum", "Uhrzeit", "DE/AT/LU[€/MWh]", "Italien (Nord)[€/MWh]"], *rows], delimiter=";")


def test_smard_needs_only_its_zone(read):
    hourly = day_prices(2, 60)
    with pytest.raises(UserError, match=r"several regions \('DE/AT/LU', 'Italien \(Nord\)'\)"):
        read(smard(hourly, "2022-02-01"))
    for choice in ({"region": "italien nord"}, {"price_column": "Italien (Nord)[€/MWh]"}):
        prices = read(smard(hourly, "2022-02-01"), **choice)
        assert (prices.region, prices.currency, str(prices.dates[1])) == (
            "Italien (Nord)",
            "EUR",
            "2022-02-02",
        )
        np.testing.assert_array_equal(prices.per_mwh, hourly)
    assert "clocks change" in read(smard(hourly, "2022-03-26"), region="Italien (Nord)").left_out[0].reason


def test_any_columns_can_be_named(read):
    with pytest.raises(UserError, match=r"no time column among 'When', 'Cost'.*--time-column"):
        read(plain(["When", "Cost"]))
    with pytest.raises(UserError, match=r"no column 'Fee' among 'When', 'Cost'.*--price-column"):
        read(plain(["When", "Cost"]), time_column="when", price_column="Fee")
    prices = read(
        plain(["When", "Cost"]), time_column="when", price_column="cost", stamps="start", currency="gbp"
    )
    assert_clean(prices)
    assert prices.currency == "GBP"


def test_a_column_for_each_region(read):
    rows = [["time", "FR", "BE"], *([time, 0, price] for time, price in stamped(PRICES))]
    assert_clean(read(rows, region="BE", stamps="end"))


def test_start_or_end_is_asked_for_unless_the_file_says(read):
    with pytest.raises(UserError, match=r"could start or end its interval.*--stamps"):
        read(plain(["timestamp", "price"]))
    assert_clean(read(plain(["interval_start", "Spot price"])))
    assert_clean(read(plain(["Period end", "price"], end=True)))
    assert_clean(read([["start", "end", "price"], *([t, "later", p] for t, p in stamped(PRICES, end=False))]))
    assert_clean(read([["MTU", "Price"], *([f"{t} - later", p] for t, p in stamped(PRICES, end=False))]))


def test_hours_numbered_to_24_end_their_intervals(read):
    hourly = day_prices(2, 60)
    rows = [["Date", "Hour", "Price"], *([t.date(), t.hour + 1, p] for t, p in stamped(hourly, end=False))]
    assert_clean(read(rows), hourly)
    with pytest.raises(UserError, match="cannot start an interval at hour 24"):
        read(rows, stamps="start")


def test_a_closing_midnight_under_the_days_own_date_is_refused(read):
    rows = [[(t - dt.timedelta(minutes=1)).date(), t.time(), p] for t, p in stamped(PRICES)]
    with pytest.raises(UserError, match=r"line 49.*write 24:00"):
        read([["date", "time", "price"], *rows], stamps="end")


def test_a_column_named_utc_is_converted_to_the_markets_zone(read):
    rows = [["Datetime (UTC)", "price"], *stamped(PRICES, "2025-01-12 14:00", end=False)]
    assert_clean(read(rows, stamps="start", time_zone="UTC+10"))


def test_files_must_share_a_currency_and_a_zone(read):
    assert read(plain(["start", "Price (€/MWh)"])).currency == "EUR"
    with pytest.raises(UserError, match=r"0\.csv is in AUD but \S+1\.csv is in EUR"):
        read(aemo_rows(PRICES), plain(["start", "price_eur"]))
    with pytest.raises(UserError, match=r"is in UTC\+10:00 but .* is in UTC;"):
        read(aemo_rows(PRICES), plain(["start_utc", "price"]))


def test_prices_per_kwh_are_refused(read):
    with pytest.raises(UserError, match="per kWh"):
        read(plain(["start", "Price (ct/kWh)"]))


def test_workbook_dates_times_and_a_sheet_for_each_day(read):
    header, *rows = plain(["start", "price"])
    assert_clean(
        read(as_workbook({"Mon": [header, *rows[:48]], "Tue": [header, *rows[48:]]}), suffix=".xlsx")
    )
    apart = [["Date", "Time", "Price"], *([t.date(), t.time(), p] for t, p in rows)]
    assert_clean(read(as_workbook({"Prices": apart}), suffix=".xlsx", stamps="start"))


@pytest.mark.parametrize("zone", [None, "Australia/Brisbane"])
def test_parquet_timestamps(zone, tmp_path):
    times, prices = zip(*stamped(PRICES, "2025-01-12 14:00" if zone else "2025-01-13"), strict=True)
    table = pa.table({"end": pa.array(times, pa.timestamp("ns", zone)), "price": prices})
    pq.write_table(table, tmp_path / "p.parquet")
    assert_clean(read_prices([tmp_path], PriceFormat()))


@pytest.mark.parametrize(
    "wrong", [{"time_zone": "AEST"}, {"currency": "$"}, {"encoding": "zip"}, {"stamp": "end"}]
)
def test_impossible_settings_are_refused(wrong):
    with pytest.raises(ValueError, match=next(iter(wrong))):
        PriceFormat(**wrong)


HALF_HOUR = dt.timedelta(minutes=30)
# Made-up exports: (header, how a row is written, settings, the currency that they show).
EXPORTS = {
    "entsoe": (
        ["MTU (CET/CEST)", "Day-ahead Price [EUR/MWh]", "Currency", "BZN|DE-LU"],
        lambda t, p: [f"{t:%d.%m.%Y %H:%M} - {t + HALF_HOUR:%d.%m.%Y %H:%M}", p, "EUR"],
        {},
        "EUR",
    ),
    "nord_pool": (
        ["Delivery Start (CET)", "Delivery End (CET)", "NO1 Price (NOK)", "SE3 Price (SEK)"],
        lambda t, p: [t, t + HALF_HOUR, p, 1],
        {"region": "NO1"},
        "NOK",
    ),
    "caiso": (
        ["INTERVALSTARTTIME_GMT", "LMP ($/MWh)"],
        lambda t, p: [t + dt.timedelta(hours=8), p],
        {"time_zone": "America/Los_Angeles"},
        "XXX",
    ),
    "named_offset": (
        ["Start (UTC+1)", "Price", "Unit"],
        lambda t, p: [t + dt.timedelta(hours=1), p, "£/MWh"],
        {"time_zone": "Europe/London"},
        "GBP",
    ),
    "tight_ranges": (
        ["Date", "Time", "SpotPriceDKK"],
        lambda t, p: [f"{t:%a, %d %b %Y}", f"{t:%H:%M}\N{EN DASH}{t + HALF_HOUR:%H:%M}", p],
        {},
        "DKK",
    ),
    "west_of_utc": (["Start", "Price"], lambda t, p: [f"{t:%Y-%m-%dT%H:%M}-05:00", p], {}, "XXX"),
}


@pytest.mark.parametrize("export", EXPORTS)
def test_other_markets_exports_with_their_footers(read, export):
    header, written, fmt, currency = EXPORTS[export]
    rows = [written(time, price) for time, price in stamped(PRICES, end=False)]
    footers = [["Total 2025", 5], ["Source: an exchange", "a", "b", "c", " 2025"], ["96 rows exported"]]
    prices = read([header, *rows, *footers], **fmt)
    assert_clean(prices)
    assert prices.currency == currency


def test_prices_per_kwh_are_refused_wherever_the_unit_stands(read):
    header, *rows = plain(["start", "price"])
    for table in ([header, ["", "ct/kWh"], *rows], [[*header, "unit"], *([*row, "EUR/kWh"] for row in rows)]):
        with pytest.raises(UserError, match="per kWh"):
            read(table)


def test_a_time_in_utc_beside_a_local_one_is_not_chosen_silently(read):
    header = ["datetime_beginning_utc", "datetime_beginning_ept", "price"]
    rows = [header, *([t + dt.timedelta(hours=5), t, p] for t, p in stamped(PRICES, end=False))]
    with pytest.raises(UserError, match="could be the time column"):
        read(rows)
    assert_clean(read(rows, time_column=header[1]))


def zone_rows(*zones, markets=("DA",)):
    """Hourly rows for 13 January 2025, in which each series has one flat price: 10, 20, and so on."""
    series = [(zone, market) for market in markets for zone in zones]
    return [
        ["Time Stamp", "PTID", "Name", "Market", "LBMP ($/MWHr)"],
        *(
            [f"01/13/2025 {hour:02}:00", len(zone), zone, market, 10 * number]
            for hour in range(24)
            for number, (zone, market) in enumerate(series, 1)
        ),
    ]


def test_a_region_is_found_in_a_column_of_any_name(read):
    prices = read(zone_rows("WEST", "N.Y.C."), stamps="start", region="nyc")
    assert (prices.region, set(prices.per_mwh.ravel())) == ("N.Y.C.", {20})
    apart = read(zone_rows("WEST", "NORTH"), zone_rows("N.Y.C."), stamps="start", region="N.Y.C.")
    assert set(apart.per_mwh.ravel()) == {10}


@pytest.mark.parametrize("region", [None, "EAST"])
def test_a_conflict_names_the_column_that_tells_the_series_apart(read, region):
    with pytest.raises(UserError, match=r"column 'Name' tells them apart, with 'WEST', 'N.Y.C.'.*--region"):
        read(zone_rows("WEST", "N.Y.C."), stamps="start", region=region)


def test_a_second_column_can_choose_within_a_region(read):
    rows = zone_rows("WEST", "N.Y.C.", markets=("DA", "RT"))
    with pytest.raises(UserError, match=r"column 'Market'.*'DA', 'RT'.*--where 'Market=DA'"):
        read(rows, stamps="start", region="WEST")
    assert set(read(rows, stamps="start", region="WEST", where={"market": "rt"}).per_mwh.ravel()) == {30}
    with pytest.raises(UserError, match="no row has 'ID' in 'Market', only 'DA', 'RT'"):
        read(rows, stamps="start", region="WEST", where={"Market": "ID"})
