"""The mixed-integer model in Pyomo, solved by HiGHS to a zero gap. It handles cycle limits too.

Energy is measured in full-power discharges, so that HiGHS's absolute tolerances suit any size of battery.
"""

import numpy as np
import pyomo.environ as pyo
from pyomo.contrib.solver.common.results import TerminationCondition
from pyomo.contrib.solver.solvers.highs import Highs

from explain_eval.errors import UserError
from explain_eval.solvers.settlement import Floats, Rates, Store

TIME_LIMIT_S = 300
_TOLERANCE = 1e-9
_OPTIONS = {
    "mip_rel_gap": 0.0,
    "mip_abs_gap": 0.0,
    "mip_feasibility_tolerance": _TOLERANCE,
    "primal_feasibility_tolerance": _TOLERANCE,
    "dual_feasibility_tolerance": _TOLERANCE,
    # HiGHS's own perturbation is larger than the tie rule's, and it can then fail to tell tied plans apart.
    "dual_simplex_cost_perturbation_multiplier": 0.0,
    # Presolve would remove the counters that `_never_both` adds.
    "presolve": "off",
    # On a model this small, these take most of the time and save none.
    "mip_heuristic_run_feasibility_jump": False,
    "mip_heuristic_run_rens": False,
    "mip_heuristic_run_rins": False,
    "mip_heuristic_run_root_reduced_cost": False,
}


def best_plans(rates: Rates, start_mwh: Floats, allowance_mwh: Floats, store: Store) -> Floats:
    """Each day's optimal moves from `start_mwh`, drawing at most `allowance_mwh` from the store."""
    unit_mwh = store.max_fall_mwh
    max_rise = store.max_rise_mwh / unit_mwh
    moves = np.empty_like(rates.cost)
    for day, (cost, income) in enumerate(zip(rates.cost * unit_mwh, rates.income * unit_mwh, strict=True)):
        model = _store(len(cost), start_mwh[day] / unit_mwh, store.capacity_mwh / unit_mwh, max_rise)
        _never_both(model, np.flatnonzero(income > cost).tolist(), max_rise)
        _limit_cycles(model, allowance_mwh[day] / unit_mwh)
        _maximise_revenue(model, cost.tolist(), income.tolist())
        moves[day] = [model.rise[t].value - model.fall[t].value for t in model.intervals]
    # What is only the solver's tolerance must not show up as a trade.
    return np.where(np.abs(moves) > 10 * _TOLERANCE, moves * unit_mwh, 0.0)


def _store(intervals: int, start: float, capacity: float, max_rise: float) -> pyo.ConcreteModel:
    model = pyo.ConcreteModel()
    model.intervals = pyo.RangeSet(0, intervals - 1)
    model.rise = rise = pyo.Var(model.intervals, bounds=(0, max_rise))
    model.fall = fall = pyo.Var(model.intervals, bounds=(0, 1))
    model.stored = stored = pyo.Var(model.intervals, bounds=(0, capacity))
    model.energy_balance = pyo.Constraint(
        model.intervals, rule=lambda _, t: stored[t] == (stored[t - 1] if t else start) + rise[t] - fall[t]
    )
    return model


def _never_both(model: pyo.ConcreteModel, tempting: list[int], max_rise: float) -> None:
    """Forbid charging while discharging in the intervals where it would pay: those with negative prices.

    In a run of similar prices, how many intervals charge matters far more than which. The running counts
    give HiGHS that to branch on, which makes five-minute days many times quicker.
    """
    model.charging = charging = pyo.Var(tempting, domain=pyo.Binary)
    model.charges_so_far = count = pyo.Var(tempting, domain=pyo.NonNegativeIntegers)
    model.never_both = pyo.ConstraintList()
    earlier = 0
    for t in tempting:
        model.never_both.add(model.rise[t] <= max_rise * charging[t])
        model.never_both.add(model.fall[t] <= 1 - charging[t])
        model.never_both.add(count[t] == earlier + charging[t])
        earlier = count[t]


def _limit_cycles(model: pyo.ConcreteModel, allowance: float) -> None:
    if np.isfinite(allowance):
        model.cycle_limit = pyo.Constraint(expr=sum(model.fall.values()) <= allowance)


def _maximise_revenue(model: pyo.ConcreteModel, cost: list[float], income: list[float]) -> None:
    revenue = sum(income[t] * model.fall[t] - cost[t] * model.rise[t] for t in model.intervals)
    model.revenue = pyo.Objective(expr=revenue, sense=pyo.maximize)
    results = Highs().solve(
        model,
        solver_options=_OPTIONS,
        time_limit=TIME_LIMIT_S,
        load_solutions=False,
        raise_exception_on_nonoptimal_result=False,
    )
    if results.termination_condition != TerminationCondition.convergenceCriteriaSatisfied:
        raise UserError(
            f"HiGHS proved no optimum for a day ({results.termination_condition.name}; it is given "
            f"{TIME_LIMIT_S} s). Use longer intervals, or solver dp with no cycle limit."
        )
    results.solution_loader.load_vars()
