"""Optimal plans and rolling re-plans, each by the quickest exact method that the chosen solver allows.

The solvers are imported where they are used, as numba and Pyomo each take a good part of a second to load.
"""

import numpy as np

from explain_eval.solvers.battery import Solver
from explain_eval.solvers.settlement import Floats, Rates, Store, drawn_mwh

# The most that breaking ties can cost a day, in the prices' currency.
_RELUCTANCE_PER_DAY = 0.005


def optimal_moves(rates: Rates, store: Store, solver: Solver) -> Floats:
    """The optimum of each day, from an empty store."""
    if _is_plain_dp(store, solver):
        return rolling_moves(rates, rates, store, solver)
    days = len(rates.cost)
    allowance_mwh = np.full(days, store.max_daily_draw_mwh)
    return _plan(_with_reluctance(rates, store), np.zeros(days), allowance_mwh, store, solver)


def rolling_moves(forecast: Rates, actual: Rates, store: Store, solver: Solver) -> Floats:
    """At each interval, plan to midnight on its actual rates and the later forecast, and take one step."""
    days, intervals = actual.cost.shape
    if _is_plain_dp(store, solver):
        from explain_eval.solvers import dp

        # One backward pass over the forecast serves every re-plan.
        return dp.best_moves(forecast, actual, np.zeros(days), store)

    forecast, actual = _with_reluctance(forecast, store), _with_reluctance(actual, store)
    # Neighbouring intervals differ by too little to settle a tie at five minutes, so the present pays more.
    present = _RELUCTANCE_PER_DAY / 10 / store.max_fall_mwh
    actual = Rates(actual.cost + present, actual.income - present)

    def next_move(day: int, earlier: Floats) -> float:
        now = len(earlier)
        outlook = Rates(
            cost=np.append(actual.cost[day, now], forecast.cost[day, now + 1 :])[None],
            income=np.append(actual.income[day, now], forecast.income[day, now + 1 :])[None],
        )
        stored_mwh = np.clip([earlier.sum()], 0.0, store.capacity_mwh)
        allowance_mwh = np.maximum(store.max_daily_draw_mwh - drawn_mwh(earlier[None]), 0.0)
        return float(_plan(outlook, stored_mwh, allowance_mwh, store, solver)[0, 0])

    if solver == "dp":
        from explain_eval.solvers.rolling_limit import limited_rolling_moves

        return limited_rolling_moves(forecast, actual, store, next_move)
    moves = np.zeros((days, intervals))
    for day, now in np.ndindex(days, intervals):
        moves[day, now] = next_move(day, moves[day, :now])
    return moves


def _is_plain_dp(store: Store, solver: Solver) -> bool:
    return solver == "dp" and store.max_daily_draw_mwh == np.inf


def _plan(rates: Rates, start_mwh: Floats, allowance_mwh: Floats, store: Store, solver: Solver) -> Floats:
    if solver == "dp":
        from explain_eval.solvers.cycle_limit import provable_plans

        moves, proven = provable_plans(rates, start_mwh, allowance_mwh, store)
    else:
        moves, proven = np.empty_like(rates.cost), np.zeros(len(start_mwh), dtype=np.bool_)
    if not proven.all():
        from explain_eval.solvers.highs import best_plans

        rest = ~proven
        moves[rest] = best_plans(rates[rest], start_mwh[rest], allowance_mwh[rest], store)
    return moves


def _with_reluctance(rates: Rates, store: Store) -> Rates:
    """The tie rule for methods that plan all intervals at once: moving costs a little, and more if early.

    The charge falls along a curve, as on a straight line two opposite shifts in time would cancel out.
    """
    intervals = rates.cost.shape[1]
    to_go = np.arange(intervals, 0, -1)
    weights = to_go * (to_go + intervals)
    per_mwh = weights * (_RELUCTANCE_PER_DAY / (weights.sum() * store.max_fall_mwh))
    return Rates(rates.cost + per_mwh, rates.income - per_mwh)
