"""Two runs on the same cases: their difference, its interval, the exact test, and Holm's adjustment."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from explain_eval.scoring.statistics.exact import Distribution, drawn, upper_tail
from explain_eval.scoring.statistics.intervals import ALPHA, Floats, clustered_bounds

# Case id -> (replies that passed, replies graded).
Counts = Mapping[str, tuple[int, int]]
Side = Literal["a", "b"]

# Differences are whole steps of 1/repeats. Where uneven repeats would need more steps than this, they
# are rounded to it: the test stays exact, since rounding treats both signs alike.
MOST_STEPS = 120


@dataclass(frozen=True)
class Paired:
    """Run A against run B, on the cases graded in both.

    `only_a` counts the cases where A passed a larger share of its repeats than B, and `only_b` the
    reverse. `neither` counts cases that never passed, and `both` the other ties. `difference` is A
    minus B. `disagreement` is the chance that one reply from each run gets different verdicts.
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

    @property
    def ahead(self) -> Side | None:
        return leader(self.difference, self.p_value)


def leader(difference: float | None, p_value: float) -> Side | None:
    """The run that the test puts ahead, if any. The interval has no say."""
    if not difference or p_value > ALPHA:
        return None
    return "a" if difference > 0 else "b"


def paired(a: Counts, b: Counts) -> Paired:
    """Compare two runs. With one reply a case, this is Newcombe's method 10 and exact McNemar."""
    rows = [a[case] + b[case] for case in sorted(a.keys() & b.keys()) if a[case][1] and b[case][1]]
    if not rows:
        return Paired()
    counts = np.array(rows, dtype=np.int64)
    shares_a, shares_b = counts[:, 0] / counts[:, 1], counts[:, 2] / counts[:, 3]
    only_a, only_b = int((shares_a > shares_b).sum()), int((shares_a < shares_b).sum())
    neither = int((shares_a + shares_b == 0).sum())
    low, high = newcombe_bounds(shares_a, shares_b)
    return Paired(
        cases=len(rows),
        both=len(rows) - only_a - only_b - neither,
        only_a=only_a,
        only_b=only_b,
        neither=neither,
        difference=float((shares_a - shares_b).mean()),
        low=float(low),
        high=float(high),
        p_value=sign_flip_p(counts),
        disagreement=float((shares_a + shares_b - 2 * shares_a * shares_b).mean()),
    )


def newcombe_bounds(a: Floats, b: Floats) -> tuple[Floats, Floats]:
    """Newcombe's paired score bounds for mean(a) - mean(b), with the cases along the last axis."""
    mean_a, mean_b = a.mean(axis=-1), b.mean(axis=-1)
    covariance = (a * b).mean(axis=-1) - mean_a * mean_b
    # Method 10's continuity correction, which only ever weakens a positive correlation.
    covariance -= np.clip(covariance, 0, 0.5 / a.shape[-1])
    spread = a.std(axis=-1) * b.std(axis=-1)
    correlation = np.divide(covariance, spread, out=np.zeros_like(spread), where=spread > 1e-12)

    def margin(x: Floats, y: Floats) -> Floats:
        combined: Floats = np.sqrt(np.maximum(x**2 + y**2 - 2 * correlation * x * y, 0))
        return combined

    (low_a, high_a), (low_b, high_b) = clustered_bounds(a), clustered_bounds(b)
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


def sign_flip_p(counts: NDArray[np.int64]) -> float:
    """The two-sided exact test that each case's difference was as likely to have the other sign.

    A row is one case: A's passes and replies, then B's.
    """
    passed, asked = counts[:, ::2], counts[:, 1::2]
    if not (passed % asked).any():
        a, b = (passed > 0).T
        return float(mcnemar_p((a & ~b).sum(), (b & ~a).sum()))
    steps = min(math.lcm(*set(asked.min(axis=1).tolist())), MOST_STEPS)
    observed = 0.0
    terms: Counter[Distribution] = Counter()
    for row, cases in Counter(map(tuple, counts.tolist())).items():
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
