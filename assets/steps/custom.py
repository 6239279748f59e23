"""A user's suite: its snapshots, from its file or from an upstream asset, become cases."""

import tempfile
from collections.abc import Mapping
from pathlib import Path

from explain_eval.assets.evaluation import Evaluation
from explain_eval.assets.steps.sets import Case, snapshots_write
from explain_eval.assets.versions import Built
from explain_eval.errors import UserError
from explain_eval.scoring.custom.files import load_cases
from explain_eval.scoring.plain_data import plain_data
from explain_eval.scoring.sets import content_hash
from explain_eval.scoring.suite import Snapshot, compact_json


def build_from_files(evaluation: Evaluation, suite: str) -> Built:
    settings = evaluation.settings
    return build_cases(evaluation, suite, load_cases(suite, settings.suites[suite], settings.folder))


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
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / "cases.jsonl"
        file.write_text("\n".join(map(compact_json, rows)), encoding="utf-8")
        settings = evaluation.settings.suites[suite].model_copy(update={"snapshots": file})
        try:
            return load_cases(suite, settings, evaluation.settings.folder)
        except UserError as error:
            raise UserError(str(error).replace(str(file), f"The asset {asset}")) from None


def build_cases(evaluation: Evaluation, suite: str, snapshots: Mapping[str, Snapshot]) -> Built:
    selection, chosen = evaluation.selection(suite), list(snapshots)
    if selection.cases is not None:
        if selection.cases > len(chosen):
            raise UserError(
                f"The {suite} suite has {len(chosen)} snapshots, too few for --cases {selection.cases}. "
                "Ask for fewer, or pick another suite with --suite."
            )
        chosen = sorted(chosen, key=lambda case: content_hash([selection.seed, case]))[: selection.cases]
    cases = {case_id: Case(snapshots[case_id]) for case_id in chosen}
    return Built([snapshots_write(suite, cases, generated=False, credit="Your own snapshots.")])
