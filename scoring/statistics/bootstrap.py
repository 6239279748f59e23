"""Seeded percentile bootstraps: the mean of a count per reply, and the median latency."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from explain_eval.scoring.statistics.intervals import ALPHA, Floats, Interval, Z, case_means, wilson_low

COUNT_RESAMPLES, COUNT_SEED = 4000, 20261010
LATENCY_RESAMPLES, LATENCY_SEED = 2000, 20003

# With fewer values, even their whole range holds the true median less than 95% of the time.
FEWEST_LATENCIES = 6
VALUES_PER_BATCH = 500_000
# Resampling more values than this one by one is slow, and shortcuts give the same distribution.
MOST_RESAMPLED = 10_000


def mean_count(totals: ArrayLike, asked: ArrayLike, cases: ArrayLike = 1) -> Interval:
    """The mean count per reply, from each case's total and graded replies. Cases are resampled whole.

    A bootstrap knows only the values it saw, so it would call all-zero counts certain. The interval
    therefore always leaves room for the share of cases that a sample this size can miss (Wilson's
    bound), were they to count one more than the mean, or nothing.
    """
    means = case_means(totals, asked)
    if not means.size:
        return Interval()
    weights = np.broadcast_to(cases, np.shape(asked))[np.asarray(asked) > 0]
    size, mean = int(weights.sum()), float(np.average(means, weights=weights))
    if size <= MOST_RESAMPLED:
        low, high = _percentile_bounds(means.repeat(weights), np.mean, COUNT_RESAMPLES, COUNT_SEED)
    else:
        values, places = np.unique(means, return_inverse=True)
        chances = np.bincount(places, weights) / size
        draws = np.random.default_rng(COUNT_SEED).multinomial(size, chances, COUNT_RESAMPLES)
        low, high = np.quantile(draws @ values / size, [ALPHA / 2, 1 - ALPHA / 2]).tolist()
    missed = 1 - float(wilson_low(1, size))
    return Interval(mean, min(low, mean * (1 - missed)), max(high, mean + missed))


def median_latency(latencies_ms: ArrayLike) -> Interval:
    """The median latency of the answering requests. Too few of them give no bounds."""
    values = np.asarray(latencies_ms, dtype=np.float64)
    if not values.size:
        return Interval()
    median = float(np.median(values))
    if values.size < FEWEST_LATENCIES:
        return Interval(median)
    if values.size > MOST_RESAMPLED:
        # The rank of a resample's median is binomial, so its percentiles can be read off the sample.
        reach = Z / (2 * values.size**0.5)
        return Interval(median, *np.quantile(values, [0.5 - reach, 0.5 + reach]).tolist())
    return Interval(median, *_percentile_bounds(values, np.median, LATENCY_RESAMPLES, LATENCY_SEED))


def _percentile_bounds(
    values: Floats, statistic: Callable[..., Floats], resamples: int, seed: int
) -> tuple[float, float]:
    if values.min() == values.max():
        return float(values[0]), float(values[0])
    # Sorted, so that the order in which replies arrived cannot move a seeded interval.
    ordered, rng = np.sort(values), np.random.default_rng(seed)
    # SciPy has this too, but importing it would take a seventh of a short run.
    batch = max(1, VALUES_PER_BATCH // values.size)
    shapes = [(min(batch, resamples - start), values.size) for start in range(0, resamples, batch)]
    results = np.concatenate([statistic(rng.choice(ordered, shape), axis=1) for shape in shapes])
    low, high = np.quantile(results, [ALPHA / 2, 1 - ALPHA / 2])
    return float(low), float(high)
