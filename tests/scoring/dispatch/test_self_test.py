"""The self-test must pass on whatever the solver makes, or it would block a run."""

import dataclasses
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from explain_eval.intake.prices.files import price_files, read_prices
from explain_eval.intake.prices.format import PriceFormat
from explain_eval.scoring.dispatch.suite import SUITE
from explain_eval.scoring.self_test import self_test
from explain_eval.solvers.battery import Battery
from explain_eval.solvers.cases import pick_cases
from explain_eval.solvers.generated import generate_prices
from explain_eval.solvers.snapshots import build_snapshots
from explain_eval.solvers.strategies import backtest
from tests.scoring.dispatch.days import DAY, IDLE_DAY, LOSING_DAY, SPIKE_DAY, with_result

BATTERIES = {
    "tiny": Battery(power_mw=0.005, capacity_mwh=0.0135),
    "small": Battery(power_mw=1, capacity_mwh=2, fixed_om_per_kw_year=0),
    "lossless": Battery(charge_efficiency=1, discharge_efficiency=1, loss_factor=1),
    "mostly idle": Battery(charge_efficiency=0.5, discharge_efficiency=0.5),
    "huge": Battery(power_mw=5000, capacity_mwh=100_000),
}


def snapshots_of(prices, count, battery=None):
    battery = battery or Battery()
    results = backtest(prices, battery)
    solved = build_snapshots(pick_cases(prices, results, count, 1), prices, results, battery)
    return {each.case.case_id: each.snapshot for each in solved}


def failures(snapshots):
    return [trial for trial in self_test(SUITE, snapshots) if not trial.ok]


def real_prices(shared_data):
    return read_prices(price_files([shared_data / "prices"]), PriceFormat())


def test_the_reference_set(shared_data):
    trials = self_test(SUITE, snapshots_of(real_prices(shared_data), None))
    assert all(trial.ok for trial in trials)
    applied = Counter(trial.name for trial in trials)
    assert applied["24_hour"] == applied["12_hour"] == applied["revenue_removed"] == 24
    assert applied["loss_told_as_earnings"] == 2
    assert set(applied) >= {fault.name for fault in SUITE.faults}


def test_made_up_days():
    assert failures({"day": DAY, "losing": LOSING_DAY, "spike": SPIKE_DAY, "idle": IDLE_DAY}) == []


@given(
    revenue=st.integers(-(10**7), 10**7) | st.sampled_from([0, 1, -1, 6658, 3329, 23784, 11169, 84776]),
    income=st.sampled_from([0, 6658, 84776, -900]),
    currency=st.sampled_from(["AUD", "EUR", "GBP", "XYZ"]),
)
def test_any_result_in_any_currency(revenue, income, currency):
    assert failures({"day": {**with_result(revenue, income), "currency": currency}}) == []


def test_generated_days():
    assert failures(snapshots_of(generate_prices(), 100)) == []


@pytest.mark.slow
def test_thousands_of_real_days(shared_data):
    assert failures(snapshots_of(real_prices(shared_data), 1200)) == []


@pytest.mark.slow
@pytest.mark.parametrize("battery", BATTERIES)
def test_other_batteries(battery):
    assert failures(snapshots_of(generate_prices(), 300, BATTERIES[battery])) == []


@pytest.mark.slow
@pytest.mark.parametrize("minutes", [5, 60])
def test_other_intervals(minutes):
    assert failures(snapshots_of(at_interval(generate_prices(), minutes), 150)) == []


def at_interval(prices, minutes):
    half_hours = prices.per_mwh[:200]
    values = half_hours[:, ::2] if minutes == 60 else half_hours.repeat(6, axis=1) + [0, 7, -5, 9, -8, 3] * 48
    return dataclasses.replace(
        prices, dates=prices.dates[:200], interval_minutes=minutes, per_mwh=values, currency="EUR"
    )
