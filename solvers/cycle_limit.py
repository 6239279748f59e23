"""A shortcut for cycle limits: dynamic programming with a toll on each MWh drawn from the store.

No plan within the limit can earn more than the best tolled revenue plus the toll on the whole allowance
(Lagrangian duality). The search ends at a toll where two plans are both best, one over the limit and one
under it. The blend of the two that just meets the limit reaches that bound, which proves it optimal,
unless they move opposite ways in some interval. Those few days are left for HiGHS.
"""

import numpy as np
from numpy.typing import NDArray

from solvers import dp
from solvers.settlement import Floats, Rates, Store, drawn_mwh

# Real days take about six. A day that is still open after these is left for HiGHS.
_MAX_ROUNDS = 60


def provable_plans(
    rates: Rates, start_mwh: Floats, allowance_mwh: Floats, store: Store
) -> tuple[Floats, NDArray[np.bool_]]:
    """Each day's moves, drawing at most `allowance_mwh`, and whether they are proven optimal."""
    noise_mwh = dp.TIE * store.capacity_mwh * rates.cost.shape[1]
    moves = dp.best_moves(rates, rates, start_mwh, store)
    proven = np.ones(len(moves), dtype=np.bool_)
    binding = drawn_mwh(moves) > allowance_mwh + noise_mwh
    if binding.any():
        moves[binding], proven[binding] = _blend_at_best_toll(
            rates[binding], start_mwh[binding], allowance_mwh[binding], store, moves[binding], noise_mwh
        )
    return moves, proven


def _blend_at_best_toll(
    rates: Rates, start_mwh: Floats, allowance_mwh: Floats, store: Store, over: Floats, noise_mwh: float
) -> tuple[Floats, NDArray[np.bool_]]:
    under = np.zeros_like(over)
    noise = noise_mwh * np.abs(rates.cost).max(axis=1)
    searching = np.arange(len(over))
    for _ in range(_MAX_ROUNDS):
        untolled, high, low = rates[searching], over[searching], under[searching]
        # The toll at which the two plans earn the same. If no third beats them there, the search is over.
        toll = (_earned(untolled, high) - _earned(untolled, low)) / (drawn_mwh(high) - drawn_mwh(low))
        tolled = Rates(untolled.cost, untolled.income - toll[:, None])
        third = dp.best_moves(tolled, tolled, start_mwh[searching], store)
        better = _earned(tolled, third) > _earned(tolled, low) + noise[searching]
        searching, third = searching[better], third[better]
        if not searching.size:
            break
        exceeds = drawn_mwh(third) > allowance_mwh[searching] + noise_mwh
        over[searching[exceeds]] = third[exceeds]
        under[searching[~exceeds]] = third[~exceeds]

    spare_mwh = allowance_mwh - drawn_mwh(under)
    share = np.where(spare_mwh > noise_mwh, spare_mwh / (drawn_mwh(over) - drawn_mwh(under)), 0.0)
    proven = (share == 0) | (over * under >= 0).all(axis=1)
    proven[searching] = False
    return under + share[:, None] * (over - under), proven


def _earned(rates: Rates, moves_mwh: Floats) -> Floats:
    return np.sum(rates.revenue(moves_mwh), axis=1)
