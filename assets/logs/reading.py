"""Having a model read a suite's imported replies."""

from collections.abc import Iterable, Iterator

import orjson

from explain_eval.assets.logs.rows import Row
from explain_eval.assets.parallel import chunks
from explain_eval.assets.readings import Reader, Terms, ToRead, assign, stored_readings
from explain_eval.assets.runs import Run, passed_its_test, stored_runs
from explain_eval.providers.attempts import Stop
from explain_eval.providers.requests import Job
from explain_eval.scoring.suite import Suite
from explain_eval.warehouse.store import Store
from explain_eval.warehouse.tables.logs import LOG_ORIGIN, LOG_SET, LOGGED_REPLIES

_LOOKED_UP = 5_000


def logged_runs(store: Store, suite: str) -> list[Run]:
    return stored_runs(store, suite=suite, origin=LOG_ORIGIN)


def read_logs(reader: Reader, terms: Terms) -> Stop | None:
    """Once the cost is agreed, all the suite's imported runs get the reader, so that they stay comparable."""
    store, suite = reader.store, reader.suite.name
    run_ids = [run.run_id for run in logged_runs(store, suite)]

    def missing(run_id: str) -> list[Job]:
        return reader.missing(_replies(store, run_id=run_id))

    samples = reader.test_samples(reply.snapshot for reply in _replies(store, suite=suite))
    jobs = [*reader.test_jobs(samples), *reader.missing(_replies(store, suite=suite))]
    terms.agree([reader.quote(jobs, terms.batch)])
    assign(store, run_ids, reader)
    stop = reader.test(samples, terms, run_ids[0], LOG_SET) if run_ids else None
    for run_id in run_ids:
        stop = stop or reader.read(missing(run_id), terms, run_id, LOG_SET)
    return stop


def with_readings(store: Store, suite: Suite, rows: Iterable[Row]) -> Iterator[Row]:
    """If the suite's imported runs have a reader, each row gains it and its `reading`, or None for that."""
    run = next((run for run in logged_runs(store, suite.name) if run.reader_id), None)
    if run is None or run.reader_id is None:
        yield from rows
        return
    is_tested = passed_its_test(store, suite.name, run.reader_id)
    for some in chunks(rows, _LOOKED_UP):
        readings = stored_readings(store, run.reader_id, suite, list(map(_to_read, some)))
        for row, reading in zip(some, readings, strict=True):
            yield row | {"reader": run.reader, "reading": reading if is_tested else None}


def _replies(store: Store, **where: str) -> Iterator[ToRead]:
    for batch in store.scan(LOGGED_REPLIES, ["snapshot", "reply_json"], **where):
        yield from map(_to_read, batch.to_pylist())


def _to_read(row: Row) -> ToRead:
    return ToRead(orjson.loads(row["snapshot"]), orjson.loads(row["reply_json"]))
