"""The default solver: exact backward dynamic programming over the stored energy, compiled by numba.

The value of holding `s` MWh at the start of an interval is piecewise linear in `s`. Negative prices make
it non-concave, so each step back takes an upper envelope. Nothing is put on a grid.

A value function is a run of rows (LEVEL, VALUE, SLOPE) in one shared table: a row for each linear piece,
then a closing row at the capacity. Only differences in value matter, so each function starts at zero.
Slopes are only ever copied from the rates, so pieces of one line are recognised by exact equality.

Tie rule: in time order, make the smallest move that is still optimal; of two the same size, discharge.
The kernels use IEEE arithmetic in a fixed order (no fastmath), so every machine gets the same bits. They
also allocate nothing and call no numpy function, which keeps the first compilation short.
"""

import numpy as np
from numpy.typing import NDArray

from explain_eval.compiling import compiled
from explain_eval.solvers.settlement import Floats, Rates, Store

LEVEL, VALUE, SLOPE = 0, 1, 2
# As shares of the capacity, or of a full store's worth at the day's largest rate: what is rounding
# error, and the wider margin within which two moves tie.
NOISE = 1e-13
TIE = 1e-12
TABLE_FULL = -1
USUAL_PIECES = 64


def best_moves(forecast: Rates, actual: Rates, start_mwh: Floats, store: Store) -> Floats:
    """Each interval's best move, given its `actual` rates and the `forecast` for the later ones.

    With the same rates for both, this is the day's optimum. The store's daily draw is not limited.
    """
    days, intervals = forecast.cost.shape
    moves_mwh = np.empty((days, intervals))
    largest_rate = np.maximum(np.abs(forecast.cost), np.abs(forecast.income)).max(axis=1)
    first_rows = np.zeros(intervals + 1, dtype=np.int64)
    rates = (plain(forecast.cost), plain(forecast.income), plain(actual.cost), plain(actual.income))
    limits = (float(store.capacity_mwh), float(store.max_rise_mwh), float(store.max_fall_mwh))
    day, rows = 0, intervals * USUAL_PIECES
    while day < days:
        table = np.zeros((rows, 3))
        day = _solve_days(day, *rates, largest_rate, plain(start_mwh), limits, table, first_rows, moves_mwh)
        rows *= 4
    return moves_mwh


def plain(array: Floats) -> Floats:
    """Any other layout, or a read-only array, would have numba compile the kernels a second time."""
    return np.require(array, np.float64, ["C_CONTIGUOUS", "WRITEABLE"])


@compiled
def _solve_days(
    first_day: int,
    forecast_cost: Floats,
    forecast_income: Floats,
    cost: Floats,
    income: Floats,
    largest_rate: Floats,
    start_mwh: Floats,
    limits: tuple[float, float, float],
    table: Floats,
    first_rows: NDArray[np.int64],
    moves_mwh: Floats,
) -> int:
    """Fill in `moves_mwh` until a day overflows the table, and return the first day not solved.

    The value function with `n` intervals to go takes the rows from `first_rows[n]` to `first_rows[n + 1]`.
    """
    days, intervals = cost.shape
    capacity = limits[0]
    # Energy left at midnight is worth nothing: one flat piece, in a table that starts as zeros.
    table[1, LEVEL] = capacity
    first_rows[1] = 2
    for day in range(first_day, days):
        noise = NOISE * largest_rate[day] * capacity
        for to_go in range(1, intervals):
            now = intervals - to_go
            rates = (forecast_cost[day, now], forecast_income[day, now])
            end = step_back(table, first_rows[to_go - 1], first_rows[to_go], rates, limits, noise)
            if end == TABLE_FULL:
                return day
            first_rows[to_go + 1] = end

        level = start_mwh[day]
        for now in range(intervals):
            to_go = intervals - now - 1
            rates = (cost[day, now], income[day, now])
            tie = TIE * (largest_rate[day] + abs(cost[day, now])) * capacity
            target = best_level(table, first_rows[to_go], first_rows[to_go + 1], level, rates, limits, tie)
            moves_mwh[day, now] = target - level
            level = target
    return int(days)


@compiled
def step_back(
    table: Floats,
    start: int,
    end: int,
    rates: tuple[float, float],
    limits: tuple[float, float, float],
    noise: float,
) -> int:
    """Append the value function one interval before that in rows `start:end`, and return its end.

    The best move from any level is one of five: stay, charge or discharge at full power, or charge or
    discharge to the best breakpoint in reach. The levels split into cells within which all five are lines.
    """
    cost, income = rates
    capacity, rise, fall = limits
    sliver = NOISE * capacity
    closing = end - 1
    # The pieces that hold the level itself, the level after a full charge, and after a full discharge.
    here, above, below = start, start, start - 1
    row = end
    left = 0.0
    while left < capacity - sliver:
        while table[here + 1, LEVEL] <= left + sliver and here + 1 < closing:
            here += 1
        while above < closing and table[above + 1, LEVEL] - rise <= left + sliver:
            above += 1
        while table[below + 1, LEVEL] + fall <= left + sliver:
            below += 1

        right = table[here + 1, LEVEL]
        if table[below + 1, LEVEL] + fall < right:
            right = table[below + 1, LEVEL] + fall
        full_charge = full_discharge = part_charge = part_discharge = -np.inf
        if above < closing:
            if table[above + 1, LEVEL] - rise < right:
                right = table[above + 1, LEVEL] - rise
            full_charge = _value_at(table, above, left + rise) - cost * rise
        if below >= start:
            full_discharge = _value_at(table, below, left - fall) + income * fall
        for point in range(here + 1, above + 1):
            value = table[point, VALUE] - cost * (table[point, LEVEL] - left)
            part_charge = value if value > part_charge else part_charge
        for point in range(below + 1, here + 1):
            value = table[point, VALUE] + income * (left - table[point, LEVEL])
            part_discharge = value if value > part_discharge else part_discharge

        heights = (_value_at(table, here, left), full_charge, full_discharge, part_charge, part_discharge)
        slopes = (table[here, SLOPE], table[above, SLOPE], table[below, SLOPE], cost, income)
        if row + len(slopes) >= table.shape[0]:
            return TABLE_FULL
        row = _append_envelope(table, end, row, left, right, heights, slopes, noise)
        left = right
    _append_piece(table, end, row, capacity, 0.0)
    return row + 1


@compiled
def _append_envelope(
    table: Floats,
    start: int,
    row: int,
    left: float,
    right: float,
    heights: tuple[float, ...],
    slopes: tuple[float, ...],
    noise: float,
) -> int:
    """Extend the function in rows `start:row` by the top of some lines, whose `heights` are at `left`."""
    width = right - left
    height, slope = heights[0], slopes[0]
    for line in range(1, len(heights)):
        if heights[line] > (height - noise if slopes[line] > slope else height + noise):
            height, slope = heights[line], slopes[line]

    offset = 0.0
    while offset < width:
        # The next line on top is the first to overtake this one.
        crossing, next_height, next_slope = width, height, slope
        for line in range(len(heights)):
            gain, gap = slopes[line] - slope, height - heights[line]
            if gain > 0 and gain * crossing > gap + noise:
                crossing, next_height, next_slope = gap / gain, heights[line], slopes[line]
        if crossing > offset:
            if row == start or slope != table[row - 1, SLOPE]:
                _append_piece(table, start, row, left + offset, slope)
                row += 1
            offset = crossing
        height, slope = next_height, next_slope
    return row


@compiled
def _append_piece(table: Floats, start: int, row: int, level: float, slope: float) -> None:
    table[row, LEVEL] = level
    table[row, VALUE] = _value_at(table, row - 1, level) if row > start else 0.0
    table[row, SLOPE] = slope


@compiled
def _value_at(table: Floats, piece: int, level: float) -> float:
    value: float = table[piece, VALUE] + table[piece, SLOPE] * (level - table[piece, LEVEL])
    return value


@compiled
def best_level(
    table: Floats,
    start: int,
    end: int,
    level: float,
    rates: tuple[float, float],
    limits: tuple[float, float, float],
    tie: float,
) -> float:
    """The level to move to, by the value function in rows `start:end` and the tie rule."""
    cost, income = rates
    _, rise, fall = limits
    here = start
    while here + 2 < end and table[here + 1, LEVEL] <= level:
        here += 1
    stay = _value_at(table, here, level)

    # Walk outwards over the breakpoints in reach. A longer move has to be better by more than a tie.
    up, up_value = level, stay
    for piece in range(here, end - 1):
        target = table[piece + 1, LEVEL] if table[piece + 1, LEVEL] < level + rise else level + rise
        value = _value_at(table, piece, target) - cost * (target - level)
        if value > up_value + tie:
            up, up_value = target, value
        if target == level + rise:
            break
    down, down_value = level, stay
    for piece in range(here, start - 1, -1):
        target = table[piece, LEVEL] if table[piece, LEVEL] > level - fall else level - fall
        value = _value_at(table, piece, target) + income * (level - target)
        if value > down_value + tie:
            down, down_value = target, value
        if target == level - fall:
            break

    if abs(up_value - down_value) > tie:
        return up if up_value > down_value else down
    return up if up - level < level - down - TIE * rise else down
