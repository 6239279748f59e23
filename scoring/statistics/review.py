"""What people's reviews say about a run's true pass rate, about the scorer, and about each other.

The random queue gives every reply a fixed place between 0 and 1, and works upwards through the scorer's
passes and through its fails. Within each of those two strata, the replies read so far are a random sample.
"""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from explain_eval.scoring.statistics.intervals import ALPHA, Floats, Interval, share, wilson_low

# Without a cap, the first review after a run has grown would outweigh all those before it.
MOST_WEIGHT = 5
DRAWS, SEED = 20_000, 0


class Sampled(NamedTuple):
    """A reply that was read in the queue. `passed` is the reviewers' verdict, or None in a dispute.

    A new `round` begins whenever the run grows or is scored again, so the scorer's verdict when the reply
    was offered may differ from its verdict now.
    """

    place: float
    round: int
    offered_as_pass: bool
    scorer_passed: bool
    passed: bool | None


class Stratum(NamedTuple):
    """The replies that share the scorer's verdict, and what the sample says of those not yet read."""

    size: int
    reviewed: int
    passed: float
    unread_rate: float
    effective_reviews: float

    @property
    def unread(self) -> int:
        return self.size - self.reviewed

    @property
    def passes(self) -> float:
        return self.passed + self.unread * self.unread_rate


@dataclass(frozen=True)
class Tally:
    count: int
    total: int

    @property
    def share(self) -> Interval:
        return share(self.count, self.total)


@dataclass(frozen=True)
class Accuracy:
    """The true replies that the scorer failed, and the false ones that it failed."""

    false_fails: Tally
    catches: Tally


@dataclass(frozen=True)
class Agreement:
    agreed: Tally
    kappa: Interval


def tally(flags: Iterable[bool]) -> Tally:
    counts = Counter(map(bool, flags))
    return Tally(counts[True], counts.total())


def accuracy(verdicts: Sequence[tuple[bool, bool]]) -> Accuracy:
    """From pairs of the scorer's verdict and the right one."""
    return Accuracy(
        false_fails=tally(not scorer for scorer, true in verdicts if true),
        catches=tally(not scorer for scorer, true in verdicts if not true),
    )


def agreement(verdicts: Sequence[tuple[bool, bool]]) -> Agreement:
    """How two people agree. Kappa is undefined when both gave one and the same verdict throughout.

    Its interval comes from Jeffreys' posterior, as the usual standard error is zero at full agreement.
    """
    counts = Counter(verdicts)
    cells = np.array([counts[first, second] for first in (True, False) for second in (True, False)], float)
    agreed = tally(first == second for first, second in verdicts)
    if len(verdicts) in (cells[0], cells[3]):
        return Agreement(agreed, Interval())
    draws = np.random.default_rng(SEED).dirichlet(cells + 0.5, DRAWS)
    return Agreement(agreed, _around(float(_kappa(cells)), _kappa(draws.T)))


def true_pass_rate(passes: int, fails: int, sample: Sequence[Sampled]) -> Interval:
    """The share of the whole run that reviewers would pass, given how many the scorer passed and failed.

    A reply in dispute counts as half a pass, as a fail for the lower bound and as a pass for the upper.
    """
    even = _strata(passes, fails, sample, 0.5)
    if not even:
        return Interval()
    worst, best = (_strata(passes, fails, sample, disputed) for disputed in (0, 1))
    low = sum(stratum.passes for stratum in worst) - _margin(worst, below=True)
    high = sum(stratum.passes for stratum in best) + _margin(best, below=False)
    replies = passes + fails
    estimate = sum(stratum.passes for stratum in even)
    return Interval(estimate / replies, max(low / replies, 0), min(high / replies, 1))


def whole_run_accuracy(passes: int, fails: int, sample: Sequence[Sampled]) -> tuple[Interval, Interval]:
    """The scorer's false fails and catches over the whole run. The queue's own counts overstate both."""
    strata = _strata(passes, fails, sample, 0.5)
    if not strata:
        return Interval(), Interval()
    rng = np.random.default_rng(SEED)
    estimates = [stratum.passes for stratum in strata]
    draws = [_drawn_passes(stratum, rng) for stratum in strata]
    return (
        _failed_share(estimates, draws),
        _failed_share([passes - estimates[0], fails - estimates[1]], [passes - draws[0], fails - draws[1]]),
    )


def _strata(passes: int, fails: int, sample: Sequence[Sampled], disputed: float) -> list[Stratum]:
    """The scorer's passes, then its fails; or nothing, until strata that hold most replies have a review."""
    reached: dict[tuple[int, bool], float] = {}
    for reply in sample:
        key = reply.round, reply.offered_as_pass
        reached[key] = max(reply.place, reached.get(key, 0))
    strata = []
    for verdict, size in ((True, passes), (False, fails)):
        read = [reply for reply in sample if reply.scorer_passed == verdict]
        if not read:
            strata.append(Stratum(size, 0, 0, verdict, 0))
            continue
        views = np.array([disputed if reply.passed is None else reply.passed for reply in read], float)
        weights = np.array([_unread_like(reply, reached) for reply in read])
        weights = np.minimum(weights, MOST_WEIGHT * weights.min())
        rate, effective = np.average(views, weights=weights), weights.sum() ** 2 / (weights**2).sum()
        strata.append(Stratum(size, len(read), float(views.sum()), float(rate), float(effective)))
    known = sum(stratum.size for stratum in strata if stratum.reviewed)
    return strata if 2 * known > passes + fails else []


def _unread_like(reply: Sampled, reached: dict[tuple[int, bool], float]) -> float:
    """How many unread replies this one stands for: the odds against its having been read.

    Its chance was the furthest place that the queue reached in its stratum, in its round or a later one.
    """
    later = (
        place
        for (round_, verdict), place in reached.items()
        if round_ > reply.round and verdict == reply.scorer_passed
    )
    chance = max([reached[reply.round, reply.offered_as_pass], *later])
    return (1 - chance) / chance


def _margin(strata: Sequence[Stratum], *, below: bool) -> float:
    """By how many replies the estimate may be out: Wilson's margins, added in quadrature."""
    margins, unknown = [], 0.0
    for stratum in strata:
        seen = stratum.unread_rate if below else 1 - stratum.unread_rate
        if not stratum.reviewed:
            unknown += stratum.size * seen
        elif stratum.unread:
            trials = stratum.effective_reviews * stratum.size / stratum.unread
            margins.append(stratum.size * (seen - float(wilson_low(seen, trials))))
    return math.hypot(*margins) + unknown


def _drawn_passes(stratum: Stratum, rng: np.random.Generator) -> Floats:
    seen = stratum.unread_rate * stratum.effective_reviews
    rates = rng.beta(seen + 0.5, stratum.effective_reviews - seen + 0.5, DRAWS)
    return stratum.passed + rng.binomial(stratum.unread, rates).astype(np.float64)


def _failed_share(estimates: Sequence[float], draws: Sequence[Floats]) -> Interval:
    """Of some replies, counted among the scorer's passes and among its fails, the share that it failed."""
    if not sum(estimates):
        return Interval()
    total = draws[0] + draws[1]
    return _around(estimates[1] / sum(estimates), draws[1][total > 0] / total[total > 0])


def _kappa(cells: Floats) -> Floats:
    both, first, second, neither = cells
    by_chance = (both + first) * (first + neither) + (both + second) * (second + neither)
    kappa: Floats = 2 * (both * neither - first * second) / by_chance
    return kappa


def _around(estimate: float, draws: Floats) -> Interval:
    low, high = np.quantile(draws, [ALPHA / 2, 1 - ALPHA / 2])
    return Interval(estimate, min(float(low), estimate), max(float(high), estimate))
