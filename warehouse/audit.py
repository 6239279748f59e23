"""The audit log. A call goes to a journal before it is sent and again as it returns, and then into `calls`.

A series has one journal, and whoever holds the series' lock owns it. So a journal whose lock is free was
left by a process that died.
"""

import datetime as dt
import itertools
import os
import time
import uuid
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO

import orjson
from filelock import BaseFileLock, Timeout

from explain_eval.warehouse.store import Store, Write
from explain_eval.warehouse.tables.calls import CALLS

SEAL_ROWS = 5_000
# Rows that are written this close together share one sync.
_SYNC_DELAY_S = 0.02
# Marks the row that is written before a call is sent. It is sealed only if no later row has its call_id.
INTENT = "intent"


class Journal:
    def __init__(self, file: BinaryIO, syncer: ThreadPoolExecutor) -> None:
        self._file = file
        self._syncer = syncer
        self._sync_due = False

    def append(self, call: Mapping[str, Any]) -> None:
        """Write one row of `calls`. On return it outlives the process; a power cut, moments later."""
        self._file.write(orjson.dumps(call, option=orjson.OPT_APPEND_NEWLINE))
        self._file.flush()
        if not self._sync_due:
            self._sync_due = True
            self._syncer.submit(self._sync)

    def _sync(self) -> None:
        time.sleep(_SYNC_DELAY_S)
        self._sync_due = False
        os.fsync(self._file.fileno())


class JournalReader:
    """Follows the journals of every process."""

    def __init__(self, store: Store) -> None:
        self._folder = store.home / "journal"
        self._offsets: dict[str, int] = {}

    def new_records(self) -> Iterator[dict[str, Any]]:
        for name in os.listdir(self._folder):  # noqa: PTH208 (this runs before each capped call)
            with suppress(FileNotFoundError), (self._folder / name).open("rb") as file:
                file.seek(self._offsets.setdefault(name, 0))
                for line in file:
                    if not line.endswith(b"\n"):
                        break  # Its writer has yet to finish it.
                    self._offsets[name] += len(line)
                    with suppress(orjson.JSONDecodeError):
                        yield orjson.loads(line)


def series_lock(store: Store, series_id: str) -> BaseFileLock:
    return store.lock(f"series-{series_id}")


@contextmanager
def journal(store: Store, series_id: str) -> Iterator[Journal]:
    """Own a series' journal: `calls` is whole on entry, and again on exit."""
    # No name is used twice, so a reader's place in a journal stays true.
    path = store.home / "journal" / f"{series_id}@{uuid.uuid4().hex}.jsonl"
    path.parent.mkdir(exist_ok=True)
    with series_lock(store, series_id):
        for left in path.parent.glob("*.jsonl"):
            if _series_of(left) == series_id:
                _seal(store, left)
        try:
            with path.open("ab") as file, ThreadPoolExecutor(1) as syncer:
                yield Journal(file, syncer)
        finally:
            _seal(store, path)


def seal_abandoned(store: Store) -> None:
    for path in sorted((store.home / "journal").glob("*.jsonl")):
        # A new Store has locks of its own, so this thread's open journal does not pass for an abandoned one.
        with suppress(Timeout), series_lock(Store(store.home), _series_of(path)).acquire(blocking=False):
            _seal(store, path)


def _series_of(path: Path) -> str:
    return path.stem.partition("@")[0]


def _seal(store: Store, path: Path) -> None:
    if not path.exists():
        return
    # An earlier seal may have died between its commit and the removal of the journal.
    sealed = set(store.read(CALLS, ["call_id"], series_id=_series_of(path))["call_id"].to_pylist())
    calls = (call for call in _last_records(path) if call["call_id"] not in sealed)
    while chunk := list(itertools.islice(calls, SEAL_ROWS)):
        store.commit(Write(CALLS, CALLS.of(chunk)))
    path.unlink()


def _last_records(path: Path) -> Iterator[dict[str, Any]]:
    intents = {}
    with path.open("rb") as file:
        for line in file:
            try:
                call = orjson.loads(line)
            except orjson.JSONDecodeError:
                continue  # Torn by a crash. An intent was then never sent, and an answer's intent stands.
            call["started_at"] = dt.datetime.fromisoformat(call["started_at"])
            if call.get(INTENT):
                intents[call["call_id"]] = call
            else:
                intents.pop(call["call_id"], None)
                yield call
    yield from intents.values()
