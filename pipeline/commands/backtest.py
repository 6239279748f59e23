"""`explain-eval backtest`: daily revenues straight from price files, with no home folder and no Dagster."""

from __future__ import annotations

import datetime as dt
import sys
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from explain_eval.errors import UserError
from explain_eval.pipeline.commands.options import SettingsOption

if TYPE_CHECKING:
    from explain_eval.intake.prices.files import PriceHistory
    from explain_eval.intake.prices.market import Prices
    from explain_eval.solvers.battery import Battery, Solver, Strategy

_LISTED_DAYS = 10
_tell = partial(typer.echo, err=True)


def _flag(metavar: str, about: str) -> Any:
    return typer.Option(metavar=metavar, help=about)


def backtest(
    paths: Annotated[
        list[Path],
        typer.Argument(metavar="PATH...", help="CSV, xlsx, Parquet or zip files, or folders of them."),
    ],
    strategy: Annotated[
        list[str] | None,
        _flag(
            "NAME",
            "perfect_foresight, time_of_day or rolling_persistence; may repeat. Default: all.",
        ),
    ] = None,
    interval_minutes: Annotated[
        int | None,
        _flag("N", "Solve at 5, 15, 30 or 60. Default: 30, or 60 for hourly prices."),
    ] = None,
    solver: Annotated[str | None, _flag("NAME", "dp (the default) or highs. Both are exact.")] = None,
    power_mw: Annotated[float | None, _flag("X", "Most power in or out.")] = None,
    capacity_mwh: Annotated[float | None, _flag("X", "Most energy stored.")] = None,
    charge_efficiency: Annotated[float | None, _flag("X", "A fraction, such as 0.9.")] = None,
    discharge_efficiency: Annotated[float | None, _flag("X", "A fraction, such as 0.9.")] = None,
    loss_factor: Annotated[float | None, _flag("X", "Multiplies what is paid and earned.")] = None,
    cycle_limit: Annotated[float | None, _flag("X", "Most full cycles in a day.")] = None,
    region: Annotated[str | None, _flag("NAME", "The region or zone, if there are several.")] = None,
    where: Annotated[
        list[str] | None, _flag("COLUMN=VALUE", "Keep only the rows with this value; may repeat.")
    ] = None,
    time_column: Annotated[str | None, _flag("NAME", "The column of time stamps.")] = None,
    date_column: Annotated[str | None, _flag("NAME", "The column of dates, if apart from the times.")] = None,
    price_column: Annotated[str | None, _flag("NAME", "The column of prices per MWh.")] = None,
    region_column: Annotated[str | None, _flag("NAME", "The column of regions.")] = None,
    stamps: Annotated[str | None, _flag("start|end", "Whether a stamp starts or ends its interval.")] = None,
    time_zone: Annotated[str | None, _flag("ZONE", "The market's, such as Europe/Berlin or UTC+10.")] = None,
    currency: Annotated[str | None, _flag("CODE", "Such as EUR.")] = None,
    date_order: Annotated[str | None, _flag("ORDER", "day-first or month-first, for 01/02/2025.")] = None,
    decimal: Annotated[str | None, _flag("point|comma", "The decimal mark, for 1,234.")] = None,
    sheet: Annotated[str | None, _flag("NAME", "The one sheet of a workbook to read.")] = None,
    encoding: Annotated[str | None, _flag("NAME", "Of text that is not UTF-8, such as cp1252.")] = None,
    settings: SettingsOption = None,
) -> None:
    """Print a battery's revenue for each complete day of prices, as CSV.

    Revenue is before fixed O&M. Flags outrank the settings file.
    """
    from explain_eval.assets.settings import load_settings, with_changes
    from explain_eval.intake.prices.files import read_history

    place = "backtest"
    chosen = with_changes(load_settings(settings), place, solver=solver)
    strategies = _strategies(strategy)
    battery = with_changes(
        chosen.battery,
        place,
        power_mw=power_mw,
        capacity_mwh=capacity_mwh,
        charge_efficiency=charge_efficiency,
        discharge_efficiency=discharge_efficiency,
        loss_factor=loss_factor,
        cycle_limit=cycle_limit,
    )
    fmt = with_changes(
        chosen.prices,
        place,
        interval_minutes=interval_minutes,
        region=region,
        where=_filters(where) if where else None,
        time_column=time_column,
        date_column=date_column,
        price_column=price_column,
        region_column=region_column,
        stamps=stamps,
        time_zone=time_zone,
        currency=currency,
        date_order=date_order,
        decimal=decimal,
        sheet=sheet,
        encoding=encoding,
    )
    history = read_history(paths, fmt)
    prices = history.at_interval(fmt.interval_minutes)
    for note in (*_price_notes(history, prices), *_strategy_notes(prices, strategies)):
        _tell(note)
    typer.echo("date,strategy,revenue")
    for lines in _revenue_lines(prices, battery, strategies, chosen.solver):
        typer.echo(lines, nl=False)


def _filters(pairs: list[str]) -> dict[str, str]:
    if not all("=" in pair for pair in pairs):
        raise UserError("Give --where a column and its value, such as --where Market=DayAhead")
    return {name: value for name, _, value in (pair.partition("=") for pair in pairs)}


def _strategies(names: list[str] | None) -> list[Strategy]:
    from explain_eval.solvers.battery import STRATEGIES

    for name in names or ():
        if name not in STRATEGIES:
            raise UserError(f"There is no strategy {name!r}; give --strategy one of {', '.join(STRATEGIES)}")
    return [strategy for strategy in STRATEGIES if not names or strategy in names]


def _revenue_lines(
    prices: Prices, battery: Battery, strategies: Sequence[Strategy], solver: Solver
) -> Iterator[str]:
    """CSV in date order. HiGHS is slow enough to go day by day, so that rows appear as they are solved."""
    from explain_eval.solvers.strategies import backtest as solve

    batches = [[date] for date in prices.dates.tolist()] if solver == "highs" else [None]
    for dates in batches:
        schedules = solve(prices, battery, strategies, solver, dates, _tell_progress).schedules
        rows = sorted(
            (date, rank, revenue)
            for rank, name in enumerate(strategies)
            for date, revenue in zip(
                schedules[name].dates.tolist(), schedules[name].revenue.tolist(), strict=True
            )
        )
        # Four decimals, so that a sum over years is still right to the cent.
        yield "".join(f"{date},{strategies[rank]},{revenue:z.4f}\n" for date, rank, revenue in rows)


def _tell_progress(done: int, total: int) -> None:
    """One line that is redrawn at a terminal, and in a log a line for each fifty days."""
    line = f"rolling_persistence: {done:,} of {total:,} days"
    if sys.stderr.isatty():
        _tell(f"\r{line}", nl=done == total)
    elif done == total or done % 50 == 0:
        _tell(line)


def _price_notes(history: PriceHistory, prices: Prices) -> Iterator[str]:
    from explain_eval.intake.prices.market import UNNAMED_CURRENCY

    currency = "an unnamed currency" if prices.currency == UNNAMED_CURRENCY else prices.currency
    yield (
        f"Region {prices.region!r}, {prices.dates[0]} to {prices.dates[-1]}, in {currency}, "
        f"at {prices.interval_minutes} minutes. "
        f"Complete days: {len(prices.dates)}. Left out: {len(prices.left_out)}."
    )
    if history.zone == dt.UTC:
        yield "Days run from midnight UTC. If the market's do not, name its zone with --time-zone."
    yield from _first_few([f"  {day.date} left out, {day.reason}" for day in prices.left_out])
    yield from _first_few(
        [
            f"  no prices for {first}" + (f" to {last}" if last > first else "")
            for first, last in history.absent_spans()
        ]
    )
    if held := sum(day.interval_minutes > prices.interval_minutes for day in history.days):
        yield f"Days with longer intervals, whose prices hold for each step within them: {held}."


def _strategy_notes(prices: Prices, strategies: Sequence[Strategy]) -> Iterator[str]:
    from explain_eval.solvers.strategies import has_yesterday, training_days

    if "time_of_day" in strategies:
        trained = prices.dates[training_days(prices)]
        yield f"time_of_day learns from {trained[0]} to {trained[-1]}, so it has hindsight on those days."
    if "rolling_persistence" in strategies:
        skipped = (~has_yesterday(prices)).sum()
        yield f"Days that rolling_persistence skips, as the day before is missing: {skipped}."


def _first_few(lines: list[str]) -> Iterator[str]:
    yield from lines[:_LISTED_DAYS]
    if len(lines) > _LISTED_DAYS:
        yield f"  and {len(lines) - _LISTED_DAYS} more"
