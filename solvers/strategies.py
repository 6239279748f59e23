"""The three strategies, run over days of prices."""

import datetime as dt
from collections.abc import Callable, Iterable

import numpy as np
from numpy.typing import NDArray

from explain_eval.intake.prices.market import Prices
from explain_eval.solvers.battery import STRATEGIES, Battery, Solver, Strategy
from explain_eval.solvers.optimal_moves import optimal_moves, rolling_moves
from explain_eval.solvers.results import Backtest
from explain_eval.solvers.settlement import Floats, Schedules, interval_hours, rates_at, settle, store_of

TRAINING_YEARS = np.arange(np.datetime64("2018-01-01"), np.datetime64("2021-01-01"))
# A few incomplete days do not make the training years missing.
_LEAST_TRAINING_SHARE = 0.9
_DAYS_A_COUNT = 10


def backtest(
    prices: Prices,
    battery: Battery,
    strategies: Iterable[Strategy] = STRATEGIES,
    solver: Solver = "dp",
    dates: Iterable[dt.date] | None = None,
    count: Callable[[int, int], None] = lambda done, total: None,
) -> Backtest:
    """Full schedules for every day, or for those in `dates`.

    Rolling persistence has no forecast for a day whose previous day is missing, and leaves that day out.
    Where it is slow, as under a cycle limit, `count` is told how many of its days are done.
    """
    wanted = np.ones(len(prices.dates), dtype=np.bool_)
    if dates is not None:
        wanted = np.isin(prices.dates, np.array(list(dates), dtype="datetime64[D]"))
    return Backtest({name: _run(name, prices, wanted, battery, solver, count) for name in strategies})


def has_training_years(prices: Prices) -> bool:
    return bool(np.isin(TRAINING_YEARS, prices.dates).mean() >= _LEAST_TRAINING_SHARE)


def training_days(prices: Prices) -> NDArray[np.bool_]:
    """The days that time of day learns from: 2018 to 2020, or failing those the first quarter of the days."""
    if has_training_years(prices):
        return np.isin(prices.dates, TRAINING_YEARS)
    return np.arange(len(prices.dates)) < max(1, len(prices.dates) // 4)


def has_yesterday(prices: Prices) -> NDArray[np.bool_]:
    return np.isin(prices.dates - np.timedelta64(1, "D"), prices.dates)


def _run(
    name: Strategy,
    prices: Prices,
    wanted: NDArray[np.bool_],
    battery: Battery,
    solver: Solver,
    count: Callable[[int, int], None],
) -> Schedules:
    is_rolling = name == "rolling_persistence"
    days = np.flatnonzero(wanted & has_yesterday(prices) if is_rolling else wanted)
    if is_rolling and battery.cycle_limit is not None and len(days) > _DAYS_A_COUNT:
        moves = np.empty_like(prices.per_mwh[days])
        for start in range(0, len(days), _DAYS_A_COUNT):
            some = slice(start, start + _DAYS_A_COUNT)
            moves[some] = _rolling_persistence(prices, days[some], battery, solver)
            count(min(some.stop, len(days)), len(days))
    else:
        moves = _RULES[name](prices, days, battery, solver)
    return settle(prices.dates[days], prices.per_mwh[days], moves, battery)


def _optimum(price_per_mwh: Floats, battery: Battery, solver: Solver) -> Floats:
    store = store_of(battery, interval_hours(price_per_mwh))
    return optimal_moves(rates_at(price_per_mwh, battery), store, solver)


def _perfect_foresight(prices: Prices, days: NDArray[np.intp], battery: Battery, solver: Solver) -> Floats:
    return _optimum(prices.per_mwh[days], battery, solver)


def _time_of_day(prices: Prices, days: NDArray[np.intp], battery: Battery, solver: Solver) -> Floats:
    mean_day = prices.per_mwh[training_days(prices)].mean(axis=0, keepdims=True)
    return np.repeat(_optimum(mean_day, battery, solver), len(days), axis=0)


def _rolling_persistence(prices: Prices, days: NDArray[np.intp], battery: Battery, solver: Solver) -> Floats:
    yesterday, today = rates_at(prices.per_mwh[days - 1], battery), rates_at(prices.per_mwh[days], battery)
    return rolling_moves(yesterday, today, store_of(battery, interval_hours(prices.per_mwh)), solver)


_RULES: dict[Strategy, Callable[[Prices, NDArray[np.intp], Battery, Solver], Floats]] = {
    "perfect_foresight": _perfect_foresight,
    "time_of_day": _time_of_day,
    "rolling_persistence": _rolling_persistence,
}
