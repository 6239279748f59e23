"""For any suite: the calls that carried a run's requests become scores and findings, and then statistics."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

import pyarrow as pa

from explain_eval.assets.evaluation import Evaluation
from explain_eval.assets.parallel import chunks, spread
from explain_eval.assets.runs import Run, answers_by_series, readings_by_reader, requests_of, stored_runs
from explain_eval.assets.settings import BUILT_IN_SUITES
from explain_eval.assets.steps.score_rows import Row, score_rows
from explain_eval.assets.steps.sets import read_set
from explain_eval.assets.versions import Built, Stored, code_version
from explain_eval.scoring.sets import short_hash
from explain_eval.scoring.suite import Snapshot
from explain_eval.warehouse.store import Store, Write
from explain_eval.warehouse.tables.calls import CALLS
from explain_eval.warehouse.tables.results import FINDINGS, PROGRESS, SCORES
from explain_eval.warehouse.tables.sets import SETS

_CHUNK = 250
_SORTED = 5_000
_RUN_COLUMNS = ("run_id", "suite", "model", "set_hash", "reader", "reader_id")
_CALL_COLUMNS = (
    *("call_id", "series_id", "case_id", "repeat", "request_hash", "answered"),
    *("provider_outcome", "raw_reply", "latency_ms", "answered_by", "cost_usd"),
)


def update_scores(evaluation: Evaluation, suite: str, model: str, prompts: Stored) -> Built:
    """Score those of a model's runs that have new replies or a new scorer. The others keep their rows."""
    store, version = evaluation.store, evaluation.suite(suite).version
    with store.lock(f"scores-{short_hash([suite, model])}"):
        runs = _scorable(store, suite, model, prompts)
        answers, done = answers_by_series(store, runs), run_versions(store, "scores")

        readings = readings_by_reader(store, runs)

        def run_version(run: Run, complete: bool) -> str:
            # A complete run's replies never change, whatever else its series is asked.
            so_far = [answers[run.series_id], readings.get(run.reader_id or "")]
            return short_hash([code_version(), version, run.repeats, run.reader_id, complete or so_far])

        stale = [
            run
            for run in runs
            if done.get(run.run_id) not in (run_version(run, True), run_version(run, False))
        ]
        if stale:
            wanted = _replies_wanted(store, suite, stale)
            scores, findings = _score(evaluation, suite, stale, sum(wanted.values()))
            graded = {each["values"]: each["counts"] for each in scores["run_id"].value_counts().to_pylist()}
            versions = {run.run_id: run_version(run, graded.get(run.run_id) == wanted[run]) for run in stale}
            these = {"run_id": list(versions)}
            store.commit(
                Write(SCORES, scores, where=these),
                Write(FINDINGS, findings, where=these),
                _versions_write("scores", versions),
            )
    return Built(facts={"runs_scored": len(stale), "scorer_version": version})


def update_figures(evaluation: Evaluation, suite: str, model: str) -> Built:
    """Work out the statistics of those of a model's runs whose scores have changed."""
    from explain_eval.warehouse.figures import update_statistics

    store = evaluation.store
    with store.lock(f"scores-{short_hash([suite, model])}"):
        scored, done = run_versions(store, "scores"), run_versions(store, "statistics")
        runs = [run.run_id for run in stored_runs(store, suite=suite, model=model) if run.run_id in scored]
        versions = {run_id: short_hash([code_version(), scored[run_id]]) for run_id in runs}
        if stale := {run_id: version for run_id, version in versions.items() if done.get(run_id) != version}:
            loaded = evaluation.suite(suite)
            update_statistics(store, list(stale), loaded.combined, loaded.explained_checks)
            store.commit(_versions_write("statistics", stale))
    return Built(facts={"runs_updated": len(stale)})


def run_versions(store: Store, step: str) -> dict[str, str]:
    """For each run, a hash of what its stored rows were computed from."""
    return {row["run_id"]: row["basis"] for row in store.read(PROGRESS, step=step).to_pylist()}


def _versions_write(step: str, versions: Mapping[str, str]) -> Write:
    rows = PROGRESS.of({"run_id": run_id, "step": step, "basis": each} for run_id, each in versions.items())
    return Write(PROGRESS, rows, where={"step": [step], "run_id": list(versions)})


def _scorable(store: Store, suite: str, model: str, prompts: Stored) -> list[Run]:
    """The runs that today's scorer understands. The others keep the scores that they have.

    A user's checks are written for today's snapshots, and may fail on those of another shape.
    """
    runs = stored_runs(store, suite=suite, model=model)
    [today] = prompts.read(SETS, suite=suite, set_hash=str(prompts.facts["set_hash"])).to_pylist()
    understood = {
        row["set_hash"]
        for row in store.read(SETS, ["set_hash", "reply_schema", "snapshots_hash"], suite=suite).to_pylist()
        if row["reply_schema"] == today["reply_schema"]
        and (suite in BUILT_IN_SUITES or row["snapshots_hash"] == today["snapshots_hash"])
    }
    return [run for run in runs if run.set_hash in understood]


def _replies_wanted(store: Store, suite: str, runs: Sequence[Run]) -> dict[Run, int]:
    sizes = dict(zip(*store.read(SETS, ["set_hash", "cases"], suite=suite).to_pydict().values(), strict=True))
    return {run: run.repeats * sizes[run.set_hash] for run in runs}


def _score(evaluation: Evaluation, suite: str, runs: Sequence[Run], total: int) -> tuple[pa.Table, pa.Table]:
    scores, findings, done = [SCORES.of([])], [FINDINGS.of([])], 0
    work = chunks(_read_answers(evaluation, suite, runs), _CHUNK)
    for scored, found in spread(score_rows, work, evaluation.suite(suite), evaluation.settings, total):
        scores.append(SCORES.of(scored))
        findings.append(FINDINGS.of(found))
        done += len(scored)
        evaluation.progress.count(f"Scoring {suite}", done, total)
    return pa.concat_tables(scores), pa.concat_tables(findings)


def _read_answers(evaluation: Evaluation, name: str, runs: Sequence[Run]) -> Iterator[tuple[Row, Snapshot]]:
    """The answers that can be graded. Those of a run with a model reader have their `reading`."""
    store, suite = evaluation.store, evaluation.suite(name)
    yield from answers_with_snapshots(store, name, [run for run in runs if not run.reader_id])
    for reader_id in readings_by_reader(store, runs):
        from explain_eval.assets.readings import ToRead, stored_readings

        answers = answers_with_snapshots(store, name, [run for run in runs if run.reader_id == reader_id])
        for some in chunks(answers, _SORTED):
            replies = [
                ToRead(snapshot, call["raw_reply"], call["provider_outcome"]) for call, snapshot in some
            ]
            readings = stored_readings(store, reader_id, suite, replies)
            for (call, snapshot), reading in zip(some, readings, strict=True):
                if reading is not None:
                    yield call | {"reading": reading}, snapshot


def answers_with_snapshots(store: Store, suite: str, runs: Sequence[Run]) -> Iterator[tuple[Row, Snapshot]]:
    for set_hash in dict.fromkeys(run.set_hash for run in runs):
        where, cases = {"suite": suite, "set_hash": set_hash}, None
        for calls in chunks(_answers(store, [run for run in runs if run.set_hash == set_hash]), _SORTED):
            # A run that has no reply yet may be on a set that is not stored yet.
            cases = cases or read_set(store.scan, where)
            # A case's replies together, so that its facts are worked out once.
            for call in sorted(calls, key=lambda call: str(call["case_id"])):
                yield call, cases.snapshots[call["case_id"]]


def _answers(store: Store, runs: Sequence[Run]) -> Iterator[Row]:
    """Each run's first answer for each case and repeat, with the run's own columns."""
    requests = requests_of(store, [run.run_id for run in runs])
    by_series = defaultdict(list)
    for run in runs:
        by_series[run.series_id].append(run)
    seen = set()
    hashes = list({request for by_case in requests.values() for request in by_case.values()})
    for batch in store.scan(CALLS, _CALL_COLUMNS, series_id=list(by_series), request_hash=hashes):
        for call in batch.filter(batch["answered"]).to_pylist():
            for run in by_series[call["series_id"]]:
                slot = (run.run_id, call["case_id"], call["repeat"])
                wanted = requests[run.run_id].get(call["case_id"]) == call["request_hash"]
                if wanted and call["repeat"] <= run.repeats and slot not in seen:
                    seen.add(slot)
                    yield call | {name: getattr(run, name) for name in _RUN_COLUMNS}
