"""The dispatch suite's own steps: price files to schedules to snapshots."""

import datetime as dt
from dataclasses import asdict
from functools import partial
from pathlib import Path

import numpy as np
import orjson
import pyarrow as pa

from explain_eval.assets.evaluation import Evaluation
from explain_eval.assets.steps.sets import Case, snapshots_write
from explain_eval.assets.versions import Built, Stored
from explain_eval.intake.prices.files import price_files, read_prices
from explain_eval.intake.prices.market import LeftOutDay, Prices
from explain_eval.scoring.sets import short_hash
from explain_eval.solvers import checks
from explain_eval.solvers.cases import DRAWN, EDGE, is_numbered, numbered_draw, pick_cases
from explain_eval.solvers.cases import Case as Day
from explain_eval.solvers.generated import generate_prices
from explain_eval.solvers.results import Backtest
from explain_eval.solvers.snapshots import SolvedCase, build_snapshots
from explain_eval.solvers.strategies import backtest
from explain_eval.warehouse.store import Store, Write
from explain_eval.warehouse.tables import dispatch as tables
from explain_eval.warehouse.tables.logs import LOG_SET
from explain_eval.warehouse.tables.sets import SET_CASES, SETS

SUITE = "dispatch"
_NEM_REGIONS = ("NSW1", "QLD1", "SA1", "TAS1", "VIC1")


def build_prices(evaluation: Evaluation) -> Built:
    folder = evaluation.data_folder(SUITE, "prices")
    prices = read_prices([folder], evaluation.settings.prices) if folder else generate_prices()
    days, intervals = prices.per_mwh.shape
    rows = pa.table(
        {
            "date": np.repeat(prices.dates, intervals),
            "interval": np.tile(np.arange(intervals), days),
            "price": prices.per_mwh.ravel(),
        }
    )
    shared = {name: getattr(prices, name) for name in ("interval_minutes", "region", "currency", "generated")}
    seen = [*prices.dates.tolist(), *(day.date for day in prices.left_out)]
    absent = 0 if prices.generated else (max(seen) - min(seen)).days + 1 - len(seen)
    return Built(
        [
            Write(tables.PRICES, rows, whole=True, constants=shared),
            Write(tables.LEFT_OUT_DAYS, tables.LEFT_OUT_DAYS.of(map(asdict, prices.left_out)), whole=True),
        ],
        {"price_coverage": [f"in {_files_named(folder)}, {each}" for each in checks.price_coverage(prices)]},
        {**shared, "days": days, "days_left_out": len(prices.left_out), "days_absent": absent},
    )


def _files_named(folder: Path | None) -> str:
    files = price_files([folder]) if folder else []
    return str(files[0]) if len(files) == 1 else f"the files of {folder or 'the generated sample'}"


def _read_prices(stored: Stored) -> Prices:
    rows = stored.read(tables.PRICES)
    [first] = rows.slice(0, 1).to_pylist()
    intervals = 24 * 60 // first["interval_minutes"]
    return Prices(
        region=first["region"],
        currency=first["currency"],
        interval_minutes=first["interval_minutes"],
        dates=rows["date"].to_numpy()[::intervals],
        per_mwh=rows["price"].to_numpy().reshape(-1, intervals).copy(),
        left_out=tuple(LeftOutDay(**day) for day in stored.read(tables.LEFT_OUT_DAYS).to_pylist()),
        generated=first["generated"],
    )


def build_schedules(evaluation: Evaluation, stored_prices: Stored) -> Built:
    prices, battery = _read_prices(stored_prices), evaluation.settings.battery
    results = backtest(prices, battery, count=partial(evaluation.progress.count, "Rolling persistence"))
    marked = {"generated": prices.generated}
    return Built(
        [
            Write(tables.DAILY_REVENUES, results.revenue_table(), whole=True, constants=marked),
            Write(tables.SCHEDULES, results.schedule_table(), whole=True, constants=marked),
        ],
        {
            "feasible_and_balanced": checks.feasibility(results, battery),
            "none_above_perfect_foresight": checks.none_above_perfect_foresight(results),
        },
        marked,
    )


def build_cases(evaluation: Evaluation, stored_prices: Stored, schedules: Stored) -> Built:
    prices, selection = _read_prices(stored_prices), evaluation.selection(SUITE)
    results = Backtest.from_table(schedules.read(tables.SCHEDULES))
    seed = selection.seed or 0
    kept = numbered_draw(_earlier_draws(evaluation.store, prices.region), seed) if selection.cases else ()
    picked = pick_cases(prices, results, selection.cases, seed, kept)
    solved = build_snapshots(picked, prices, results, evaluation.settings.battery, evaluation.settings.solver)
    cases = {
        day.case.case_id: Case(
            day.snapshot, {"sample": day.case.sample, "strategy": day.case.strategy}, day.case.sample == EDGE
        )
        for day in solved
    }
    rows = tables.DISPATCH_CASES.of(
        {**vars(day), **vars(day.case), "cycle_limit": day.snapshot["battery"]["cycle_limit"]}
        for day in solved
    )
    shared = {
        "generated": prices.generated,
        "snapshots_hash": short_hash({case_id: case.snapshot for case_id, case in cases.items()}),
    }
    owner = "the Australian Energy Market Operator (AEMO)" if prices.region in _NEM_REGIONS else "your files"
    return Built(
        [
            Write(tables.DISPATCH_CASES, rows, whole=True, constants=shared),
            Write(tables.CASE_SCHEDULES, _case_schedules(solved), whole=True),
            snapshots_write(SUITE, cases, prices.generated, f"{prices.region} prices from {owner}."),
        ],
        facts={"generated": prices.generated},
    )


def _earlier_draws(store: Store, region: str) -> list[list[Day]]:
    """The drawn days of each of the home's sets for this region, oldest first."""
    order = [
        each
        for each in store.read(SETS, ["set_hash"], suite=SUITE)["set_hash"].to_pylist()
        if each != LOG_SET
    ]
    draws: dict[str, list[Day]] = {}
    for row in store.read(
        SET_CASES, ["set_hash", "case_id", "snapshot"], suite=SUITE, set_hash=order
    ).to_pylist():
        if is_numbered(row["case_id"]):
            snapshot = orjson.loads(row["snapshot"])
            if snapshot["region"] == region:
                day = Day(
                    row["case_id"], DRAWN, dt.date.fromisoformat(snapshot["date"]), snapshot["strategy"]
                )
                draws.setdefault(row["set_hash"], []).append(day)
    return [draws[set_hash] for set_hash in order if set_hash in draws]


def _case_schedules(solved: list[SolvedCase]) -> pa.Table:
    intervals = len(solved[0].price_per_mwh)
    columns = {"price": "price_per_mwh"} | {
        name: name for name in ("charge_mw", "discharge_mw", "stored_mwh")
    }
    return pa.table(
        {
            "case_id": np.repeat([day.case.case_id for day in solved], intervals),
            "interval": np.tile(np.arange(intervals), len(solved)),
            **{
                name: np.concatenate([getattr(day, field) for day in solved])
                for name, field in columns.items()
            },
        }
    )
