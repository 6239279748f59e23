"""95% intervals for a share: Wilson's, and its extension to cases that were asked more than once."""

from collections.abc import Mapping
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
# (A case's total, its graded replies) -> how many cases had those. It stays small however long the run.
Histogram = Mapping[tuple[int, int], int]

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


def rate(passed: ArrayLike, asked: ArrayLike, cases: ArrayLike = 1) -> Interval:
    """The pass rate, from each case's passes and graded replies. Every case weighs the same.

    `cases` says how many cases each entry stands for.
    """
    shares = case_means(passed, asked)
    if not shares.size:
        return Interval()
    if shares.min() < 0 or shares.max() > 1:
        raise ValueError("a case's passes must lie between 0 and its graded replies")
    weights = np.broadcast_to(cases, np.shape(asked))[np.asarray(asked) > 0]
    low, high = clustered_bounds(shares, weights)
    return Interval(float(np.average(shares, weights=weights)), float(low), float(high))


def columns_of(histogram: Histogram) -> tuple[list[int], list[int], list[int]]:
    """Totals, graded replies and cases, in a fixed order so that sums come out the same every time."""
    keys = sorted(histogram)
    return [key[0] for key in keys], [key[1] for key in keys], [histogram[key] for key in keys]


def clustered_bounds(shares: Floats, weights: ArrayLike = 1) -> tuple[Floats, Floats]:
    """Score bounds for the mean of the cases' pass shares, which lie along the last axis."""
    each = np.broadcast_to(weights, shares.shape)
    return _clustered_low(shares, each), 1 - _clustered_low(1 - shares, each)


def _clustered_low(shares: Floats, weights: Floats) -> Floats:
    """The lowest rate that a score test accepts if the sample missed some cases that always fail.

    Mixing in such cases until the mean is m gives a variance of m * (top - m), where top is
    E[x^2] / E[x]. That is a binomial's variance on the scale 0 to top, so Wilson's bound applies on
    that scale. When no case's verdict flips, top is 1 and this is Wilson's bound over the cases.
    """
    total, squares = (weights * shares).sum(axis=-1), (weights * shares**2).sum(axis=-1)
    cases = weights.sum(axis=-1)
    top = np.divide(squares, total, out=np.ones_like(total), where=total > 0)
    low: Floats = top * wilson_low(np.minimum(total / cases / top, 1), cases)
    return low
