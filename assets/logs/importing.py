"""A log becomes a run for each of its models: new rows are scored and stored, a part at a time.

Each part is committed whole, so an import that is stopped keeps what it did, and continues when repeated.
"""

import shutil
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from explain_eval.assets.logs.reading import logged_runs, read_logs, with_readings
from explain_eval.assets.logs.rows import TABLES, Row, Scored, score_group
from explain_eval.assets.logs.staging import Staged, changed_rows, find_changes, in_groups, stage
from explain_eval.assets.parallel import spread
from explain_eval.assets.readings import Terms, assign, reader_for
from explain_eval.assets.settings import Settings
from explain_eval.assets.suites import load_suite
from explain_eval.intake.log_format import LogFormat
from explain_eval.intake.logs import LoggedReply
from explain_eval.intake.sheets import BadRow
from explain_eval.providers.attempts import Stop
from explain_eval.scoring.suite import Suite, compact_json
from explain_eval.warehouse.choosing import query
from explain_eval.warehouse.figures import update_statistics
from explain_eval.warehouse.repair import repair
from explain_eval.warehouse.schema import utc_now
from explain_eval.warehouse.store import Store, Write
from explain_eval.warehouse.tables.calls import CALLS, RUNS
from explain_eval.warehouse.tables.logs import LOG_ORIGIN, LOG_SET, LOGGED_REPLIES
from explain_eval.warehouse.tables.results import FINDINGS, SCORES
from explain_eval.warehouse.tables.sets import SET_CASES, SETS
from explain_eval.warehouse.views import prepare, snapshot

_TASK_ROWS, _TASK_BYTES = 250, 4_000_000
_PART_BYTES = 64_000_000


@dataclass
class Imported:
    """Of the rows that were `found`, some were `added`, and some `known` ones gained a time or tags.

    `run_ids` are all the suite's imported runs. `stop` says why its reader left replies unread.
    """

    found: Staged
    added: int = 0
    known: int = 0
    relabelled: int = 0
    rescored: int = 0
    run_ids: Sequence[str] = ()
    stop: Stop | None = None


@dataclass(frozen=True)
class Importer:
    """`reject` is given the message about each bad row, and `count` a label, a count and a total."""

    store: Store
    settings: Settings
    suite_name: str
    reject: Callable[[str], None]
    count: Callable[[str, int, int], None]

    def add(
        self,
        rows: Iterable[LoggedReply | BadRow],
        fmt: LogFormat,
        terms: Terms,
        reader_spec: str | None = None,
    ) -> Imported:
        """Store the rows that are new, and bring the suite's imported runs up to date.

        A model reader, named by `reader_spec` or in the settings, is paid on these `terms`.
        """
        suite = load_suite(self.settings, self.suite_name)
        if reader := reader_for(self.store, self.settings, suite, reader_spec):
            reader.require_ready(terms.limits)
        repair(self.store)
        with self.store.lock(f"logs-{suite.name}"), self._scratch_folder() as scratch:
            staged, changes = scratch / "rows.parquet", scratch / "changes.parquet"
            result = Imported(stage(rows, suite.name, fmt, staged, self.reject))
            if not (result.found.rows or self.store.exists()):
                return result
            prepare(self.store)
            if reader is None:
                assign(self.store, [run.run_id for run in logged_runs(self.store, suite.name)], None)
            total, now, changed = find_changes(self.store, suite.name, staged, changes), utc_now(), set()
            stamped = (row | {"imported_at": now} for row in changed_rows(staged, changes))
            for part in self._scored_parts(suite, stamped, total, "Scoring new rows"):
                if part.tables[LOGGED_REPLIES.name]:
                    self.store.commit(*self._writes(suite, part))
                result.added += len(part.tables[CALLS.name])
                result.relabelled += len(part.replaced)
                changed.update(pc.unique(part.tables[LOGGED_REPLIES.name]["run_id"]).to_pylist())
            result.known = result.found.rows - total + result.relabelled
            try:
                result.stop = read_logs(reader, terms) if reader else None
            finally:
                result.rescored = self._refresh(suite, changed)
            runs = self.store.read(RUNS, ["run_id"], suite=suite.name, set_hash=LOG_SET)
            result.run_ids = runs["run_id"].to_pylist()
        return result

    def refresh(self) -> None:
        """Have today's scorer grade the suite's imported runs, so that they compare with today's runs."""
        with self.store.lock(f"logs-{self.suite_name}"):
            self._refresh(load_suite(self.settings, self.suite_name), set())

    def _refresh(self, suite: Suite, changed: set[str]) -> int:
        """Score again the runs that another scorer graded, and update the statistics. Counts the replies."""
        with snapshot(self.store.home, small_rows=True) as connection:
            runs = query(connection, "log_runs", suite=suite.name, scorer_version=suite.version)
        outdated, total = [run_id for run_id, scored, _ in runs if not scored], 0
        if outdated:
            kept = self._keep_current_scores(suite, outdated)
            total = self.store.read(LOGGED_REPLIES, ["copy"], run_id=outdated).num_rows - len(kept)
            batches = self.store.scan(LOGGED_REPLIES, LOGGED_REPLIES.schema.names, run_id=outdated)
            stored = (row for batch in batches for row in batch.to_pylist() if row["call_id"] not in kept)
            for part in self._scored_parts(suite, stored, total, "Scoring stored rows again"):
                self.store.commit(*(Write(table, part.tables[table.name]) for table in (SCORES, FINDINGS)))
        due = {*changed, *outdated, *(run_id for run_id, _, summed in runs if not summed)}
        if due:
            update_statistics(self.store, sorted(due), suite.combined, suite.explained_checks)
        return total

    def _keep_current_scores(self, suite: Suite, run_ids: Sequence[str]) -> set[str]:
        """The calls whose scores stand, as when only some readings were missing. Else all the scores go."""
        versions = self.store.read(SCORES, ["scorer_version"], run_id=run_ids)[0]
        if pc.unique(versions).to_pylist() == [suite.version]:
            return set(self.store.read(SCORES, ["call_id"], run_id=run_ids)[0].to_pylist())
        self.store.commit(*(Write(table, table.of([]), {"run_id": run_ids}) for table in (SCORES, FINDINGS)))
        return set()

    def _scored_parts(self, suite: Suite, rows: Iterable[Row], total: int, label: str) -> Iterator[Scored]:
        waiting: list[Scored] = []
        rows = with_readings(self.store, suite, rows)
        size = done = 0
        for scored in spread(
            score_group, in_groups(rows, _TASK_ROWS, _TASK_BYTES), suite, self.settings, total
        ):
            for bad in scored.bad:
                self.reject(str(bad))
            done += len(scored.tables[LOGGED_REPLIES.name]) + len(scored.bad)
            self.count(label, done, total)
            waiting.append(scored)
            size += sum(table.nbytes for table in scored.tables.values())
            if size >= _PART_BYTES:
                yield _joined(waiting)
                waiting, size = [], 0
        if waiting:
            yield _joined(waiting)

    def _writes(self, suite: Suite, part: Scored) -> Iterator[Write]:
        for table in TABLES:
            replaces = part.replaced and table not in (CALLS, SET_CASES)
            yield Write(table, part.tables[table.name], where={"call_id": part.replaced} if replaces else {})
        this_set = {"suite": [suite.name], "set_hash": [LOG_SET]}
        cases = sum(self.store.read(SETS, ["cases"], **this_set)["cases"].to_pylist())
        yield Write(
            SETS, SETS.of([_set_row(suite, cases + len(part.tables[SET_CASES.name]))]), where=this_set
        )
        known = self.store.read(RUNS, ["run_id"], **this_set)["run_id"].to_pylist()
        runs = (
            part.tables[CALLS.name].group_by(["run_id", "model"], use_threads=False).aggregate([]).to_pylist()
        )
        # A new run takes the reader of the others, by which its rows were scored.
        reader: Row = next(iter(self.store.read(RUNS, ["reader", "reader_id"], **this_set).to_pylist()), {})
        yield Write(
            RUNS, RUNS.of(_run_row(suite, run) | reader for run in runs if run["run_id"] not in known)
        )

    @contextmanager
    def _scratch_folder(self) -> Iterator[Path]:
        """In the home, as a system's temporary folder is often held in memory."""
        folder = self.store.home / f"importing-{self.suite_name}"
        folder.mkdir(parents=True, exist_ok=True)
        try:
            yield folder
        finally:
            shutil.rmtree(folder)


def _joined(groups: Sequence[Scored]) -> Scored:
    tables = {table.name: pa.concat_tables(group.tables[table.name] for group in groups) for table in TABLES}
    return Scored(tables, [call_id for group in groups for call_id in group.replaced], [])


def _set_row(suite: Suite, cases: int) -> Row:
    return {
        **dict.fromkeys(("set_hash", "snapshots_hash", "prompt_version"), LOG_SET),
        "suite": suite.name,
        "cases": cases,
        "system_prompt": "",
        "reply_schema": compact_json(suite.schema),
        "settings": "{}",
        "generated": False,
        "credit": "Your own logs.",
    }


def _run_row(suite: Suite, run: Row) -> Row:
    return run | {
        "series_id": run["run_id"],
        "suite": suite.name,
        "set_hash": LOG_SET,
        "rule_written": False,
        "origin": LOG_ORIGIN,
        "launch": "import",
        "repeats": 1,
        "started_at": utc_now(),
    }
