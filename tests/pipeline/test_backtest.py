import csv
import datetime as dt
import subprocess
import sys
from collections import defaultdict

import numpy as np
import pytest
import typer
from typer.testing import CliRunner

from explain_eval.errors import UserError
from explain_eval.intake.prices.market import Prices
from explain_eval.pipeline.commands.backtest import backtest
from explain_eval.solvers import strategies
from explain_eval.solvers.battery import STRATEGIES, Battery
from tests.intake.samples import aemo_rows, day_prices, save

# Free all morning and 100 after noon: the battery fills once and sells it all.
ONE_CYCLE = np.array([[0.0] * 24 + [100.0] * 24])
LOSSLESS = ("--charge-efficiency", 1, "--discharge-efficiency", 1, "--loss-factor", 1)


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    app = typer.Typer()
    app.command()(backtest)
    return lambda *arguments: CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


def revenues(result, strategy="perfect_foresight"):
    rows = csv.DictReader(result.stdout.splitlines())
    return {row["date"]: float(row["revenue"]) for row in rows if row["strategy"] == strategy}


def test_all_strategies_by_default_and_notes_on_stderr(run, tmp_path):
    rows = aemo_rows(ONE_CYCLE.repeat(3, axis=0))[:-1] + aemo_rows(ONE_CYCLE, "2025-01-20")[1:]
    result = run(save(tmp_path / "p.csv", rows))
    revenue = f"{580 * 0.9 * 0.991 * 100:.4f}"
    solved = [("13", STRATEGIES[:2]), ("14", STRATEGIES), ("20", STRATEGIES[:2])]
    expected = [f"2025-01-{day},{name},{revenue}" for day, names in solved for name in names]
    assert result.stdout.splitlines() == ["date,strategy,revenue", *expected]
    for note in (
        "Left out: 1",
        "2025-01-15 left out",
        "2025-01-16 to 2025-01-19",
        "day before is missing: 2",
    ):
        assert note in result.stderr


def test_flags_outrank_settings(run, tmp_path):
    save(tmp_path / "explain-eval.toml", '[battery]\ncapacity_mwh = 10\n[prices]\nregion = "SA1"')
    file = save(tmp_path / "p.csv", aemo_rows(ONE_CYCLE, region="SA1") + aemo_rows(2 * ONE_CYCLE)[1:])

    def revenue(*flags):
        return revenues(run(file, *LOSSLESS, *flags))["2025-01-13"]

    assert revenue() == 1000
    assert revenue("--region", "VIC1") == 2000
    assert revenue("--capacity-mwh", 4) == 400
    assert revenue("--power-mw", 0.5) == 600
    assert revenue("--cycle-limit", 0.5) == 500


def test_five_minute_solving_sees_what_half_hours_average_away(run, tmp_path):
    file = save(tmp_path / "p.csv", aemo_rows(np.tile([0.0, 100.0], (1, 144))))
    assert revenues(run(file, *LOSSLESS)) == {"2025-01-13": 0}
    assert revenues(run(file, *LOSSLESS, "--interval-minutes", 5)) == {"2025-01-13": 144 * 25 * 100}


def test_holding_prices_over_shorter_steps_is_said(run, tmp_path):
    assert (
        "prices hold" in run(save(tmp_path / "p.csv", aemo_rows(ONE_CYCLE)), "--interval-minutes", 5).stderr
    )


def test_both_solvers_print_the_same(run, tmp_path):
    flags = save(tmp_path / "p.csv", aemo_rows(day_prices(2, 60))), "--strategy", "perfect_foresight"
    assert revenues(run(*flags, "--solver", "highs")) == pytest.approx(revenues(run(*flags)), abs=0.01)


@pytest.mark.parametrize(
    "flags",
    [
        ("--strategy", "luck"),
        ("--solver", "guess"),
        ("--interval-minutes", 7),
        ("--charge-efficiency", 90),
        ("--time-zone", "Mars"),
        ("--stamps", "middle"),
    ],
)
def test_bad_flags_get_one_line_that_names_them(flags, run, tmp_path):
    with pytest.raises(UserError, match=flags[0][2:].replace("-", ".")) as error:
        run(save(tmp_path / "p.csv", aemo_rows(ONE_CYCLE)), *flags)
    assert "\n" not in str(error.value)


def test_it_imports_neither_dagster_nor_an_sdk_nor_pandas(tmp_path):
    script = (
        "import sys, pathlib; from explain_eval.pipeline.commands.backtest import backtest;"
        "backtest([pathlib.Path(sys.argv[1])]);"
        "assert not {'dagster', 'anthropic', 'openai', 'pandas', 'pyomo'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script, save(tmp_path / "p.csv", aemo_rows(ONE_CYCLE))], check=True)


def test_perfect_foresight_over_2025(run, shared_data):
    found = revenues(run(shared_data / "prices", "--strategy", "perfect_foresight"))
    assert sum(value for date, value in found.items() if date >= "2025") == pytest.approx(
        56_796_601.24, abs=0.01
    )


def plainly_read(file, region, stamp, minutes):
    """The complete days of a real file, by a reader that shares nothing with the product's."""
    lines = [line for line in file.read_text(encoding="utf-8-sig").splitlines() if not line.startswith("C,")]
    by_day = defaultdict(dict)
    for row in csv.DictReader(lines, delimiter=";" if minutes == 60 else ","):
        if minutes == 60:
            start = dt.datetime.strptime(f"{row['Datum']} {row['Uhrzeit']}", stamp)
            by_day[start.date()][start] = float(row[f"{region}[€/MWh]"].replace(",", "."))
        elif row.get("REGIONID", region) == region and row.get("INTERVENTION", "0") == "0":
            start = dt.datetime.strptime(row["SETTLEMENTDATE"], stamp) - dt.timedelta(minutes=minutes)
            by_day[start.date()][start] = float(next(row[name] for name in row if name.startswith("RRP")))
    whole = {
        date: [day[t] for t in sorted(day)]
        for date, day in sorted(by_day.items())
        if len(day) * minutes == 1440
    }
    solved_at = max(minutes, 30)
    per_mwh = np.array(list(whole.values())).reshape(len(whole), 1440 // solved_at, -1).mean(axis=2)
    return Prices("", "", solved_at, np.array(list(whole), dtype="datetime64[D]"), per_mwh)


AEMO_STAMP, RESAVED_STAMP = "%Y/%m/%d %H:%M:%S", "%d-%m-%Y %H:%M"
REAL_FILES = {
    "Gro_handelspreise_202201010000_202201072359.csv": ("Deutschland/Luxemburg", "%d.%m.%Y %H:%M", 60, 7),
    "PRICE_AND_DEMAND_201811_VIC1.csv": (None, RESAVED_STAMP, 30, 30),
    "PRICE_AND_DEMAND_201903_VIC1.csv": (None, RESAVED_STAMP, 30, 31),
    "PRICE_AND_DEMAND_202501_NSW1.csv": (None, AEMO_STAMP, 5, 31),
    "PRICE_AND_DEMAND_202502_NSW1.csv": (None, AEMO_STAMP, 5, 28),
    "PUBLIC_DVD_DISPATCHPRICE_201805010000.CSV": ("SA1", AEMO_STAMP, 5, 4),
    "PUBLIC_DVD_TRADINGPRICE_202109010000.CSV": ("NSW1", AEMO_STAMP, 30, 4),
    "PUBLIC_DVD_TRADINGPRICE_202110010000.CSV": ("SA1", AEMO_STAMP, 5, 4),
}


@pytest.mark.parametrize("name", REAL_FILES)
def test_every_real_format_needs_at_most_its_region(name, run, shared_data):
    file = shared_data / "price-formats" / name
    region, stamp, minutes, days = REAL_FILES[name]
    expected = strategies.backtest(plainly_read(file, region, stamp, minutes), Battery()).schedules
    result = run(file, *(["--region", region] if region else []))
    assert len(revenues(result)) == days
    for strategy, solved in expected.items():
        by_date = dict(zip(map(str, solved.dates), solved.revenue, strict=True))
        assert revenues(result, strategy) == pytest.approx(by_date, abs=0.001)
