import numpy as np
import pytest

from explain_eval.solvers.battery import STRATEGIES, Battery
from explain_eval.solvers.generated import generate_prices
from explain_eval.solvers.results import Backtest
from explain_eval.solvers.strategies import backtest, training_days
from tests.solvers.price_days import between, days_of, only

SMALL = Battery(power_mw=10, capacity_mwh=10, charge_efficiency=1, discharge_efficiency=0.8, loss_factor=1)
GENERATED = generate_prices()


def run(prices, strategy, battery=SMALL, solver="dp"):
    return backtest(prices, battery, [strategy], solver).schedules[strategy]


def hourly(usual, **special):
    return [special.get(f"h{hour}", usual) for hour in range(24)]


def test_the_settlement_by_hand():
    day = run(days_of([20] + [95] * 46 + [100]), "perfect_foresight", Battery(capacity_mwh=135))
    assert (day.charge_mw[0, 0], day.stored_mwh[0, 0]) == pytest.approx((300, 135))
    assert (day.discharge_mw[0, -1], day.stored_mwh[0, -1]) == pytest.approx((270, 0))
    assert day.revenue[0] == pytest.approx(100 * 0.991 * 0.9 * 135 - 20 * 0.991 * 150)


@pytest.mark.parametrize("solver", ["dp", "highs"])
@pytest.mark.parametrize("limit", [None, 0.5])
def test_a_tie_puts_moves_off_for_as_long_as_it_can(solver, limit):
    battery = SMALL.model_copy(update={"cycle_limit": limit})
    day = run(days_of([10] * 12 + [100] * 12), "perfect_foresight", battery, solver)
    assert np.flatnonzero(day.charge_mw).tolist() == [11]
    assert np.flatnonzero(day.discharge_mw).tolist() == [23]


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_rounding_error_in_tied_prices_changes_no_schedule(strategy):
    rng = np.random.default_rng(0)
    tied = rng.choice([-32.0, -10, 0, 81, 100], (200, 48))
    nudged = tied * (1 + rng.integers(-4, 5, tied.shape) * 2.0**-52)
    exact, noisy = (run(days_of(*days), strategy, Battery()) for days in (tied, nudged))
    np.testing.assert_allclose(noisy.stored_mwh, exact.stored_mwh, atol=1e-6)
    np.testing.assert_array_equal(noisy.charge_mw > 0, exact.charge_mw > 0)
    np.testing.assert_array_equal(noisy.discharge_mw > 0, exact.discharge_mw > 0)


def test_rolling_persistence_acts_on_the_present_price_and_yesterdays_later_ones():
    yesterday, today = hourly(50, h3=10, h18=200), hourly(50, h3=20, h9=900, h18=5)
    day = run(days_of(yesterday, today), "rolling_persistence")
    # It sells into the surprise at 09:00, refills for a peak that does not come, and sells that last.
    assert np.flatnonzero(day.charge_mw).tolist() == [3, 17]
    assert np.flatnonzero(day.discharge_mw).tolist() == [9, 23]


def test_rolling_persistence_cannot_see_later_prices():
    yesterday, today = GENERATED.per_mwh[-2:]
    changed = np.concatenate([today[:30], today[30:] * -40])
    first, second = (
        run(days_of(yesterday, day), "rolling_persistence", Battery()) for day in (today, changed)
    )
    np.testing.assert_array_equal(first.stored_mwh[:, :30], second.stored_mwh[:, :30])
    assert first.revenue != second.revenue


def test_rolling_persistence_leaves_out_days_with_no_yesterday():
    prices = only(GENERATED, [0, 1, 3, 4])
    assert run(prices, "rolling_persistence").dates.tolist() == prices.dates[[1, 3]].tolist()


@pytest.mark.parametrize("solver", ["dp", "highs"])
@pytest.mark.parametrize("limit", [None, 1])
def test_a_single_day_is_enough(solver, limit):
    results = backtest(only(GENERATED, [0]), Battery(cycle_limit=limit), solver=solver)
    assert results.revenue_table()["strategy"].to_pylist() == ["perfect_foresight", "time_of_day"]
    assert Backtest.from_table(results.schedule_table()).schedule_table() == results.schedule_table()


def test_time_of_day_trains_on_2018_to_2020_even_with_a_few_days_missing():
    prices = only(GENERATED, np.arange(len(GENERATED.dates)) % 50 > 0)
    np.testing.assert_array_equal(training_days(prices), prices.dates < np.datetime64("2021-01-01"))


def test_without_those_years_time_of_day_trains_on_the_first_quarter():
    assert (
        training_days(between(GENERATED, "2020-12-01", "2021-01-09")).tolist() == [True] * 10 + [False] * 30
    )
    trained, later = hourly(50, h3=10, h23=200), hourly(50, h3=100, h23=25)
    days = run(days_of(trained, later, later, later), "time_of_day")
    assert days.revenue.tolist() == pytest.approx([1500, -800, -800, -800])


def test_tables_hold_every_schedule_and_read_back():
    results = backtest(only(GENERATED, slice(5)), Battery())
    revenues, schedules = results.revenue_table(), results.schedule_table()
    assert revenues["date"].to_pylist() == sorted(revenues["date"].to_pylist())
    assert (len(revenues), len(schedules)) == (14, 14 * 48)
    assert schedules["start_minute"].to_pylist()[:48] == list(range(0, 1440, 30))
    assert Backtest.from_table(schedules).revenue_table() == revenues
