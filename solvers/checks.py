"""Checks on prices and schedules. Each returns its problems, a line each; an empty list is a pass.

The schedule checks restate the physics in MW, apart from the settlement, so that they can catch it out.
"""

import numpy as np
from numpy.typing import NDArray

from explain_eval.intake.prices.market import Prices
from explain_eval.solvers.battery import Battery
from explain_eval.solvers.results import Backtest

# As a share of the battery's size; HiGHS works to a hundredth of this.
_SLACK = 1e-7
_CENT = 0.01


def price_coverage(prices: Prices) -> list[str]:
    """Each day has a price for every interval, appears once, and most days were complete."""
    days, intervals = prices.per_mwh.shape
    problems = []
    if not days or len(prices.left_out) > days:
        first = "".join(f"; {day.date}: {day.reason}" for day in prices.left_out[:3])
        problems.append(f"only {days} of {days + len(prices.left_out)} days are complete{first}")
    if intervals * prices.interval_minutes != 1440:
        problems.append(f"{intervals} intervals of {prices.interval_minutes} minutes do not make a day")
    problems += _on_days("a price is not a number", prices.dates, ~np.isfinite(prices.per_mwh).all(axis=1))
    problems += _on_days("repeated or out of order", prices.dates[1:], prices.dates[1:] <= prices.dates[:-1])
    return problems


def feasibility(backtest: Backtest, battery: Battery) -> list[str]:
    """Every schedule keeps to the battery's limits, and its stored energy follows from its trades."""
    slack_mw, slack_mwh = _SLACK * battery.power_mw, _SLACK * battery.capacity_mwh + 1e-8
    problems = []
    for name, days in backtest.schedules.items():
        charge, discharge, stored = days.charge_mw, days.discharge_mw, days.stored_mwh
        inflow_mwh = (battery.charge_efficiency * charge - discharge) * days.interval_hours
        # Stated as what must hold, so that a NaN fails.
        holds = {
            "power is negative": np.minimum(charge, discharge) >= 0,
            "power is over the rating": np.maximum(charge, discharge) <= battery.power_mw + slack_mw,
            "charges and discharges at once": (charge == 0) | (discharge == 0),
            "the store is below empty": stored >= -slack_mwh,
            "the store is over capacity": stored <= battery.capacity_mwh + slack_mwh,
            "energy does not balance": np.abs(np.diff(stored, axis=1, prepend=0) - inflow_mwh) <= slack_mwh,
        }
        if battery.cycle_limit is not None:
            drawn_mwh = discharge.sum(axis=1, keepdims=True) * days.interval_hours
            holds["over the cycle limit"] = (
                drawn_mwh <= battery.cycle_limit * battery.capacity_mwh + slack_mwh
            )
        for problem, held in holds.items():
            problems += _on_days(f"{name}: {problem}", days.dates, ~held.all(axis=1))
    return problems


def none_above_perfect_foresight(backtest: Backtest) -> list[str]:
    """No strategy earns a cent more than the optimum."""
    perfect = backtest.schedules["perfect_foresight"]
    problems = []
    for name, days in backtest.schedules.items():
        ceiling = perfect.revenue[np.searchsorted(perfect.dates, days.dates)]
        problems += _on_days(f"{name} beats perfect foresight", days.dates, days.revenue > ceiling + _CENT)
    return problems


def _on_days(
    problem: str, dates: NDArray[np.datetime64], affected: NDArray[np.bool_] | np.bool_
) -> list[str]:
    found = dates[affected]
    return [f"{problem} on {len(found)} of {len(dates)} days, first {found[0]}"] if len(found) else []
