"""One price table to the rows of one region, on the market's own clock."""

import datetime as dt
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from explain_eval.errors import UserError
from explain_eval.intake.columns import Column, Integers, Mask
from explain_eval.intake.header import name_key
from explain_eval.intake.numbers import read_numbers
from explain_eval.intake.prices.format import PriceFormat
from explain_eval.intake.prices.layouts import PriceLayout, currency_in, several_regions
from explain_eval.intake.prices.series import chosen_rows, rows_with
from explain_eval.intake.quoting import listed, quoted
from explain_eval.intake.sheets import NOTE
from explain_eval.intake.stamps import DAY_SECONDS, Stamps, read_stamps
from explain_eval.intake.tables import Table
from explain_eval.intake.zones import fixed_zone, zone_named

_LARGEST_PRICE = 1e9
_GRID_SECONDS = 300


@dataclass(frozen=True, eq=False)
class PriceRows:
    """`minutes` count from 1970 on the market's clock. A row without a price has NaN."""

    table: Table[PriceLayout]
    lines: Integers
    minutes: Integers
    per_mwh: NDArray[np.float64]
    end_stamped: bool
    region: str | None
    zone: dt.tzinfo | None
    currency: str | None

    @property
    def source(self) -> str:
        return self.table.sheet.source


def read_rows(table: Table[PriceLayout], fmt: PriceFormat) -> tuple[PriceRows | None, list[str]]:
    """The table's rows for the chosen region, if it has any, and all the regions that it names."""
    layout = table.layout
    columns = table.read(
        layout.time,
        layout.price,
        layout.date,
        layout.region,
        layout.intervention,
        *layout.units,
        *layout.where,
    )
    keep = _is_interval(columns[layout.time], columns[layout.price])
    units = [columns[layout.price].where(~keep)]
    if layout.intervention is not None:
        keep[keep] = ~(read_numbers(columns[layout.intervention].where(keep), fmt, largest=1) > 0)
    for position, value in layout.where.items():
        keep[keep] = chosen_rows(columns[position].where(keep), value, fmt)
    region = layout.column_region
    regions: list[str] = []
    if layout.region is not None:
        keep[keep], region, regions = _choose_region(columns[layout.region].where(keep), fmt)
    if not keep.any():
        return None, regions

    time = columns[layout.time].where(keep)
    date = None if layout.date is None else columns[layout.date].where(keep)
    stamps = read_stamps(time, date, layout.conventions.date_order, fmt)
    end_stamped = _is_end_stamped(stamps, time, layout, fmt)
    seconds, zone = _on_market_clock(stamps, end_stamped, time, layout, fmt)
    if (off_grid := seconds % _GRID_SECONDS != 0).any():
        raise time.error(off_grid, "does not start or end an interval of 5, 15, 30 or 60 minutes; correct it")
    per_mwh = read_numbers(columns[layout.price].where(keep), fmt, _LARGEST_PRICE)
    units += [columns[position].where(keep) for position in layout.units]
    currency = _currency(columns[layout.price].name, units, time.source, layout)
    return PriceRows(table, time.lines, seconds // 60, per_mwh, end_stamped, region, zone, currency), regions


def _is_interval(time: Column, price: Column) -> Mask:
    """False for rows of units, totals and notes. Were a real row among them, its day would show a gap."""
    keep = time.matches(r"^\d+[^\d ]")
    others, their_prices = time.where(~keep), price.where(~keep)
    is_time = others.matches(r"^\d") | (others.matches(r"\d") & their_prices.filled())
    keep[~keep] = is_time & ~others.matches(NOTE)
    return keep


def _currency(price_name: str, units: list[Column], source: str, layout: PriceLayout) -> str | None:
    """From the price column's name, or a row or column of units. These must not say that it is per kWh."""
    texts = [price_name, *(text for column in units for text in column.distinct()[0])]
    for text in texts:
        if "kwh" in name_key(text):
            raise UserError(f"{source}: {quoted(text)} is per kWh; convert the prices to be per MWh")
    named = sorted(set(filter(None, map(currency_in, texts))))
    if layout.conventions.currency is None and len(named) > 1:
        raise UserError(f"{source} has prices in {listed(named)}; keep the rows of one currency")
    return layout.conventions.currency or next(iter(named), None)


def _choose_region(column: Column, fmt: PriceFormat) -> tuple[Mask, str | None, list[str]]:
    """The chosen region's rows, its name, and every region's name."""
    texts, _ = column.as_names().distinct()
    names = {name_key(text): text for text in sorted(texts, reverse=True) if text}
    regions = sorted(names.values())
    if fmt.region is None and len(names) > 1:
        raise several_regions(column.source, regions, fmt)
    if not names:
        return np.ones(len(column), dtype=bool), None, regions
    key = next(iter(names)) if fmt.region is None else name_key(fmt.region)
    return rows_with(column, key), names.get(key), regions


def _is_end_stamped(stamps: Stamps, time: Column, layout: PriceLayout, fmt: PriceFormat) -> bool:
    """Never guessed from the span of the data: a wrong guess would shift every price by an interval."""
    if stamps.are_ranges:
        return False
    stamping = layout.conventions.stamps or ("end" if stamps.has_hour_24 else None)
    if stamping is None:
        raise time.error(
            time.filled(), f"could start or end its interval; say start or end with {fmt.setting('stamps')}"
        )
    midnights = stamps.seconds % DAY_SECONDS == 0
    if stamping == "start" and stamps.has_hour_24:
        raise time.error(
            midnights, f"cannot start an interval at hour 24; say end with {fmt.setting('stamps')}"
        )
    step_back = -np.diff(stamps.seconds, prepend=stamps.seconds[0])
    follows_own_last_hour = (step_back >= 23 * 3600) & (step_back < DAY_SECONDS)
    if stamping == "end" and midnights.any() and follows_own_last_hour[midnights].all():
        raise time.error(midnights, "ends a day but has that same day's date; write 24:00, or the next date")
    return stamping == "end"


def _on_market_clock(
    stamps: Stamps, end_stamped: bool, time: Column, layout: PriceLayout, fmt: PriceFormat
) -> tuple[Integers, dt.tzinfo | None]:
    """Stamps with a UTC offset are converted to the market's zone. Others are already on its clock."""
    zone_name = layout.conventions.time_zone
    zone = None if zone_name is None else zone_named(zone_name)
    offsets = stamps.offsets
    if offsets is None and layout.named_offset is not None:
        offsets = np.full_like(stamps.seconds, layout.named_offset)
    if offsets is None:
        return stamps.seconds, zone
    if zone is None:
        if (differs := offsets != offsets[0]).any():
            raise time.error(
                differs,
                f"changes the UTC offset; name the market's zone with {fmt.setting('time_zone')}",
            )
        return stamps.seconds, fixed_zone(int(offsets[0]))
    instants = stamps.seconds - offsets * 60
    # An interval that ends just as the clocks change belongs to the old offset.
    inside = (instants - end_stamped).tolist()
    shifts = [dt.datetime.fromtimestamp(instant, zone).utcoffset() for instant in inside]
    return instants + np.array(shifts, dtype="timedelta64[s]").astype(np.int64), zone
