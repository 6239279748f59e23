"""Which runs a name means, and whether they may be compared."""

import datetime as dt
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from explain_eval.errors import UserError
from explain_eval.warehouse.sql import read_sql

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

# The parts of a set's hash, each with the words for a change in it.
SET_PARTS = {
    "snapshots_hash": "snapshots (the data, the cases or their settings)",
    "prompt_version": "prompt",
    "reply_schema": "reply schema",
    "settings": "request settings",
}
LIST_RUNS = "`explain-eval sql 'SELECT run_id, model, stale FROM runs'` lists the runs"


@dataclass(frozen=True)
class Run:
    """A row of queries/runs.sql: a run, and what its set is made of."""

    run_id: str
    suite: str
    model: str
    set_hash: str
    stale: bool
    latest: bool
    complete: bool
    not_graded: int
    cases: int
    repeats: int
    rule_written: bool
    generated: bool
    cost_usd: float | None
    cost_per_reply_usd: float | None
    cost_per_pass_usd: float | None
    latency_median_ms: float | None
    scorer_version: str | None
    origin: str
    started_at: dt.datetime
    claims_supported: int | None
    claims_contradicted: int | None
    claims_unchecked: int | None
    wrapped: int | None
    corrected_rate: float | None
    corrected_low: float | None
    corrected_high: float | None
    reader: str
    reader_id: str | None
    reading_cost_usd: float | None
    snapshots_hash: str
    prompt_version: str
    reply_schema: str
    settings: str
    current_snapshots: bool
    # The provider knows no such model, and it has never answered in this home.
    mistyped: bool

    @property
    def imported(self) -> bool:
        return self.origin == "log"


def query(connection: "DuckDBPyConnection", name: str, **parameters: object) -> list[tuple[Any, ...]]:
    return connection.execute(read_sql(f"queries/{name}"), parameters).fetchall()


def read_runs(connection: "DuckDBPyConnection") -> list[Run]:
    """Every run, newest first."""
    return [Run(*row) for row in query(connection, "runs")]


def choose(runs: Sequence[Run], names: Sequence[str], suite: str | None, across_prompts: bool) -> list[Run]:
    """The runs that `names` mean, or else the current ones. A name is a run id or a model.

    A model means its latest run in each suite: on the current set if it has one there, and across
    prompts on each set that has the current snapshots.
    """
    if suite:
        suites = sorted({run.suite for run in runs})
        runs = [run for run in runs if run.suite == suite]
        if not runs:
            raise UserError(f"No run of the suite {suite!r} is here; choose from: {', '.join(suites)}.")
    current = [
        run for run in runs if run.latest and (run.current_snapshots if across_prompts else not run.stale)
    ]
    if not names:
        if not current:
            raise UserError("No run is on a current set; do `explain-eval run`, or name runs by their ids.")
        return current
    chosen = [run for run in runs if run.run_id in names]
    suites = sorted({run.suite for run in chosen or runs})
    for name in names:
        require_known([run for run in runs if run.suite in suites], name)
        for each in suites:
            own = [run for run in runs if (run.suite, run.model) == (each, name)]
            chosen += [run for run in current if (run.suite, run.model) == (each, name)] or own[:1]
    return list(dict.fromkeys(chosen))


def require_known(runs: Sequence[Run], name: str) -> None:
    if not any(name in (run.run_id, run.model) for run in runs):
        models = ", ".join(sorted({run.model for run in runs})) or "none"
        raise UserError(f"No run or model here is called {name!r} (models: {models}); {LIST_RUNS}.")


def what_differs(runs: Sequence[Run]) -> str:
    """What sets the runs' sets apart, such as `prompt and request settings`."""
    parts = [words for part, words in SET_PARTS.items() if len({getattr(run, part) for run in runs}) > 1]
    return " and ".join(parts) or "way the snapshots are written out"


def comparable(a: Run, b: Run, across_prompts: bool) -> bool:
    """Runs that were asked different things are compared only on request. Logs are whatever was asked."""
    return across_prompts or a.set_hash == b.set_hash or a.imported or b.imported


def not_comparable(
    a: Run, b: Run, remedy: str = "add --across-prompts to pair their shared cases"
) -> UserError:
    return UserError(
        f"{a.run_id} (set {a.set_hash}) and {b.run_id} (set {b.set_hash}) cannot be "
        f"compared, as their sets differ in the {what_differs([a, b])}; {remedy}."
    )


def different_readers(a: Run, b: Run) -> UserError:
    command = "import FILE" if b.imported else f"run --model {a.model} --baseline {b.run_id}"
    return UserError(
        f"{a.run_id} was read by {a.reader} and {b.run_id} by {b.reader}"
        + " as it was set up before" * (a.reader == b.reader)
        + f", so they cannot be compared; give them one reader with "
        f"`explain-eval {command} --reader {a.reader}`."
    )


def require_comparable(runs: Sequence[Run], across_prompts: bool) -> None:
    """Refuse runs of one suite that were not asked the same thing."""
    asked = [run for run in runs if not run.imported]
    for other in asked[1:]:
        if not comparable(asked[0], other, across_prompts):
            raise not_comparable(asked[0], other)
