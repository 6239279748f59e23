"""Dynamic programming against two independent methods: HiGHS, and trying every level of a lattice."""

from unittest import mock

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from explain_eval.errors import UserError
from explain_eval.solvers import checks, cycle_limit, dp, highs, rolling_limit
from explain_eval.solvers.battery import STRATEGIES, Battery
from explain_eval.solvers.generated import generate_prices
from explain_eval.solvers.optimal_moves import rolling_moves
from explain_eval.solvers.settlement import Rates, drawn_mwh, rates_at, store_of
from explain_eval.solvers.strategies import backtest
from tests.solvers.price_days import days_of, only, real_prices

CENT = 0.01
PERFECT = "perfect_foresight"

efficiencies = st.sampled_from([1.0, 0.9, 0.01]) | st.floats(0.3, 1)
batteries = st.builds(
    Battery,
    power_mw=st.sampled_from([0.005, 300, 5000]) | st.floats(1, 1000),
    capacity_mwh=st.sampled_from([0.0135, 580, 1e6]) | st.floats(1, 4000),
    charge_efficiency=efficiencies,
    discharge_efficiency=efficiencies,
    loss_factor=st.sampled_from([0.991, 1, 1.07]),
)
cycle_limits = st.sampled_from([0, 1, 2]) | st.floats(0.01, 4)
SHAPES = {
    "mixed": lambda rng, size: rng.normal(40, 80, size).round(2),
    "tied": lambda rng, size: rng.choice([-32.0, 0, 50, 50, 81, 100], size),
    "zero": lambda rng, size: rng.choice([0.0, 0, 0, 0, 0.01], size),
    "flat": lambda rng, size: np.full(size, rng.choice([-20.0, 0, 20])),
    "all negative": lambda rng, size: -rng.uniform(0.01, 1000, size).round(2),
    "spiking": lambda rng, size: np.where(
        rng.random(size) < 0.15, rng.choice([17_500, -1000], size), rng.normal(60, 30, size).round(2)
    ),
}


def awkward_prices(intervals, days=1, shapes=tuple(SHAPES)):
    return st.builds(
        lambda shape, seed: days_of(*SHAPES[shape](np.random.default_rng(seed), (days, intervals))),
        st.sampled_from(shapes),
        st.integers(0, 2**32),
    )


def assert_solvers_agree(prices, battery, strategy=PERFECT, dates=None, same_schedule=False):
    ours, oracle = (backtest(prices, battery, [strategy], solver, dates) for solver in ("dp", "highs"))
    assert checks.feasibility(ours, battery) == checks.feasibility(oracle, battery) == []
    found, expected = ours.schedules[strategy], oracle.schedules[strategy]
    np.testing.assert_allclose(found.revenue, expected.revenue, rtol=0, atol=CENT)
    if same_schedule:
        np.testing.assert_allclose(found.stored_mwh, expected.stored_mwh, rtol=0, atol=1e-5)


def lattice_optimum(per_mwh, battery, step_mwh):
    """Exact when the capacity and both full moves are whole steps, as every vertex is then on the lattice."""
    hours = 24 / per_mwh.shape[1]
    sizes = np.array(
        [battery.capacity_mwh, battery.charge_efficiency * battery.power_mw * hours, battery.power_mw * hours]
    )
    np.testing.assert_allclose(sizes / step_mwh, np.rint(sizes / step_mwh))
    levels, up, down = np.rint(sizes / step_mwh).astype(int)
    value = np.zeros((levels + 1, len(per_mwh)))
    for price in per_mwh.T[::-1] * battery.loss_factor * step_mwh:
        best = value.copy()
        for steps in range(1, up + 1):
            np.maximum(
                best[:-steps], value[steps:] - price * steps / battery.charge_efficiency, out=best[:-steps]
            )
        for steps in range(1, down + 1):
            np.maximum(
                best[steps:], value[:-steps] + price * steps * battery.discharge_efficiency, out=best[steps:]
            )
        value = best
    return value[0]


def assert_matches_lattice(prices, battery, step_mwh):
    results = backtest(prices, battery, [PERFECT])
    assert checks.feasibility(results, battery) == []
    expected = lattice_optimum(prices.per_mwh, battery, step_mwh)
    np.testing.assert_allclose(results.schedules[PERFECT].revenue, expected, rtol=0, atol=1e-4)


@given(awkward_prices(24), batteries)
def test_odd_batteries_and_prices_match_highs(prices, battery):
    assert_solvers_agree(prices, battery)


@settings(max_examples=40)
@given(awkward_prices(24), batteries, cycle_limits)
def test_cycle_limits_match_highs(prices, battery, limit):
    assert_solvers_agree(prices, battery.model_copy(update={"cycle_limit": limit}))


@settings(max_examples=6)
@given(awkward_prices(288, shapes=["mixed", "zero", "spiking"]), batteries)
def test_five_minutes_match_highs(prices, battery):
    assert_solvers_agree(prices, battery)


@settings(max_examples=40)
@given(st.sampled_from([24, 48, 96, 288]).flatmap(awkward_prices), st.integers(1, 400), st.integers(1, 10))
def test_every_interval_length_matches_the_lattice(prices, capacity_mwh, tenths):
    battery = Battery(power_mw=120, capacity_mwh=capacity_mwh, charge_efficiency=tenths / 10)
    assert_matches_lattice(prices, battery, step_mwh=1)


@given(awkward_prices(48, days=4), batteries)
def test_every_strategy_is_feasible_and_none_beats_the_optimum(prices, battery):
    results = backtest(prices, battery)
    assert checks.feasibility(results, battery) == []
    assert checks.none_above_perfect_foresight(results) == []


@pytest.mark.parametrize("limit", [None, 1])
@pytest.mark.parametrize("strategy", STRATEGIES)
def test_both_solvers_give_one_schedule(strategy, limit):
    prices = generate_prices()
    assert_solvers_agree(
        prices, Battery(cycle_limit=limit), strategy, prices.dates[-1:].tolist(), same_schedule=True
    )


@pytest.mark.parametrize(("max_splits", "left_for_highs"), [(0, True), (1000, False)])
def test_a_limit_at_negative_prices_is_proven_by_splitting_or_left_for_highs(
    monkeypatch, max_splits, left_for_highs
):
    prices = days_of(*np.random.default_rng(0).normal(-30, 2, (8, 24)).round(2))
    battery = Battery(cycle_limit=3.3)
    monkeypatch.setattr(cycle_limit, "MAX_SPLITS", max_splits)
    with mock.patch.object(highs, "best_plans", wraps=highs.best_plans) as asked:
        backtest(prices, battery, [PERFECT])
    assert asked.called == left_for_highs
    assert_solvers_agree(prices, battery, same_schedule=True)


def test_a_table_that_is_too_small_grows(monkeypatch):
    prices = only(generate_prices(), slice(-30, None))
    expected = backtest(prices, Battery()).schedule_table()
    monkeypatch.setattr(dp, "USUAL_PIECES", 1)
    assert backtest(prices, Battery()).schedule_table() == expected


def test_highs_out_of_time_is_an_error_and_not_a_guess(monkeypatch):
    monkeypatch.setattr(highs, "TIME_LIMIT_S", 0.01)
    with pytest.raises(UserError, match="proved no optimum"):
        backtest(days_of([-30] * 288), Battery(), [PERFECT], "highs")


def test_real_days_match_highs(shared_data):
    prices = real_prices(shared_data)
    assert_solvers_agree(prices, Battery(), dates=prices.dates[::40].tolist(), same_schedule=True)


def test_every_real_half_hourly_day_matches_the_lattice(shared_data):
    assert_matches_lattice(real_prices(shared_data), Battery(), step_mwh=5)


def test_every_real_five_minute_day_matches_the_lattice(shared_data):
    assert_matches_lattice(real_prices(shared_data, "*_202[45]??_*", 5), Battery(), step_mwh=2.5)


@pytest.mark.slow
def test_every_real_day_matches_highs(shared_data):
    assert_solvers_agree(real_prices(shared_data), Battery(), same_schedule=True)


@pytest.mark.slow
@pytest.mark.parametrize("limit", [1, 3])
def test_real_days_with_a_cycle_limit_match_highs(shared_data, limit):
    prices = real_prices(shared_data)
    assert_solvers_agree(prices, Battery(cycle_limit=limit), dates=prices.dates[-365::3].tolist())


@pytest.mark.slow
def test_real_five_minute_days_match_highs(shared_data):
    # HiGHS can take minutes over a long run of negative prices. The lattice covers those days.
    prices = real_prices(shared_data, "*_202[45]??_*", 5)
    assert_solvers_agree(only(prices, (prices.per_mwh < 0).sum(axis=1) <= 40), Battery())


@pytest.mark.slow
@pytest.mark.parametrize("limit", [None, 1, 3])
def test_real_rolling_persistence_matches_highs(shared_data, limit):
    prices = real_prices(shared_data)
    dates = prices.dates[-1::-250].tolist()
    assert_solvers_agree(prices, Battery(cycle_limit=limit), "rolling_persistence", dates, same_schedule=True)


def assert_each_step_begins_an_optimum(prices, battery, every=1):
    """Tied plans may begin differently, so this tests what each move leaves to be earned."""
    store = store_of(battery, 24 / prices.per_mwh.shape[1])
    forecast, actual = (rates_at(prices.per_mwh[day : day + 1], battery) for day in (0, 1))
    moves = rolling_moves(forecast, actual, store, "dp")

    def optimum(rates, now):
        level, spare = moves[:, :now].sum(axis=1), store.max_daily_draw_mwh - drawn_mwh(moves[:, :now])
        plan = highs.best_plans(rates, level.clip(0, store.capacity_mwh), spare.clip(0), store)
        return rates.revenue(plan).sum()

    assert drawn_mwh(moves)[0] <= store.max_daily_draw_mwh + 1e-6
    for now in range(0, moves.shape[1] - 1, every):
        later = Rates(forecast.cost[:, now + 1 :], forecast.income[:, now + 1 :])
        outlook = Rates(np.c_[actual.cost[:, now], later.cost], np.c_[actual.income[:, now], later.income])
        earned = actual.revenue(moves)[0, now] + optimum(later, now + 1)
        assert earned == pytest.approx(optimum(outlook, now), abs=CENT)


@settings(max_examples=12, derandomize=True, deadline=None)
@given(awkward_prices(24, days=2), batteries, cycle_limits)
def test_each_rolling_step_under_a_limit_begins_an_optimum(prices, battery, limit):
    assert_each_step_begins_an_optimum(prices, battery.model_copy(update={"cycle_limit": limit}), every=3)


def test_rolling_under_a_limit_outgrows_its_tables_and_replaces_its_passes():
    prices, battery = days_of(*np.random.default_rng(1).normal(40, 60, (2, 96))), Battery(cycle_limit=1.5)
    expected = backtest(prices, battery, ["rolling_persistence"]).revenue_table()
    with mock.patch.multiple(rolling_limit, USUAL_PIECES=1, _KEPT_PASSES=5):
        found = backtest(prices, battery, ["rolling_persistence"]).revenue_table()
    assert found["revenue"][0].as_py() == pytest.approx(expected["revenue"][0].as_py(), abs=CENT)
