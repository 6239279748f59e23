"""The results that `run` and `compare` end with: gathered from the warehouse, gated, and given as JSON."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from explain_eval.errors import UserError
from explain_eval.pipeline.gate import EXIT_CODES, Gate, Ruling, Status, find_baseline, rulings
from explain_eval.warehouse.choosing import Run, choose, read_runs, require_comparable, what_differs
from explain_eval.warehouse.comparing import Pair, Result, Tally, compare_pairs, read_results
from explain_eval.warehouse.views import connect

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

NO_GATE = Gate()
LEFT_OUT_OF_JSON = ("reply_schema", "settings", "current_snapshots", "mistyped")


@dataclass(frozen=True)
class SuiteSummary:
    """One suite's runs, ranked. `left_out` holds stale runs that nobody asked for."""

    suite: str
    results: list[Result]
    pairs: list[Pair]
    rulings: list[Ruling]
    left_out: list[Run]
    notes: list[str]


@dataclass(frozen=True)
class Summary:
    suites: list[SuiteSummary]
    gate: Gate

    @property
    def status(self) -> Status:
        statuses = (ruling.status for suite in self.suites for ruling in suite.rulings)
        return max(statuses, key=EXIT_CODES.__getitem__, default="passed")

    @property
    def exit_code(self) -> int:
        """1 if the gate failed; 3 if a run is incomplete, with or without a gate."""
        return EXIT_CODES[self.status]

    def as_json(self) -> dict[str, Any]:
        gate = {
            **asdict(self.gate),
            "status": self.status,
            "exit_code": self.exit_code,
            "rulings": [asdict(ruling) for suite in self.suites for ruling in suite.rulings],
        }
        return {
            "runs": [_result_json(result) for suite in self.suites for result in suite.results],
            "comparisons": [_pair_json(pair) for suite in self.suites for pair in suite.pairs],
            "gate": gate if self.gate else None,
            "notes": [f"{suite.suite}: {note}" for suite in self.suites for note in suite.notes],
        }


def summarise(
    home: Path,
    names: Sequence[str] = (),
    gate: Gate = NO_GATE,
    *,
    suite: str | None = None,
    across_prompts: bool = False,
) -> Summary:
    """Rank, compare and gate the runs or models in `names`, or else the current runs."""
    with connect(home) as connection:
        # One transaction sees one moment of the store, even while a run is writing to it.
        connection.begin()
        runs = read_runs(connection)
        chosen = choose(runs, names, suite, across_prompts)
        suites = [
            _summarise_suite(
                connection,
                runs,
                [run for run in chosen if run.suite == name],
                gate,
                named=bool(names),
                across_prompts=across_prompts,
            )
            for name in sorted({run.suite for run in chosen})
        ]
    elsewhere = next((run.suite for run in runs if run.run_id == gate.baseline), None)
    if elsewhere and all(each.suite != elsewhere for each in suites):
        raise UserError(f"--baseline {gate.baseline} is a run of {elsewhere}; name a run of the same suite.")
    return Summary(suites, gate)


def _summarise_suite(
    connection: "DuckDBPyConnection",
    runs: Sequence[Run],
    chosen: Sequence[Run],
    gate: Gate,
    *,
    named: bool,
    across_prompts: bool,
) -> SuiteSummary:
    suite = chosen[0].suite
    require_comparable(chosen, across_prompts)
    gated = chosen if named else _gated_by_default(chosen)
    baseline = None if gate.baseline is None else find_baseline(runs, gate.baseline, gated, across_prompts)
    shown = list(dict.fromkeys(filter(None, [*chosen, baseline])))
    results = read_results(connection, shown)
    held_to = next((result for result in results if result.run == baseline), None)
    ruled = [
        ruling
        for result in results
        if result.run in gated and (named or result is not held_to)
        for ruling in rulings(gate, result, None if result is held_to else held_to)
    ]
    left_out = [run for run in runs if not named and run.suite == suite and run.stale and run not in shown]
    notes = list(_notes(shown, left_out))
    if gate.baseline is not None and baseline is None:
        notes.append("Not held to the baseline, which is a run of another suite.")
    return SuiteSummary(suite, results, compare_pairs(results), ruled, left_out, notes)


def _gated_by_default(chosen: Sequence[Run]) -> Sequence[Run]:
    """Neither an older prompt nor a faulty template left from a first try should fail today's model."""
    current = [run for run in chosen if not run.stale] or chosen
    return [run for run in current if not run.rule_written] or current


def _notes(shown: Sequence[Run], left_out: Sequence[Run]) -> Iterator[str]:
    if len({run.set_hash for run in shown}) > 1:
        yield f"Paired across prompts: same snapshots, but the sets differ in the {what_differs(shown)}."
    elif shown[0].stale:
        yield "Stale: this is no longer the current set."
    if len({run.scorer_version for run in shown} - {None}) > 1:
        yield "Different versions of the scorer graded these runs, which may explain a difference."
    if left_out:
        pairable = any(run.current_snapshots for run in left_out)
        yield (
            f"Stale runs left out: {len(left_out):,}. The newest one's set differs in the "
            f"{what_differs([shown[0], left_out[0]])}."
            + " --across-prompts pairs those with the same snapshots."
            * pairable
        )


def _tally_json(tally: Tally) -> dict[str, Any]:
    return {
        "graded": tally.graded,
        "passed": tally.passed,
        "pass_rate": tally.rate.estimate,
        "ci_low": tally.rate.low,
        "ci_high": tally.rate.high,
    }


def _result_json(result: Result) -> dict[str, Any]:
    return {
        **{name: value for name, value in asdict(result.run).items() if name not in LEFT_OUT_OF_JSON},
        **_tally_json(result.overall),
        "typical": _tally_json(result.typical),
        "edge": {"graded": result.edge.graded, "passed": result.edge.passed},
        "errors": result.errors,
        "flipped_cases": [
            {"case_id": case, "passed": passed, "graded": graded}
            for case, (passed, graded) in result.flips.items()
        ],
    }


def _pair_json(pair: Pair) -> dict[str, Any]:
    test = pair.paired
    return {
        "suite": pair.a.suite,
        "run_a": pair.a.run_id,
        "run_b": pair.b.run_id,
        "model_a": pair.a.model,
        "model_b": pair.b.model,
        "across_prompts": pair.a.set_hash != pair.b.set_hash,
        "cases": test.cases,
        "only_a": test.only_a,
        "only_b": test.only_b,
        "difference": test.difference,
        "ci_low": test.low,
        "ci_high": test.high,
        "p_value": test.p_value,
        "p_holm": pair.p_holm,
        "ahead": pair.ahead.run_id if pair.ahead else None,
    }
