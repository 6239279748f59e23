"""What a battery's moves are worth. Both solvers optimise these terms, and every schedule is paid by them.

A *move* is one interval's change in stored energy, in MWh: up is charging and down is discharging. One
signed number cannot do both at once.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from explain_eval.solvers.battery import Battery

Floats = NDArray[np.float64]


@dataclass(frozen=True, eq=False)
class Rates:
    """What it costs to add one MWh to the store and what drawing one earns, by day and interval."""

    cost: Floats
    income: Floats

    def __getitem__(self, days: NDArray[np.intp] | NDArray[np.bool_] | slice) -> "Rates":
        return Rates(self.cost[days], self.income[days])

    def revenue(self, moves_mwh: Floats) -> Floats:
        """What each move earns; charging at a positive price earns less than nothing."""
        # Subtracting from zero keeps an idle interval at 0.0, where negating would give -0.0.
        return 0.0 - moves_mwh * np.where(moves_mwh > 0, self.cost, self.income)


@dataclass(frozen=True)
class Store:
    """The battery's limits in terms of moves, for one length of interval."""

    capacity_mwh: float
    max_rise_mwh: float
    max_fall_mwh: float
    max_daily_draw_mwh: float


@dataclass(frozen=True, eq=False)
class Schedules:
    """One strategy's days. Row `i` of each array is `dates[i]`, with a column for each interval.

    `charge_mw` is bought from the grid and `discharge_mw` is drawn from the store, each before its losses.
    `stored_mwh` is the charge at the interval's end.
    """

    dates: NDArray[np.datetime64]
    price_per_mwh: Floats
    charge_mw: Floats
    discharge_mw: Floats
    stored_mwh: Floats
    interval_revenue: Floats

    @property
    def revenue(self) -> Floats:
        """Each day's revenue, before fixed O&M."""
        return day_totals(self.interval_revenue)

    @property
    def interval_hours(self) -> float:
        return interval_hours(self.price_per_mwh)


def day_totals(by_interval: Floats) -> Floats:
    totals: Floats = by_interval.sum(axis=1)
    return totals


def interval_hours(price_per_mwh: Floats) -> float:
    """The length of an interval, given whole days of prices."""
    return 24 / int(price_per_mwh.shape[-1])


def rates_at(price_per_mwh: Floats, battery: Battery) -> Rates:
    """Market prices as the store sees them. The loss factor multiplies both legs."""
    settled = price_per_mwh * battery.loss_factor
    return Rates(cost=settled / battery.charge_efficiency, income=settled * battery.discharge_efficiency)


def store_of(battery: Battery, hours: float) -> Store:
    """The limits, each cut to what the others let a day reach, which keeps the solvers well scaled."""
    capacity_mwh = min(battery.capacity_mwh, battery.charge_efficiency * battery.power_mw * 24)
    return Store(
        capacity_mwh=capacity_mwh,
        max_rise_mwh=min(battery.charge_efficiency * battery.power_mw * hours, capacity_mwh),
        max_fall_mwh=min(battery.power_mw * hours, capacity_mwh),
        max_daily_draw_mwh=np.inf
        if battery.cycle_limit is None
        else battery.cycle_limit * battery.capacity_mwh,
    )


def drawn_mwh(moves_mwh: Floats) -> Floats:
    """Each day's draw on the store, which is what a cycle limit caps."""
    return day_totals(np.maximum(-moves_mwh, 0.0))


def settle(
    dates: NDArray[np.datetime64], price_per_mwh: Floats, moves_mwh: Floats, battery: Battery
) -> Schedules:
    """Carry out whole days of moves at the true prices."""
    hours = interval_hours(price_per_mwh)
    return Schedules(
        dates=dates,
        price_per_mwh=price_per_mwh,
        charge_mw=np.where(moves_mwh > 0, moves_mwh / (battery.charge_efficiency * hours), 0.0),
        discharge_mw=np.where(moves_mwh < 0, moves_mwh / -hours, 0.0),
        # Rounded, so that an empty store reads 0.0, and not -3e-14 or -0.0.
        stored_mwh=np.add(moves_mwh.cumsum(axis=1).round(9), 0.0),
        interval_revenue=rates_at(price_per_mwh, battery).revenue(moves_mwh),
    )
