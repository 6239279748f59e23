"""What users can say about their price files: the `[prices]` settings and the flags of `backtest`."""

import re
from typing import ClassVar, Literal

from pydantic import Field, field_validator

from explain_eval.intake.table_format import DateOrder, TableFormat
from explain_eval.intake.zones import zone_named

Stamping = Literal["start", "end"]


class PriceFormat(TableFormat):
    """Each setting left out is taken from the file, and is asked for where the file does not show it."""

    section: ClassVar[str] = "prices"

    region: str | None = None
    region_column: str | None = None
    where: dict[str, str] = Field(default_factory=dict)
    time_column: str | None = None
    date_column: str | None = None
    price_column: str | None = None
    time_zone: str | None = None
    currency: str | None = None
    stamps: Stamping | None = None
    date_order: DateOrder | None = None
    interval_minutes: Literal[5, 15, 30, 60] | None = None

    @field_validator("time_zone")
    @classmethod
    def _known_zone(cls, name: str | None) -> str | None:
        if name is not None:
            zone_named(name)
        return name

    @field_validator("currency")
    @classmethod
    def _currency_code(cls, code: str | None) -> str | None:
        if code is not None and not re.fullmatch("[A-Za-z]{3}", code):
            raise ValueError(f"{code!r} is not a currency code; write one like AUD or EUR")
        return code and code.upper()

    def setting(self, key: str) -> str:
        return f"{super().setting(key)} (or backtest's --{key.replace('_', '-')})"
