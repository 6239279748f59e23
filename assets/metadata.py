"""What the Dagster UI shows beside an asset."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import dagster as dg

from explain_eval.assets.graph import Step
from explain_eval.assets.workspace import Result, Workspace
from explain_eval.warehouse import views
from explain_eval.warehouse.tables.results import RUN_STATISTICS
from explain_eval.warehouse.tables.sets import SET_CASES

_PREVIEW_ROWS = 5
_CELL_CHARACTERS = 60
_RUNS = """
SELECT
    model || if(rule_written, ' (baseline)', '') AS model, pass_rate, ci_low, ci_high, stale,
    graded, not_graded, cost_usd, generated, run_id
FROM runs WHERE suite = ? AND latest ORDER BY stale, started_at DESC LIMIT 30
"""


def column_schema(step: Step) -> dict[str, dg.TableSchema]:
    """The columns of the step's main table."""
    if not step.tables:
        return {}
    columns = [dg.TableColumn(column.name, str(column.type), column.doc) for column in step.tables[0].columns]
    return {"dagster/column_schema": dg.TableSchema(columns)}


def result_metadata(ws: Workspace, step: Step, result: Result) -> dict[str, Any]:
    metadata: dict[str, Any] = {**result.output.facts, "rebuilt": result.rebuilt}
    if not step.tables:
        return metadata
    table = step.tables[0]
    if table is RUN_STATISTICS:
        return metadata | _runs(ws, str(step.suite))
    where = {"suite": str(step.suite)} if "suite" in table.schema.names else {}
    if table is SET_CASES:
        where["set_hash"] = metadata["set_hash"]
    first = next((batch for batch in ws.store.scan(table, table.schema.names, **where) if len(batch)), None)
    return metadata | {
        "dagster/row_count": ws.store.read(table, table.schema.names[:1], **where).num_rows,
        "preview": _markdown(first.slice(0, _PREVIEW_ROWS).to_pylist() if first else []),
    }


def _runs(ws: Workspace, suite: str) -> dict[str, Any]:
    """The latest runs, with each current rate as a number too, which the UI plots over time."""
    with views.connect(ws.store.home) as connection:
        runs = connection.sql(_RUNS, params=[suite]).to_arrow_table().to_pylist()
        [(count, stale, cost_usd)] = connection.execute(
            "SELECT count(*), count(*) FILTER (stale), if(count(*) = count(cost_usd), sum(cost_usd), NULL) "
            "FROM runs WHERE suite = ?",
            [suite],
        ).fetchall()
    return {
        "latest_runs": _markdown(runs),
        "dagster/row_count": count,
        "stale_runs": stale,
        "cost_usd": "unknown" if cost_usd is None else cost_usd,
        **{
            f"pass rate: {run['model']}": run["pass_rate"]
            for run in runs
            if run["graded"] and not run["stale"]
        },
    }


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
