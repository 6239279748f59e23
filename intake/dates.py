"""Columns of calendar dates. Day and month are told apart by the dates themselves or by the user."""

import datetime as dt
import re
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from explain_eval.intake.columns import Column, Integers, Mask
from explain_eval.intake.table_format import DateOrder, TableFormat

EPOCH = dt.date(1970, 1, 1)
# The numbers that spreadsheets give to days, from the epoch on.
SERIAL_DAYS = range(25_569, 100_000)

_YEARS = range(1970, 2200)
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_WEEKDAY = re.compile(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? ")
_YEAR = r"(?P<year>\d{4}|\d\d)"
_MONTH_NAME = rf"(?P<month>{'|'.join(_MONTHS)})[a-z]*\.?"
_UNAMBIGUOUS = (
    r"(?P<year>\d{4})[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?)",
    r"(?P<year>\d{4})(?P<month>\d\d)(?P<day>\d\d)",
    rf"(?P<day>\d\d?)[- ]{_MONTH_NAME}[- ]{_YEAR}",
    rf"{_MONTH_NAME} (?P<day>\d\d?),? {_YEAR}",
)
_YEAR_LAST: dict[DateOrder, str] = {
    "day-first": rf"(?P<day>\d\d?)[-/.](?P<month>\d\d?)[-/.]{_YEAR}",
    "month-first": rf"(?P<month>\d\d?)[-/.](?P<day>\d\d?)[-/.]{_YEAR}",
}
_FORMS = {order: re.compile(form) for order, form in _YEAR_LAST.items()}
_PLAIN_FORMS = [re.compile(form) for form in _UNAMBIGUOUS]
# Fewer jumps between dates than this could be chance, not swapped days and months.
_TELLING_JUMPS = 4


def read_dates(dates: Column, written: Column, order: DateOrder | None, fmt: TableFormat) -> Integers:
    """Days since 1970 for each cell of `dates`. Messages quote `written`, the cells they were cut from."""
    texts, codes = dates.distinct()
    texts = [_WEEKDAY.sub("", text.lower()).rstrip(" ,t") for text in texts]

    def rows(marks: Sequence[bool]) -> Mask:
        return np.array(marks)[codes]

    year_last = [bool(_FORMS["day-first"].fullmatch(text)) for text in texts]
    readings = {
        each: [
            _date(text, [_FORMS[each]] if last else _PLAIN_FORMS)
            for text, last in zip(texts, year_last, strict=True)
        ]
        for each in ([order] if order else _FORMS if any(year_last) else list(_FORMS)[:1])
    }
    best = min(readings, key=lambda each: readings[each].count(None))
    found = [date for date in readings[best] if date]
    if len(found) < len(texts):
        unread = [date is None for date in readings[best]]
        kind = f"{best} date" if year_last[unread.index(True)] else "date"
        raise written.error(rows(unread), f"is not a {kind}; write all dates like 2025-01-31")
    if any(year_last) and not all(year_last):
        raise written.error(
            rows([last != year_last[0] for last in year_last]),
            "is not written like the dates above it, as when a spreadsheet takes days for months; "
            "use the original file, or write all dates like 2025-01-31",
        )
    for other in readings.values():
        if other != found and None not in other:
            raise written.error(
                rows([a != b for a, b in zip(found, other, strict=True)]),
                f"could be day-first or month-first; say which with {fmt.setting('date_order')}",
            )
    short_years = all(year_last) and not texts[0][-4:].isdecimal()
    if short_years and len(found) > 1 and _jumps(sorted(found)) == len(found) - 1:
        raise written.error(
            rows(year_last), "could have its year first or last; write years with four digits"
        )
    if _partly_swapped(found):
        raise written.error(
            rows([date != _swapped(date) for date in found]),
            "seems to have day and month swapped, as the dates up to the 12th run on only when swapped back; "
            "use the original file, or sort the rows if the dates are right",
        )
    return np.array([(date - EPOCH).days for date in found], dtype=np.int64)[codes]


def _date(text: str, forms: Sequence[re.Pattern[str]]) -> dt.date | None:
    if len(text) == 5 and text.isdecimal() and int(text) in SERIAL_DAYS:
        return EPOCH + dt.timedelta(days=int(text) - SERIAL_DAYS.start)
    for form in forms:
        if match := form.fullmatch(text):
            year = int(match["year"]) + (2000 if len(match["year"]) == 2 else 0)
            month = _MONTHS.index(match["month"]) + 1 if match["month"] in _MONTHS else int(match["month"])
            try:
                return dt.date(year, month, int(match["day"])) if year in _YEARS else None
            except ValueError:
                return None
    return None


def _swapped(date: dt.date) -> dt.date:
    return dt.date(date.year, date.day, date.month) if date.day <= 12 else date


def _jumps(dates: Sequence[dt.date]) -> int:
    return sum(abs((b - a).days) > 1 for a, b in pairwise(dates))


def _partly_swapped(dates: Sequence[dt.date]) -> bool:
    """Whether an earlier program read the dates in the wrong order wherever that gave a valid date."""
    as_read = _jumps(dates)
    return (
        as_read >= _TELLING_JUMPS
        and any(date.day > 12 for date in dates)
        and _jumps([_swapped(date) for date in dates]) * _TELLING_JUMPS <= as_read
    )
