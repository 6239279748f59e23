"""What people's reviews say about the scorer, and about a run's true pass rate.

`verdicts` maps each graded reply of one run to the scorer's pass or fail, and `reviews` maps some of them
to a reader's own.
"""

import hashlib
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, takewhile, zip_longest
from typing import NamedTuple

from explain_eval.scoring.statistics.intervals import Interval, share, wilson_low

QUEUE_SEED = 0


@dataclass(frozen=True)
class Upheld:
    """How often readers agreed with one kind of verdict."""

    reviewed: int
    upheld: int
    share: Interval


@dataclass(frozen=True)
class QueueEstimate:
    """The run's true pass rate, and how many of the scorer's passes and fails it rests on."""

    rate: Interval
    passes_reviewed: int
    fails_reviewed: int


class Stratum(NamedTuple):
    """The replies that share a verdict: how many, how many were reviewed, how many readers passed."""

    size: int
    reviewed: int
    passed: int


def upheld(verdicts: Mapping[str, bool], reviews: Mapping[str, bool], verdict: bool) -> Upheld:
    """Agreement among the reviewed replies to which the scorer gave `verdict`."""
    agreed = [view == verdict for reply, view in reviews.items() if verdicts.get(reply) == verdict]
    return Upheld(len(agreed), sum(agreed), share(sum(agreed), len(agreed)))


def queue_order(verdicts: Mapping[str, bool], seed: int = QUEUE_SEED) -> list[str]:
    """Every reply, in a seeded random order that takes fails and passes by turns."""
    turns = zip_longest(_shuffled(verdicts, False, seed), _shuffled(verdicts, True, seed))
    return [reply for reply in chain.from_iterable(turns) if reply is not None]


def true_pass_rate(
    verdicts: Mapping[str, bool], queue_reviews: Mapping[str, bool], seed: int = QUEUE_SEED
) -> QueueEstimate:
    """Estimate the share of the whole run that readers would pass, from reviews made in the queue.

    In each stratum only the reviews before the first gap count: skipping is a way of picking.
    """
    strata = []
    for verdict in (True, False):
        replies = _shuffled(verdicts, verdict, seed)
        views = [queue_reviews[reply] for reply in takewhile(queue_reviews.__contains__, replies)]
        strata.append(Stratum(len(replies), len(views), sum(views)))
    return QueueEstimate(stratified_rate(strata), *(stratum.reviewed for stratum in strata))


def stratified_rate(strata: Sequence[Stratum]) -> Interval:
    """Weigh the strata by size and add their Wilson margins in quadrature. Each needs a review."""
    present = [stratum for stratum in strata if stratum.size]
    if not present or not all(stratum.reviewed for stratum in present):
        return Interval()
    replies = sum(stratum.size for stratum in present)
    passes = sum(stratum.size * stratum.passed / stratum.reviewed for stratum in present)
    below = math.hypot(*(_margin(size, reviewed, passed) for size, reviewed, passed in present))
    above = math.hypot(*(_margin(size, reviewed, reviewed - passed) for size, reviewed, passed in present))
    return Interval(passes / replies, (passes - below) / replies, (passes + above) / replies)


def _margin(size: int, reviewed: int, found: int) -> float:
    """By how many replies the stratum's count may fall short of its estimate; none once all are read."""
    if reviewed == size:
        return 0.0
    seen = found / reviewed
    return size * (seen - float(wilson_low(seen, reviewed * size / (size - reviewed))))


def _shuffled(verdicts: Mapping[str, bool], verdict: bool, seed: int) -> list[str]:
    """Ordered by hash, so the order is the same on any machine and outlasts a rescore."""
    replies = (reply for reply, passed in verdicts.items() if passed == verdict)
    return sorted(replies, key=lambda reply: hashlib.sha256(f"{seed}:{reply}".encode()).digest())
