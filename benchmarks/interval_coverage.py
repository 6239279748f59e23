"""Seeded simulation of every interval's coverage and the paired test's false alarms.

Run `python benchmarks/interval_coverage.py`. It prints the figures in docs/statistics.md, and exits 1 if
a mean coverage is under 94% or a false-alarm rate is significantly over 5%.
"""

import sys
from collections import Counter
from collections.abc import Callable, Iterable
from itertools import combinations, product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from explain_eval.scoring.statistics.bootstrap import mean_count, median_latency
from explain_eval.scoring.statistics.intervals import ALPHA, Floats, Interval, clustered_bounds, share
from explain_eval.scoring.statistics.paired import holm, mcnemar_p, newcombe_bounds, sign_flip_p

Integers = NDArray[np.int64]

CASES = (20, 24, 50, 100, 300, 1000)
RATES = (0.5, 0.7, 0.8, 0.9, 0.95, 0.99)
LEAST_COVERAGE = 0.94
rng = np.random.default_rng(20261010)


class Repeats(NamedTuple):
    """Each case is asked `fewest` to `most` times. `likeness` is the correlation between its replies."""

    fewest: int
    most: int
    likeness: float

    def __str__(self) -> str:
        if self.most == 1:
            return "asked once"
        times = self.most if self.fewest == self.most else f"{self.fewest} to {self.most}"
        kind = {0: "independent", 1: "identical"}.get(self.likeness, f"correlation {self.likeness}")
        return f"{times} repeats, {kind}"


ONCE = Repeats(1, 1, 0)
DESIGNS = (
    ONCE,
    *(Repeats(5, 5, likeness) for likeness in (0, 0.3, 0.7, 1)),
    Repeats(20, 20, 0.3),
    *(Repeats(1, 5, likeness) for likeness in (0.3, 1)),
)


def difficulty(shape: tuple[int, int], rate: float, likeness: float) -> Floats:
    """Each case's own chance of passing, with mean `rate`."""
    if likeness == 0:
        return np.full(shape, rate)
    if likeness == 1:
        return (rng.random(shape) < rate).astype(np.float64)
    weight = 1 / likeness - 1
    return rng.beta(rate * weight, (1 - rate) * weight, shape)


def ask(chances: Floats, repeats: Repeats) -> tuple[Integers, Integers]:
    asked = rng.integers(repeats.fewest, repeats.most + 1, chances.shape)
    return rng.binomial(asked, chances), asked


def two_runs(
    shape: tuple[int, int], rate: float, drop: float, alike: float, a: Repeats, b: Repeats
) -> Integers:
    """Counts for A, and for a B that is `drop` lower. A share `alike` of cases is as hard for both."""
    likeness = 1 if b.most == 1 else b.likeness
    chances_a, own = difficulty(shape, rate, likeness), difficulty(shape, rate, likeness)
    chances_b = np.where(rng.random(shape) < alike, chances_a, own) * (rng.random(shape) >= drop / rate)
    return np.stack([*ask(chances_a, a), *ask(chances_b, b)], axis=-1)


def rate_covers(trials: int, repeats: Repeats, cases: int, rate: float) -> float:
    low, high = clustered_bounds(
        np.divide(*ask(difficulty((trials, cases), rate, repeats.likeness), repeats))
    )
    return float(np.mean((low <= rate) & (rate <= high)))


def difference_covers(
    trials: int, repeats: Repeats, cases: int, rate: float, drop: float, alike: float
) -> float:
    counts = two_runs((trials, cases), rate, drop, alike, repeats, repeats)
    low, high = newcombe_bounds(counts[..., 0] / counts[..., 1], counts[..., 2] / counts[..., 3])
    return float(np.mean((low <= drop) & (drop <= high)))


def false_alarms(trials: int, a: Repeats, b: Repeats, cases: int, rate: float, alike: float) -> float:
    counts = two_runs((trials, cases), rate, 0, alike, a, b)
    differences = counts[..., 0] / counts[..., 1] - counts[..., 2] / counts[..., 3]
    # To save time: a total within 1.5 standard errors of zero is far from significant.
    suspects = np.abs(differences.sum(axis=1)) > 1.5 * np.sqrt((differences**2).sum(axis=1))
    return (
        sum(sign_flip_p(Counter(map(tuple, trial.tolist()))) <= ALPHA for trial in counts[suspects]) / trials
    )


def holm_false_alarms(trials: int, models: int, cases: int, rate: float) -> float:
    runs = rng.random((models, trials, cases)) < rate
    p_values = [mcnemar_p((a & ~b).sum(axis=1), (b & ~a).sum(axis=1)) for a, b in combinations(runs, 2)]
    return sum(min(holm(family)) <= ALPHA for family in np.transpose(p_values)) / trials


def covering(intervals: Iterable[Interval], truth: float) -> float:
    return float(np.mean([i.low - 1e-12 <= truth <= i.high + 1e-12 for i in intervals]))


def count_covers(trials: int, repeats: Repeats, cases: int, rate: float) -> float:
    """A reply that fails holds one ungrounded number and a Poisson tail of more: 1.5 on average."""
    passed, asked = ask(difficulty((trials, cases), rate, repeats.likeness), repeats)
    totals = asked - passed + rng.poisson(0.5 * (asked - passed))
    return covering(map(mean_count, totals, asked), 1.5 * (1 - rate))


def latency_covers(trials: int, cases: int) -> float:
    return covering(map(median_latency, rng.lognormal(0, 0.6, (trials, cases))), 1)


def sweep(
    label: str, measure: Callable[..., float], trials: int, *, alarms: bool = False, **axes: Iterable
) -> bool:
    """Print a table row for a grid of points, and say whether it meets its target.

    The worst of many noisy points looks worse than it is, so the three worst are measured again on ten
    times as many fresh trials.
    """
    grid = [dict(zip(axes, values, strict=True)) for values in product(*axes.values())]
    results = np.array([measure(trials, **point) for point in grid])
    sign = -1 if alarms else 1
    again = {index: measure(10 * trials, **grid[index]) for index in np.argsort(sign * results)[:3]}
    index = min(again, key=lambda index: sign * again[index])
    worst = share(round(again[index] * 10 * trials), 10 * trials)
    varied = (f"{name} {value}" for name, value in grid[index].items() if len(axes[name]) > 1)
    print(
        f"| {label} | {results.mean():.1%} | {worst.estimate:.1%} ± {(worst.high - worst.low) * 50:.1f} "
        f"| {', '.join(varied)} |",
        flush=True,
    )
    return worst.low <= ALPHA if alarms else results.mean() >= LEAST_COVERAGE


def main() -> int:
    grid = {"cases": CASES, "rate": RATES}
    coarse = {"cases": (20, 50, 200, 1000), "rate": (0.5, 0.8, 0.95, 0.99)}
    met = []
    print("| Interval | Mean coverage | Worst | Worst point |\n|---|---|---|---|")
    for design in DESIGNS:
        met.append(sweep(f"Rate, {design}", rate_covers, 1000, repeats=[design], **grid))
    for design in DESIGNS:
        axes = {**coarse, "drop": (0, 0.05, 0.2), "alike": (0, 0.8)}
        met.append(sweep(f"Difference, {design}", difference_covers, 300, repeats=[design], **axes))
    for design in (ONCE, Repeats(5, 5, 0.3)):
        met.append(sweep(f"Mean count, {design}", count_covers, 100, repeats=[design], **coarse))
    met.append(sweep("Median latency", latency_covers, 100, cases=(20, 24, 50, 100, 300)))

    print("\n| Test | Mean false alarms | Worst | Worst point |\n|---|---|---|---|")
    pairs = {f"Paired, {design}": (design, design) for design in DESIGNS}
    pairs |= {f"Paired, once against {design}": (ONCE, design) for design in DESIGNS[1:3]}
    for label, (a, b) in pairs.items():
        met.append(sweep(label, false_alarms, 400, alarms=True, a=[a], b=[b], alike=(0, 0.8), **coarse))
    met.append(sweep("Holm, any pair", holm_false_alarms, 500, alarms=True, models=(3, 6), **coarse))
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
