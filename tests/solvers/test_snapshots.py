import json
import subprocess
import sys

import pytest

from explain_eval.solvers.battery import Battery
from explain_eval.solvers.cases import Case, pick_cases
from explain_eval.solvers.generated import generate_prices
from explain_eval.solvers.snapshots import build_snapshots
from explain_eval.solvers.strategies import backtest
from tests.solvers.price_days import days_of

DEFAULT = Battery()


def snapshot_of(day, battery=DEFAULT, cycle_limit=None, strategy="perfect_foresight", yesterday=None):
    prices = days_of(yesterday or day, day)
    case = Case("X1", "edge", prices.dates[1].item(), strategy, cycle_limit)
    return build_snapshots([case], prices, backtest(prices, battery), battery)[0].snapshot


def test_a_snapshot_by_hand():
    battery = Battery(power_mw=10, capacity_mwh=18, discharge_efficiency=0.5, loss_factor=0.5)
    snapshot = snapshot_of([-20, 10] + [100] * 20 + [200, 400], battery)
    assert snapshot["battery"] == {
        "power_mw": 10,
        "capacity_mwh": 18,
        "round_trip_pct": 45,
        "cycle_limit": None,
    }
    assert snapshot["prices"] == {
        "mean": 107.92,
        "negative_intervals": 1,
        "lowest": {"price": -20, "start": "00:00", "end": "01:00"},
        "highest": {"price": 400, "start": "23:00", "end": "24:00"},
    }
    assert snapshot["charging"] == [
        {"start": "00:00", "end": "02:00", "energy_mwh": 20, "mean_price": -5, "cost": -50}
    ]
    assert snapshot["selling"] == [
        {"start": "22:00", "end": "24:00", "energy_mwh": 9, "mean_price": 311.11, "income": 1400}
    ]
    totals = snapshot["totals"]
    assert [totals[key] for key in ("cycles", "revenue", "fixed_om", "net_revenue")] == [1, 1450, 222, 1228]


@pytest.mark.parametrize("price", [0, 50])
def test_a_day_of_no_trades_has_no_means_and_no_shares(price):
    snapshot = snapshot_of([price] * 48)
    assert snapshot["charging"] == snapshot["selling"] == []
    assert snapshot["totals"]["mean_buy_price"] is snapshot["totals"]["mean_sell_price"] is None
    assert [(row["revenue"], row["pct_of_perfect"]) for row in snapshot["comparison"]] == [(0, None)] * 3
    assert "-0.0" not in json.dumps(snapshot, allow_nan=False)


def test_a_loss_on_a_day_with_nothing_to_earn():
    snapshot = snapshot_of([50] * 48, strategy="time_of_day", yesterday=[10] * 24 + [100] * 24)
    assert snapshot["totals"]["revenue"] < 0
    assert snapshot["comparison"][1]["pct_of_perfect"] is None


def test_five_minute_blocks():
    snapshot = snapshot_of([50] * 13 + [1] + [50] * 273 + [55])
    assert [(block["start"], block["end"]) for block in snapshot["charging"]] == [("01:05", "01:10")]
    assert snapshot["selling"][-1]["start"] == "23:55"


def test_a_cases_cycle_limit_holds_for_the_whole_comparison():
    day = ([10] * 12 + [100] * 12) * 2
    free, limited = snapshot_of(day), snapshot_of(day, cycle_limit=1.0)
    assert (free["totals"]["cycles"], limited["totals"]["cycles"], limited["battery"]["cycle_limit"]) == (
        2,
        1,
        1,
    )
    assert [row["revenue"] for row in limited["comparison"]] == [
        pytest.approx(free["totals"]["revenue"] / 2, abs=1)
    ] * 3


@pytest.mark.parametrize("noise", [-1e-12, 0, 1e-12])
def test_noise_cannot_tip_a_figure_that_lies_halfway(noise):
    assert snapshot_of([69.815 + noise] * 48)["prices"]["mean"] == 69.82


def test_highs_gives_the_same_snapshots():
    prices = generate_prices()
    results = backtest(prices, DEFAULT)
    cases = pick_cases(prices, results, None, 0)[1:3]
    ours, oracle = (build_snapshots(cases, prices, results, DEFAULT, solver) for solver in ("dp", "highs"))
    assert [solved.snapshot for solved in ours] == [solved.snapshot for solved in oracle]


def test_the_default_snapshots_are_the_same_everywhere_and_need_no_pyomo():
    code = """
import hashlib, json, sys
from explain_eval.solvers import battery, cases, generated, snapshots, strategies
prices, default = generated.generate_prices(), battery.Battery()
results = strategies.backtest(prices, default)
solved = snapshots.build_snapshots(cases.pick_cases(prices, results, None, 0), prices, results, default)
text = json.dumps([one.snapshot for one in solved])
print(hashlib.sha256(text.encode()).hexdigest()[:12], "pyomo" in sys.modules)
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == [
        "31a6f8973111",
        "False",
    ]
