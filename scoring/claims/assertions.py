"""The kinds of claim that the offline reader finds, and the verifier settles. Each is at a token."""

from collections.abc import Sequence
from typing import NamedTuple

from explain_eval.scoring.claims.facts import Label
from explain_eval.scoring.claims.references import Reference
from explain_eval.scoring.reading.clocks import Clock
from explain_eval.scoring.reading.dates import Date
from explain_eval.scoring.reading.figures import Figure


class FigureClaim(NamedTuple):
    """The token `at` gives the value of something."""

    at: int
    figure: Figure


class TimeClaim(NamedTuple):
    at: int
    time: Date | Clock


class NameClaim(NamedTuple):
    """With no `labels`, it is a name that the data does not have."""

    at: int
    stop: int
    labels: Sequence[Label]


class OrderClaim(NamedTuple):
    """Something rose or fell (change), is more or less than another (compare), or is above or below
    0 (sign).
    """

    at: int
    kind: str
    sign: int
    of_merit: bool


class RankClaim(NamedTuple):
    """Something has this rank, from the top if `sign` is 1. `figure` is the token that gives its value."""

    at: int
    kind: str
    sign: int
    of_merit: bool
    rank: int = 1
    figure: int | None = None
    other_end: int | None = None


class LinkClaim(NamedTuple):
    """Some row has this name, date or time together with those that the sentence gave before it."""

    at: int
    stop: int
    reference: Reference


Assertion = FigureClaim | TimeClaim | NameClaim | OrderClaim | RankClaim | LinkClaim
