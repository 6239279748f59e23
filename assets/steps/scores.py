"""For any suite: the calls that carried a run's requests become scores and findings."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

import pyarrow as pa

from explain_eval.assets.graph import Fact, Output, Source, Step, code_hash
from explain_eval.assets.parallel import chunks, spread
from explain_eval.assets.runs import Run, requests_of, stored_runs
from explain_eval.assets.settings import BUILT_IN_SUITES
from explain_eval.assets.steps.score_rows import Row, score_rows
from explain_eval.assets.steps.sets import read_set
from explain_eval.assets.steps.sets import set_hash as current_hash
from explain_eval.assets.workspace import Workspace
from explain_eval.scoring.sets import short_hash
from explain_eval.scoring.suite import Snapshot
from explain_eval.warehouse.store import Store, Write
from explain_eval.warehouse.tables.calls import CALLS
from explain_eval.warehouse.tables.results import FINDINGS, PROGRESS, SCORES
from explain_eval.warehouse.tables.sets import SET_CASES, SETS

_CODE = ("assets/steps/score*.py",)
_CHUNK = 250
_SORTED = 5_000
_CALL_COLUMNS = (
    *("call_id", "series_id", "case_id", "repeat", "request_hash", "answered"),
    *("provider_outcome", "raw_reply", "latency_ms", "answered_by", "cost_usd"),
)


def scores_step(suite: str, prompts: Step, calls: Step, self_test: Step, scorer: Source) -> Step:
    def build(ws: Workspace) -> Output:
        with ws.store.lock(f"results-{suite}"):
            bases = _bases(ws, suite, prompts)
            if runs := outdated(ws.store, "scores", bases):
                _score(ws, suite, {run: bases[run] for run in runs})
        facts: dict[str, Fact] = {"runs_scored": len(runs), "scorer_version": ws.suite(suite).version}
        return Output(facts=facts, version=short_hash(list(bases.values())))

    return Step(
        name=f"{suite}_scores",
        group=f"{suite}_evaluation",
        doc="Each reply's verdict, check by check, and each wrong claim with the true value.",
        deps=(calls, self_test, scorer),
        code=_CODE,
        tables=(SCORES, FINDINGS),
        build=build,
        suite=suite,
        due=lambda ws: bool(outdated(ws.store, "scores", _bases(ws, suite, prompts))),
    )


def recorded_bases(store: Store, step: str) -> dict[str, str]:
    return {row["run_id"]: row["basis"] for row in store.read(PROGRESS, step=step).to_pylist()}


def outdated(store: Store, step: str, bases: Mapping[Run, str]) -> list[Run]:
    """The runs whose rows from `step` were computed from something other than `bases`."""
    recorded = recorded_bases(store, step)
    return [run for run, basis in bases.items() if recorded.get(run.run_id) != basis]


def progress_write(step: str, bases: Mapping[Run, str]) -> Write:
    rows = PROGRESS.of({"run_id": run.run_id, "step": step, "basis": basis} for run, basis in bases.items())
    return Write(PROGRESS, rows, where={"step": [step], "run_id": [run.run_id for run in bases]})


def _scorable_sets(ws: Workspace, suite: str, prompts: Step) -> list[str]:
    """The sets that today's scorer understands. Runs on the others keep the scores that they have.

    A user's checks are written for today's snapshots, and may fail on those of another shape.
    """
    columns = ["set_hash", "reply_schema", "snapshots_hash"]
    [today] = ws.read(prompts, SETS, suite=suite, set_hash=current_hash(ws, prompts)).to_pylist()
    return [
        row["set_hash"]
        for row in ws.store.read(SETS, columns, suite=suite).to_pylist()
        if row["reply_schema"] == today["reply_schema"]
        and (suite in BUILT_IN_SUITES or row["snapshots_hash"] == today["snapshots_hash"])
    ]


def _bases(ws: Workspace, suite: str, prompts: Step) -> dict[Run, str]:
    """What each run's scores depend on. Calls are only ever added, so counts stand for them."""
    runs = stored_runs(ws.store, suite=suite, set_hash=_scorable_sets(ws, suite, prompts))
    calls = ws.store.read(CALLS, ["series_id", "request_hash", "answered"], suite=suite)
    answers = Counter(zip(*calls.filter(calls["answered"]).select([0, 1]).to_pydict().values(), strict=True))
    requests = requests_of(ws.store, [run.run_id for run in runs])
    code = [ws.suite(suite).version, code_hash(_CODE)]
    bases = {}
    for run in runs:
        asked = [(request, answers[run.series_id, request]) for request in requests[run.run_id].values()]
        bases[run] = short_hash([code, run.run_id, run.repeats, asked])
    return bases


def _score(ws: Workspace, suite: str, bases: Mapping[Run, str]) -> None:
    scores, findings = [SCORES.of([])], [FINDINGS.of([])]
    sizes = dict(
        zip(*ws.store.read(SETS, ["set_hash", "cases"], suite=suite).to_pydict().values(), strict=True)
    )
    done, total = 0, sum(run.repeats * sizes[run.set_hash] for run in bases)
    work = chunks(_answers_with_snapshots(ws.store, suite, list(bases)), _CHUNK)
    for scored, found in spread(score_rows, work, ws.suite(suite), ws.settings, total):
        scores.append(SCORES.of(scored))
        findings.append(FINDINGS.of(found))
        done += len(scored)
        ws.progress.count(f"Scoring {suite}", done, total)
    these = {"run_id": [run.run_id for run in bases]}
    ws.store.commit(
        Write(SCORES, pa.concat_tables(scores), where=these),
        Write(FINDINGS, pa.concat_tables(findings), where=these),
        progress_write("scores", bases),
    )


def _answers_with_snapshots(store: Store, suite: str, runs: Sequence[Run]) -> Iterator[tuple[Row, Snapshot]]:
    for set_hash in dict.fromkeys(run.set_hash for run in runs):
        where = {"suite": suite, "set_hash": set_hash}
        cases = read_set(store.read(SETS, None, **where), store.read(SET_CASES, None, **where))
        for calls in chunks(_answers(store, [run for run in runs if run.set_hash == set_hash]), _SORTED):
            # A case's replies together, so that its facts are worked out once.
            for call in sorted(calls, key=lambda call: str(call["case_id"])):
                yield call, cases.snapshots[call["case_id"]]


def _answers(store: Store, runs: Sequence[Run]) -> Iterator[Row]:
    """Each run's first answer for each case and repeat, with the run's own columns."""
    requests = requests_of(store, [run.run_id for run in runs])
    # A series has one run on a set.
    by_series = {run.series_id: run for run in runs}
    seen = set()
    hashes = list({request for by_case in requests.values() for request in by_case.values()})
    for batch in store.scan(CALLS, _CALL_COLUMNS, series_id=list(by_series), request_hash=hashes):
        for call in batch.to_pylist():
            run = by_series[call["series_id"]]
            slot = (run.run_id, call["case_id"], call["repeat"])
            wanted = requests[run.run_id].get(call["case_id"]) == call["request_hash"]
            if call["answered"] and wanted and call["repeat"] <= run.repeats and slot not in seen:
                seen.add(slot)
                yield call | {name: getattr(run, name) for name in ("run_id", "suite", "model", "set_hash")}
