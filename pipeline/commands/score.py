"""`explain-eval score`: verdicts for replies that were logged elsewhere."""

import json
import sys
from typing import TYPE_CHECKING, Any

import typer

from explain_eval.pipeline.commands import log_options as log
from explain_eval.pipeline.commands.options import ERROR_EXIT, SettingsOption
from explain_eval.pipeline.terminal import note

if TYPE_CHECKING:
    from explain_eval.pipeline.log_scoring import ScoredRow


def score(
    file: log.LogArgument,
    snapshot_column: log.SnapshotColumn = None,
    reply_column: log.ReplyColumn = None,
    id_column: log.IdColumn = None,
    encoding: log.Encoding = None,
    sheet: log.Sheet = None,
    settings_file: SettingsOption = None,
) -> None:
    """Score replies that were logged elsewhere.

    Each row has a snapshot and a reply, and may have an id and a suite. Prints a JSON line for each, with
    id, passed, checks and findings. A row that cannot be scored is reported with its line; the others are
    still scored, and the exit code is 2.
    """
    from explain_eval.assets.settings import load_settings, with_changes
    from explain_eval.intake.log_format import LogFormat
    from explain_eval.intake.sheets import BadRow
    from explain_eval.pipeline.log_scoring import scored_rows

    columns = {"snapshot_column": snapshot_column, "reply_column": reply_column, "id_column": id_column}
    fmt = with_changes(LogFormat(), "The options", encoding=encoding, sheet=sheet, **columns)
    scored = passed = bad = 0
    for result in scored_rows(file, load_settings(settings_file), fmt):
        if isinstance(result, BadRow):
            in_one_file = result.source in (str(file), "standard input")
            note(f"Line {result.line}: {result.problem}" if in_one_file else str(result))
            bad += 1
        else:
            sys.stdout.write(json.dumps(_shown(result)) + "\n")
            scored += 1
            passed += result.verdict.passed
    note(f"{passed:,} of {scored:,} replies passed." + (f" Lines not scored: {bad:,}." if bad else ""))
    if bad:
        raise typer.Exit(ERROR_EXIT)


def _shown(scored: "ScoredRow") -> dict[str, Any]:
    row, verdict = scored.row, scored.verdict
    return {
        "id": row.line if row.id is None else row.id,
        "passed": verdict.passed,
        "checks": verdict.checks,
        "findings": [vars(finding) for finding in verdict.findings],
        "counts": verdict.counts,
        "wrapped": verdict.wrapped,
        "suite": scored.suite,
        "scorer_version": scored.scorer_version,
    }
