"""Price files to the prices of one market: the way in for everything that solves real days."""

import datetime as dt
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import TypeVar

import numpy as np

from explain_eval.errors import UserError
from explain_eval.intake.files import table_files
from explain_eval.intake.header import name_key
from explain_eval.intake.prices.days import Conflict, PriceDay, resampled, whole_days
from explain_eval.intake.prices.format import PriceFormat
from explain_eval.intake.prices.layouts import price_layout, several_regions, unknown_region
from explain_eval.intake.prices.market import UNNAMED_CURRENCY, LeftOutDay, Prices
from explain_eval.intake.prices.rows import PriceRows, read_rows
from explain_eval.intake.prices.series import telling_column, with_region_columns
from explain_eval.intake.tables import open_tables

_USUAL_INTERVAL_MINUTES = 30
_UNNAMED_REGION = "unnamed"

_Fact = TypeVar("_Fact")


@dataclass(frozen=True)
class PriceHistory:
    """What the files hold for one region: at least one complete day, each at its own interval."""

    region: str
    currency: str
    zone: dt.tzinfo | None
    days: Sequence[PriceDay]
    left_out: tuple[LeftOutDay, ...]

    def at_interval(self, minutes: int | None) -> Prices:
        """All days at one interval; by default half-hours, or hours if any day is hourly."""
        minutes = minutes or max(_USUAL_INTERVAL_MINUTES, *(day.interval_minutes for day in self.days))
        dates = np.array([day.date for day in self.days], dtype="datetime64[D]")
        per_mwh = np.array([resampled(day.per_mwh, minutes) for day in self.days])
        return Prices(self.region, self.currency, minutes, dates, per_mwh, self.left_out)

    def absent_spans(self) -> list[tuple[dt.date, dt.date]]:
        """The first and last of each run of days, inside the history, that have no row at all."""
        dates = sorted([day.date for day in self.days] + [day.date for day in self.left_out])
        one_day = dt.timedelta(days=1)
        return [(a + one_day, b - one_day) for a, b in pairwise(dates) if b - a > one_day]


def price_files(paths: Iterable[Path]) -> list[Path]:
    """The files that are read for these files and folders."""
    return list(dict.fromkeys(file for path in paths for file in table_files(path)))


def read_prices(paths: Iterable[Path], fmt: PriceFormat) -> Prices:
    """The complete days in the files, ready to solve."""
    return read_history(paths, fmt).at_interval(fmt.interval_minutes)


def read_history(paths: Iterable[Path], fmt: PriceFormat) -> PriceHistory:
    """Read the files. The result does not depend on the order of rows or on how files divide them."""
    files = price_files(paths)
    place = str(files[0]) + (f" and {len(files) - 1} more" if len(files) > 1 else "")
    tables = _read_tables(files, place, fmt)
    regions = sorted({table.region for table in tables if table.region})
    if len(set(map(name_key, regions))) > 1:
        raise several_regions(place, regions, fmt)
    currency = _shared(tables, lambda table: table.currency, "read the files of one currency at a time")
    zone = _shared(
        tables, lambda table: table.zone, f"name the market's zone with {fmt.setting('time_zone')}"
    )

    try:
        found = whole_days(tables, zone)
    except Conflict as conflict:
        raise UserError(f"{conflict}; {_remedy(conflict, fmt)}") from None
    days = [day for day in found if isinstance(day, PriceDay)]
    left_out = tuple(day for day in found if isinstance(day, LeftOutDay))
    if not days:
        raise UserError(
            f"{place}: no complete day ({left_out[0].date}: {left_out[0].reason}); give whole days of "
            f"5, 15, 30 or 60-minute prices, and check {fmt.setting('stamps')}"
        )
    region = regions[0] if regions else fmt.region or _UNNAMED_REGION
    return PriceHistory(region, currency or UNNAMED_CURRENCY, zone, days, left_out)


def _read_tables(files: Sequence[Path], place: str, fmt: PriceFormat) -> list[PriceRows]:
    """The tables that have rows for the chosen region."""
    opened = [table for file in files for table in open_tables(file, fmt, partial(price_layout, fmt=fmt))]
    tables, regions = [], set()
    for table in with_region_columns(opened, fmt):
        rows, named = read_rows(table, fmt)
        regions.update(named)
        if rows is not None:
            tables.append(rows)
    if tables:
        return tables
    if regions:
        raise unknown_region(place, sorted(regions), fmt)
    raise UserError(f"{place}: no row below the header has a time and a price; check the export")


def _remedy(conflict: Conflict, fmt: PriceFormat) -> str:
    (first, _), (second, _) = conflict.rows
    remedy = telling_column([(rows.table, line) for rows, line in conflict.rows], fmt) or "remove one of them"
    if first is second and first.zone is None:
        return f"{remedy}; or if the clocks went back, name the zone with {fmt.setting('time_zone')}"
    return remedy


def _shared(
    tables: Sequence[PriceRows], fact: Callable[[PriceRows], _Fact | None], remedy: str
) -> _Fact | None:
    """What the tables that state a fact say, as they must all say the same."""
    stating = [table for table in tables if fact(table) is not None]
    for a, b in pairwise(stating):
        if fact(a) != fact(b):
            raise UserError(f"{a.source} is in {fact(a)} but {b.source} is in {fact(b)}; {remedy}")
    return fact(stating[0]) if stating else None
