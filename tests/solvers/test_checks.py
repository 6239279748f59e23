import dataclasses
import datetime as dt

import numpy as np
import pytest

from explain_eval.intake.prices.market import LeftOutDay
from explain_eval.solvers import checks
from explain_eval.solvers.battery import Battery
from explain_eval.solvers.strategies import backtest
from tests.solvers.price_days import days_of, only

PRICES = days_of(*[([10] * 12 + [100] * 12) * 2] * 3)


def test_sound_results_pass():
    results = backtest(PRICES, Battery())
    assert checks.price_coverage(PRICES) == []
    assert checks.feasibility(results, Battery()) == []
    assert checks.none_above_perfect_foresight(results) == []


@pytest.mark.parametrize(
    ("prices", "problem"),
    [
        (only(PRICES, slice(0)), "only 0 of 0 days"),
        (dataclasses.replace(PRICES, left_out=(LeftOutDay(dt.date.min, "gap"),) * 4), "only 3 of 7 days"),
        (dataclasses.replace(PRICES, interval_minutes=5), "do not make a day"),
        (days_of([1] * 24, [1] * 23 + [np.nan]), "not a number on 1 of 2 days, first 2023-03-02"),
        (only(PRICES, [0, 1, 1]), "repeated or out of order"),
    ],
)
def test_bad_prices_are_caught(prices, problem):
    (found,) = checks.price_coverage(prices)
    assert problem in found


@pytest.mark.parametrize(
    ("field", "value", "problem"),
    [
        ("charge_mw", -1, "power is negative"),
        ("charge_mw", 301, "power is over the rating"),
        ("discharge_mw", 1, "charges and discharges at once"),
        ("stored_mwh", -1, "the store is below empty"),
        ("stored_mwh", 581, "the store is over capacity"),
        ("stored_mwh", 579, "energy does not balance"),
        ("charge_mw", np.nan, "energy does not balance"),
    ],
)
def test_a_damaged_schedule_is_caught(field, value, problem):
    results = backtest(PRICES, Battery())
    getattr(results.schedules["time_of_day"], field)[1, 11] = value
    assert f"time_of_day: {problem} on 1 of 3 days, first 2023-03-02" in checks.feasibility(
        results, Battery()
    )


def test_a_broken_cycle_limit_is_caught():
    results = backtest(PRICES, Battery(), ["perfect_foresight"])
    (found,) = checks.feasibility(results, Battery(cycle_limit=1))
    assert "over the cycle limit" in found


def test_beating_perfect_foresight_is_caught():
    results = backtest(PRICES, Battery())
    results.schedules["rolling_persistence"].interval_revenue[1, 0] += 0.02
    assert checks.none_above_perfect_foresight(results) == [
        "rolling_persistence beats perfect foresight on 1 of 2 days, first 2023-03-03"
    ]
