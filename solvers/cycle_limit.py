"""A shortcut for cycle limits: dynamic programming with a toll on each MWh drawn from the store.

No plan within the limit can earn more than the best tolled revenue plus the toll on the whole allowance
(Lagrangian duality). The search for the tightest such bound ends at a toll where two plans are both best,
one over the limit and one under it. The blend of the two that just meets the limit reaches the bound, which
proves it optimal, unless they move opposite ways in some interval. Then the problem is split in two, with
one way barred in each half (branch and bound). A day that takes too many splits is left for HiGHS.
"""

import numpy as np
from numpy.typing import NDArray

from explain_eval.solvers import dp
from explain_eval.solvers.settlement import Floats, Rates, Store, day_totals, drawn_mwh

MAX_SPLITS = 2000


def provable_plans(
    rates: Rates, start_mwh: Floats, allowance_mwh: Floats, store: Store
) -> tuple[Floats, NDArray[np.bool_]]:
    """Each day's moves, drawing at most `allowance_mwh`, and whether they are proven optimal."""
    days = len(start_mwh)
    best, best_earned = np.zeros_like(rates.cost), np.full(days, -np.inf)
    noise = _noise(rates, store)
    # No MWh, and no room for one, is ever worth this much.
    prohibitive = 2 * np.abs(rates.cost).max(axis=1, keepdims=True)
    splits = np.zeros(days, dtype=np.intp)
    # The open problems of all days are solved together. `day` says whose each one is.
    day = np.arange(days)
    while day.size:
        over, under, share = _blend(rates, start_mwh[day], allowance_mwh[day], store)
        moves = under + share[:, None] * (over - under)
        earned = _earned(rates, moves)
        for problem in np.flatnonzero(earned > best_earned[day]):
            if earned[problem] > best_earned[day[problem]]:
                best[day[problem]], best_earned[day[problem]] = moves[problem], earned[problem]

        bound = share * _earned(rates, over) + (1 - share) * _earned(rates, under)
        promising = bound > best_earned[day] + noise[day]
        splits += np.bincount(day[promising], minlength=days)
        promising &= splits[day] <= MAX_SPLITS
        rates = _split(
            rates[promising], (over * under)[promising].argmin(axis=1), prohibitive[day[promising]]
        )
        day = np.tile(day[promising], 2)
    return best, splits <= MAX_SPLITS


def _blend(
    rates: Rates, start_mwh: Floats, allowance_mwh: Floats, store: Store
) -> tuple[Floats, Floats, Floats]:
    """The best plans over and under the allowance at the final toll, and the share of the first that fits."""
    noise, noise_mwh = _noise(rates, store), dp.TIE * store.capacity_mwh
    over = dp.best_moves(rates, rates, start_mwh, store)
    binding = drawn_mwh(over) > allowance_mwh + noise_mwh
    under = np.where(binding[:, None], 0.0, over)
    searching = np.flatnonzero(binding)
    while searching.size:
        untolled, high, low = rates[searching], over[searching], under[searching]
        # The toll at which the two plans earn the same. If no third beats them there, the search is over.
        toll = (_earned(untolled, high) - _earned(untolled, low)) / (drawn_mwh(high) - drawn_mwh(low))
        tolled = Rates(untolled.cost, untolled.income - toll[:, None])
        third = dp.best_moves(tolled, tolled, start_mwh[searching], store)
        better = _earned(tolled, third) > _earned(tolled, low) + noise[searching]
        searching, third = searching[better], third[better]
        exceeds = drawn_mwh(third) > allowance_mwh[searching] + noise_mwh
        over[searching[exceeds]] = third[exceeds]
        under[searching[~exceeds]] = third[~exceeds]

    spare_mwh, span_mwh = allowance_mwh - drawn_mwh(under), drawn_mwh(over) - drawn_mwh(under)
    share = np.divide(spare_mwh, span_mwh, out=np.zeros(len(over)), where=binding & (spare_mwh > noise_mwh))
    return over, under, share


def _split(rates: Rates, interval: NDArray[np.intp], prohibitive: Floats) -> Rates:
    """Each problem with charging barred in its `interval`, then each with discharging barred there."""
    barred = np.arange(rates.cost.shape[1]) == interval[:, None]
    return Rates(
        cost=np.concatenate([np.where(barred, prohibitive, rates.cost), rates.cost]),
        income=np.concatenate([rates.income, np.where(barred, -prohibitive, rates.income)]),
    )


def _earned(rates: Rates, moves_mwh: Floats) -> Floats:
    return day_totals(rates.revenue(moves_mwh))


def _noise(rates: Rates, store: Store) -> Floats:
    """How much of each day's revenue may be rounding error."""
    noise: Floats = dp.TIE * store.capacity_mwh * np.abs(rates.cost).max(axis=1)
    return noise
