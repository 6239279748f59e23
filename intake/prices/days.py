"""Rows of prices, in any order and from any number of tables, to whole days at their own intervals."""

import datetime as dt
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from explain_eval.errors import UserError
from explain_eval.intake.columns import Integers, Mask
from explain_eval.intake.dates import EPOCH
from explain_eval.intake.prices.market import LeftOutDay
from explain_eval.intake.prices.rows import PriceRows
from explain_eval.intake.zones import clocks_change

DAY_MINUTES = 1440
# For each greatest common divisor of a day's stamps and the hour, the interval that has those stamps.
_INTERVALS = {5: 5, 10: 5, 15: 15, 20: 5, 30: 30, 60: 60}
# Published averages are rounded to the cent, and so are the prices that they are checked against.
_ROUNDING_PER_MWH = 0.0101


class Conflict(UserError):
    """Two prices for one interval. `rows` has the table and line of each."""

    def __init__(self, problem: str, rows: Sequence[tuple[PriceRows, int]]) -> None:
        super().__init__(problem)
        self.rows = rows


@dataclass(frozen=True, eq=False)
class PriceDay:
    """A complete day, at the interval that it came in."""

    date: dt.date
    per_mwh: NDArray[np.float64]

    @property
    def interval_minutes(self) -> int:
        return DAY_MINUTES // len(self.per_mwh)


def resampled(per_mwh: NDArray[np.float64], interval_minutes: int) -> NDArray[np.float64]:
    """A day's prices at another interval: averaged if it is longer, and held throughout if it is shorter."""
    count = DAY_MINUTES // interval_minutes
    if count >= len(per_mwh):
        return per_mwh.repeat(count // len(per_mwh))
    return np.asarray(per_mwh.reshape(count, -1).mean(axis=1))


def whole_days(tables: Sequence[PriceRows], zone: dt.tzinfo | None) -> list[PriceDay | LeftOutDay]:
    """Each day that has a row, in date order."""
    rows = _Rows.pooled(tables)
    days = (rows.minutes - rows.end_stamped) // DAY_MINUTES
    order = np.argsort(days, kind="stable")
    rows, days = rows[order], days[order]
    firsts = np.flatnonzero(np.diff(days, prepend=days[0] - 1))
    stops = np.append(firsts[1:], len(days))
    intervals = _day_intervals(rows, firsts, days[firsts])
    tidy = _already_whole(rows, firsts, intervals)

    found: list[PriceDay | LeftOutDay] = []
    for i, (first, stop) in enumerate(zip(firsts.tolist(), stops.tolist(), strict=True)):
        date = EPOCH + dt.timedelta(days=int(days[first]))
        if zone is not None and clocks_change(date, zone):
            found.append(LeftOutDay(date, f"the clocks change in {zone}"))
        elif tidy[i]:
            found.append(PriceDay(date, rows.per_mwh[first:stop]))
        else:
            found.append(_sort_out(date, rows[first:stop], int(intervals[i])))
    return found


@dataclass(frozen=True, eq=False)
class _Rows:
    """Rows from several tables; `table` indexes `tables`."""

    tables: Sequence[PriceRows]
    table: Integers
    lines: Integers
    minutes: Integers
    end_stamped: Mask
    per_mwh: NDArray[np.float64]

    @classmethod
    def pooled(cls, tables: Sequence[PriceRows]) -> Self:
        counts = [len(table.lines) for table in tables]
        return cls(
            tables,
            np.repeat(np.arange(len(tables)), counts),
            np.concatenate([table.lines for table in tables]),
            np.concatenate([table.minutes for table in tables]),
            np.repeat([table.end_stamped for table in tables], counts),
            # Adding zero turns -0.0 into 0.0, so it cannot matter which of two equal rows is kept.
            np.concatenate([table.per_mwh for table in tables]) + 0.0,
        )

    def __getitem__(self, rows: slice | Integers | Mask) -> "_Rows":
        return _Rows(
            self.tables,
            self.table[rows],
            self.lines[rows],
            self.minutes[rows],
            self.end_stamped[rows],
            self.per_mwh[rows],
        )

    def interval_of(self, table: int) -> int:
        """The interval of one table's rows here. A lone stamp shows none, so the whole table decides."""
        minutes = self.minutes[self.table == table]
        if minutes.min() == minutes.max():
            minutes = self.tables[table].minutes
        return _INTERVALS[int(np.gcd.reduce(minutes, initial=60))]

    def slots(self, interval_minutes: int | Integers) -> Integers:
        """Each row's interval, counted from midnight."""
        return (self.minutes - self.end_stamped) % DAY_MINUTES // interval_minutes

    def spread(self, interval_minutes: int) -> NDArray[np.float64]:
        """The day's prices, with NaN in the gaps."""
        per_mwh = np.full(DAY_MINUTES // interval_minutes, np.nan)
        per_mwh[self.slots(interval_minutes)] = self.per_mwh
        return per_mwh

    def clashes(self, interval_minutes: int) -> Mask:
        """The rows with another price than a second row for the same interval."""
        return np.not_equal(self.spread(interval_minutes)[self.slots(interval_minutes)], self.per_mwh)

    def cite(self, row: int) -> str:
        return f"{self.per_mwh[row]} at {self.tables[self.table[row]].source}, line {self.lines[row]}"


def _day_intervals(rows: _Rows, firsts: Integers, days: Integers) -> Integers:
    """Each day's interval: the longest that all its stamps fit, as the interval can change within a file."""
    divisors = np.gcd(np.gcd.reduceat(rows.minutes, firsts), 60)
    own = np.array([_INTERVALS[divisor] for divisor in divisors.tolist()])
    # But a lone coarser day in the middle of one table is a day with rows missing.
    table = rows.table[firsts]
    inside = (table[:-2] == table[1:-1]) & (table[1:-1] == table[2:]) & (days[2:] - days[:-2] == 2)
    own[1:-1] = np.where(inside, np.minimum(own[1:-1], np.maximum(own[:-2], own[2:])), own[1:-1])
    return own


def _already_whole(rows: _Rows, firsts: Integers, intervals: Integers) -> Mask:
    """The days that have each price once and in order. Most do, and are spared the work day by day."""
    counts = np.diff(firsts, append=len(rows.minutes))
    positions = np.arange(len(rows.minutes)) - firsts.repeat(counts)
    in_place = (rows.slots(intervals.repeat(counts)) == positions) & ~np.isnan(rows.per_mwh)
    whole: Mask = np.logical_and.reduceat(in_place, firsts) & (counts * intervals == DAY_MINUTES)
    return whole


def _sort_out(date: dt.date, rows: _Rows, interval_minutes: int) -> PriceDay | LeftOutDay:
    """A day whose rows are unsorted, repeated or too few."""
    priced = rows[~np.isnan(rows.per_mwh)]
    versions = [priced.spread(interval_minutes)]
    if priced.clashes(interval_minutes).any():
        versions = _versions_by_interval(date, priced)
    for per_mwh in versions:
        if not np.isnan(per_mwh).any():
            return PriceDay(date, per_mwh)
    if rows.minutes.min() == rows.minutes.max():  # One stamp does not show how long its interval is.
        return LeftOutDay(date, "incomplete: it has only one interval")
    gaps = np.isnan(versions[0])
    minutes = DAY_MINUTES // len(gaps)
    return LeftOutDay(
        date,
        f"incomplete: no price for {gaps.sum()} of its {len(gaps)} intervals, "
        f"the first from {_clock(int(gaps.argmax()) * minutes)}",
    )


def _versions_by_interval(date: dt.date, rows: _Rows) -> list[NDArray[np.float64]]:
    """The day at each interval that its tables have, finest first. They must agree wherever they overlap."""
    intervals = np.zeros_like(rows.table)
    for table in np.unique(rows.table):
        intervals[rows.table == table] = rows.interval_of(table)
    versions: list[NDArray[np.float64]] = []
    for interval in np.unique(intervals).tolist():
        own = rows[intervals == interval]
        slots = own.slots(interval)
        differs = own.clashes(interval)
        for finer in versions:
            differs |= np.abs(resampled(finer, interval)[slots] - own.per_mwh) > _ROUNDING_PER_MWH
        if differs.any():
            raise _conflict(date, own, int(differs.argmax()), rows[intervals <= interval], interval)
        versions.append(own.spread(interval))
    return versions


def _conflict(date: dt.date, own: _Rows, row: int, others: _Rows, interval_minutes: int) -> Conflict:
    slot = int(own.slots(interval_minutes)[row])
    rivals = (others.slots(interval_minutes) == slot) & (others.per_mwh != own.per_mwh[row])
    same_stamp = rivals & (others.minutes == own.minutes[row])
    rival = int((same_stamp if same_stamp.any() else rivals).argmax())
    return Conflict(
        f"conflicting prices for the interval from {date} {_clock(slot * interval_minutes)}: "
        f"{own.cite(row)}, but {others.cite(rival)}",
        [(rows.tables[rows.table[at]], int(rows.lines[at])) for rows, at in ((own, row), (others, rival))],
    )


def _clock(minutes: int) -> str:
    return f"{minutes // 60:02}:{minutes % 60:02}"
