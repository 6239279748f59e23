"""Seeded simulation of the review queue's estimate: in a steady run, one that grows, and one scored again.

Run `python benchmarks/queue_coverage.py`. It prints the figures in docs/statistics.md, and exits 1 if a mean
coverage is under 94%.
"""

import sys
from itertools import product
from typing import NamedTuple

import numpy as np

from explain_eval.scoring.statistics.review import Sampled, true_pass_rate

LEAST_COVERAGE = 0.94
TRIALS = 300


class Change(NamedTuple):
    """What happens after the first reviews, and how many times as many reviews follow it."""

    growth: int = 1
    reviews_after: float = 0
    added_error_factor: float = 1
    mended: float = 0


CHANGES = {
    "The run stays as it is": Change(),
    "It doubles; no more reviews": Change(growth=2),
    "It grows tenfold; no more reviews": Change(growth=10),
    "It grows tenfold; a quarter as many reviews again": Change(growth=10, reviews_after=0.25),
    "It grows tenfold; twice as many reviews again": Change(growth=10, reviews_after=2),
    "The same, with twice the scorer's errors in the added replies": Change(10, 2, added_error_factor=2),
    "A new scorer mends half of the wrong verdicts": Change(mended=0.5),
}


def covers(rng, change: Change, replies: int, rate: float, reviews: int, wrong: float) -> bool | None:
    """The scorer passes `rate` of the replies, and `wrong` of its verdicts are wrong."""
    total = replies * change.growth
    places, scorer = rng.random(total), rng.random(total) < rate
    error_rates = np.where(np.arange(total) < replies, wrong, wrong * change.added_error_factor)
    truth = scorer ^ (rng.random(total) < error_rates)
    read: dict[int, tuple[int, bool]] = {}

    def work_queue(round_: int, size: int, count: int) -> None:
        order = np.argsort(places[:size])
        order = order[~np.isin(order, list(read))]
        waiting = {
            verdict: order[scorer[order] == verdict][:count][::-1].tolist() for verdict in (False, True)
        }
        taken = {verdict: int(np.sum(scorer[list(read)] == verdict)) for verdict in (False, True)}
        for _ in range(min(count, len(order))):
            verdict = min((each for each in waiting if waiting[each]), key=taken.get)
            read[waiting[verdict].pop()] = round_, verdict
            taken[verdict] += 1

    work_queue(0, replies, reviews)
    scorer = np.where(rng.random(total) < change.mended, truth, scorer)
    work_queue(1, total, round(reviews * change.reviews_after))
    sample = [Sampled(places[r], *offered, bool(scorer[r]), bool(truth[r])) for r, offered in read.items()]
    found = true_pass_rate(int(scorer.sum()), int((~scorer).sum()), sample)
    return None if found.estimate is None else found.low - 1e-9 <= truth.mean() <= found.high + 1e-9


def main() -> int:
    rng = np.random.default_rng(20261010)
    axes = {
        "replies": (24, 100, 400),
        "rate": (0.5, 0.8, 0.95),
        "reviews": (16, 50),
        "wrong": (0.01, 0.05, 0.2),
    }
    grid = [dict(zip(axes, values, strict=True)) for values in product(*axes.values())]
    print("| After the first reviews | Mean coverage | Worst point | No estimate |\n|---|--:|--:|--:|")
    means = []
    for label, change in CHANGES.items():
        results = np.array([[covers(rng, change, **point) for _ in range(TRIALS)] for point in grid], float)
        coverage = np.nanmean(results, axis=1)
        means.append(coverage.mean())
        print(
            f"| {label} | {means[-1]:.1%} | {coverage.min():.1%} | {np.isnan(results).mean():.1%} |",
            flush=True,
        )
    return 0 if min(means) >= LEAST_COVERAGE else 1


if __name__ == "__main__":
    sys.exit(main())
