"""What users can say about their price files: the `[prices]` settings and the flags of `backtest`."""

from typing import Literal

from intake.table_format import TableFormat


class PriceFormat(TableFormat):
    """Each setting left out is taken from the file, and is asked for where the file does not show it."""

    region: str | None = None
    region_column: str | None = None
    time_column: str | None = None
    date_column: str | None = None
    price_column: str | None = None
    time_zone: str | None = None
    currency: str | None = None
    stamps: Literal["start", "end"] | None = None
    date_order: Literal["day-first", "month-first"] | None = None
    interval_minutes: Literal[5, 15, 30, 60] | None = None
