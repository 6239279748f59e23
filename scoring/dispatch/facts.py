"""A snapshot as typed facts, each with the words that may be said of it."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from explain_eval.scoring.dispatch.day import (
    Block,
    Day,
    strategy_name,
    write_money,
    write_number,
    write_period,
    write_price,
)
from explain_eval.scoring.dispatch.mentions import range_of
from explain_eval.scoring.dispatch.tags import Tags, hints, tags
from explain_eval.scoring.reading.clocks import DAY, Clock
from explain_eval.scoring.reading.figures import Figure

BUY, SELL = "buy", "sell"
SIDE_NAMES = {BUY: "charging", SELL: "selling"}


class Trade(NamedTuple):
    """A block, and the side of the market that it is on."""

    side: str
    start: int
    end: int

    def __str__(self) -> str:
        return write_period(self.start, self.end)


@dataclass(frozen=True, eq=False, slots=True)
class Topic:
    """What a fact is about. A word with one of the `hints` speaks for it."""

    name: str
    kind: str
    labels: Tags
    hints: Tags
    side: str | None


def _topic(name: str, kind: str, labels: str, side: str | None = None) -> Topic:
    return Topic(name, kind, tags(labels), hints(tags(labels)), side)


REVENUE = _topic("revenue", "money", "revenue")
NET_REVENUE = _topic("revenue after fixed costs", "money", "revenue net")
FIXED_COST = _topic("fixed cost", "money", "fixed cost")
COST = _topic("cost of charging", "money", "cost buy", BUY)
INCOME = _topic("income from selling", "money", "income sell", SELL)
PEAK = _topic("highest price", "price", "peak market buy sell cost")
LOW = _topic("lowest price", "price", "low market buy sell cost")
MEAN_PRICE = _topic("mean market price", "price", "mean market")
BUY_PRICE = _topic("mean buying price", "price", "mean buy cost", BUY)
SELL_PRICE = _topic("mean selling price", "price", "mean sell income", SELL)
BOUGHT = _topic("energy bought", "energy", "buy inward", BUY)
SOLD = _topic("energy sold", "energy", "sell outward", SELL)
CAPACITY = _topic("capacity", "energy", "capacity buy sell inward outward")
POWER = _topic("power", "power", "")
EFFICIENCY = _topic("round-trip efficiency", "share", "efficiency")
SHARE = _topic("share of perfect foresight", "share", "perfect_foresight")

EXTREME_TOPICS = {"peak": PEAK, "low": LOW}


class Fact(NamedTuple):
    """A figure of the snapshot: of one `trade`, of one `strategy`, or else of the whole day."""

    topic: Topic
    value: float
    trade: Trade | None = None
    strategy: str | None = None

    @property
    def inflow(self) -> float:
        """The value, signed so that money coming to the battery is positive."""
        return -self.value if self.topic in (COST, FIXED_COST, BUY_PRICE) else self.value


class Facts:
    """The facts of one day, indexed for the checks."""

    def __init__(self, day: Day) -> None:
        self.day = day
        self.trades = {
            BUY: [Trade(BUY, block.start, block.end) for block in day.charging],
            SELL: [Trade(SELL, block.start, block.end) for block in day.selling],
        }
        self.extremes = {"peak": day.prices.highest, "low": day.prices.lowest}
        self.revenues = {result.strategy: result.revenue for result in day.comparison}
        self.revenues[day.strategy] = day.totals.revenue
        self.has_revenue = abs(day.totals.revenue) >= 1
        self.intervals = DAY // day.interval_minutes
        self.revenue = Fact(REVENUE, day.totals.revenue, strategy=day.strategy)
        self.net_revenue = Fact(NET_REVENUE, day.totals.net_revenue, strategy=day.strategy)
        self._periods = {
            side: [(trade.start, trade.end) for trade in trades] for side, trades in self.trades.items()
        }
        self.all = [*self._of_the_day(), *self._of_strategies(), *self._of_blocks()]
        self._by_size = {
            written: sorted((fact for fact in self.all if fact.topic.kind in kinds), key=_size)
            for written, kinds in _KINDS_MEANT.items()
        }

    def of_kind(self, written: str) -> list[Fact]:
        """The facts that a figure of this kind may be, by size. "$50" may be a price, and "50" anything."""
        return self._by_size.get(written, [])

    def matching(self, figure: Figure) -> list[Fact]:
        """The facts of the figure's kind and size, whatever their sign."""
        facts, (low, high) = self.of_kind(figure.kind), range_of(figure)
        return facts[bisect_left(facts, low, key=_size) : bisect_right(facts, high, key=_size)]

    def about(self, topic: Topic) -> list[Fact]:
        """The facts on a topic that are not of one block."""
        return [fact for fact in self.all if fact.topic is topic and fact.trade is None]

    def of_trade(self, trade: Trade) -> list[Fact]:
        return [fact for fact in self.all if fact.trade == trade]

    def in_blocks(self, side: str, kind: str) -> list[Fact]:
        """The energy, price or money of each block of a side, in order."""
        return [
            fact for fact in self.all if fact.trade and (fact.topic.side, fact.topic.kind) == (side, kind)
        ]

    def figure_of(self, side: str | None, trade: Trade | None, kind: str) -> Fact | None:
        """The energy, price or money of one block, or of a whole side."""
        wanted = (side, trade, kind)
        return next(
            (fact for fact in self.all if (fact.topic.side, fact.trade, fact.topic.kind) == wanted), None
        )

    def trades_named(self, clock: Clock, side: str) -> list[Trade]:
        """The blocks that hold a time, or that a range covers if both of its ends are in blocks."""
        fitting = clock.within(self._periods[side])
        return (
            [trade for trade in self.trades[side] if fitting.meets(trade.start, trade.end)] if fitting else []
        )

    def touches_blocks(self, clock: Clock, side: str) -> bool:
        return clock.within(self._periods[side]) is not None

    def holds_time(self, clock: Clock) -> bool:
        """The day's own start and end count, as in "it was empty by midnight"."""
        extremes = [(period.start, period.end) for period in self.extremes.values()]
        return (
            clock.within([*self._periods[BUY], *self._periods[SELL], *extremes, (0, 0), (DAY, DAY)])
            is not None
        )

    def is_own_revenue(self, fact: Fact) -> bool:
        return fact in (self.revenue, self.net_revenue)

    def describe(self, fact: Fact) -> str:
        """For a finding: "the energy sold in 06:30-08:30 is 486 MWh"."""
        place = f" in {fact.trade}" if fact.trade else ""
        owner = f" for {strategy_name(fact.strategy)}" if fact.strategy else ""
        return f"the {fact.topic.name}{place}{owner} is {self.write(fact.topic.kind, fact.value)}"

    def describe_trades(self, side: str) -> str:
        return f"{SIDE_NAMES[side]} blocks: {', '.join(map(str, self.trades[side])) or 'none'}"

    def write(self, kind: str, value: float) -> str:
        if kind in _UNITS:
            return write_number(value) + _UNITS[kind]
        return (write_price if kind == "price" else write_money)(value, self.day.currency)

    def _of_the_day(self) -> Iterator[Fact]:
        battery, prices, totals = self.day.battery, self.day.prices, self.day.totals
        values = (
            (FIXED_COST, totals.fixed_om),
            (COST, totals.cost),
            (INCOME, totals.income),
            (PEAK, prices.highest.price),
            (LOW, prices.lowest.price),
            (MEAN_PRICE, prices.mean),
            (BUY_PRICE, totals.mean_buy_price),
            (SELL_PRICE, totals.mean_sell_price),
            (BOUGHT, totals.bought_mwh),
            (SOLD, totals.sold_mwh),
            (CAPACITY, battery.capacity_mwh),
            (POWER, battery.power_mw),
            (EFFICIENCY, battery.round_trip_pct),
        )
        return (Fact(topic, value) for topic, value in values if value is not None)

    def _of_strategies(self) -> Iterator[Fact]:
        for strategy, revenue in self.revenues.items():
            yield Fact(REVENUE, revenue, strategy=strategy)
        yield self.net_revenue
        for result in self.day.comparison:
            if result.pct_of_perfect is not None:
                yield Fact(SHARE, result.pct_of_perfect, strategy=result.strategy)

    def _of_blocks(self) -> Iterator[Fact]:
        sides: Sequence[tuple[str, Sequence[Block], Topic, Topic, Topic]] = (
            (BUY, self.day.charging, BOUGHT, BUY_PRICE, COST),
            (SELL, self.day.selling, SOLD, SELL_PRICE, INCOME),
        )
        for side, blocks, energy, price, amount in sides:
            for trade, block in zip(self.trades[side], blocks, strict=True):
                yield Fact(energy, block.energy_mwh, trade)
                yield Fact(price, block.mean_price, trade)
                yield Fact(amount, block.amount, trade)


def _size(fact: Fact) -> float:
    return abs(fact.value)


_KINDS_MEANT = {
    "number": ("money", "price", "energy", "power", "share"),
    "money": ("money", "price"),
    **{kind: (kind,) for kind in ("price", "energy", "power", "share")},
}
_UNITS = {"energy": " MWh", "power": " MW", "share": "%"}


@lru_cache(maxsize=256)
def facts_of(day: Day) -> Facts:
    return Facts(day)
