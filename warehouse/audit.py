"""The audit log. An attempt goes to a journal as it returns; journals are then sealed into `calls`.

A series has one journal, and whoever holds the series' lock owns it. So a journal whose lock is free was
left by a process that died.
"""

import datetime as dt
import itertools
import os
from collections.abc import Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO

import orjson
from filelock import BaseFileLock, Timeout

from explain_eval.warehouse.store import Store, Write
from explain_eval.warehouse.tables.calls import CALLS

SEAL_ROWS = 10_000


class Journal:
    def __init__(self, file: BinaryIO, syncer: ThreadPoolExecutor) -> None:
        self._file = file
        self._syncer = syncer
        self._sync: Future[None] | None = None

    def append(self, call: Mapping[str, Any]) -> None:
        """Write one row of `calls`. On return it outlives the process; a power cut, moments later."""
        self._file.write(orjson.dumps(call, option=orjson.OPT_APPEND_NEWLINE))
        self._file.flush()
        # A sync that has yet to start will cover this row too.
        if self._sync is None or self._sync.running() or self._sync.done():
            self._sync = self._syncer.submit(os.fsync, self._file.fileno())


def series_lock(store: Store, series_id: str) -> BaseFileLock:
    return store.lock(f"series-{series_id}")


@contextmanager
def journal(store: Store, series_id: str) -> Iterator[Journal]:
    """Own a series' journal: `calls` is whole on entry, and again on exit."""
    path = store.home / "journal" / f"{series_id}.jsonl"
    path.parent.mkdir(exist_ok=True)
    with series_lock(store, series_id):
        _seal(store, path)
        try:
            with path.open("ab") as file, ThreadPoolExecutor(1) as syncer:
                yield Journal(file, syncer)
        finally:
            _seal(store, path)


def seal_abandoned(store: Store) -> None:
    for path in sorted((store.home / "journal").glob("*.jsonl")):
        with suppress(Timeout), series_lock(store, path.stem).acquire(blocking=False):
            _seal(store, path)


def _seal(store: Store, path: Path) -> None:
    if not path.exists():
        return
    # An earlier seal may have died between its commit and the removal of the journal.
    sealed = set(store.read(CALLS, ["call_id"], series_id=path.stem)["call_id"].to_pylist())
    calls = (call for call in _records(path) if call["call_id"] not in sealed)
    while chunk := list(itertools.islice(calls, SEAL_ROWS)):
        store.commit(Write(CALLS, CALLS.of(chunk)))
    path.unlink()


def _records(path: Path) -> Iterator[dict[str, Any]]:
    with path.open("rb") as file:
        for line in file:
            try:
                call = orjson.loads(line)
            except orjson.JSONDecodeError:
                continue  # Torn by a crash. Its case is asked again.
            yield call | {"started_at": dt.datetime.fromisoformat(call["started_at"])}
