"""Calendar dates, whole or in part."""

import re
from typing import NamedTuple

from explain_eval.scoring.reading.notation import NOTATION, any_of

YearMonthDay = tuple[int, int, int]


class Date(NamedTuple):
    """A date. A part that was left out is 0, and "03/04/2025" has two readings."""

    start: int
    end: int
    readings: tuple[YearMonthDay, ...]

    def could_be(self, day: YearMonthDay) -> bool:
        return any(
            all(part in (0, true) for part, true in zip(reading, day, strict=True))
            for reading in self.readings
        )


_MONTHS = {
    spelling: number
    for number, name in enumerate(NOTATION["months"], start=1)
    for spelling in (name, name[:3], "sept" if name == "september" else name)
}
_MONTH = rf"{any_of(_MONTHS)}\b(?<!may(?= (?:be|have|not|seem|look)\b))"
_DAY = r"(?:3[01]|[12]\d|0?[1-9])"
_YEAR = r"(?:19|20)\d\d(?!\d)"
# Two digits are a year only where they could count nothing.
_DATE_END = (
    r"[.,:;)](?!\d)|\s*$| [-—(|/·]|(?<=[-']\d\d)\b(?!:)"
    r"| (?:in|on|at|from|was|with|under|the|for|by|and|using|saw|(?:vic|nsw|qld|sa|tas)1?)\b"
)
_DATE = re.compile(
    rf"(?P<iso>{_YEAR}[-/]\d\d?[-/]\d\d?)(?:t(?=\d)|(?!\d))"
    rf"|(?P<numeric>\d\d?(?:[-/.]\d\d?[-/.]{_YEAR}|/\d\d?/\d\d(?!\d)))"
    rf"|(?:(?P<day>{_DAY})(?:st|nd|rd|th)?(?: of)?[ -]?)?(?P<month>{_MONTH})"
    rf"(?(day)|(?:\.? (?:the )?(?P<late_day>{_DAY})(?:st|nd|rd|th)?\b(?![:.,]\d| ?[ap]m))?)"
    rf"(?:\.?,?[ -](?P<year>{_YEAR})|(?(day)[ -]'?| ')(?P<short_year>\d\d)(?={_DATE_END}))?",
    re.ASCII,
)

OPENING = rf"{any_of(_MONTHS)}\b"


def read_date(folded: str, start: int) -> Date | None:
    """The date that begins at `start`, if one does. A month's name alone is not one."""
    match = _DATE.match(folded, start)
    if match is None:
        return None
    readings: tuple[YearMonthDay, ...]
    if match["iso"]:
        year, month, day = map(int, re.split("[-/]", match["iso"]))
        readings = ((year, month, day),)
    elif match["numeric"]:
        day, month, year = map(int, re.split("[-/.]", match["numeric"]))
        year += 2000 if year < 100 else 0
        readings = ((year, month, day), (year, day, month))
    else:
        year, day = int(match["year"] or 0), int(match["day"] or match["late_day"] or 0)
        year = 2000 + int(match["short_year"]) if match["short_year"] else year
        if not (year or day):
            return None
        readings = ((year, _MONTHS[match["month"]], day),)
    return Date(start, match.end(), readings)
