"""Snapshots: the summary of one solved day that a model is sent, and that its reply is checked against."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import groupby
from math import fsum
from typing import Any

import numpy as np

from explain_eval.intake.prices.market import Prices
from explain_eval.solvers import strategies
from explain_eval.solvers.battery import STRATEGIES, Battery, Solver
from explain_eval.solvers.cases import Case
from explain_eval.solvers.results import Backtest
from explain_eval.solvers.settlement import Floats, Schedules

Json = dict[str, Any]


@dataclass(frozen=True, eq=False)
class SolvedCase:
    """A case with its snapshot, its unrounded revenue, and its day interval by interval."""

    case: Case
    snapshot: Json
    revenue: float
    buy_blocks: int
    sell_blocks: int
    price_per_mwh: Floats
    charge_mw: Floats
    discharge_mw: Floats
    stored_mwh: Floats


@dataclass(frozen=True)
class _Trade:
    """Energy through the grid connection over some intervals, its worth at market prices, and its revenue."""

    energy_mwh: float
    market_value: float
    revenue: float

    @property
    def mean_price(self) -> float | None:
        return _rounded(self.market_value / self.energy_mwh, 2) if self.energy_mwh else None


def build_snapshots(
    cases: Sequence[Case], prices: Prices, backtest: Backtest, battery: Battery, solver: Solver = "dp"
) -> list[SolvedCase]:
    """Describe each case from `backtest`, the default solver's results for `battery`.

    Only the days of cases with a cycle limit of their own, or under another solver, are solved again.
    """
    solved: dict[Case, SolvedCase] = {}
    for limit in {case.cycle_limit for case in cases}:
        group = [case for case in cases if case.cycle_limit == limit]
        limited = battery if limit is None else battery.model_copy(update={"cycle_limit": limit})
        results = backtest
        if limited != battery or solver != "dp":
            results = strategies.backtest(prices, limited, solver=solver, dates=[case.date for case in group])
        solved |= {case: _solved_case(case, prices, results, limited) for case in group}
    return [solved[case] for case in cases]


def _solved_case(case: Case, prices: Prices, backtest: Backtest, battery: Battery) -> SolvedCase:
    days = backtest.schedules[case.strategy]
    row = _row_of(case, days)
    price, revenues = days.price_per_mwh[row].tolist(), days.interval_revenue[row].tolist()
    drawn_mwh = days.discharge_mw[row] * days.interval_hours
    minutes = prices.interval_minutes
    charging, bought = _side(days.charge_mw[row] * days.interval_hours, price, revenues, minutes, "cost")
    selling, sold = _side(drawn_mwh * battery.discharge_efficiency, price, revenues, minutes, "income")
    revenue = fsum(revenues)
    snapshot = {
        "region": prices.region,
        "date": case.date.isoformat(),
        "currency": prices.currency,
        "interval_minutes": minutes,
        "strategy": case.strategy,
        "battery": _battery(battery),
        "prices": _prices(price, minutes),
        "charging": charging,
        "selling": selling,
        "totals": {
            "charging_blocks": len(charging),
            "selling_blocks": len(selling),
            "bought_mwh": _rounded(bought.energy_mwh, 1),
            "sold_mwh": _rounded(sold.energy_mwh, 1),
            "mean_buy_price": bought.mean_price,
            "mean_sell_price": sold.mean_price,
            "cost": _whole(-bought.revenue),
            "income": _whole(sold.revenue),
            "cycles": _rounded(fsum(drawn_mwh.tolist()) / battery.capacity_mwh, 2),
            "revenue": _whole(revenue),
            "fixed_om": _whole(battery.fixed_om_per_day),
            "net_revenue": _whole(revenue - battery.fixed_om_per_day),
        },
        "comparison": _comparison(case, backtest),
    }
    arrays = (days.price_per_mwh[row], days.charge_mw[row], days.discharge_mw[row], days.stored_mwh[row])
    return SolvedCase(case, snapshot, revenue, len(charging), len(selling), *arrays)


def _row_of(case: Case, days: Schedules) -> int:
    return int(np.flatnonzero(days.dates == np.datetime64(case.date))[0])


def _battery(battery: Battery) -> Json:
    round_trip_pct = _rounded(100 * battery.charge_efficiency * battery.discharge_efficiency, 2)
    return {
        "power_mw": _plain(battery.power_mw),
        "capacity_mwh": _plain(battery.capacity_mwh),
        "round_trip_pct": _plain(round_trip_pct),
        "cycle_limit": None if battery.cycle_limit is None else _plain(battery.cycle_limit),
    }


def _prices(price: list[float], minutes: int) -> Json:
    def first_at(extreme: float) -> Json:
        interval = price.index(extreme)
        return {"price": _rounded(extreme, 2), **_span(interval, interval, minutes)}

    return {
        "mean": _rounded(fsum(price) / len(price), 2),
        "negative_intervals": sum(value < 0 for value in price),
        "lowest": first_at(min(price)),
        "highest": first_at(max(price)),
    }


def _side(
    grid_mwh: Floats, price: list[float], revenues: list[float], minutes: int, money: str
) -> tuple[list[Json], _Trade]:
    """The blocks in which the battery buys (`money` is "cost") or sells ("income"), and their total."""
    energy = grid_mwh.tolist()

    def trade(intervals: Sequence[int]) -> _Trade:
        return _Trade(
            energy_mwh=fsum(energy[i] for i in intervals),
            market_value=fsum(energy[i] * price[i] for i in intervals),
            revenue=fsum(revenues[i] for i in intervals),
        )

    active = np.flatnonzero(grid_mwh).tolist()
    blocks = []
    for run in _adjacent_runs(active):
        block = trade(run)
        blocks.append(
            {
                **_span(run[0], run[-1], minutes),
                "energy_mwh": _rounded(block.energy_mwh, 1),
                "mean_price": block.mean_price,
                money: _whole(-block.revenue if money == "cost" else block.revenue),
            }
        )
    return blocks, trade(active)


def _adjacent_runs(intervals: Iterable[int]) -> list[list[int]]:
    runs = groupby(enumerate(intervals), key=lambda pair: pair[1] - pair[0])
    return [[interval for _, interval in run] for _, run in runs]


def _comparison(case: Case, backtest: Backtest) -> list[Json]:
    revenues = {}
    for name in STRATEGIES:
        days = backtest.schedules[name]
        revenues[name] = fsum(days.interval_revenue[_row_of(case, days)].tolist())
    perfect = revenues["perfect_foresight"]
    return [
        {
            "strategy": name,
            "revenue": _whole(revenue),
            # A share of what the snapshot shows as nothing would mean nothing.
            "pct_of_perfect": _rounded(100 * revenue / perfect, 1) if _whole(perfect) else None,
        }
        for name, revenue in revenues.items()
    ]


def _span(first: int, last: int, minutes: int) -> Json:
    start, end = first * minutes, (last + 1) * minutes
    return {"start": f"{start // 60:02}:{start % 60:02}", "end": f"{end // 60:02}:{end % 60:02}"}


def _rounded(value: float, places: int) -> float:
    """Round half to even. Means of prices often lie halfway, so noise is removed first, lest it decide."""
    scale = 10.0**places
    return round(round(value * scale, 5)) / scale


def _whole(value: float) -> int:
    return int(_rounded(value, 0))


def _plain(value: float) -> float:
    """A setting as a person would write it: 300, not 300.0."""
    return int(value) if value == int(value) else value
