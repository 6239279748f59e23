"""What the Dagster UI shows beside an asset."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import dagster as dg
import pyarrow.compute as pc

from explain_eval.assets.evaluation import Evaluation
from explain_eval.assets.runs import stored_runs
from explain_eval.assets.versions import Stamped
from explain_eval.warehouse.schema import Table
from explain_eval.warehouse.store import Store
from explain_eval.warehouse.tables.calls import CALLS
from explain_eval.warehouse.tables.results import REFERENCE_HISTORY, RUN_STATISTICS, SCORES
from explain_eval.warehouse.tables.sets import CURRENT_SETS, SET_CASES, SETS

_PREVIEW_ROWS = 5
_RUNS_SHOWN = 30
_CELL_CHARACTERS = 160
# For the tables of replies: the columns to show, and the one that is false on the rows to show first.
_REPLIES = {
    CALLS: (["case_id", "repeat", "attempt", "outcome", "raw_reply", "error", "answered"], "answered"),
    SCORES: (["case_id", "repeat", "passed", "outcome", "checks"], "passed"),
}


def result_metadata(
    evaluation: Evaluation, result: Stamped, table: Table | None, suite: str, model: str = ""
) -> dict[str, Any]:
    store, facts = evaluation.store, result.stamp.facts
    metadata: dict[str, Any] = {**facts, "rebuilt": bool(result.built and result.built.changed)}
    if table is None or evaluation.versions.in_memory or "reader" in facts:
        return metadata
    if table is RUN_STATISTICS:
        return metadata | _rates(evaluation, suite, model)
    if table in _REPLIES:
        newest = [run.run_id for run in stored_runs(store, suite=suite, model=model)[-1:]]
        return metadata | _replies(store, table, evaluation.run_ids.get((suite, model)) or newest)
    if table is REFERENCE_HISTORY:
        order = {run.run_id: at for at, run in enumerate(stored_runs(store, suite=suite, origin="reference"))}
        rows = store.read(table, run_id=list(order)).to_pylist()
        latest = sorted(rows, key=lambda row: -order[row["run_id"]])[:_PREVIEW_ROWS]
        return metadata | {"dagster/row_count": len(rows), "preview": _markdown(latest)}
    if result.built:
        parts = next(write for write in result.built.writes if write.table is table).parts()
    else:
        where = {"suite": suite, **({"set_hash": str(facts["set_hash"])} if table is SET_CASES else {})}
        parts = store.scan(table, table.schema.names, **(where if "suite" in table.schema.names else {}))
    count, first = 0, list[dict[str, Any]]()
    for part in parts:
        count += len(part)
        first += part[: _PREVIEW_ROWS - len(first)].to_pylist()
    return metadata | {"dagster/row_count": count, "preview": _markdown(first)}


def _replies(store: Store, table: Table, run_id: str | Sequence[str]) -> dict[str, Any]:
    """The last few of a run's rows, with those that went wrong first."""
    columns, good = _REPLIES[table]
    count, shown = 0, list[dict[str, Any]]()
    for batch in store.scan(table, columns, run_id=run_id):
        count += len(batch)
        wrong = batch.filter(pc.invert(batch[good]))
        right = batch.filter(batch[good])
        last = [*wrong[-_PREVIEW_ROWS:].to_pylist()[::-1], *right[-_PREVIEW_ROWS:].to_pylist()[::-1]]
        shown = sorted([*last, *shown], key=lambda row: row[good])[:_PREVIEW_ROWS]
    for row in shown if table is SCORES else ():
        row["failed_checks"] = ", ".join(name for name, result in row.pop("checks") if result == "fail")
    return {"dagster/partition_row_count": count, "preview": _markdown(shown)}


def _rates(evaluation: Evaluation, suite: str, model: str) -> dict[str, Any]:
    """The model's newest runs. Only a complete, current run's rate is a number too, which the UI plots."""
    store = evaluation.store
    runs = stored_runs(store, suite=suite, model=model)[::-1]
    ids = [run.run_id for run in runs]
    figures = {row["run_id"]: row for row in store.read(RUN_STATISTICS, run_id=ids).to_pylist()}
    sizes = dict(zip(*store.read(SETS, ["set_hash", "cases"], suite=suite).to_pydict().values(), strict=True))
    current = store.read(CURRENT_SETS, suite=suite)["set_hash"].to_pylist()
    calls = store.read(CALLS, ["answered", "cost_usd", "purpose"], run_id=ids)
    is_reading = pc.equal(calls["purpose"], "reading").fill_null(False)
    calls, readings = calls.filter(pc.invert(is_reading)), calls.filter(is_reading)
    priced = not calls.filter(calls["answered"])["cost_usd"].null_count
    metadata: dict[str, Any] = {
        "stale_runs": sum(run.set_hash not in current for run in runs),
        "cost_usd": round(pc.sum(calls["cost_usd"]).as_py() or 0.0, 6) if priced else "unknown",
    }
    if len(readings):
        metadata["reading_cost_usd"] = round(pc.sum(readings["cost_usd"]).as_py() or 0.0, 6)
    rows = []
    for run in (run for run in runs[:_RUNS_SHOWN] if run.run_id in figures):
        each, stale = figures[run.run_id], run.set_hash not in current
        missing = run.repeats * sizes[run.set_hash] - each["graded"]
        result = f"{each['passed']:,} of {each['graded']:,} passed"
        if missing:
            result = f"Incomplete, with {missing:,} replies missing. So far {result}"
        elif each["graded"]:
            result += (
                f": {each['pass_rate']:.1%} (95% interval {each['ci_low']:.1%} to {each['ci_high']:.1%})"
            )
        rows.append({"result": result, "stale": stale, "began": run.started_at.date(), "run_id": run.run_id})
        if not stale and "result" not in metadata:
            metadata["result"] = result
            if each["graded"] and not missing:
                metadata["pass_rate"] = round(each["pass_rate"], 4)
    return metadata | {"latest_runs": _markdown(rows)}


def _markdown(rows: Sequence[Mapping[str, object]]) -> dg.MarkdownMetadataValue:
    if not rows:
        return dg.MetadataValue.md("No rows.")
    lines = [
        list(rows[0]),
        ["---"] * len(rows[0]),
        *([_cell(value) for value in row.values()] for row in rows),
    ]
    return dg.MetadataValue.md("\n".join(f"| {' | '.join(line)} |" for line in lines))


def _cell(value: object) -> str:
    """Replies and place names are text: escaped, they cannot become a link, an image or a tag."""
    text = (
        "" if value is None else f"{value:.6g}" if isinstance(value, float) else " ".join(str(value).split())
    )
    cut = text if len(text) <= _CELL_CHARACTERS else text[:_CELL_CHARACTERS] + "…"
    return re.sub(r"[!-/:-@\[-`{-~]", r"\\\g<0>", cut)
