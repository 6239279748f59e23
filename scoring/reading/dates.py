"""Calendar dates, whole or in part, and ranges of them."""

import datetime as dt
import re
from typing import NamedTuple

from explain_eval.scoring.reading.notation import NOTATION, any_of


class Day(NamedTuple):
    """A place in the calendar. A part that is not known is 0, and Monday is 1."""

    year: int = 0
    quarter: int = 0
    month: int = 0
    day: int = 0
    weekday: int = 0

    def meets(self, other: "Day") -> bool:
        """Whether the two have some part in common, and differ in none."""
        shared = False
        for mine, theirs in zip(self, other, strict=True):
            if mine and theirs:
                if mine != theirs:
                    return False
                shared = True
        return shared

    def __str__(self) -> str:
        parts = (
            self.weekday and NOTATION["weekdays"][self.weekday - 1].title(),
            self.day,
            NOTATION["months"][self.month - 1].title() if self.month else self.quarter and f"Q{self.quarter}",
            self.year,
        )
        return " ".join(str(part) for part in parts if part)


def day_of(year: int, month: int, day: int) -> Day:
    """With the quarter and the weekday that follow from it."""
    try:
        weekday = dt.date(year, month, day).isoweekday()
    except ValueError:
        weekday = 0
    return Day(year, (month + 2) // 3, month, day, weekday)


class Date(NamedTuple):
    """A date in a text. "03/04/2025" has two readings. `weekday` is one that is written beside the date."""

    start: int
    end: int
    readings: tuple[Day, ...]
    weekday: int = 0

    def could_be(self, day: Day) -> bool:
        return any(reading.meets(day) for reading in self.readings)


def _spellings(names: list[str], *others: tuple[str, int]) -> dict[str, int]:
    numbered = enumerate(names, start=1)
    return {spelling: number for number, name in numbered for spelling in (name, name[:3])} | dict(others)


_MONTHS = _spellings(NOTATION["months"], ("sept", 9))
_WEEKDAYS = _spellings(NOTATION["weekdays"], ("tues", 2), ("thur", 4), ("thurs", 4))
_QUARTERS = {"first": 1, "second": 2, "third": 3, "fourth": 4}
# In lower case these are other words.
_ALSO_WORDS = {"may", "march", "mar", "sat", "sun", "wed", "mon", "dec", "sep", "apr", "august"}
_MONTH = rf"{any_of(_MONTHS)}\b(?<!may(?= (?:be|have|not|seem|look)\b))"
_DAY = r"(?:3[01]|[12]\d|0?[1-9])"
_YEAR = r"(?:19|20)\d\d(?!\d|[.,]\d)"
_NOT_A_DAY = r"\b(?![:.,]\d| ?[ap]m|%| ?(?:days|hours|minutes)\b)"
# Two digits are a year only where they could count nothing.
_DATE_END = (
    r"[.,:;)](?!\d)|\s*$| [-—(|/·]|(?<=[-']\d\d)\b(?!:)| (?:in|on|at|from|was|with|under|the|for|by|and)\b"
)
_JOIN = r"(?: ?[-—] ?| (?:to|and|through|until) )"
_DATE = re.compile(
    rf"(?:(?P<weekday>{any_of(_WEEKDAYS)})s?\b(?:\.?,? {{1,3}}\(?(?:the )?(?=\w))?)?(?:"
    rf"(?P<iso>{_YEAR}[-/]\d\d?[-/]\d\d?)(?:t(?=\d)|(?!\d))"
    rf"|(?P<iso_month>{_YEAR}-(?:0[1-9]|1[0-2]))(?![-\d])"
    rf"|(?P<numeric>\d\d?(?:[-/.]\d\d?[-/.]{_YEAR}|/\d\d?/\d\d(?!\d)))"
    rf"|(?:(?P<quarter_year>{_YEAR})[- ]?)?"
    rf"(?:q(?P<quarter>[1-4])\b|(?P<nth>{any_of(_QUARTERS)})[ -]quarter\b)"
    rf"(?:(?:[- ]| of )(?P<late_year>{_YEAR}))?"
    rf"|(?:(?P<day>{_DAY})(?:st|nd|rd|th)?(?: of)?[ -]?)?(?P<month>{_MONTH})"
    rf"(?(day)|(?:\.? (?:the )?(?P<late_day>{_DAY})(?:st|nd|rd|th)?{_NOT_A_DAY})?)"
    rf"(?:(?:\.?,?| of)[ -](?P<year>{_YEAR})|(?(day)[ -]'?| ')(?P<short_year>\d\d)(?={_DATE_END}))?"
    rf"|(?P<early_year>{_YEAR}), (?P<late_month>{_MONTH})(?: (?P<last_day>{_DAY})\b)?"
    r"|(?(weekday)|(?!)))",
    re.ASCII,
)
# A day that borrows its month from another: "March 1-31", "May 2, 3 and 4", and "1 to 31 March".
_DAY_AFTER = re.compile(
    rf"(?:{_JOIN}|, (?=\d\d?(?:, \d| and \d)))"
    rf"({_DAY})(?:st|nd|rd|th)?{_NOT_A_DAY}(?! {_MONTH})(?:, ({_YEAR}))?"
)
_DAY_BEFORE = re.compile(rf"({_DAY})(?:st|nd|rd|th)?(?={_JOIN}{_DAY}(?:st|nd|rd|th)? (?:of )?({_MONTH}))")

OPENING = rf"{any_of([*_MONTHS, *_WEEKDAYS, *_QUARTERS])}s?\b|q[1-4]"


def read_date(text: str, folded: str, start: int) -> Date | None:
    """The date that begins at `start`, if one does."""
    match = _DATE.match(folded, start)
    if match is None:
        early = _DAY_BEFORE.match(folded, start)
        return early and Date(start, early.end(), (day_of(0, _MONTHS[early[2]], int(early[1])),))
    if (
        match[0].strip(" ,") in _ALSO_WORDS
        and not text[start : start + 2].istitle()
        and len(text) > len(match[0])
    ):
        return None
    weekday = _WEEKDAYS.get(match["weekday"], 0)
    if readings := _readings(match):
        if weekday and not readings[0].day:  # "On Monday, March was over."
            return Date(start, match.end("weekday"), (Day(weekday=weekday),))
        return Date(start, match.end(), readings, weekday)
    if not weekday or (match["weekday"] in _ALSO_WORDS and text[start].islower() and len(text) > 3):
        return None
    return Date(start, match.end("weekday"), (Day(weekday=weekday),))


def read_range_end(folded: str, first: Date) -> Date | None:
    """The "31" of "March 1-31"."""
    begins = first.readings[0]
    match = _DAY_AFTER.match(folded, first.end) if begins.day and not begins.year else None
    if match is None or int(match[1]) <= begins.day:
        return None
    return Date(match.start(1), match.end(), (day_of(int(match[2] or 0), begins.month, int(match[1])),))


def _readings(match: re.Match[str]) -> tuple[Day, ...]:
    if iso := match["iso"] or match["iso_month"]:
        year, month, day, *_ = (*map(int, re.split("[-/]", iso)), 0)
        return (day_of(year, month, day),) if month <= 12 else ()
    if match["numeric"]:
        day, month, year = map(int, re.split("[-/.]", match["numeric"]))
        year += 2000 if year < 100 else 0
        return tuple(day_of(year, m, d) for m, d in ((month, day), (day, month)) if m <= 12)
    if match["quarter"] or match["nth"]:
        year = int(match["quarter_year"] or match["late_year"] or 0)
        return (Day(year, int(match["quarter"] or _QUARTERS[match["nth"]])),)
    if name := match["month"] or match["late_month"]:
        year = 2000 + int(match["short_year"]) if match["short_year"] else 0
        year = year or int(match["year"] or match["early_year"] or 0)
        return (
            day_of(year, _MONTHS[name], int(match["day"] or match["late_day"] or match["last_day"] or 0)),
        )
    return ()
