"""The dispatch snapshot as typed data. Keys that the scorer does not know are left alone."""

import datetime
from functools import lru_cache
from typing import Annotated

import orjson
from pydantic import AliasChoices, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from explain_eval.errors import UserError
from explain_eval.scoring.reading.clocks import DAY, minutes_of, on_24_hour_clock
from explain_eval.scoring.suite import Snapshot

PERFECT_FORESIGHT = "perfect_foresight"
STRATEGY_NAMES = {
    PERFECT_FORESIGHT: "perfect foresight",
    "time_of_day": "the fixed timetable",
    "rolling_persistence": "rolling persistence",
}

Minutes = Annotated[int, BeforeValidator(lambda time: minutes_of(str(time))), Field(ge=0, le=DAY)]


class _Part(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)


class Period(_Part):
    start: Minutes
    end: Minutes

    def __str__(self) -> str:
        return write_period(self.start, self.end)


class Extreme(Period):
    price: float


class Block(Period):
    """`amount` is the cost of a charging block, or the income of a selling one."""

    energy_mwh: float
    mean_price: float
    amount: float = Field(validation_alias=AliasChoices("cost", "income"))


class Battery(_Part):
    power_mw: float
    capacity_mwh: float
    round_trip_pct: float
    cycle_limit: float | None = None


class Market(_Part):
    mean: float
    negative_intervals: int
    lowest: Extreme
    highest: Extreme


class Totals(_Part):
    bought_mwh: float
    sold_mwh: float
    mean_buy_price: float | None
    mean_sell_price: float | None
    cost: float
    income: float
    cycles: float
    revenue: float
    fixed_om: float
    net_revenue: float


class Result(_Part):
    strategy: str
    revenue: float
    pct_of_perfect: float | None


class Day(_Part):
    region: str
    date: datetime.date
    currency: str
    interval_minutes: int = Field(gt=0)
    strategy: str
    battery: Battery
    prices: Market
    charging: tuple[Block, ...]
    selling: tuple[Block, ...]
    totals: Totals
    comparison: tuple[Result, ...]

    # Days key the scorer's caches, and `read_day` gives one object for one snapshot.
    __hash__ = object.__hash__


def read_day(snapshot: Snapshot) -> Day:
    return _parse(orjson.dumps(snapshot))


@lru_cache(maxsize=256)
def _parse(snapshot_json: bytes) -> Day:
    try:
        return Day.model_validate_json(snapshot_json)
    except ValidationError as error:
        problem = error.errors()[0]
        place = ".".join(map(str, ("snapshot", *problem["loc"])))
        raise UserError(
            f"Not a dispatch snapshot ({place}: {problem['msg']}). Give it as it was sent."
        ) from None


def strategy_name(strategy: str) -> str:
    return STRATEGY_NAMES.get(strategy, strategy.replace("_", " "))


def write_money(amount: float, currency: str, decimals: int = 0) -> str:
    symbol = "$" if currency == "AUD" else f"{currency} "
    digits = f"{abs(amount):,.{decimals}f}"
    if amount >= 0:
        return f"{symbol}{digits}"
    return f"-${digits}" if symbol == "$" else f"{symbol}-{digits}"


def write_price(price: float, currency: str) -> str:
    return f"{write_money(price, currency, 2)}/MWh"


def write_period(start: int, end: int) -> str:
    return f"{on_24_hour_clock(start)}-{on_24_hour_clock(end)}"


def write_number(number: float) -> str:
    return f"{number:,.10g}"
