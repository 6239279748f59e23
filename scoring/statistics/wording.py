"""Figures and test results in plain words, the same on the command line and in the report."""

from explain_eval.scoring.statistics.intervals import Interval
from explain_eval.scoring.statistics.paired import leader

NO_DIFFERENCE = "no difference shown"


def percent(value: float) -> str:
    """One decimal place, which never rounds a failure up to 100% or a pass down to 0%."""
    return f"{min(max(value, 0.001), 0.999) if 0 < value < 1 else value:.1%}"


def points(difference: float) -> str:
    """A difference between rates, in signed percentage points."""
    return f"{difference * 100:+z.1f}"


def p_text(p_value: float) -> str:
    return "<0.0001" if p_value < 0.0001 else f"{p_value:.4f}"


def rate_text(rate: Interval) -> str:
    """Such as `100.0% (86.2% to 100.0%)`."""
    if rate.estimate is None or rate.low is None or rate.high is None:
        return "nothing graded"
    return f"{percent(rate.estimate)} ({percent(rate.low)} to {percent(rate.high)})"


def compared_on(shared: int, paired: bool) -> str:
    cases = f"{shared:,} shared case{'s' * (shared != 1)}"
    return (
        f"on {cases}"
        if paired
        else f"by an unpaired test, with {f'only {cases}' if shared else 'no shared case'}"
    )


def paired_sentence(
    name_a: str,
    name_b: str,
    *,
    cases: int,
    difference: float | None,
    low: float | None,
    high: float | None,
    p_value: float,
    paired: bool = True,
) -> str:
    """What a comparison shows and does not show. `difference` is A minus B."""
    if difference is None or low is None or high is None:
        return f"{name_a} and {name_b} have no graded case in common, so they cannot be compared."
    side = leader(difference, p_value)
    if side == "b":
        name_a, name_b, difference, low, high = name_b, name_a, -difference, -high, -low
    evidence = f"{compared_on(cases, paired)} (p {p_text(p_value)})"
    bounds = f"{points(low)} to {points(high)}"
    if side:
        return (
            f"{name_a} is ahead of {name_b} {evidence}, by {difference * 100:.1f} points "
            f"(95% interval {bounds}). That holds only for cases like these."
        )
    caveat = (
        "A real difference may be too small for this many cases to show."
        if low <= 0 <= high
        else "That interval leaves out zero, but the stricter test decides."
    )
    return (
        f"{NO_DIFFERENCE.capitalize()} between {name_a} and {name_b} {evidence}. "
        f"The first minus the second could be anywhere from {bounds} points. {caveat}"
    )
