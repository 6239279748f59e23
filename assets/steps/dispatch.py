"""The dispatch suite's own steps: price files to schedules to snapshots."""

from dataclasses import asdict

import numpy as np
import pyarrow as pa

from explain_eval.assets.graph import Check, Output, Source, Step, file_hashes
from explain_eval.assets.steps.sets import Case, draw_source, snapshots_write
from explain_eval.assets.workspace import Workspace
from explain_eval.intake.prices.files import price_files, read_prices
from explain_eval.intake.prices.market import LeftOutDay, Prices
from explain_eval.scoring.sets import short_hash
from explain_eval.solvers import checks
from explain_eval.solvers.cases import EDGE, pick_cases
from explain_eval.solvers.generated import generate_prices
from explain_eval.solvers.results import Backtest
from explain_eval.solvers.snapshots import SolvedCase, build_snapshots
from explain_eval.solvers.strategies import backtest
from explain_eval.warehouse.store import Write
from explain_eval.warehouse.tables import dispatch as tables

SUITE = "dispatch"
_CODE = ("assets/steps/dispatch.py", "solvers/*.py", "solvers/*.csv", "warehouse/tables/dispatch.py")
_NEM_REGIONS = ("NSW1", "QLD1", "SA1", "TAS1", "VIC1")


def _price_files(ws: Workspace) -> object:
    folder = ws.data_folder(SUITE, "prices")
    return folder and [file_hashes(price_files([folder])), ws.settings.prices.model_dump(mode="json")]


def _build_prices(ws: Workspace) -> Output:
    folder = ws.data_folder(SUITE, "prices")
    prices = read_prices([folder], ws.settings.prices) if folder else generate_prices()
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
    return Output(
        [
            Write(tables.PRICES, rows, whole=True, constants=shared),
            Write(tables.LEFT_OUT_DAYS, tables.LEFT_OUT_DAYS.of(map(asdict, prices.left_out)), whole=True),
        ],
        {"price_coverage": checks.price_coverage(prices)},
        {**shared, "days": days, "days_left_out": len(prices.left_out), "days_absent": absent},
    )


def _read_prices(ws: Workspace) -> Prices:
    rows = ws.read(PRICES, tables.PRICES)
    [first] = rows.slice(0, 1).to_pylist()
    intervals = 24 * 60 // first["interval_minutes"]
    return Prices(
        region=first["region"],
        currency=first["currency"],
        interval_minutes=first["interval_minutes"],
        dates=rows["date"].to_numpy()[::intervals],
        per_mwh=rows["price"].to_numpy().reshape(-1, intervals).copy(),
        left_out=tuple(LeftOutDay(**day) for day in ws.read(PRICES, tables.LEFT_OUT_DAYS).to_pylist()),
        generated=first["generated"],
    )


def _build_schedules(ws: Workspace) -> Output:
    prices, battery = _read_prices(ws), ws.settings.battery
    results = backtest(prices, battery)
    marked = {"generated": prices.generated}
    return Output(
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


def _build_snapshots(ws: Workspace) -> Output:
    prices, selection = _read_prices(ws), ws.selection(SUITE)
    results = Backtest.from_table(ws.read(SCHEDULES, tables.SCHEDULES))
    picked = pick_cases(prices, results, selection.cases, selection.seed or 0)
    solved = build_snapshots(picked, prices, results, ws.settings.battery, ws.settings.solver)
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
    return Output(
        [
            Write(tables.DISPATCH_CASES, rows, whole=True, constants=shared),
            Write(tables.CASE_SCHEDULES, _case_schedules(solved), whole=True),
            snapshots_write(SUITE, cases, prices.generated, f"{prices.region} prices from {owner}."),
        ],
        facts={"generated": prices.generated},
    )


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


PRICE_FILES = Source(
    "price_files", SUITE, "The files in prices/, or else the generated sample.", _price_files
)
BATTERY = Source(
    "battery_settings",
    SUITE,
    "The battery and the solver.",
    lambda ws: [ws.settings.battery.model_dump(), ws.settings.solver],
)

PRICES = Step(
    name="prices",
    group=SUITE,
    doc="Market prices by interval, for complete days alone. The other days are listed, never filled in.",
    deps=(PRICE_FILES,),
    code=(*_CODE, "intake/**/*.py"),
    tables=(tables.PRICES, tables.LEFT_OUT_DAYS),
    build=_build_prices,
    checks=(
        Check(
            "price_coverage",
            "Most days are complete, and each of those has one price for every interval.",
            remedy="Add the missing prices, or check the time zone and interval under [prices].",
        ),
    ),
    suite=SUITE,
)

SCHEDULES = Step(
    name="daily_schedules",
    group=SUITE,
    doc="Every day's revenue and schedule under perfect foresight, time of day and rolling persistence.",
    deps=(PRICES, BATTERY),
    code=_CODE,
    tables=(tables.DAILY_REVENUES, tables.SCHEDULES),
    build=_build_schedules,
    checks=(
        Check("feasible_and_balanced", "Schedules keep to the battery's limits, and their energy adds up."),
        Check("none_above_perfect_foresight", "No strategy earns more than the optimum."),
    ),
    suite=SUITE,
)

SNAPSHOTS = Step(
    name="dispatch_snapshots",
    group=SUITE,
    doc="The days that make the set, each summed up as the figures that a model must explain.",
    deps=(PRICES, SCHEDULES, BATTERY, draw_source(SUITE)),
    code=(*_CODE, "assets/steps/sets.py"),
    tables=(tables.DISPATCH_CASES, tables.CASE_SCHEDULES),
    build=_build_snapshots,
    suite=SUITE,
)
