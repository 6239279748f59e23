"""Figures that match no fact because they claim none: thresholds, units, ratios, hours and item numbers."""

from explain_eval.scoring.dispatch.facts import SHARE, Facts
from explain_eval.scoring.dispatch.mentions import range_of
from explain_eval.scoring.dispatch.passage import Passage
from explain_eval.scoring.dispatch.tags import has
from explain_eval.scoring.dispatch.wording import SUBJECTS, Wording
from explain_eval.scoring.reading.clocks import Clock

_HOURS_ON_A_DIAL = 12
_THOUSAND = 1000
# How far a price may lie from a round threshold that it is said to be over or under.
_THRESHOLD_REACH = 1.5


def is_incidental(passage: Passage, words: Wording) -> bool:
    figure = words.figure
    if figure.value == 0:
        return bool(figure.hedge) or figure.kind == "number"  # "Close to zero"
    small = figure.in_words and figure.value <= _HOURS_ON_A_DIAL
    if (small and figure.value == 1) or (
        (small or figure.value in (1, 10, 100)) and "every" in words.sentence
    ):
        return True  # "$60 for one megawatt-hour", "95 of every 100 dollars"
    if figure.kind == "number":
        return figure.value > 0 and any(
            test(passage, words) for test in (_is_hour, _omits_its_scale, _is_harmless_number)
        )
    return _is_threshold(passage, words)


def _is_threshold(passage: Passage, words: Wording) -> bool:
    """As in "it always paid under $100", which "just under $100" is not."""
    figure = words.figure
    rounded = figure.kind in ("money", "price") and figure.value > 0 and figure.value % 5 == 0
    if not rounded or figure.hedge not in ("over", "under") or passage.has(words.at - 2, "only"):
        return False
    low, high = sorted(
        (figure.value, figure.value * _THRESHOLD_REACH ** (1 if figure.hedge == "over" else -1))
    )
    return any(low <= fact.value <= high for fact in passage.facts.of_kind("price"))


def _is_hour(passage: Passage, words: Wording) -> bool:
    """A "7" among other times, or a "1900" or "19.00" in a field with no other to show the style."""
    value, at = words.figure.value, words.at
    introduced = passage.has(at - 1, "at definite")
    if value in range(_HOURS_ON_A_DIAL + 1):
        listed = "clock" in words.sentence and not passage.has(at + 1, "unknown")
        return listed or (introduced and passage.side is not None)
    readings = (divmod(round(value * scale), 100) for scale in (1, 100))
    times = (60 * hour + minute for hour, minute in readings if minute in (0, 30))
    return introduced and any(passage.facts.holds_time(Clock(0, 0, ((time, time),))) for time in times)


def _omits_its_scale(passage: Passage, words: Wording) -> bool:
    """As in "73 grand in the morning, and almost 68 at night"."""
    figure = words.figure
    scaled = any(other.step >= _THOUSAND / 10 for place, other in passage.figures.items() if place < words.at)
    in_thousands = figure._replace(kind="money", value=figure.value * _THOUSAND, step=figure.step * _THOUSAND)
    return scaled and bool(passage.facts.matching(in_thousands))


def _is_harmless_number(passage: Passage, words: Wording) -> bool:
    """A number with no unit says little, unless a label gives it one."""
    facts, figure, at = passage.facts, words.figure, words.at
    if passage.has(at + 1, "multiple") or passage.has(at - 1, "multiple"):
        return True  # "1.5x", "a factor of 1.5"
    low, high = range_of(figure)
    if passage.has(at + 1, "of") and any(low <= fact.value / 100 <= high for fact in facts.about(SHARE)):
        return True  # "0.64 of the best"
    if has(words.label, "peak low mean price revenue income") and not (
        passage.has(at - 1, "ties block deal") or passage.has(at + 1, "unknown")
    ):
        return False
    if any(count == figure.value or (count % 1 and low <= count <= high) for count in _counts(facts)):
        return True
    if figure.value in range(11) and has(passage.tags[at - 1] | passage.tags[at + 1], "of turn"):
        return True  # "6 out of 10"
    # "A 26 handle", "it would win about 85": a fact's leading digits.
    loose = figure.step >= 1 and figure.value < _THOUSAND and not has(words.label, SUBJECTS)
    return loose and bool(facts.matching(figure._replace(hedge="about")))


def _counts(facts: Facts) -> list[float]:
    """What the snapshot counts, the parts of its date, and the places in its lists."""
    day = facts.day
    places = range(max(len(day.charging), len(day.selling), len(day.comparison)) + 2)
    counts = (day.totals.cycles, day.battery.cycle_limit or 0, day.prices.negative_intervals)
    return [*counts, *places, *day.date.timetuple()[:3], 24, day.interval_minutes, facts.intervals]
