"""For any suite: scores become rates with intervals, breakdowns and paired comparisons."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from explain_eval.assets.graph import Output, Step, code_hash
from explain_eval.assets.runs import Run, stored_runs
from explain_eval.assets.steps.score_rows import Row
from explain_eval.assets.steps.scores import outdated, progress_write, recorded_bases
from explain_eval.assets.workspace import Workspace
from explain_eval.scoring.sets import short_hash
from explain_eval.scoring.statistics.bootstrap import mean_count, median_latency
from explain_eval.scoring.statistics.intervals import rate
from explain_eval.scoring.statistics.paired import Counts, Paired
from explain_eval.scoring.suite import Suite
from explain_eval.warehouse.choosing import read_runs
from explain_eval.warehouse.comparing import compare_pairs, read_results
from explain_eval.warehouse.store import Store, Write
from explain_eval.warehouse.tables.results import BREAKDOWNS, COMPARISONS, RUN_STATISTICS, SCORES
from explain_eval.warehouse.tables.sets import SET_CASES
from explain_eval.warehouse.views import connect

_CODE = ("assets/steps/statistics.py", "scoring/statistics/*.py")
_SCORE_COLUMNS = (
    "run_id",
    "case_id",
    "passed",
    "checks",
    "ungrounded",
    "latency_ms",
    "answered_by",
    "cost_usd",
    "scorer_version",
)


def statistics_step(suite: str, scores: Step) -> Step:
    def bases(ws: Workspace) -> dict[Run, str]:
        scored = recorded_bases(ws.store, "scores")
        runs = [run for run in stored_runs(ws.store, suite=suite) if run.run_id in scored]
        return {run: short_hash([scored[run.run_id], code_hash(_CODE)]) for run in runs}

    def build(ws: Workspace) -> Output:
        with ws.store.lock(f"results-{suite}"):
            basis = bases(ws)
            if runs := outdated(ws.store, "statistics", basis):
                ws.store.commit(*_run_writes(ws.store, runs, ws.suite(suite)))
                ws.store.commit(
                    _comparisons_write(ws.store, suite, {run.set_hash for run in runs}),
                    progress_write("statistics", {run: basis[run] for run in runs}),
                )
        return Output(version=short_hash(list(basis.values())))

    return Step(
        name=f"{suite}_statistics",
        group=f"{suite}_evaluation",
        doc="Each run's pass rate with its 95% interval, where it fails, and the paired comparisons.",
        deps=(scores,),
        code=_CODE,
        tables=(RUN_STATISTICS, BREAKDOWNS, COMPARISONS),
        build=build,
        suite=suite,
        due=lambda ws: bool(outdated(ws.store, "statistics", bases(ws))),
    )


def paired_columns(result: Paired) -> Row:
    return vars(result) | {"ci_low": result.low, "ci_high": result.high}


class _Tallies:
    """One run's scores, gathered a reply at a time."""

    def __init__(self, suite: Suite) -> None:
        self.combined = suite.combined
        self.overall: dict[str, tuple[int, int]] = {}
        self.by_check: dict[str, dict[str, tuple[int, int]]] = defaultdict(dict)
        self.ungrounded: dict[str, tuple[int, int]] = {}
        self.latencies_ms: list[float] = []
        self.costs_usd: list[float | None] = []
        self.scorer_version: str | None = None
        self.answered_by: set[str] = set()

    def add(self, score: Row) -> None:
        case_id = score["case_id"]
        _count(self.overall, case_id, score["passed"])
        for check, result in score["checks"]:
            if result != "n/a":
                _count(self.by_check[check], case_id, result == "pass")
        for name, checks in self.combined.items():
            _count(
                self.by_check[name], case_id, not any((check, "fail") in score["checks"] for check in checks)
            )
        if score["ungrounded"] is not None:
            _count(self.ungrounded, case_id, score["ungrounded"])
        if score["latency_ms"] is not None:
            self.latencies_ms.append(score["latency_ms"])
        if score["answered_by"]:
            self.answered_by.add(score["answered_by"])
        self.scorer_version = score["scorer_version"]
        self.costs_usd.append(score["cost_usd"])

    def figures(self) -> Row:
        ungrounded = mean_count(*_columns(self.ungrounded))
        latency = median_latency(self.latencies_ms)
        priced = self.costs_usd and None not in self.costs_usd
        return _rate_columns(self.overall) | {
            "flipped_cases": sum(0 < passed < asked for passed, asked in self.overall.values()),
            "ungrounded_mean": ungrounded.estimate,
            "ungrounded_low": ungrounded.low,
            "ungrounded_high": ungrounded.high,
            "latency_median_ms": latency.estimate,
            "latency_low_ms": latency.low,
            "latency_high_ms": latency.high,
            "cost_per_reply_usd": sum(filter(None, self.costs_usd)) / len(self.costs_usd) if priced else None,
            "scorer_version": self.scorer_version,
            "answered_by": ", ".join(sorted(self.answered_by)) or None,
        }

    def parts(self, labels: Mapping[str, Mapping[str, str]]) -> Iterator[Row]:
        parts: dict[tuple[str, str], dict[str, tuple[int, int]]] = defaultdict(dict)
        parts.update({("check", check): counts for check, counts in self.by_check.items()})
        for case_id, count in self.overall.items():
            for part in labels[case_id].items():
                parts[part][case_id] = count
        for (dimension, value), counts in parts.items():
            yield {"dimension": dimension, "value": value, **_rate_columns(counts)}


def _run_writes(store: Store, runs: Sequence[Run], suite: Suite) -> list[Write]:
    tallies = {run.run_id: _Tallies(suite) for run in runs}
    for batch in store.scan(SCORES, _SCORE_COLUMNS, run_id=list(tallies)):
        for score in batch.to_pylist():
            tallies[score["run_id"]].add(score)
    labels = {set_hash: _labels(store, suite.name, set_hash) for set_hash in {run.set_hash for run in runs}}
    figures = ({"run_id": run_id, **tally.figures()} for run_id, tally in tallies.items())
    parts = (vars(run) | part for run in runs for part in tallies[run.run_id].parts(labels[run.set_hash]))
    these = {"run_id": list(tallies)}
    return [
        Write(RUN_STATISTICS, RUN_STATISTICS.of(figures), where=these),
        Write(BREAKDOWNS, BREAKDOWNS.of(parts), where=these),
    ]


def _labels(store: Store, suite: str, set_hash: str) -> dict[str, dict[str, str]]:
    rows = store.read(SET_CASES, ["case_id", "edge", "labels"], suite=suite, set_hash=set_hash).to_pylist()
    return {row["case_id"]: dict(row["labels"], cases="edge" if row["edge"] else "typical") for row in rows}


def _comparisons_write(store: Store, suite: str, set_hashes: set[str]) -> Write:
    with connect(store.home) as connection:
        latest = [run for run in read_runs(connection) if run.latest and run.suite == suite]
        results = read_results(connection, [run for run in latest if run.set_hash in set_hashes])
    rows = (
        {
            **paired_columns(pair.paired),
            "suite": suite,
            "set_hash": set_hash,
            "run_a": pair.a.run_id,
            "run_b": pair.b.run_id,
            "model_a": pair.a.model,
            "model_b": pair.b.model,
            "p_holm": pair.p_holm,
            "ahead": pair.ahead and pair.ahead.run_id,
        }
        for set_hash in sorted(set_hashes)
        for pair in compare_pairs([result for result in results if result.run.set_hash == set_hash])
    )
    return Write(COMPARISONS, COMPARISONS.of(rows), where={"suite": [suite], "set_hash": list(set_hashes)})


def _count(counts: dict[str, tuple[int, int]], case_id: str, amount: int) -> None:
    total, asked = counts.get(case_id, (0, 0))
    counts[case_id] = (total + amount, asked + 1)


def _columns(counts: Counts) -> tuple[list[int], list[int]]:
    """In case order, so that a seeded bootstrap does not depend on which reply came first."""
    ordered = [counts[case_id] for case_id in sorted(counts)]
    return [total for total, _ in ordered], [asked for _, asked in ordered]


def _rate_columns(counts: Counts) -> Row:
    passed, asked = _columns(counts)
    interval = rate(passed, asked)
    return {
        "graded": sum(asked),
        "passed": sum(passed),
        "pass_rate": interval.estimate,
        "ci_low": interval.low,
        "ci_high": interval.high,
    }
