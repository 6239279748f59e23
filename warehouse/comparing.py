"""Runs side by side: their results, their ranking, and the paired tests between them."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import TYPE_CHECKING

from explain_eval.scoring.statistics.intervals import Interval, rate
from explain_eval.scoring.statistics.paired import Counts, Paired, holm, leader, paired
from explain_eval.warehouse.choosing import Run, query

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection


@dataclass(frozen=True)
class Tally:
    passed: int
    graded: int
    rate: Interval

    @classmethod
    def of(cls, counts: Iterable[tuple[int, int]]) -> "Tally":
        cases = list(counts)
        passed, graded = [case[0] for case in cases], [case[1] for case in cases]
        return cls(sum(passed), sum(graded), rate(passed, graded))


@dataclass(frozen=True)
class Result:
    """A run's verdicts. `errors` counts, by outcome, the attempts that could not be graded."""

    run: Run
    counts: Counts
    overall: Tally
    typical: Tally
    edge: Tally
    errors: dict[str, int]

    @property
    def flips(self) -> Counts:
        """The cases that passed on some repeats and failed on others."""
        return {case: (passed, asked) for case, (passed, asked) in self.counts.items() if 0 < passed < asked}


@dataclass(frozen=True)
class Pair:
    a: Run
    b: Run
    paired: Paired
    p_holm: float

    @property
    def ahead(self) -> Run | None:
        side = leader(self.paired.difference, self.p_holm)
        return None if side is None else {"a": self.a, "b": self.b}[side]


def read_results(connection: "DuckDBPyConnection", runs: Sequence[Run]) -> list[Result]:
    """The runs' results, ranked by pass rate: models first, then the rule-written baselines."""
    run_ids = [run.run_id for run in runs]
    counts: dict[str, dict[str, tuple[int, int]]] = defaultdict(dict)
    parts = defaultdict(list)
    for run_id, case_id, edge, passed, asked in query(connection, "case_counts", run_ids):
        counts[run_id][case_id] = passed, asked
        parts[run_id, edge].append((passed, asked))
    errors: dict[str, dict[str, int]] = defaultdict(dict)
    if unfinished := [run.run_id for run in runs if not run.complete]:
        for run_id, outcome, attempts in query(connection, "errors", unfinished):
            errors[run_id][outcome] = attempts
    results = [
        Result(
            run,
            counts[run.run_id],
            overall=Tally.of(counts[run.run_id].values()),
            typical=Tally.of(parts[run.run_id, False]),
            edge=Tally.of(parts[run.run_id, True]),
            errors=errors[run.run_id],
        )
        for run in runs
    ]
    return sorted(results, key=_rank)


def _rank(result: Result) -> tuple[bool, bool, float, str]:
    pass_rate = result.overall.rate.estimate
    return result.run.rule_written, pass_rate is None, -(pass_rate or 0), result.run.model


def compare_pairs(results: Sequence[Result]) -> list[Pair]:
    pairs = list(combinations(results, 2))
    tests = [paired(a.counts, b.counts) for a, b in pairs]
    p_holm = adjusted_p(tests, [a.run.rule_written or b.run.rule_written for a, b in pairs])
    return [Pair(a.run, b.run, test, p) for (a, b), test, p in zip(pairs, tests, p_holm, strict=True)]


def adjusted_p(tests: Sequence[Paired], with_rule_written: Sequence[bool]) -> list[float]:
    """Holm's adjustment, apart for the pairs of models and the pairs with a rule-written baseline.

    So a baseline lying in the home cannot weaken a test between models. Nor can a run with nothing graded.
    """
    adjusted: dict[int, float] = {}
    for family in (False, True):
        members = [n for n, test in enumerate(tests) if test.cases and with_rule_written[n] == family]
        adjusted.update(zip(members, holm([tests[n].p_value for n in members]), strict=True))
    return [adjusted.get(n, 1.0) for n in range(len(tests))]
