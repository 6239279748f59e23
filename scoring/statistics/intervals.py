"""95% intervals for a share: Wilson's, and its extension to cases that were asked more than once."""

from dataclasses import dataclass
from statistics import NormalDist

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]

ALPHA = 0.05
Z = NormalDist().inv_cdf(1 - ALPHA / 2)


@dataclass(frozen=True)
class Interval:
    """An estimate and its 95% bounds. Each is None where the data cannot give it."""

    estimate: float | None = None
    low: float | None = None
    high: float | None = None


def wilson_low(observed: ArrayLike, trials: ArrayLike) -> Floats:
    """Wilson's lower bound. SciPy's takes whole counts, one at a time; clustering needs fractions."""
    seen, pull = np.asarray(observed, dtype=np.float64), Z**2 / np.asarray(trials, dtype=np.float64)
    # The product of the two roots over the upper one: exactly 0 when nothing passed.
    low: Floats = seen**2 / (seen + pull / 2 + np.sqrt(pull * seen * (1 - seen) + pull**2 / 4))
    return low


def share(passed: int, asked: int) -> Interval:
    """A share of independent trials, with Wilson's interval."""
    if not 0 <= passed <= asked:
        raise ValueError(f"{passed} of {asked} is not a share")
    if not asked:
        return Interval()
    low, failing_low = wilson_low([passed / asked, (asked - passed) / asked], asked)
    return Interval(passed / asked, float(low), float(1 - failing_low))


def case_means(totals: ArrayLike, asked: ArrayLike) -> Floats:
    """Each case's mean over its repeats, leaving out cases with no graded reply."""
    sums, repeats = np.asarray(totals, dtype=np.float64), np.asarray(asked, dtype=np.float64)
    graded = repeats > 0
    means: Floats = sums[graded] / repeats[graded]
    return means


def rate(passed: ArrayLike, asked: ArrayLike) -> Interval:
    """The pass rate, from each case's passes and graded replies. Every case weighs the same."""
    shares = case_means(passed, asked)
    if not shares.size:
        return Interval()
    if shares.min() < 0 or shares.max() > 1:
        raise ValueError("a case's passes must lie between 0 and its graded replies")
    low, high = clustered_bounds(shares)
    return Interval(float(shares.mean()), float(low), float(high))


def clustered_bounds(shares: Floats) -> tuple[Floats, Floats]:
    """Score bounds for the mean of the cases' pass shares, which lie along the last axis."""
    return _clustered_low(shares), 1 - _clustered_low(1 - shares)


def _clustered_low(shares: Floats) -> Floats:
    """The lowest rate that a score test accepts if the sample missed some cases that always fail.

    Mixing in such cases until the mean is m gives a variance of m * (top - m), where top is
    E[x^2] / E[x]. That is a binomial's variance on the scale 0 to top, so Wilson's bound applies on
    that scale. When no case's verdict flips, top is 1 and this is Wilson's bound over the cases.
    """
    total, squares = shares.sum(axis=-1), (shares**2).sum(axis=-1)
    cases = shares.shape[-1]
    top = np.divide(squares, total, out=np.ones_like(total), where=total > 0)
    low: Floats = top * wilson_low(np.minimum(total / cases / top, 1), cases)
    return low
