"""The figures on the overview, gathered suite by suite."""

from collections import Counter
from collections.abc import Callable, Hashable
from dataclasses import dataclass

from explain_eval.report.queries import Queries, Row

MOST_EARLIER_RUNS = 20
MOST_PAIRS = 50
MOST_CHARTED_RUNS = 12
MOST_PARTS = 50
MOST_NIGHTS = 400
MOST_ALARMS = 5
PERIODS = ("day", "week")


@dataclass(frozen=True)
class SuiteOverview:
    """One suite's current set, and the rows about it from the SQL file of each field's name."""

    set: Row
    runs: list[Row]
    tokens: list[Row]
    breakdowns: list[Row]
    check_docs: list[Row]
    finding_kinds: list[Row]
    comparisons: list[Row]
    uncounted_calls: list[Row]
    reference_history: list[Row]
    log_drops: list[Row]
    earlier_runs: list[Row]
    self_test: list[Row]

    @property
    def current_runs(self) -> list[Row]:
        return [run for run in self.runs if run.current]

    @property
    def graded_runs(self) -> list[Row]:
        return [run for run in self.current_runs if run.graded]

    @property
    def periods(self) -> list[str]:
        return [period for period in PERIODS if self.rates(period)]

    @property
    def other_dimensions(self) -> list[str]:
        found = dict.fromkeys(row.dimension for row in self.breakdowns)
        return [dimension for dimension in found if dimension not in ("check", "cases", *PERIODS)]

    def rates(self, dimension: str) -> dict[Hashable, dict[str, Row]]:
        """For each value of a breakdown, each run's rate."""
        return _by_run([row for row in self.breakdowns if row.dimension == dimension], lambda row: row.value)

    def largest_parts(self, dimension: str) -> dict[Hashable, dict[str, Row]]:
        """As `rates`, for the values that have the most replies."""
        rates = self.rates(dimension)
        sizes = Counter({value: sum(row.graded for row in runs.values()) for value, runs in rates.items()})
        largest = dict(sizes.most_common(MOST_PARTS))
        return {value: runs for value, runs in rates.items() if value in largest}

    def faults(self) -> dict[Hashable, dict[str, Row]]:
        """For each check and kind of fault, each run's count."""
        return _by_run(self.finding_kinds, lambda row: (row.check_name, row.kind))

    def rate_chart(self) -> list[dict[str, object]]:
        """A line for each graded run over all its cases, and one for its typical cases if some are not."""
        parts = self.rates("cases")
        typical = parts.get("typical", {}) if "edge" in parts else {}
        return [
            {"label": run.label, "all": _bounds(run), "typical": _bounds(typical.get(run.run_id))}
            for run in self.graded_runs[:MOST_CHARTED_RUNS]
        ]

    def period_chart(self, period: str) -> list[dict[str, object]]:
        """Each charted run's rate on each day, or in each week."""
        rates = self.rates(period)
        drops = {(row.run_id, row.day): "drop" for row in self.log_drops if period == "day"}
        return [
            {
                "label": run.label,
                "time": time,
                "rate": _bounds(by_run[run.run_id]),
                "status": drops.get((run.run_id, time)),
            }
            for run in self.graded_runs[:MOST_CHARTED_RUNS]
            for time, by_run in rates.items()
            if run.run_id in by_run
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
        "tokens": queries.rows("tokens"),
        "breakdowns": queries.rows("breakdowns"),
        "check_docs": queries.rows("check_docs"),
        "finding_kinds": queries.rows("finding_kinds"),
        "comparisons": queries.rows("comparisons", most=MOST_PAIRS),
        "uncounted_calls": queries.rows("uncounted_calls"),
        "reference_history": queries.rows("reference_history", most=MOST_NIGHTS),
        "log_drops": queries.rows("log_drops"),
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
