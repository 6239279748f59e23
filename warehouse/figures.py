"""Scores become stored figures: each run's rates with intervals, its breakdowns, and the comparisons."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from explain_eval.scoring.statistics.bootstrap import mean_count, median_latency
from explain_eval.scoring.statistics.intervals import Histogram, columns_of
from explain_eval.scoring.statistics.paired import Difference
from explain_eval.warehouse.choosing import Run, query, read_runs
from explain_eval.warehouse.comparing import Tally, Verdicts
from explain_eval.warehouse.reviewing import update_corrected_rates
from explain_eval.warehouse.sql import read_sql
from explain_eval.warehouse.store import Store, Write
from explain_eval.warehouse.tables.results import BREAKDOWNS, CHECK_DOCS, COMPARISONS, RUN_STATISTICS
from explain_eval.warehouse.views import snapshot

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

Row = dict[str, Any]
_LATENCIES = "SELECT latency_ms FROM stored.scores WHERE run_id = ? AND latency_ms IS NOT NULL"


def update_statistics(
    store: Store,
    run_ids: Sequence[str],
    combined: Mapping[str, Sequence[str]] | None = None,
    check_docs: Mapping[str, str] | None = None,
) -> None:
    """Store the figures of these scored runs, all of one suite. `combined` names groups of its checks."""
    with store.lock("statistics"), snapshot(store.home, small_rows=True) as connection:
        everything = read_runs(connection)
        runs = [run for run in everything if run.run_id in run_ids]
        if not runs:
            return
        figures, parts = zip(*(_figures(connection, run, combined or {}) for run in runs), strict=True)
        suite = runs[0].suite
        docs = ({"suite": suite, "check_name": name, "doc": doc} for name, doc in (check_docs or {}).items())
        store.commit(
            Write(CHECK_DOCS, CHECK_DOCS.of(docs), where={"suite": [suite]}),
            Write(RUN_STATISTICS, RUN_STATISTICS.of(figures), where={"run_id": run_ids}),
            Write(
                BREAKDOWNS, BREAKDOWNS.of(row for rows in parts for row in rows), where={"run_id": run_ids}
            ),
            _comparisons(Verdicts(connection), everything, runs),
        )
    update_corrected_rates(store)


def difference_columns(test: Difference) -> Row:
    unknown = {} if test.paired else {"only_a": None, "only_b": None}
    return vars(test) | {"ci_low": test.low, "ci_high": test.high} | unknown


def rate_columns(tally: Tally) -> Row:
    return {
        "graded": tally.graded,
        "passed": tally.passed,
        "pass_rate": tally.rate.estimate,
        "ci_low": tally.rate.low,
        "ci_high": tally.rate.high,
    }


def _figures(
    connection: "DuckDBPyConnection", run: Run, combined: Mapping[str, Sequence[str]]
) -> tuple[Row, list[Row]]:
    """A run's row of run_statistics, and its rows of breakdowns."""
    key = {"run_id": run.run_id, "suite": run.suite, "set_hash": run.set_hash}
    groups = [{"name": name, "checks": list(checks)} for name, checks in combined.items()]
    parts: dict[tuple[str | None, str], dict[tuple[int, int], int]] = defaultdict(dict)
    for dimension, value, total, asked, cases in query(connection, "run_parts", **key, combined=groups):
        parts[dimension, value][total, asked] = cases
    passes: Histogram = parts[None, "passed"]
    ungrounded = mean_count(*columns_of(parts[None, "ungrounded"]))
    latency = median_latency(connection.execute(_LATENCIES, [run.run_id]).fetchnumpy()["latency_ms"])
    totals = connection.sql(read_sql("queries/run_totals"), params={"run_id": run.run_id})
    figures = {
        **key,
        **rate_columns(Tally.of(passes)),
        **dict(zip(totals.columns, totals.fetchall()[0], strict=True)),
        "flipped_cases": sum(cases for (passed, asked), cases in passes.items() if 0 < passed < asked),
        "ungrounded_mean": ungrounded.estimate,
        "ungrounded_low": ungrounded.low,
        "ungrounded_high": ungrounded.high,
        "latency_median_ms": latency.estimate,
        "latency_low_ms": latency.low,
        "latency_high_ms": latency.high,
    }
    return figures, [
        key | {"model": run.model, "dimension": dimension, "value": value} | rate_columns(Tally.of(histogram))
        for (dimension, value), histogram in parts.items()
        if dimension is not None
    ]


def _comparisons(verdicts: Verdicts, everything: Sequence[Run], changed: Sequence[Run]) -> Write:
    """The pairs on each set that has a changed run."""
    suite, sets = changed[0].suite, sorted({run.set_hash for run in changed})
    latest = [run for run in everything if run.suite == suite and run.latest]
    rows = []
    for set_hash in sets:
        ranked = verdicts.results([run for run in latest if run.set_hash == set_hash])
        rows += [
            {
                **difference_columns(pair.test),
                "suite": suite,
                "set_hash": set_hash,
                "run_a": pair.a.run_id,
                "run_b": pair.b.run_id,
                "model_a": pair.a.model,
                "model_b": pair.b.model,
                "p_holm": pair.p_holm,
                "ahead": pair.ahead and pair.ahead.run_id,
            }
            for pair in verdicts.pairs([result.run for result in ranked])
        ]
    return Write(COMPARISONS, COMPARISONS.of(rows), where={"suite": [suite], "set_hash": sets})
