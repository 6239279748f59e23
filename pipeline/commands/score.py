"""`explain-eval score`: verdicts for replies that were logged elsewhere."""

import json
import sys
from collections import Counter
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import typer

from explain_eval.pipeline.commands import log_options as log
from explain_eval.pipeline.commands import options
from explain_eval.pipeline.commands.options import ERROR_EXIT, SettingsOption
from explain_eval.pipeline.gate import EXIT_CODES
from explain_eval.pipeline.terminal import note

if TYPE_CHECKING:
    from explain_eval.pipeline.log_scoring import ScoredRow, Unread


def score(
    file: log.LogArgument,
    snapshot_column: log.SnapshotColumn = None,
    reply_column: log.ReplyColumn = None,
    id_column: log.IdColumn = None,
    encoding: log.Encoding = None,
    sheet: log.Sheet = None,
    reader: options.ReaderOption = None,
    yes: options.YesOption = False,
    batch: options.BatchOption = False,
    max_calls: options.ReadingCallsOption = None,
    max_cost: options.ReadingCostOption = None,
    home: options.HomeOption = options.DEFAULT_HOME,
    settings_file: SettingsOption = None,
) -> None:
    """Score replies that were logged elsewhere.

    Each row has a snapshot and a reply, and may have an id and a suite. Prints a JSON line for each, with
    id, passed, checks and findings. A row that cannot be scored is reported with its line; the others are
    still scored, and the exit code is 2. A model's readings are kept in the home. A row that it could not
    read is not graded, and the exit code is 3.
    """
    from explain_eval.assets.settings import load_settings, with_changes
    from explain_eval.intake.log_format import LogFormat
    from explain_eval.intake.sheets import BadRow
    from explain_eval.pipeline.log_scoring import Unread, scored_rows

    columns = {"snapshot_column": snapshot_column, "reply_column": reply_column, "id_column": id_column}
    fmt = with_changes(LogFormat(), "The options", encoding=encoding, sheet=sheet, **columns)
    settings, stop = load_settings(settings_file), None
    results: Iterable[ScoredRow | BadRow | Unread] = (offline := scored_rows(file, settings, fmt))
    if reader or settings.readers:
        from explain_eval.pipeline.estimates import reading_terms
        from explain_eval.pipeline.log_reading import FileReading
        from explain_eval.pipeline.progress import TerminalProgress

        terms = reading_terms(settings.limits, TerminalProgress(), yes, batch, max_calls, max_cost)
        reading = FileReading(list(offline), home, settings, reader)
        stop, results = reading.read(terms), reading.results()
    scored = passed = bad = unread = 0
    listed, mistaken_for = Counter[bool](), None
    for result in results:
        if isinstance(result, BadRow):
            in_one_file = result.source in (str(file), "standard input")
            note(f"Line {result.line}: {result.problem}" if in_one_file else str(result))
            bad += 1
        elif isinstance(result, Unread):
            sys.stdout.write(
                json.dumps(_named(result) | {"passed": None, "checks": {}, "findings": []}) + "\n"
            )
            unread += 1
        else:
            sys.stdout.write(json.dumps(_shown(result)) + "\n")
            scored += 1
            passed += result.verdict.passed
            is_assumed = result.suite in settings.suites and not result.row.value("suite")
            if is_assumed and result.verdict.outcome == "bad_json":
                mistaken_for = result.suite
            if result.reader != "rules":
                listed.update(claim.status == "unchecked" for claim in result.verdict.claims if claim.query)
    if mistaken_for:
        note(
            f"Rows that name no suite were scored as {mistaken_for}, whose replies are JSON. "
            'For free text, add "suite": "text" to each.'
        )
    if listed[True] > listed[False]:
        note(
            f"The reader is too weak: {listed[True]:,} of its {listed.total():,} claims could not be "
            "checked, so these verdicts are mostly the offline reader's. Choose a stronger one."
        )
    left = {"Lines not scored": bad, "Not graded, for want of a reading": unread}
    note(f"{passed:,} of {scored:,} replies passed." + "".join(f" {k}: {n:,}." for k, n in left.items() if n))
    if bad or (stop and stop.is_error):
        raise typer.Exit(ERROR_EXIT)
    raise typer.Exit(EXIT_CODES["incomplete" if unread else "passed"])


def _named(result: "ScoredRow | Unread") -> dict[str, Any]:
    row = result.row
    return {"id": row.line if row.id is None else row.id, "suite": result.suite, "reader": result.reader}


def _shown(scored: "ScoredRow") -> dict[str, Any]:
    verdict = scored.verdict
    return {
        **_named(scored),
        "passed": verdict.passed,
        "checks": verdict.checks,
        "findings": [vars(finding) for finding in verdict.findings],
        "counts": verdict.counts,
        "wrapped": verdict.wrapped,
        "scorer_version": scored.scorer_version,
    }
