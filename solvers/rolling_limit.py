"""Rolling re-plans under a cycle limit, sharing their backward passes.

Each re-plan is the search for a toll that `cycle_limit` describes. A backward pass over the forecast depends
on the toll and on nothing else, so a day's passes are kept, and a re-plan starts from the two whose plans
lie just over and just under its allowance. Only its first move is wanted, which often settles it early: once
the toll is so high that wasting energy cannot pay, the problem is a linear program, whose first move only
shrinks as the toll rises. If both plans then begin alike, so does the optimum between them.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from explain_eval.compiling import compiled
from explain_eval.solvers.dp import LEVEL, NOISE, TABLE_FULL, TIE, USUAL_PIECES, best_level, plain, step_back
from explain_eval.solvers.settlement import Floats, Rates, Store

Limits = tuple[float, float, float]

_KEPT_PASSES = 48
_MOST_SEARCH_STEPS = 100
# The passes that are never replaced: with no toll, and with one that stops all discharging.
_FREE, _PROHIBITIVE = 0, 1
# What a path holds for the start of each interval: the level, and what is drawn and earned from there on.
_DRAWN, _EARNED = 1, 2
_PROVEN, _UNPROVEN = 0, 1


class _Passes(NamedTuple):
    """For each pass: its toll or NaN, its value functions as `dp` has them, and the last path it took."""

    tolls: Floats
    tables: Floats
    first_rows: NDArray[np.int64]
    paths: Floats
    last_used: NDArray[np.int64]


class _Day(NamedTuple):
    """`waste` is the most that charging and discharging a MWh at once could gain after each interval."""

    forecast_cost: Floats
    forecast_income: Floats
    cost: Floats
    income: Floats
    waste: Floats
    largest_rate: float


def limited_rolling_moves(
    forecast: Rates, actual: Rates, store: Store, hard_move: Callable[[int, Floats], float]
) -> Floats:
    """Each day's moves. Where no toll proves a move best, `hard_move(day, moves so far)` gives it."""
    days, intervals = actual.cost.shape
    moves_mwh = np.zeros((days, intervals))
    limits = (float(store.capacity_mwh), float(store.max_rise_mwh), float(store.max_fall_mwh))
    passes = _no_passes(intervals, intervals * USUAL_PIECES)
    for number, moves in enumerate(moves_mwh):
        day, now = _day(forecast[number : number + 1], actual[number : number + 1]), 0
        passes.tolls[:] = np.nan
        while now < intervals:
            now, outcome = _roll(day, passes, limits, float(store.max_daily_draw_mwh), now, moves)
            if outcome == TABLE_FULL:
                passes = _no_passes(intervals, 4 * passes.tables.shape[1])
            elif outcome == _UNPROVEN:
                moves[now] = hard_move(number, moves[:now])
                now += 1
    return moves_mwh


def _no_passes(intervals: int, rows: int) -> _Passes:
    return _Passes(
        np.full(_KEPT_PASSES, np.nan),
        np.zeros((_KEPT_PASSES, rows, 3)),
        np.zeros((_KEPT_PASSES, intervals + 1), dtype=np.int64),
        np.zeros((_KEPT_PASSES, intervals + 1, 3)),
        np.zeros(_KEPT_PASSES, dtype=np.int64),
    )


def _day(forecast: Rates, actual: Rates) -> _Day:
    gains = np.append((forecast.income - forecast.cost)[0, 1:], 0.0)
    rates = [plain(each[0]) for each in (forecast.cost, forecast.income, actual.cost, actual.income)]
    waste = np.maximum(np.maximum.accumulate(gains[::-1])[::-1], rates[3] - rates[2])
    return _Day(rates[0], rates[1], rates[2], rates[3], waste, float(np.abs(rates[:2]).max()))


@compiled
def _roll(
    day: _Day, passes: _Passes, limits: Limits, allowance: float, first: int, moves: Floats
) -> tuple[int, int]:
    """Fill in `moves` from `first` on. Returns the interval at which it stopped, and why."""
    level, prohibitive = 0.0, 1 + 2 * day.largest_rate
    for now in range(len(moves)):
        prohibitive = max(prohibitive, 1 + 2 * abs(day.income[now]) + 2 * day.largest_rate)
    for slot in (_FREE, _PROHIBITIVE):
        is_kept = passes.tolls[slot] >= 0
        if not (is_kept or _pass_back(day, passes, limits, slot, slot * prohibitive, first)):
            return first, TABLE_FULL
    over = np.int64(_FREE)
    for now in range(len(moves)):
        if now >= first:
            moves[now], over, outcome = _first_move(day, passes, limits, now, level, allowance, over)
            if outcome != _PROVEN:
                return now, outcome
        level = min(max(level + moves[now], 0.0), limits[0])
        allowance = max(allowance + min(moves[now], 0.0), 0.0)
    return len(moves), _PROVEN


@compiled
def _first_move(
    day: _Day, passes: _Passes, limits: Limits, now: int, level: float, allowance: float, over: np.int64
) -> tuple[float, np.int64, int]:
    """The best move, the pass to start from next time, and whether the move is proven best."""
    tolls, noise_mwh = passes.tolls, TIE * limits[0]
    noise = noise_mwh * max(day.largest_rate, abs(day.cost[now]))
    for _ in range(_MOST_SEARCH_STEPS):
        high_move, high_drawn, high_earned = _plan(day, passes, limits, over, now, level)
        if high_drawn <= allowance + noise_mwh:
            if over == _FREE or high_drawn >= allowance - noise_mwh:
                return high_move, over, _PROVEN
            over = _neighbour(tolls, over, -1.0)
            continue
        under = _neighbour(tolls, over, 1.0)
        low_move, low_drawn, low_earned = _plan(day, passes, limits, under, now, level)
        if low_drawn >= allowance - noise_mwh:
            over = under
            continue
        if high_move == low_move and tolls[over] >= day.waste[now]:
            return low_move, over, _PROVEN

        toll = (high_earned - low_earned) / (high_drawn - low_drawn)
        share = (allowance - low_drawn) / (high_drawn - low_drawn)
        bound = min(
            high_earned + tolls[over] * (allowance - high_drawn),
            low_earned + tolls[under] * (allowance - low_drawn),
        )
        if bound <= low_earned + share * (high_earned - low_earned) + noise:
            move = low_move + share * (high_move - low_move)
            earned = _blend_earns(day, passes.paths[over], passes.paths[under], share, now, move)
            return move, over, _PROVEN if earned >= bound - 2 * noise else _UNPROVEN
        if not tolls[over] < toll < tolls[under]:
            break
        if not _pass_back(day, passes, limits, _spare_slot(passes, over, under), toll, now):
            return 0.0, over, TABLE_FULL
    return 0.0, over, _UNPROVEN


@compiled
def _neighbour(tolls: Floats, slot: np.int64, direction: float) -> np.int64:
    """The pass with the next higher toll, or for a `direction` of -1 the next lower."""
    nearest, least = slot, np.inf
    for other in range(len(tolls)):
        if 0 < (tolls[other] - tolls[slot]) * direction < least:
            nearest, least = np.int64(other), (tolls[other] - tolls[slot]) * direction
    return nearest


@compiled
def _spare_slot(passes: _Passes, over: np.int64, under: np.int64) -> int:
    spare, oldest = 0, np.inf
    for slot in range(_PROHIBITIVE + 1, len(passes.tolls)):
        used = passes.last_used[slot] if passes.tolls[slot] >= 0 else -1
        if used < oldest and slot != over and slot != under:
            spare, oldest = slot, used
    return spare


@compiled
def _pass_back(day: _Day, passes: _Passes, limits: Limits, slot: int, toll: float, now: int) -> bool:
    """Work out the value functions from midnight back to the end of `now`. False if they do not fit."""
    table, first_rows, intervals = passes.tables[slot], passes.first_rows[slot], len(day.cost)
    table[1, LEVEL], first_rows[1] = limits[0], 2
    noise = NOISE * day.largest_rate * limits[0]
    for to_go in range(1, intervals - now):
        later = intervals - to_go
        rates = (day.forecast_cost[later], day.forecast_income[later] - toll)
        first_rows[to_go + 1] = step_back(
            table, first_rows[to_go - 1], first_rows[to_go], rates, limits, noise
        )
        if first_rows[to_go + 1] == TABLE_FULL:
            return False
        passes.paths[slot, later, LEVEL] = np.nan
    passes.tolls[slot], passes.last_used[slot] = toll, now
    return True


@compiled
def _plan(
    day: _Day, passes: _Passes, limits: Limits, slot: np.int64, now: int, level: float
) -> tuple[float, float, float]:
    """The first move of a pass's best plan from here, and what the whole plan draws and earns."""
    table, first_rows, path = passes.tables[slot], passes.first_rows[slot], passes.paths[slot]
    intervals, passes.last_used[slot] = len(day.cost), now
    # Plans soon meet at a full or empty store, so follow this one only until it joins the last.
    at = now
    while at < intervals and (at == now or path[at, LEVEL] != level):
        cost, income = _rates(day, at, now)
        path[at, LEVEL], to_go = level, intervals - at - 1
        tie = TIE * (day.largest_rate + abs(cost)) * limits[0]
        rates = (cost, income - passes.tolls[slot])
        level = best_level(table, first_rows[to_go], first_rows[to_go + 1], level, rates, limits, tie)
        at += 1
    path[at, LEVEL] = level
    for back in range(at - 1, now - 1, -1):
        move = path[back + 1, LEVEL] - path[back, LEVEL]
        path[back, _DRAWN] = path[back + 1, _DRAWN] - min(move, 0.0)
        path[back, _EARNED] = path[back + 1, _EARNED] + _earns(day, back, now, move)
    return path[now + 1, LEVEL] - path[now, LEVEL], path[now, _DRAWN], path[now, _EARNED]


@compiled
def _blend_earns(day: _Day, high: Floats, low: Floats, share: float, now: int, first_move: float) -> float:
    earned = _earns(day, now, now, first_move)
    for at in range(now + 1, len(day.cost)):
        high_move, low_move = high[at + 1, LEVEL] - high[at, LEVEL], low[at + 1, LEVEL] - low[at, LEVEL]
        earned += _earns(day, at, now, low_move + share * (high_move - low_move))
    return earned


@compiled
def _earns(day: _Day, at: int, now: int, move: float) -> float:
    cost, income = _rates(day, at, now)
    return -move * (cost if move > 0 else income)


@compiled
def _rates(day: _Day, at: int, now: int) -> tuple[float, float]:
    return (day.cost[at], day.income[at]) if at == now else (day.forecast_cost[at], day.forecast_income[at])
