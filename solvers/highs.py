"""The mixed-integer model in Pyomo, solved by HiGHS to a zero gap. It handles cycle limits too.

Energy is measured in full-power discharges, so that HiGHS's absolute tolerances suit any size of battery.
"""

import numpy as np
import pyomo.environ as pyo
from pyomo.contrib.solver.solvers.highs import Highs

from solvers.settlement import Floats, Rates, Store

_TOLERANCE = 1e-9
_OPTIONS = {
    "mip_rel_gap": 0.0,
    "mip_abs_gap": 0.0,
    "mip_feasibility_tolerance": _TOLERANCE,
    "primal_feasibility_tolerance": _TOLERANCE,
    "dual_feasibility_tolerance": _TOLERANCE,
}


def best_plans(rates: Rates, start_mwh: Floats, allowance_mwh: Floats, store: Store) -> Floats:
    """Each day's optimal moves from `start_mwh`, drawing at most `allowance_mwh` from the store."""
    unit_mwh = store.max_fall_mwh
    moves = np.empty_like(rates.cost)
    for day in range(len(moves)):
        model = _model(
            cost=(rates.cost[day] * unit_mwh).tolist(),
            income=(rates.income[day] * unit_mwh).tolist(),
            start=start_mwh[day] / unit_mwh,
            allowance=allowance_mwh[day] / unit_mwh,
            capacity=store.capacity_mwh / unit_mwh,
            max_rise=store.max_rise_mwh / unit_mwh,
        )
        # Pyomo raises unless HiGHS proves the optimum.
        Highs().solve(model, solver_options=_OPTIONS)
        moves[day] = [model.rise[t].value - model.fall[t].value for t in model.intervals]
    # What is only the solver's tolerance must not show up as a trade.
    return np.where(np.abs(moves) > 10 * _TOLERANCE, moves * unit_mwh, 0.0)


def _model(
    cost: list[float], income: list[float], start: float, allowance: float, capacity: float, max_rise: float
) -> pyo.ConcreteModel:
    model = pyo.ConcreteModel()
    model.intervals = intervals = pyo.RangeSet(0, len(cost) - 1)
    model.rise = rise = pyo.Var(intervals, bounds=(0, max_rise))
    model.fall = fall = pyo.Var(intervals, bounds=(0, 1))
    model.stored = stored = pyo.Var(intervals, bounds=(0, capacity))
    model.charging = charging = pyo.Var(intervals, domain=pyo.Binary)

    model.energy_balance = pyo.Constraint(
        intervals, rule=lambda _, t: stored[t] == (stored[t - 1] if t else start) + rise[t] - fall[t]
    )
    model.rise_only_when_charging = pyo.Constraint(
        intervals, rule=lambda _, t: rise[t] <= max_rise * charging[t]
    )
    model.fall_only_when_not = pyo.Constraint(intervals, rule=lambda _, t: fall[t] <= 1 - charging[t])
    if np.isfinite(allowance):
        model.cycle_limit = pyo.Constraint(expr=sum(fall[t] for t in intervals) <= allowance)
    model.revenue = pyo.Objective(
        expr=sum(income[t] * fall[t] - cost[t] * rise[t] for t in intervals), sense=pyo.maximize
    )
    return model
