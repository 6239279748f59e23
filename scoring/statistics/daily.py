"""The rule that says a day of logs has dropped. It is the nightly rule for days that share no cases.

The first day is the baseline, and the quiet days among the next 28 join it as the reference.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from explain_eval.scoring.statistics.nightly import REFERENCE_NIGHTS, WINDOWS, level
from explain_eval.scoring.statistics.wording import p_text, percent

# A day's passes, which may be in part, and its cases.
Day = tuple[float, int]


@dataclass(frozen=True)
class Ruling:
    status: Literal["baseline", "steady", "drop"]
    reason: str
    recent_rate: float
    reference_rate: float | None = None
    p_value: float | None = None


def judge_days(days: Sequence[Day], min_drop: float) -> Iterator[Ruling]:
    """A ruling for each day. Heavy traffic makes any wobble significant, so a drop must be `min_drop`."""
    reference = [0]
    for today, day in enumerate(days):
        if today == 0:
            yield Ruling("baseline", "The first day of this run.", day[0] / day[1])
            continue
        rulings = []
        for window in (window for window in WINDOWS if window <= today):
            before = _pooled([days[at] for at in reference if at <= today - window])
            recent = _pooled(days[today - window + 1 : today + 1])
            is_low = before[0] / before[1] - max(recent[0] / recent[1], day[0] / day[1]) >= min_drop - 1e-9
            rulings.append(_ruling(before, recent, window, is_low, level(today)))
        ruling = min(rulings, key=lambda each: (each.status != "drop", each.p_value))
        if ruling.status == "steady" and today <= REFERENCE_NIGHTS:
            reference.append(today)
        yield ruling


def _pooled(days: Sequence[Day]) -> Day:
    return sum(passes for passes, _ in days), sum(cases for _, cases in days)


def _ruling(before: Day, recent: Day, window: int, is_low: bool, alarm_level: float) -> Ruling:
    """Fisher's exact test, one-sided. Parts of a pass are rounded against a drop."""
    from scipy.stats import hypergeom

    then, now = math.floor(before[0] + 1e-6), math.ceil(recent[0] - 1e-6)
    p_value = float(hypergeom.cdf(now, before[1] + recent[1], then + now, recent[1]))
    dropped = is_low and p_value <= alarm_level
    recent_rate, reference_rate = recent[0] / recent[1], before[0] / before[1]
    span = "that day" if window == 1 else f"in the last {window} days"
    reason = (
        f"{'Significant drop' if dropped else 'No drop shown'}: {percent(recent_rate)} of {recent[1]:,} "
        f"cases {span}, against {percent(reference_rate)} of {before[1]:,} in the first days "
        f"(p {p_text(p_value)}; the alarm needs {alarm_level:.5f} or less)."
    )
    return Ruling("drop" if dropped else "steady", reason, recent_rate, reference_rate, p_value)
