"""The rule that says a scheduled run has dropped below its pinned baseline, without crying wolf.

An unchanged model's runs are interchangeable on each case, which gives an exact test. One baseline run
may have been lucky, so the first quiet nights join it as the reference. Later nights never do, so a slow
decline cannot drag the reference down with it.
"""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from explain_eval.scoring.statistics.exact import Distribution, drawn, upper_tail
from explain_eval.scoring.statistics.intervals import Floats
from explain_eval.scoring.statistics.paired import Counts
from explain_eval.scoring.statistics.wording import p_text, percent

REFERENCE_NIGHTS = 28
# Tonight alone catches a collapse at once; the last week catches a smaller drop that lasts.
WINDOWS = (1, 7)
# Over both windows and any 365 nights these levels add up to less than 5%.
FIRST_LEVEL, STEADY_LEVEL = 0.005, 0.00005


@dataclass(frozen=True)
class Nightly:
    """The rule's answer. The rates and p-value are those of the window that gave the most evidence."""

    alarm: bool
    p_value: float
    level: float
    window_nights: int
    reference_runs: int
    reference_rate: float | None
    recent_rate: float | None

    @property
    def reason(self) -> str:
        if self.reference_rate is None or self.recent_rate is None:
            return "No case was graded in both this run and its baseline."
        recent = "this run" if self.window_nights == 1 else f"the last {self.window_nights} runs"
        later = self.reference_runs - 1
        reference = f"the baseline and {later} early run{'s' * (later > 1)}" if later else "the baseline"
        return (
            f"{'Significant drop' if self.alarm else 'No drop shown'}: {percent(self.recent_rate)} in "
            f"{recent}, against {percent(self.reference_rate)} in {reference} "
            f"(p {p_text(self.p_value)}; the alarm needs {self.level:.5f} or less)."
        )


def level(night: int) -> float:
    """The p-value that raises an alarm. It starts lenient, while the reference is only a run or two."""
    return max(FIRST_LEVEL / night**2, STEADY_LEVEL)


class Watch:
    """The rule applied to one baseline, a night at a time."""

    def __init__(self, baseline: Counts) -> None:
        self._cases = sorted(case for case, (_, asked) in baseline.items() if asked)
        self._failing = [self._shares(baseline)]
        self._reference = [0]

    def judge(self, tonight: Counts) -> Nightly:
        """Judge the next run, on the cases that it shares with the baseline."""
        self._failing.append(self._shares(tonight))
        shared = np.isfinite(self._failing[-1])
        if not shared.any():
            return Nightly(False, 1.0, level(len(self._failing) - 1), 1, 1, None, None)
        return judge_night(np.array(self._failing)[:, shared], self._reference)

    def trust_last(self) -> None:
        """Let the run just judged join the reference, if it is early enough."""
        if (night := len(self._failing) - 1) <= REFERENCE_NIGHTS:
            self._reference.append(night)

    def _shares(self, run: Counts) -> Floats:
        counts = (run.get(case, (0, 0)) for case in self._cases)
        return np.array([(asked - passed) / asked if asked else np.nan for passed, asked in counts])


def judge_night(failing: Floats, reference: Sequence[int]) -> Nightly:
    """Judge the last row of `failing` against the rows in `reference`.

    Row 0 is the baseline and row n is night n. A cell is a case's share of failed repeats, or NaN.
    """
    night = len(failing) - 1
    below_baseline = bool(np.nansum(failing[night] - failing[0]) > 1e-9)
    results = []
    for window in (window for window in WINDOWS if window <= night):
        before, recent = failing[[row for row in reference if row <= night - window]], failing[-window:]
        p_value = _drop_p(before, recent)
        alarm = below_baseline and p_value <= level(night)
        rates = (
            1 - float(np.nanmean(runs)) if np.isfinite(runs).any() else None for runs in (before, recent)
        )
        results.append(Nightly(alarm, p_value, level(night), window, len(before), *rates))
    return min(results, key=lambda result: result.p_value)


def _drop_p(before: Floats, recent: Floats) -> float:
    """The chance of this many recent failures, if each case's failures fell on its runs at random."""
    runs = np.vstack([before, recent])
    columns = np.nansum(runs, axis=0), np.isfinite(runs).sum(axis=0), np.isfinite(recent).sum(axis=0)
    terms: Counter[Distribution] = Counter()
    for kind, cases in Counter(zip(*(column.round(9).tolist() for column in columns), strict=True)).items():
        terms[_recent_failures(*kind)] += cases
    return upper_tail(terms, math.floor(np.nansum(recent) + 1e-9))


def _recent_failures(failures: float, runs: int, recent_runs: int) -> Distribution:
    """A run counts as one trial whatever its repeats, so part of a failure is a chance of a whole one."""
    whole, part = divmod(failures, 1)
    return tuple(
        (value, chance * weight)
        for marked, weight in ((int(whole), 1 - part), (int(whole) + 1, part))
        if weight
        for value, chance in drawn(marked, runs, recent_runs)
    )
