"""Damage to a home: naming it, and clearing the way for what can be computed again."""

import logging
from collections import Counter
from pathlib import Path

from explain_eval.errors import UserError
from explain_eval.files import remove_abandoned_scratch
from explain_eval.warehouse.manifest import Part
from explain_eval.warehouse.store import Store, Write
from explain_eval.warehouse.tables import calls, dispatch, logs, results, reviews, search, sets

# What a run computes again for nothing. Any other table holds what was asked, paid for or decided.
DERIVED = {
    table.name
    for table in (
        *dispatch.TABLES,
        *search.TABLES,
        *(sets.SNAPSHOTS, sets.CURRENT_SETS, sets.SELF_TEST, sets.CHECKS),
        *(results.SCORES, results.FINDINGS, results.RUN_STATISTICS, results.PROGRESS, results.BREAKDOWNS),
        *(results.COMPARISONS, results.REFERENCE_HISTORY, results.CHECK_DOCS, reviews.CORRECTED_RATES),
        *(results.READER_TESTS, logs.LOG_HISTORY),
    )
}
# What tells rows apart. Scores are here since today's scorer may not understand an old run's cases.
_SALVAGED = {
    **dict.fromkeys((calls.CALLS, logs.LOGGED_REPLIES), ("call_id",)),
    **dict.fromkeys((calls.RUNS, calls.RUN_REQUESTS, results.RUN_STATISTICS), ("run_id",)),
    **dict.fromkeys((sets.SETS, sets.SET_CASES), ("suite", "set_hash")),
    **dict.fromkeys((results.SCORES, results.FINDINGS), ("run_id", "call_id")),
    calls.REQUESTS: ("request_hash",),
    sets.CURRENT_SETS: ("suite",),
    results.BASELINE_PINS: ("run_id", "pinned_at"),
    results.ALERTS: ("run_id", "status"),
    reviews.REVIEWS: ("review_id",),
}
_OWN_FOLDERS = ("tables", "tables/*/", "views", "batches", "dagster")
_log = logging.getLogger(__name__)


def require_whole(store: Store) -> None:
    """Refuse to read a home that has lost rows, as any figure from it could be wrong."""
    if damaged := store.damaged():
        raise _refusal(store, damaged)


def repair(store: Store, give_up_records: bool = False) -> list[Path]:
    """Tidy up after a crash, and drop the damaged files of derived tables so that they are built again.

    Other damage is an error, unless told to `give_up_records`. Returns the files that were dropped.
    """
    if not store.exists():
        return []
    store.recover()
    for folder in (store.home, *(path for pattern in _OWN_FOLDERS for path in store.home.glob(pattern))):
        remove_abandoned_scratch(folder)
    with store.lock("store"):
        damaged = store.damaged()
        if not give_up_records and any(part.table not in DERIVED for part in damaged):
            raise _refusal(store, damaged)
        for part in damaged:
            _log.warning("%s is missing or damaged, and has been dropped.", store.path(part))
        if damaged:
            rebuild_mark(store).touch()
            store.drop(damaged, with_table=results.PROGRESS)
            if any(part.table in (results.SCORES.name, results.FINDINGS.name) for part in damaged):
                _forget_scores_of_logs(store)
            _forget_unfounded_statistics(store)
    return [store.path(part) for part in damaged]


def salvage(store: Store) -> bool:
    """Give a home that has lost its manifest a new one. Only on request, as a backup would be surer."""
    if not store.has_lost_manifest():
        return False
    rebuild_mark(store).touch()
    store.salvage(_SALVAGED)
    _log.warning("The manifest has been worked out from the files. A file lost with it cannot be noticed.")
    return True


def rebuild_mark(store: Store) -> Path:
    """This file is there from a repair until a run has computed again what every suite lost."""
    return store.home / "rebuild-due"


def _forget_scores_of_logs(store: Store) -> None:
    """An import scores only the rows that have no score, so their scores and findings must go together."""
    where = {"run_id": store.read(calls.RUNS, ["run_id"], set_hash=logs.LOG_SET)[0].to_pylist()}
    store.commit(*(Write(table, table.of([]), where) for table in (results.SCORES, results.FINDINGS)))


def _forget_unfounded_statistics(store: Store) -> None:
    """A run that has lost scores must show as incomplete until it is scored again."""
    scored = Counter[str]()
    for batch in store.scan(results.SCORES, ["run_id"]):
        scored.update(batch["run_id"].to_pylist())
    figures = store.read(results.RUN_STATISTICS, ["run_id", "graded"]).to_pylist()
    where = {"run_id": [row["run_id"] for row in figures if row["graded"] != scored[row["run_id"]]]}
    store.commit(Write(results.RUN_STATISTICS, results.RUN_STATISTICS.of([]), where))


def _refusal(store: Store, damaged: list[Part]) -> UserError:
    part = min(damaged, key=lambda part: part.table in DERIVED)
    path, others = store.path(part), len(damaged) - 1
    remedy = (
        "Repeat your `explain-eval run` or `import`, which computes it again from the stored replies."
        if part.table in DERIVED
        else f"It holds {part.table}, which cannot be computed again. Restore it from a backup, or go on "
        "without it by `explain-eval repair --give-up-lost`."
    )
    more = f" (and {others} more)" * bool(others)
    return UserError(f"{path} is {'damaged' if path.exists() else 'missing'}{more}. {remedy}")
