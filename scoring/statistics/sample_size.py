"""How many cases the exact McNemar test needs to show a given difference."""

from bisect import bisect_left

import numpy as np

from explain_eval.errors import UserError
from explain_eval.scoring.statistics.intervals import ALPHA

USUAL_POWER = 0.8
MOST_CASES = 1_000_000


def independent_disagreement(rate_a: float, rate_b: float) -> float:
    """The share of cases with different verdicts, if two models fail on unrelated cases."""
    return rate_a * (1 - rate_b) + rate_b * (1 - rate_a)


def power(cases: int, difference: float, disagreement: float) -> float:
    """The chance that the test puts the better run ahead, with each case asked once."""
    from scipy.stats import binom

    if not 0 < difference <= disagreement <= 1:
        raise ValueError("the difference must be positive and at most the disagreement, a share")
    fewest, most = binom.interval(1 - 1e-9, cases, disagreement)
    split = np.arange(fewest, most + 1)
    most_upsets = binom.ppf(ALPHA / 2, split, 0.5) - 1
    shown = binom.cdf(most_upsets, split, (1 - difference / disagreement) / 2)
    return float(binom.pmf(split, cases, disagreement) @ shown)


def cases_needed(difference: float, disagreement: float, wanted_power: float = USUAL_POWER) -> int:
    """The fewest cases that show `difference` with the wanted chance."""
    cases = bisect_left(range(MOST_CASES + 1), wanted_power, key=lambda n: power(n, difference, disagreement))
    if cases > MOST_CASES:
        raise UserError(
            f"A difference of {difference:g} needs over {MOST_CASES:,} cases; plan for a larger one."
        )
    return cases
