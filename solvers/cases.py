"""Which days and strategies a model is asked about: the reference set, or a seeded draw."""

import datetime as dt
import hashlib
import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, cycle, zip_longest

import numpy as np
from numpy.typing import NDArray

from explain_eval.errors import UserError
from explain_eval.intake.prices.market import Prices
from explain_eval.solvers.battery import STRATEGIES, Strategy
from explain_eval.solvers.results import Backtest
from explain_eval.solvers.strategies import TRAINING_YEARS, has_training_years, has_yesterday, training_days

EDGE = "edge"
DRAWN = "drawn"

_CYCLE_LIMIT_DAY = dt.date(2020, 7, 17)
# These were drawn at random once. Each sample takes the strategies in rotation.
_PINNED_DAYS = {
    ("T", "test_2021"): "2021-07-08 2021-07-18 2021-07-26 2021-07-29 2021-08-06 2021-08-07",
    ("C", "validation_2021"): "2021-01-06 2021-01-26 2021-02-15 2021-02-21 2021-04-14 2021-04-17",
    ("Y", "year_2025"): "2025-01-21 2025-02-07 2025-04-26 2025-07-16 2025-08-23 2025-09-13",
}
_TEST_SAMPLE = np.arange(np.datetime64("2021-07-01"), np.datetime64("2021-08-12"))
_YEAR_2025 = np.arange(np.datetime64("2025-01-01"), np.datetime64("2026-01-01"))
# A drawn set takes an edge case after every three days, so a small one keeps the reference set's mix.
_DAYS_PER_EDGE_CASE = 3
_DRAW_INSTEAD = "Add those prices, or use --cases N to draw cases from the days that are there."


@dataclass(frozen=True)
class Case:
    """One day under one strategy. A `cycle_limit` replaces the battery's own for this case."""

    case_id: str
    sample: str
    date: dt.date
    strategy: Strategy
    cycle_limit: float | None = None


def pick_cases(
    prices: Prices, backtest: Backtest, count: int | None, seed: int, kept: Sequence[Case] = ()
) -> list[Case]:
    """The reference set, or `count` drawn cases. `backtest` holds perfect foresight for all the prices.

    A draw starts with the cases in `kept`, as far as the prices still have their days.
    """
    if count is None:
        return _reference_set(prices, backtest)
    cases = _whole_draw(prices, backtest, seed, kept)
    if not cases:
        raise UserError(
            "The prices give no cases: a case needs a complete day that follows another. Add more days."
        )
    if not 1 <= count <= len(cases):
        raise UserError(
            f"Cannot draw {count} dispatch cases: {len(prices.dates)} complete days of prices give "
            f"{len(cases)}. Use --cases from 1 to {len(cases)}, add prices, or ask again with --repeats."
        )
    return cases[:count]


def numbered_draw(sets: Sequence[Sequence[Case]], seed: int) -> Sequence[Case]:
    """The cases to keep of a home's `sets`, oldest first, that earlier releases drew with this seed.

    They numbered the days by rank, from D0001, and replies were paid for under those numbers.
    """
    kept: Sequence[Case] = ()
    for cases in reversed(sets):
        numbered = [case for case in cases if is_numbered(case.case_id)]
        is_this_seed = numbered == sorted(numbered, key=lambda case: _rank(case.date, seed))
        # The newest set may be a smaller draw of the same days.
        if is_this_seed and set(kept) < set(numbered):
            kept = numbered
    return kept


def is_numbered(case_id: str) -> bool:
    return re.fullmatch(r"D\d+", case_id) is not None


def _rank(date: dt.date, seed: int) -> bytes:
    """A hash, unlike a random generator, gives the same order under every version of Python and numpy."""
    return hashlib.sha256(f"{seed}:{date}".encode()).digest()


def _reference_set(prices: Prices, backtest: Backtest) -> list[Case]:
    pinned = [
        Case(f"{letter}{number}", sample, dt.date.fromisoformat(date), strategy)
        for (letter, sample), dates in _PINNED_DAYS.items()
        for number, (date, strategy) in enumerate(zip(dates.split(), cycle(STRATEGIES)), start=1)
    ]
    _require_days(prices, [*_cycle_limit_pair(), *pinned])
    usable = has_yesterday(prices)
    year, test = usable & np.isin(prices.dates, _YEAR_2025), usable & np.isin(prices.dates, _TEST_SAMPLE)
    return [*_cycle_limit_pair(), *_extreme_days(prices, backtest, year, best_among=test), *pinned]


def _require_days(prices: Prices, cases: list[Case]) -> None:
    present = set(prices.dates.tolist())
    reasons = {day.date: f"left out ({day.reason})" for day in prices.left_out}
    for case in cases:
        # Every snapshot compares all strategies, and rolling persistence needs the day before.
        for date, role in ((case.date, "case"), (case.date - dt.timedelta(days=1), "the day before case")):
            if date not in present:
                raise UserError(
                    f"The reference set needs {date} ({role} {case.case_id}), which is "
                    f"{reasons.get(date, 'not in the prices')}. {_DRAW_INSTEAD}"
                )
    if not has_training_years(prices):
        missing = np.setdiff1d(TRAINING_YEARS, prices.dates)
        raise UserError(
            f"The reference set trains on 2018 to 2020, but the prices lack {len(missing)} of those days, "
            f"from {missing[0]}. {_DRAW_INSTEAD}"
        )


def _cycle_limit_pair() -> list[Case]:
    return [
        Case("E1", EDGE, _CYCLE_LIMIT_DAY, "perfect_foresight"),
        Case("E2", EDGE, _CYCLE_LIMIT_DAY, "perfect_foresight", cycle_limit=1.0),
    ]


def _extreme_days(
    prices: Prices, backtest: Backtest, among: NDArray[np.bool_], best_among: NDArray[np.bool_]
) -> list[Case]:
    """E3 to E6. Each is the day that scores highest, and the earliest on a tie."""
    # To the cent, so that rounding error cannot decide between equal days.
    revenue = np.round(backtest.schedules["perfect_foresight"].revenue, 2)
    rules: list[tuple[str, Strategy, NDArray[np.bool_], NDArray[np.float64]]] = [
        ("E3", "perfect_foresight", among, np.sum(prices.per_mwh < 0, axis=1)),
        ("E4", "perfect_foresight", among, prices.per_mwh.max(axis=1)),
        ("E5", "rolling_persistence", best_among, revenue),
        ("E6", "time_of_day", among, -revenue),
    ]
    return [
        Case(case_id, EDGE, prices.dates[days][score[days].argmax()].item(), strategy)
        for case_id, strategy, days, score in rules
    ]


def _whole_draw(prices: Prices, backtest: Backtest, seed: int, kept: Sequence[Case]) -> list[Case]:
    """Every case the prices give, in an order that does not depend on how many are wanted.

    A day's id, strategy and rank follow from its date and the seed, so that other days cannot change them.
    """
    usable = has_yesterday(prices)
    if not has_training_years(prices):
        usable &= ~training_days(prices)
    if not usable.any():
        return []
    edges = _edge_cases(prices, backtest, usable)
    days = set(prices.dates[usable].tolist()) - {case.date for case in edges}
    cases = [case for case in kept if case.date in days]
    queues: list[list[Case]] = [[] for _ in STRATEGIES]
    for date in sorted(days - {case.date for case in cases}, key=lambda date: _rank(date, seed)):
        turn = (date.toordinal() + seed) % len(STRATEGIES)
        queues[turn].append(Case(f"D{date}", DRAWN, date, STRATEGIES[turn]))
    cases += filter(None, chain.from_iterable(zip_longest(*queues)))
    for earlier, edge in enumerate(edges):
        cases.insert((earlier + 1) * _DAYS_PER_EDGE_CASE + earlier, edge)
    return cases


def _edge_cases(prices: Prices, backtest: Backtest, usable: NDArray[np.bool_]) -> list[Case]:
    """What the reference set's rules find among the usable days, with no question asked twice."""
    found = _extreme_days(prices, backtest, usable, best_among=usable)
    if not (prices.per_mwh[usable] < 0).any():
        found = [case for case in found if case.case_id != "E3"]
    if np.datetime64(_CYCLE_LIMIT_DAY) in prices.dates[usable]:
        found = [*_cycle_limit_pair(), *found]
    distinct: dict[tuple[dt.date, Strategy, float | None], Case] = {}
    for case in found:
        distinct.setdefault((case.date, case.strategy, case.cycle_limit), case)
    return list(distinct.values())
