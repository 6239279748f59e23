"""Runs side by side: their results, their ranking, and the tests between them.

DuckDB holds the cases, and Python sees only how many had each result, so a run can be of any length.
"""

import json
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import combinations
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from explain_eval.scoring.sets import snapshot_id
from explain_eval.scoring.statistics.intervals import Histogram, Interval, columns_of, rate
from explain_eval.scoring.statistics.paired import (
    Counts,
    Difference,
    holm,
    leader,
    paired_difference,
    unpaired_difference,
)
from explain_eval.warehouse.choosing import Run, query
from explain_eval.warehouse.store import Store
from explain_eval.warehouse.tables.logs import LOG_SET
from explain_eval.warehouse.tables.sets import SET_CASES

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

_CASE_RESULTS = """
CREATE TEMP TABLE case_results (
    run_id VARCHAR, key UBIGINT, case_id VARCHAR, position BIGINT, edge BOOL, passed INT, asked INT
);
CREATE TEMP TABLE case_keys (suite VARCHAR, set_hash VARCHAR, case_id VARCHAR, key UBIGINT)
"""
_REKEY = (
    "UPDATE case_results AS r SET key = keys.key FROM keys WHERE r.case_id = keys.case_id AND run_id IN ?"
)


@dataclass(frozen=True)
class Tally:
    passed: int
    graded: int
    rate: Interval

    @classmethod
    def of(cls, histogram: Histogram) -> "Tally":
        passed = sum(passed * cases for (passed, _), cases in histogram.items())
        graded = sum(asked * cases for (_, asked), cases in histogram.items())
        return cls(passed, graded, rate(*columns_of(histogram)))


@dataclass(frozen=True)
class Result:
    """A run's verdicts.

    `errors` counts the attempts that could not be graded, and `failures` the replies that failed, both by
    outcome. `flips` holds the cases that passed on some repeats and failed on others.
    """

    run: Run
    overall: Tally
    typical: Tally
    edge: Tally
    errors: dict[str, int]
    failures: dict[str, int]
    failed_checks: dict[str, int]
    flips: Counts


@dataclass(frozen=True)
class Pair:
    a: Run
    b: Run
    test: Difference
    p_holm: float

    @property
    def ahead(self) -> Run | None:
        side = leader(self.test.difference, self.p_holm)
        return None if side is None else {"a": self.a, "b": self.b}[side]


@dataclass(frozen=True)
class FailingCase:
    """`findings` holds each one's check, what was claimed and what is true."""

    case_id: str
    passed: int
    graded: int
    findings: list[tuple[str, str, str]]


class Verdicts:
    """The results of runs, case by case, on one connection. A run is read when it is first asked about."""

    def __init__(self, connection: "DuckDBPyConnection") -> None:
        self._connection = connection
        self._histograms: dict[str, dict[bool, Counter[tuple[int, int]]]] = {}
        rows = connection.execute("SELECT run_id, suite, set_hash FROM stored.runs").fetchall()
        self._sets = {run_id: (suite, set_hash) for run_id, suite, set_hash in rows}
        self._store = Store(Path(connection.execute("SELECT stored.home()").fetchall()[0][0]))
        self._keyed: set[tuple[str, str]] = set()
        connection.execute(_CASE_RESULTS)

    def load(self, *run_ids: str) -> None:
        if new := [run_id for run_id in dict.fromkeys(run_ids) if run_id not in self._histograms]:
            query(self._connection, "case_results", run_ids=new)
            self._count(new)

    def add(self, run_id: str, counts: Counts) -> None:
        """Take in a run from outside the home, as `counts` gave it."""
        passed, asked = zip(*counts.values(), strict=True)
        keys = pa.array([int(key, 16) for key in counts], pa.uint64())
        rows = pa.table([[run_id] * len(keys), keys, passed, asked], ["run_id", "key", "passed", "asked"])
        self._connection.register("added", rows).execute("INSERT INTO case_results BY NAME FROM added")
        self._count([run_id])

    def counts(self, run_id: str) -> Counts:
        """Each case's passes and graded replies, under a key that equal snapshots share in any home."""
        self._key_by_snapshot([run_id])
        rows = self._select("key, passed, asked", [run_id], "ORDER BY key")
        return {f"{key:016x}": (passed, asked) for key, passed, asked in rows}

    def histogram(self, run_id: str) -> Histogram:
        self.load(run_id)
        return sum(self._histograms[run_id].values(), Counter())

    def results(self, runs: Sequence[Run]) -> list[Result]:
        """The runs' results, ranked by pass rate: models first, then the rule-written baselines."""
        run_ids = [run.run_id for run in runs]
        self.load(*run_ids)
        errors = self._by_run("errors", [run.run_id for run in runs if not run.complete])
        failures, checks = self._by_run("failures", run_ids), self._by_run("failed_checks", run_ids)
        flips: dict[str, dict[str, tuple[int, int]]] = defaultdict(dict)
        flipping = "AND passed BETWEEN 1 AND asked - 1 ORDER BY position"
        for run_id, case_id, passed, asked in self._select(
            "run_id, case_id, passed, asked", run_ids, flipping
        ):
            flips[run_id][case_id] = passed, asked
        results = [
            Result(
                run,
                overall=Tally.of(self.histogram(run.run_id)),
                typical=Tally.of(self._histograms[run.run_id][False]),
                edge=Tally.of(self._histograms[run.run_id][True]),
                errors=errors[run.run_id],
                failures=failures[run.run_id],
                failed_checks=checks[run.run_id],
                flips=flips[run.run_id],
            )
            for run in runs
        ]
        return sorted(results, key=_rank)

    def difference(self, a: str, b: str) -> Difference:
        return self._differences([a, b])[0]

    def pairs(self, runs: Sequence[Run]) -> list[Pair]:
        """Each pair that shares a reader, with the earlier of `runs` first."""
        every = zip(combinations(runs, 2), self._differences([run.run_id for run in runs]), strict=True)
        alike = {(a, b): test for (a, b), test in every if a.reader_id == b.reader_id}
        pairs, tests = list(alike), list(alike.values())
        p_holm = _adjusted_p(tests, [a.rule_written or b.rule_written for a, b in pairs])
        return [Pair(a, b, test, p) for (a, b), test, p in zip(pairs, tests, p_holm, strict=True)]

    def failing(self, run_id: str, baseline_id: str | None, most: int) -> tuple[int, list[FailingCase]]:
        """How many cases fail that did better in the baseline or are not in it, and the first of them."""
        rows = query(self._connection, "failing_cases", run_id=run_id, baseline_id=baseline_id, most=most)
        cases = [FailingCase(case, passed, asked, found or []) for _, case, passed, asked, found in rows]
        return rows[0][0] if rows else 0, cases

    def _differences(self, run_ids: Sequence[str]) -> list[Difference]:
        if len(run_ids) < 2:
            return []
        if len({self._sets.get(run_id) for run_id in run_ids}) > 1:
            self._key_by_snapshot(run_ids)
        self.load(*run_ids)
        joints: dict[tuple[str, str], dict[tuple[int, ...], int]] = defaultdict(dict)
        for a, b, *results, cases in query(self._connection, "joint_results", run_ids=run_ids):
            joints[a, b][tuple(results)] = joints[b, a][(*results[2:], *results[:2])] = cases
        histograms = {run_id: self.histogram(run_id) for run_id in run_ids}
        return [_test(joints[a, b], histograms[a], histograms[b]) for a, b in combinations(run_ids, 2)]

    def _key_by_snapshot(self, run_ids: Sequence[str]) -> None:
        """Let these runs pair with those of other sets. That parses their snapshots, so it is put off."""
        for suite, set_hash in {
            self._sets[run_id] for run_id in run_ids if run_id in self._sets
        } - self._keyed:
            self._keyed.add((suite, set_hash))
            if set_hash == LOG_SET:
                continue
            self._connection.register("keys", self._snapshot_keys(suite, set_hash))
            self._connection.execute("INSERT INTO case_keys SELECT ?, ?, * FROM keys", [suite, set_hash])
            if loaded := [
                run_id for run_id in self._histograms if self._sets.get(run_id) == (suite, set_hash)
            ]:
                self._connection.execute(_REKEY, [loaded])
        self.load(*run_ids)

    def _snapshot_keys(self, suite: str, set_hash: str) -> pa.Table:
        # Thousands of large snapshots at a time would not fit a connection's memory limit.
        batches = self._store.scan(
            SET_CASES, ["position", "case_id", "snapshot"], suite=suite, set_hash=set_hash
        )
        cases = sorted(
            (row["position"], row["case_id"], int(snapshot_id(json.loads(row["snapshot"])), 16))
            for batch in batches
            for row in batch.to_pylist()
        )
        keys, copies = {}, Counter[int]()
        for _, case_id, key in cases:
            # Equal snapshots in one set stay separate cases, and pair in order.
            keys[case_id] = key ^ copies[key]
            copies[key] += 1
        return pa.table({"case_id": list(keys), "key": pa.array(keys.values(), pa.uint64())})

    def _count(self, run_ids: Sequence[str]) -> None:
        self._histograms |= {run_id: defaultdict(Counter) for run_id in run_ids}
        rows = self._select("run_id, edge, passed, asked, count(*)", run_ids, "GROUP BY ALL")
        for run_id, edge, passed, asked, cases in rows:
            self._histograms[run_id][bool(edge)][passed, asked] += cases

    def _select(self, columns: str, run_ids: Sequence[str], rest: str) -> list[tuple[Any, ...]]:
        text = f"SELECT {columns} FROM case_results WHERE run_id IN ? {rest}"
        return self._connection.execute(text, [run_ids]).fetchall()

    def _by_run(self, name: str, run_ids: Sequence[str]) -> dict[str, dict[str, int]]:
        counts: dict[str, dict[str, int]] = defaultdict(dict)
        for run_id, key, count in query(self._connection, name, run_ids=run_ids) if run_ids else ():
            counts[run_id][key] = count
        return counts


def _test(joint: Mapping[tuple[int, ...], int], a: Histogram, b: Histogram) -> Difference:
    """Paired, unless that would leave out most of the smaller run: a few shared cases can show nothing."""
    shared = sum(joint.values())
    if 2 * shared >= min(sum(a.values()), sum(b.values())):
        return _paired(frozenset(joint.items()))
    return unpaired_difference(a, b, shared)


@lru_cache(maxsize=4096)
def _paired(joint: frozenset[tuple[tuple[int, ...], int]]) -> Difference:
    """Among many models on a small set, most pairs have the same counts as some other."""
    return paired_difference(dict(joint))


def _rank(result: Result) -> tuple[bool, bool, float, str]:
    pass_rate = result.overall.rate.estimate
    return result.run.rule_written, pass_rate is None, -(pass_rate or 0), result.run.model


def _adjusted_p(tests: Sequence[Difference], with_rule_written: Sequence[bool]) -> list[float]:
    """Holm's adjustment, apart for the pairs of models and the pairs with a rule-written baseline.

    So a baseline lying in the home cannot weaken a test between models. Nor can a run with nothing graded.
    """
    adjusted: dict[int, float] = {}
    for family in (False, True):
        members = [
            n
            for n, test in enumerate(tests)
            if test.difference is not None and with_rule_written[n] == family
        ]
        adjusted.update(zip(members, holm([tests[n].p_value for n in members]), strict=True))
    return [adjusted.get(n, 1.0) for n in range(len(tests))]
