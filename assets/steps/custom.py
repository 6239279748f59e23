"""A user's suite: its snapshots, from its file, its query, its logs or an upstream asset, become cases."""

import heapq
import json
from collections.abc import Mapping

from explain_eval.assets.evaluation import Evaluation
from explain_eval.assets.launch import Selection
from explain_eval.assets.settings import MAX_CASES
from explain_eval.assets.sources import has_logged_cases
from explain_eval.assets.steps.sets import Case, snapshots_write
from explain_eval.assets.versions import Built
from explain_eval.errors import UserError
from explain_eval.intake.records import Record
from explain_eval.intake.sheets import BadRow
from explain_eval.scoring.custom.cases import cases_of, load_cases
from explain_eval.scoring.plain_data import plain_data
from explain_eval.scoring.sets import content_hash
from explain_eval.scoring.suite import Snapshot
from explain_eval.warehouse.tables.logs import LOG_SET
from explain_eval.warehouse.tables.sets import SET_CASES


def build_from_files(evaluation: Evaluation, suite: str) -> Built:
    settings = evaluation.settings
    if has_logged_cases(evaluation, suite):
        return build_cases(evaluation, suite, _logged_snapshots(evaluation, suite))
    return build_cases(evaluation, suite, load_cases(suite, settings.suites[suite], settings.folder))


def _logged_snapshots(evaluation: Evaluation, suite: str) -> dict[str, Snapshot]:
    """Only those that will be drawn are read, as a log may hold millions."""
    store, selection, where = (
        evaluation.store,
        evaluation.selection(suite),
        {"suite": suite, "set_hash": LOG_SET},
    )
    ids = store.read(SET_CASES, ["case_id"], **where)["case_id"].to_pylist()
    if selection.cases is None and len(ids) > MAX_CASES:
        raise UserError(
            f"The logs of {suite} hold {len(ids):,} snapshots, and a set holds up to {MAX_CASES:,}. "
            "Draw some with --cases N."
        )
    rows = store.read(SET_CASES, ["position", "case_id", "snapshot"], case_id=_drawn(ids, selection), **where)
    return {row["case_id"]: json.loads(row["snapshot"]) for row in rows.sort_by("position").to_pylist()}


def _drawn(ids: list[str], selection: Selection) -> list[str]:
    if selection.cases is None:
        return ids
    return heapq.nsmallest(selection.cases, ids, key=lambda case: content_hash([selection.seed, case]))


def upstream_snapshots(evaluation: Evaluation, suite: str, asset: str, value: object) -> dict[str, Snapshot]:
    """An upstream asset's value, held to the same rules as the lines of a suite's file."""
    rows = plain_data(value, f"The asset {asset}")
    if isinstance(rows, Mapping):
        rows = [{"id": case_id, "snapshot": snapshot} for case_id, snapshot in rows.items()]
    if not isinstance(rows, list):
        raise UserError(
            f"The asset {asset} gave a {type(value).__name__}. Return the {suite} suite's cases from it, "
            "as a list of dicts, a dict by case id or a DataFrame."
        )
    source = f"The asset {asset}"
    records = (
        Record(source, line, row, has_own_line=True)
        if isinstance(row, dict)
        else BadRow(source, line, "not a JSON object; give a dict for each case")
        for line, row in enumerate(rows, 1)
    )
    return cases_of(records, source, suite, evaluation.settings.suites[suite])


def build_cases(evaluation: Evaluation, suite: str, snapshots: Mapping[str, Snapshot]) -> Built:
    selection = evaluation.selection(suite)
    if selection.cases is not None and selection.cases > len(snapshots):
        raise UserError(
            f"The {suite} suite has {len(snapshots)} snapshots, too few for --cases {selection.cases}. "
            "Ask for fewer, or pick another suite with --suite."
        )
    cases = {case_id: Case(snapshots[case_id]) for case_id in _drawn(list(snapshots), selection)}
    return Built([snapshots_write(suite, cases, generated=False, credit="Your own snapshots.")])
