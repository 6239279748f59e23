"""Whether a mention is anywhere in a snapshot of any shape, whatever it is said of."""

import math
import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from explain_eval.scoring.reading.clocks import DAY, Clock, on_24_hour_clock
from explain_eval.scoring.reading.dates import Date, YearMonthDay
from explain_eval.scoring.reading.figures import Figure
from explain_eval.scoring.reading.mentions import Mention, find_mentions
from explain_eval.scoring.reading.notation import NOTATION, any_of, fold
from explain_eval.scoring.suite import Claim, Finding, Judgement

_DECREASE = re.compile(rf"\b{any_of(NOTATION['decreases'])}\b")
_NEARBY_CHARACTERS = 40
_LARGEST_EVERYDAY_COUNT = 10


class Grounds:
    """All that a snapshot holds: its numbers, the lengths of its lists, and whatever its strings mention.

    An object with a `start` and an `end` time grounds every time between them. `also` adds numbers that a
    suite knows to be true.
    """

    def __init__(self, snapshot: Any, also: Iterable[float] = ()) -> None:
        self._periods: set[tuple[int, int]] = set()
        self._dates: set[YearMonthDay] = set()
        self._numbers = sorted({*also, *self._collect(snapshot)})

    def holds(self, mention: Mention, text: str = "") -> bool:
        """Whether the mention is in the snapshot. In `text`, "a discount of 20" can stand for -20."""
        if isinstance(mention, Date):
            return any(mention.could_be(day) for day in self._dates)
        if isinstance(mention, Clock):
            return mention.within(self._periods) is not None
        nearby = fold(text[max(0, mention.start - _NEARBY_CHARACTERS) : mention.end + _NEARBY_CHARACTERS])
        low, high = mention.size_range()
        # A snapshot's numbers carry no unit: 500 kWh may be held as 500, and 15% as 0.15.
        for unit_size in {1.0, mention.unit_size, 100.0 if mention.kind == "share" else 1.0}:
            positive = self._holds_between(low / unit_size, high / unit_size)
            negative = self._holds_between(-high / unit_size, -low / unit_size)
            as_written, opposite = (negative, positive) if mention.value < 0 else (positive, negative)
            if as_written or (opposite and self._sign_is_in_words(mention, nearby, text)):
                return True
        return False

    def nearest(self, mention: Mention) -> str:
        """What the snapshot has in place of a mention that it does not hold, in words for a finding."""
        closest: str | None = None
        if isinstance(mention, Figure) and self._numbers:
            at = bisect_left(self._numbers, mention.value)
            number = min(
                self._numbers[max(0, at - 1) : at + 1], key=lambda number: abs(number - mention.value)
            )
            closest = f"{number:,.12g}"
        elif isinstance(mention, Clock) and self._periods:
            ends = sorted(end for period in self._periods for end in period)
            closest = on_24_hour_clock(min(ends, key=lambda end: abs(end - mention.readings[0][0])))
        elif isinstance(mention, Date) and len(self._dates) == 1:
            closest = "{:04}-{:02}-{:02}".format(*min(self._dates))
        return "not in the snapshot" + (f"; the nearest is {closest}" if closest else "")

    @staticmethod
    def _sign_is_in_words(figure: Figure, nearby: str, text: str) -> bool:
        """Whether a word such as "discount" or "loss", other than the figure's own "minus", is near it."""
        own_words = len(_DECREASE.findall(fold(text[figure.start : figure.end])))
        return len(_DECREASE.findall(nearby)) > own_words

    def _holds_between(self, low: float, high: float) -> bool:
        at = bisect_left(self._numbers, low)
        return at < len(self._numbers) and self._numbers[at] <= high

    def _collect(self, snapshot: Any) -> Iterator[float]:
        """Yields the numbers, and notes times and dates on the way."""
        pending = [snapshot]
        while pending:
            value = pending.pop()
            if isinstance(value, str):
                yield from self._collect_text(value)
            elif isinstance(value, Mapping):
                pending.extend(value.values())
                if isinstance(value.get("start"), str) and isinstance(value.get("end"), str):
                    self._note_period(find_mentions(value["start"]), find_mentions(value["end"]))
            elif isinstance(value, Sequence):
                pending.extend(value)
                yield len(value)
            elif isinstance(value, int | float) and not isinstance(value, bool) and abs(value) < math.inf:
                yield value

    def _collect_text(self, text: str) -> Iterator[float]:
        for mention in find_mentions(text):
            if isinstance(mention, Figure):
                yield from (mention.value, mention.value / mention.unit_size)
            elif isinstance(mention, Clock):
                for reading in mention.readings:
                    self._add_period(*reading)
            else:
                self._dates.update(mention.readings)
                yield from (year for year, _, _ in mention.readings if year)

    def _note_period(self, start: Sequence[Mention], end: Sequence[Mention]) -> None:
        if start and end and isinstance(start[-1], Clock) and isinstance(end[-1], Clock):
            self._add_period(start[-1].readings[0][0], end[-1].readings[-1][0])

    def _add_period(self, start: int, end: int) -> None:
        self._periods.update([(start, end)] if start <= end else [(start, DAY), (0, end)])


def is_everyday_wording(mention: Mention) -> bool:
    """Whether this is the kind of number that prose uses without citing anything: "two axes", "a third"."""
    if not isinstance(mention, Figure):
        return False
    small_count = (
        mention.kind == "number" and mention.in_words and abs(mention.value) <= _LARGEST_EVERYDAY_COUNT
    )
    return small_count or mention.kind in ("fraction", "ordinal")


def ground_texts(texts: Mapping[str, str], grounds: Grounds, check: str = "grounded") -> Judgement:
    """Looks up every mention in the texts, which are keyed by their field's path in the reply."""
    findings, claims = [], []
    for field, text in texts.items():
        for mention in find_mentions(text):
            start, end = mention.start, mention.end
            if is_everyday_wording(mention):
                continue
            if grounds.holds(mention, text):
                claims.append(Claim(field, start, end, "unchecked"))
            else:
                claims.append(Claim(field, start, end, "ungrounded"))
                findings.append(
                    Finding(check, "ungrounded", field, start, end, text[start:end], grounds.nearest(mention))
                )
    return Judgement(findings, claims)
