"""The results that `run` and `compare` end with: gathered from the warehouse, gated, and given as JSON."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any

from explain_eval.errors import UserError
from explain_eval.pipeline.gate import EXIT_CODES, Gate, Ruling, Status
from explain_eval.pipeline.rulings import Baseline, Referee
from explain_eval.warehouse.baselines import read_pins
from explain_eval.warehouse.choosing import (
    Run,
    choose,
    different_readers,
    not_comparable,
    read_runs,
    require_comparable,
    what_differs,
)
from explain_eval.warehouse.comparing import FailingCase, Pair, Result, Verdicts
from explain_eval.warehouse.figures import rate_columns
from explain_eval.warehouse.views import snapshot

NO_GATE = Gate()
FAILING_CASES_SHOWN = 20
LEFT_OUT_OF_JSON = ("reply_schema", "settings", "current_snapshots", "mistyped", "started_at", "reader_id")


@dataclass(frozen=True)
class SuiteSummary:
    """One suite's runs, ranked. `left_out` holds stale runs that nobody asked for.

    `failing` gives, for a gated run's id, how many cases it fails that the baseline did not, and the first.
    """

    suite: str
    results: list[Result]
    pairs: list[Pair]
    rulings: list[Ruling]
    left_out: list[Run]
    notes: list[str]
    baseline: Baseline | None
    failing: dict[str, tuple[int, list[FailingCase]]]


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
    with_cases: bool = False,
) -> Summary:
    """Rank, compare and gate the runs or models in `names`, or else the current runs.

    `with_cases` also reads each gated run's newly failing cases, with their findings.
    """
    with snapshot(home, small_rows=True) as connection:
        runs = read_runs(connection)
        chosen = choose(runs, names, suite, across_prompts)
        if not (gate or names):
            chosen = [run for run in chosen if not run.mistyped] or chosen
        referee = Referee(gate, Verdicts(connection), runs, read_pins(connection), across_prompts)
        suites = [
            _summarise_suite(referee, [run for run in chosen if run.suite == name], bool(names), with_cases)
            for name in sorted({run.suite for run in chosen})
        ]
    elsewhere = next((run.suite for run in runs if run.run_id == gate.baseline), None)
    if elsewhere and all(each.suite != elsewhere for each in suites):
        raise UserError(f"--baseline {gate.baseline} is a run of {elsewhere}; name a run of the same suite.")
    return Summary(suites, gate)


def _summarise_suite(referee: Referee, chosen: Sequence[Run], named: bool, with_cases: bool) -> SuiteSummary:
    suite, verdicts = chosen[0].suite, referee.verdicts
    require_comparable(chosen, referee.across_prompts)
    # A run that stopped early may not have been given its reader yet, and is reported as incomplete.
    for a, b in pairwise(run for run in chosen if named and run.complete):
        if a.reader_id != b.reader_id:
            raise different_readers(a, b)
    gated = chosen if named else _gated_by_default(chosen)
    baseline = referee.baseline(gated)
    held_to = baseline.run if baseline else None
    if not named:
        gated = [run for run in gated if run != held_to] or gated
    shown = list(dict.fromkeys(filter(None, [*chosen, held_to])))
    results = verdicts.results(shown)
    pairs = verdicts.pairs([result.run for result in results])
    for pair in pairs:
        if not (pair.test.paired or pair.test.cases or pair.a.imported or pair.b.imported):
            raise not_comparable(pair.a, pair.b, "they share no case, so run both on one set")
    rulings = [
        ruling for result in results if result.run in gated for ruling in referee.rule(result, baseline)
    ]
    left_out = [
        run for run in referee.runs if not named and run.suite == suite and run.stale and run not in shown
    ]
    notes = list(_notes(shown, left_out, baseline))
    if referee.gate.baseline is not None and baseline is None:
        notes.append("Not held to the baseline, which is a run of another suite.")
    failing = {
        run.run_id: verdicts.failing(run.run_id, baseline.name if baseline else None, FAILING_CASES_SHOWN)
        for run in gated
        if with_cases
    }
    return SuiteSummary(suite, results, pairs, rulings, left_out, notes, baseline, failing)


def _gated_by_default(chosen: Sequence[Run]) -> Sequence[Run]:
    """Neither an older prompt nor a faulty template left from a first try should fail today's model."""
    current = [run for run in chosen if not run.stale] or chosen
    return [run for run in current if not run.rule_written] or current


def _notes(shown: Sequence[Run], left_out: Sequence[Run], baseline: Baseline | None) -> Iterator[str]:
    asked = [run for run in shown if not run.imported]
    if len({run.snapshots_hash for run in asked}) > 1:
        yield f"Compared across sets, on the cases that they share: they differ in the {what_differs(asked)}."
    elif len({run.set_hash for run in asked}) > 1:
        yield f"Paired across prompts: same snapshots, but the sets differ in the {what_differs(asked)}."
    elif shown[0].stale:
        yield "Stale: this is no longer the current set."
    if len({*(run.scorer_version for run in shown), baseline and baseline.scorer_version} - {None}) > 1:
        yield "Different versions of the scorer graded these runs, which may explain a difference."
    if len({run.reader_id for run in shown}) > 1:
        yield "Runs with different readers are not compared. Run them with one --reader to compare them."
    if left_out:
        pairable = any(run.current_snapshots for run in left_out)
        yield (
            f"Stale runs left out: {len(left_out):,}. The newest one's set differs in the "
            f"{what_differs([shown[0], left_out[0]])}."
            + " --across-prompts pairs those with the same snapshots."
            * pairable
        )


def _result_json(result: Result) -> dict[str, Any]:
    return {
        **{name: value for name, value in asdict(result.run).items() if name not in LEFT_OUT_OF_JSON},
        **rate_columns(result.overall),
        "typical": rate_columns(result.typical),
        "edge": {"graded": result.edge.graded, "passed": result.edge.passed},
        "errors": result.errors,
        "failures": result.failures,
        "failed_checks": result.failed_checks,
        "flipped_cases": [
            {"case_id": case, "passed": passed, "graded": graded}
            for case, (passed, graded) in result.flips.items()
        ],
    }


def _pair_json(pair: Pair) -> dict[str, Any]:
    test = pair.test
    return {
        "suite": pair.a.suite,
        "run_a": pair.a.run_id,
        "run_b": pair.b.run_id,
        "model_a": pair.a.model,
        "model_b": pair.b.model,
        "across_prompts": pair.a.set_hash != pair.b.set_hash,
        "paired": test.paired,
        "cases": test.cases,
        "only_a": test.only_a if test.paired else None,
        "only_b": test.only_b if test.paired else None,
        "difference": test.difference,
        "ci_low": test.low,
        "ci_high": test.high,
        "p_value": test.p_value,
        "p_holm": pair.p_holm,
        "ahead": pair.ahead.run_id if pair.ahead else None,
    }
