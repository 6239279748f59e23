"""Columns of time stamps, whole or as a date and a clock time. Each distinct date and time is parsed once."""

import re
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from explain_eval.intake.columns import Column, Integers, Mask
from explain_eval.intake.dates import SERIAL_DAYS, read_dates
from explain_eval.intake.numbers import read_numbers
from explain_eval.intake.table_format import DateOrder, TableFormat
from explain_eval.intake.zones import offset_minutes

DAY_SECONDS = 86_400

_CLOCK = re.compile(
    r"t?(?P<hour>\d\d?)(?::(?P<minute>[0-5]\d)(?::(?P<second>[0-5]\d(?:\.\d+)?))?)?"
    r" ?(?P<half>[ap]m)?(?: ?(?P<offset>\S+)|(?P<range> - .+))?"
)
# Stamps that are one number: (least, greatest, seconds in a unit, the number at 1970, whether it is UTC).
_COUNTS = (
    (SERIAL_DAYS.start, SERIAL_DAYS.stop, DAY_SECONDS, SERIAL_DAYS.start, False),
    (6e8, 7e9, 1, 0, True),
    (6e11, 7e12, 1e-3, 0, True),
)


@dataclass(frozen=True, eq=False)
class Stamps:
    """`seconds` since 1970 on the clock as written, and that clock's minutes east of UTC if the cells say."""

    seconds: Integers
    offsets: Integers | None = None
    are_ranges: bool = False
    has_hour_24: bool = False


@dataclass(frozen=True)
class _Clock:
    seconds: int
    offset: int | None = None
    is_range: bool = False


def read_stamps(time: Column, date: Column | None, order: DateOrder | None, fmt: TableFormat) -> Stamps:
    """Read a column of at least one row. `date` is used only if `time` has no dates of its own."""
    if time.all_match(r"^\d{5}([.,]\d+)?$|^\d{9,13}(\.0*)?$"):
        return _read_counts(time, fmt)
    if not all(map(str.isascii, time.cells)):
        time = time.as_names().substituted("[\u2010-\u2015]", "-")
    dates, clocks = _split(time)
    dated = time
    if date is not None and time.all_match(r"^\d\d?(:|$| ?[AaPp][Mm]$| ?- ?\d\d?$)"):
        dates, clocks, dated = _split(date)[0], time, date
    elif not dates.filled().any():
        raise time.error(
            time.filled(), f"has no date; name the column of dates with {fmt.setting('date_column')}"
        )
    days = read_dates(dates, dated, order, fmt)

    texts, codes = clocks.distinct()
    readings = [_clock(text) for text in _with_ranges_spaced(texts)]

    def rows(marks: list[bool]) -> Mask:
        return np.array(marks)[codes]

    if None in readings:
        raise time.error(
            rows([r is None for r in readings]), "has no clock time like 14:30 or 2:30 pm; correct it"
        )
    found = [reading for reading in readings if reading]
    bare = [clock.offset is None for clock in found]
    if any(bare) and not all(bare):
        raise time.error(rows(bare), "has no UTC offset, though other rows do; give all rows one, or none")
    return Stamps(
        seconds=days * DAY_SECONDS + np.array([clock.seconds for clock in found])[codes],
        offsets=None if all(bare) else np.array([clock.offset for clock in found])[codes],
        are_ranges=all(clock.is_range for clock in found),
        has_hour_24=any(clock.seconds == DAY_SECONDS for clock in found),
    )


def _split(stamps: Column) -> tuple[Column, Column]:
    """Dates and clock times."""
    cuts = list(map(_clock_start, stamps.cells))
    dates = [cell[:at] for cell, at in zip(stamps.cells, cuts, strict=True)]
    clocks = [cell[at:] for cell, at in zip(stamps.cells, cuts, strict=True)]
    return replace(stamps, cells=dates), replace(stamps, cells=clocks)


def _clock_start(stamp: str) -> int:
    """A clock time starts two characters before the first colon, if there is one."""
    colon = stamp.find(":")
    return colon - 2 if colon > 1 else len(stamp) if colon < 0 else 0


def _with_ranges_spaced(clocks: list[str]) -> list[str]:
    """The range 04:00-05:00 looks like a time at UTC-5, but ranges end where others start."""
    pairs = [clock.strip().partition("-")[::2] for clock in clocks]
    starts, ends = {start for start, _ in pairs}, {end for _, end in pairs}
    are_ranges = 2 * len(starts & ends) > len(starts) > 2
    return [" - ".join(pair) for pair in pairs] if are_ranges else clocks


@lru_cache(maxsize=4096)
def _clock(text: str) -> _Clock | None:
    if not text:  # Spreadsheets leave out the time at midnight.
        return _Clock(0)
    match = _CLOCK.fullmatch(text.strip().lower())
    if match is None:
        return None
    hour = int(match["hour"])
    if match["half"]:
        if not 1 <= hour <= 12:
            return None
        hour = hour % 12 + (12 if match["half"] == "pm" else 0)
    seconds = hour * 3600 + int(match["minute"] or 0) * 60 + round(float(match["second"] or 0))
    offset = offset_minutes(match["offset"] or "")
    if seconds > DAY_SECONDS or (match["offset"] and offset is None):
        return None
    return _Clock(seconds, offset, bool(match["range"]))


def _read_counts(time: Column, fmt: TableFormat) -> Stamps:
    counts = read_numbers(time, fmt, largest=np.inf)
    for least, greatest, unit_seconds, at_epoch, is_utc in _COUNTS:
        if least <= counts.min() and counts.max() <= greatest:
            seconds = np.rint((counts - at_epoch) * unit_seconds).astype(np.int64)
            return Stamps(seconds, np.zeros_like(seconds) if is_utc else None)
    raise time.error(time.filled(), "is not a time; write times like 2025-01-31 14:30")
