"""Runs as they are stored.

A run is one model on one set. Its replies are calls of its series that carried its requests. Runs that were
answered by the same thing share a series, so a changed set pays only for the requests that changed.
"""

import datetime as dt
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, fields

import pyarrow.compute as pc

from explain_eval.warehouse.store import Store, Write
from explain_eval.warehouse.tables.calls import CALLS, RUN_REQUESTS, RUNS
from explain_eval.warehouse.tables.results import READER_TESTS


@dataclass(frozen=True)
class Run:
    """A row of the runs table. `answerer` is None for a baseline, and in a run of format 1."""

    run_id: str
    series_id: str
    suite: str
    model: str
    set_hash: str
    rule_written: bool
    origin: str
    launch: str
    repeats: int
    started_at: dt.datetime
    answerer: str | None
    reader: str | None = None
    reader_id: str | None = None


def stored_runs(store: Store, **where: str | Sequence[str]) -> list[Run]:
    """Oldest first. Imported runs are left out, as the import scores them and nobody can ask for more."""
    where = {"origin": ["manual", "reference"]} | where
    rows = store.read(RUNS, [column.name for column in fields(Run)], **where)
    return sorted((Run(**row) for row in rows.to_pylist()), key=lambda run: run.started_at)


def requests_of(store: Store, run_ids: Sequence[str]) -> dict[str, dict[str, str]]:
    """Each run's request hash for each case."""
    by_run: dict[str, dict[str, str]] = {run_id: {} for run_id in run_ids}
    for batch in store.scan(RUN_REQUESTS, ["run_id", "case_id", "request_hash"], run_id=run_ids):
        for run_id, case_id, request_hash in zip(*batch.to_pydict().values(), strict=True):
            by_run[run_id][case_id] = request_hash
    return by_run


def answers_by_series(store: Store, runs: Sequence[Run]) -> dict[str, int]:
    """How many calls were answered in the series of each of these runs."""
    counts = Counter[str]()
    for batch in store.scan(CALLS, ["series_id", "answered"], series_id=[run.series_id for run in runs]):
        for each in pc.value_counts(batch["series_id"].filter(batch["answered"])).to_pylist():
            counts[each["values"]] += each["counts"]
    return counts


def passed_its_test(store: Store, suite: str, reader_id: str) -> bool:
    """Until it has, a reader's readings grade no run of the suite."""
    return True in store.read(READER_TESTS, ["passed"], suite=suite, reader_id=reader_id)[0].to_pylist()


def readings_by_reader(store: Store, runs: Sequence[Run]) -> dict[str, int]:
    """How many readings each reader of these runs has made, if it has passed its test."""
    pairs = {(run.suite, run.reader_id) for run in runs if run.reader_id}
    readers = sorted(reader_id for suite, reader_id in pairs if passed_its_test(store, suite, reader_id))
    return {each: len(store.read(CALLS, ["repeat"], series_id=each, outcome="ok")) for each in readers}


def missing_replies(store: Store, run: Run) -> int:
    requests = requests_of(store, [run.run_id])[run.run_id]
    columns = ["case_id", "repeat", "request_hash", "answered"]
    replies = {
        (case_id, repeat)
        for batch in store.scan(CALLS, columns, series_id=run.series_id)
        for case_id, repeat, request_hash, answered in zip(*batch.to_pydict().values(), strict=True)
        if answered and repeat <= run.repeats and requests.get(case_id) == request_hash
    }
    return len(requests) * run.repeats - len(replies)


def store_runs(store: Store, requests: Mapping[Run, Mapping[str, str]]) -> None:
    """Store runs with their request hashes by case. The requests of a stored run are never changed."""
    stored = {run.run_id: run for run in stored_runs(store, run_id=[run.run_id for run in requests])}
    if changed := [run for run in requests if stored.get(run.run_id) != run]:
        asked = (
            {"run_id": run.run_id, "case_id": case_id, "request_hash": request_hash}
            for run in changed
            if run.run_id not in stored
            for case_id, request_hash in requests[run].items()
        )
        store.commit(
            Write(RUNS, RUNS.of(map(asdict, changed)), where={"run_id": [run.run_id for run in changed]}),
            Write(RUN_REQUESTS, RUN_REQUESTS.of(asked)),
        )
