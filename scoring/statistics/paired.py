"""Two runs side by side: their difference, its interval, the exact test, and Holm's adjustment."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import astuple, dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from explain_eval.scoring.statistics.exact import Distribution, drawn, upper_tail
from explain_eval.scoring.statistics.intervals import (
    ALPHA,
    Floats,
    Histogram,
    clustered_bounds,
    columns_of,
    rate,
)

# Case id -> (replies that passed, replies graded).
Counts = Mapping[str, tuple[int, int]]
# (A's passes, A's replies, B's passes, B's replies) -> how many shared cases had those.
Joint = Mapping[tuple[int, ...], int]
Side = Literal["a", "b"]

# Differences are whole steps of 1/repeats. Where uneven repeats would need more steps than this, they
# are rounded to it: the test stays exact, since rounding treats both signs alike.
MOST_STEPS = 120


@dataclass(frozen=True)
class Difference:
    """Run A against run B, on the cases graded in both.

    `only_a` counts the cases where A passed a larger share of its repeats than B, and `only_b` the
    reverse. `neither` counts cases that never passed, and `both` the other ties. `difference` is A
    minus B. `disagreement` is the chance that one reply from each run gets different verdicts.
    When not `paired`, the difference is over all the cases of each, and those counts are left at 0.
    """

    cases: int = 0
    both: int = 0
    only_a: int = 0
    only_b: int = 0
    neither: int = 0
    difference: float | None = None
    low: float | None = None
    high: float | None = None
    p_value: float = 1.0
    disagreement: float | None = None
    paired: bool = True

    @property
    def ahead(self) -> Side | None:
        return leader(self.difference, self.p_value)


def leader(difference: float | None, p_value: float) -> Side | None:
    """The run that the test puts ahead, if any. The interval has no say."""
    if not difference or p_value > ALPHA:
        return None
    return "a" if difference > 0 else "b"


def paired(a: Counts, b: Counts) -> Difference:
    """Compare two runs. With one reply a case, this is Newcombe's method 10 and exact McNemar."""
    shared = (case for case in a.keys() & b.keys() if a[case][1] and b[case][1])
    return paired_difference(Counter(a[case] + b[case] for case in shared))


def paired_difference(joint: Joint) -> Difference:
    if not joint:
        return Difference()
    rows = sorted(joint)
    counts, weights = np.array(rows, dtype=np.int64), np.array([joint[row] for row in rows])
    a, b = counts[:, 0] / counts[:, 1], counts[:, 2] / counts[:, 3]
    cases, only_a, only_b, neither = (int(weights[kind].sum()) for kind in (a >= 0, a > b, a < b, a + b == 0))
    low, high = newcombe_bounds(a, b, weights)
    return Difference(
        cases=cases,
        both=cases - only_a - only_b - neither,
        only_a=only_a,
        only_b=only_b,
        neither=neither,
        difference=float(weights @ (a - b) / cases),
        low=float(low),
        high=float(high),
        p_value=sign_flip_p(joint),
        disagreement=float(weights @ (a + b - 2 * a * b) / cases),
    )


def unpaired_difference(a: Histogram, b: Histogram, shared: int = 0) -> Difference:
    """Two runs on cases of their own: Newcombe's interval for independent shares, and Fisher's exact test.

    A case is one trial whatever its repeats. Parts of a pass are rounded against the leader.
    """
    from scipy.stats import fisher_exact

    (mean_a, low_a, high_a), (mean_b, low_b, high_b) = (astuple(rate(*columns_of(run))) for run in (a, b))
    if mean_a is None or mean_b is None:
        return Difference(paired=False)
    difference = mean_a - mean_b
    (behind, among_behind), (ahead, among_ahead) = sorted(
        [(mean_a, sum(a.values())), (mean_b, sum(b.values()))]
    )
    fewer, more = math.ceil(behind * among_behind - 1e-6), math.floor(ahead * among_ahead + 1e-6)
    table = [[fewer, among_behind - fewer], [more, among_ahead - more]]
    return Difference(
        cases=shared,
        difference=difference,
        low=difference - math.hypot(mean_a - low_a, high_b - mean_b),
        high=difference + math.hypot(high_a - mean_a, mean_b - low_b),
        p_value=float(fisher_exact(table).pvalue) if fewer * among_ahead < more * among_behind else 1.0,
        paired=False,
    )


def newcombe_bounds(a: Floats, b: Floats, weights: ArrayLike = 1) -> tuple[Floats, Floats]:
    """Newcombe's paired score bounds for mean(a) - mean(b), with the cases along the last axis."""
    each = np.broadcast_to(weights, a.shape)
    cases = each.sum(axis=-1)
    mean_a, mean_b, product, square_a, square_b = (
        (each * values).sum(axis=-1) / cases for values in (a, b, a * b, a * a, b * b)
    )
    covariance = product - mean_a * mean_b
    # Method 10's continuity correction, which only ever weakens a positive correlation.
    covariance -= np.clip(covariance, 0, 0.5 / cases)
    spread = np.sqrt(np.maximum(square_a - mean_a**2, 0) * np.maximum(square_b - mean_b**2, 0))
    correlation = np.divide(covariance, spread, out=np.zeros_like(spread), where=spread > 1e-7)

    def margin(x: Floats, y: Floats) -> Floats:
        combined: Floats = np.sqrt(np.maximum(x**2 + y**2 - 2 * correlation * x * y, 0))
        return combined

    (low_a, high_a), (low_b, high_b) = clustered_bounds(a, each), clustered_bounds(b, each)
    difference = mean_a - mean_b
    return (
        np.maximum(difference - margin(mean_a - low_a, high_b - mean_b), -1),
        np.minimum(difference + margin(high_a - mean_a, mean_b - low_b), 1),
    )


def mcnemar_p(only_a: ArrayLike, only_b: ArrayLike) -> Floats:
    """The two-sided exact McNemar test."""
    from scipy.special import bdtr

    p_value: Floats = np.minimum(2 * bdtr(np.minimum(only_a, only_b), np.add(only_a, only_b), 0.5), 1)
    return p_value


def sign_flip_p(joint: Joint) -> float:
    """The two-sided exact test that each case's difference was as likely to have the other sign."""
    if not any(row[0] % row[1] or row[2] % row[3] for row in joint):
        only_a = sum(cases for row, cases in joint.items() if row[0] and not row[2])
        only_b = sum(cases for row, cases in joint.items() if row[2] and not row[0])
        return float(mcnemar_p(only_a, only_b))
    steps = min(math.lcm(*{min(row[1], row[3]) for row in joint}), MOST_STEPS)
    observed = 0.0
    terms: Counter[Distribution] = Counter()
    for row, cases in sorted(joint.items()):
        differences = _like_for_like(row, steps)
        observed += cases * sum(value * chance for value, chance in differences)
        flipped = sorted((sign * value, chance / 2) for value, chance in differences for sign in (-1, 1))
        terms[tuple(flipped)] += cases
    return min(2 * upper_tail(terms, math.floor(abs(observed) + 1e-9)), 1.0)


def _like_for_like(row: tuple[int, ...], steps: int) -> Distribution:
    """A case's difference in steps, over every way to thin the run with more repeats to match the other.

    One reply against the mean of five is lopsided even for one model, so its sign cannot be flipped.
    """
    passed_a, asked_a, passed_b, asked_b = row
    repeats = min(asked_a, asked_b)
    return tuple(
        (round((a - b) * steps / repeats), chance_a * chance_b)
        for a, chance_a in drawn(passed_a, asked_a, repeats)
        for b, chance_b in drawn(passed_b, asked_b, repeats)
    )


def holm(p_values: Sequence[float]) -> list[float]:
    """Holm's adjusted p-values, in the order given: at most a 5% chance of any false alarm among them."""
    order = np.argsort(p_values)
    scaled = np.asarray(p_values, dtype=np.float64)[order] * np.arange(len(order), 0, -1)
    adjusted = np.empty(len(order))
    adjusted[order] = np.minimum(np.maximum.accumulate(scaled), 1)
    return [float(p_value) for p_value in adjusted]
