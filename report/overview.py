"""The figures on the overview, gathered suite by suite."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass

from explain_eval.report.queries import Queries, Row

MOST_EARLIER_RUNS = 20
MOST_NIGHTS = 400
MOST_ALARMS = 5


@dataclass(frozen=True)
class SuiteOverview:
    """One suite's current set, and the rows about it from the SQL file of each field's name."""

    set: Row
    runs: list[Row]
    breakdowns: list[Row]
    finding_kinds: list[Row]
    comparisons: list[Row]
    uncounted_calls: list[Row]
    reference_history: list[Row]
    earlier_runs: list[Row]
    self_test: list[Row]

    @property
    def current_runs(self) -> list[Row]:
        return [run for run in self.runs if run.current]

    def rates(self, dimension: str) -> dict[Hashable, dict[str, Row]]:
        """For each value of a breakdown, each run's rate."""
        return _by_run([row for row in self.breakdowns if row.dimension == dimension], lambda row: row.value)

    def faults(self) -> dict[Hashable, dict[str, Row]]:
        """For each check and kind of fault, each run's count."""
        return _by_run(self.finding_kinds, lambda row: (row.check_name, row.kind))

    def rate_chart(self) -> list[dict[str, object]]:
        """A line for each graded run over all its cases, and one for its typical cases if some are not."""
        parts = self.rates("cases")
        typical = parts.get("typical", {}) if "edge" in parts else {}
        return [
            {"label": run.label, "all": _bounds(run), "typical": _bounds(typical.get(run.run_id))}
            for run in self.current_runs
            if run.graded
        ]

    def notable_nights(self) -> list[Row]:
        """Newest first: each model's latest reference run, and the latest drops and changes of model."""
        nights = self.reference_history
        latest = {night.model: night for night in nights}.values()
        alarms = [night for night in nights if night.status == "drop" or night.model_changed][-MOST_ALARMS:]
        return [night for night in reversed(nights) if night in latest or night in alarms]

    def history_chart(self) -> list[dict[str, object]]:
        return [
            {
                "label": night.label,
                "set": night.set_hash,
                "time": night.started_at.isoformat(),
                "rate": [night.pass_rate, night.pass_rate_low, night.pass_rate_high],
                "status": night.status,
            }
            for night in self.reference_history
            if night.pass_rate is not None
        ]


def suite_overviews(queries: Queries) -> list[SuiteOverview]:
    tables = {
        "runs": queries.rows("runs"),
        "breakdowns": queries.rows("breakdowns"),
        "finding_kinds": queries.rows("finding_kinds"),
        "comparisons": queries.rows("comparisons"),
        "uncounted_calls": queries.rows("uncounted_calls"),
        "reference_history": queries.rows("reference_history", most=MOST_NIGHTS),
        "earlier_runs": queries.rows("earlier_runs", most=MOST_EARLIER_RUNS),
        "self_test": queries.rows("self_test"),
    }
    return [
        SuiteOverview(
            case_set,
            **{name: [row for row in rows if row.suite == case_set.suite] for name, rows in tables.items()},
        )
        for case_set in queries.rows("sets")
    ]


def _by_run(rows: list[Row], key: Callable[[Row], Hashable]) -> dict[Hashable, dict[str, Row]]:
    table: dict[Hashable, dict[str, Row]] = {}
    for row in rows:
        table.setdefault(key(row), {})[row.run_id] = row
    return table


def _bounds(rate: Row | None) -> list[float] | None:
    return [rate.pass_rate, rate.ci_low, rate.ci_high] if rate and rate.graded else None
