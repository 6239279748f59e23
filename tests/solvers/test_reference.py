"""Figures computed from the real prices, against figures that were worked out elsewhere."""

import csv
import datetime as dt
import json
from pathlib import Path

import pytest

from explain_eval.solvers.battery import Battery
from explain_eval.solvers.cases import Case, pick_cases
from explain_eval.solvers.snapshots import build_snapshots
from explain_eval.solvers.strategies import backtest
from tests.solvers.price_days import between, real_prices

REFERENCE_FILE = Path(__file__).parents[1] / "data" / "reference_dispatch.csv"
REFERENCE = list(csv.DictReader(REFERENCE_FILE.read_text().splitlines()))


@pytest.fixture(scope="module")
def prices(shared_data):
    return real_prices(shared_data)


@pytest.fixture(scope="module")
def results(prices):
    return backtest(prices, Battery())


@pytest.fixture(scope="module", params=["dp", pytest.param("highs", marks=pytest.mark.slow)])
def solved(request, prices, results):
    return build_snapshots(pick_cases(prices, results, None, 0), prices, results, Battery(), request.param)


@pytest.mark.parametrize("index", range(24), ids=[row["case_id"] for row in REFERENCE])
def test_reference_case(solved, index):
    found, expected = solved[index], REFERENCE[index]
    for column in ("case_id", "sample", "date", "strategy"):
        assert str(getattr(found.case, column)) == expected[column]
    assert found.case.cycle_limit == (float(expected["cycle_limit"]) if expected["cycle_limit"] else None)
    assert round(found.revenue) == int(expected["revenue"])
    # E3 has tied optima, so its blocks depend on the tie rule.
    if expected["case_id"] != "E3":
        assert (found.buy_blocks, found.sell_blocks) == (
            int(expected["buy_blocks"]),
            int(expected["sell_blocks"]),
        )


def test_perfect_foresight_over_2025(prices):
    year = backtest(between(prices, "2025-01-01", "2025-12-31"), Battery(), ["perfect_foresight"])
    assert year.schedules["perfect_foresight"].revenue.sum() == pytest.approx(56_796_601.24, abs=0.005)


def test_a_thousand_cases_can_be_drawn(prices, results):
    assert len(build_snapshots(pick_cases(prices, results, 1000, 0), prices, results, Battery())) == 1000


def leaves(value, path=()):
    if isinstance(value, dict | list):
        for key, child in value.items() if isinstance(value, dict) else enumerate(value):
            yield from leaves(child, (*path, key))
    else:
        yield path, value


def test_snapshots_match_those_behind_the_natural_replies(shared_data, prices, results):
    lines = (shared_data.parent / "replies" / "dispatch.jsonl").read_text().splitlines()
    rows = [json.loads(line) for line in lines]
    snapshots = [
        row["snapshot"] for row in rows if not row["fault"] and row["snapshot"]["region"] == prices.region
    ]
    assert len(snapshots) == 58
    for expected in snapshots:
        case = Case("", "", dt.date.fromisoformat(expected["date"]), expected["strategy"])
        found = build_snapshots([case], prices, results, Battery())[0].snapshot
        for (path, ours), (their_path, theirs) in zip(leaves(found), leaves(expected), strict=True):
            assert (path, type(ours)) == (their_path, type(theirs))
            # That day's price often equals the forecast, so rolling persistence depends on the tie rule.
            if expected["date"] == "2020-02-25" and path[:2] == ("comparison", 2):
                continue
            # A price that lies halfway between two cents went either way there.
            assert ours == (
                pytest.approx(theirs, abs=0.0101) if path[-1] in ("price", "mean_price") else theirs
            )
