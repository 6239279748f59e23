"""`explain-eval accuracy`: how far the scorer agrees with a labelled file."""

import json
import sys
from typing import Annotated

import typer

from explain_eval.pipeline.commands import log_options as log
from explain_eval.pipeline.commands.options import ERROR_EXIT, SettingsOption
from explain_eval.pipeline.terminal import note, print_table

_TITLES = {
    "false_fails": "False fails: true replies that failed",
    "catches": "Catches: false replies that failed",
    "catches_in_place": "  with a finding in a false sentence",
    "catches_with_original_passed": "  while their true original passed",
}


def accuracy(
    file: log.LogArgument,
    snapshot_column: log.SnapshotColumn = None,
    reply_column: log.ReplyColumn = None,
    id_column: log.IdColumn = None,
    encoding: log.Encoding = None,
    sheet: log.Sheet = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the figures as JSON.")] = False,
    settings_file: SettingsOption = None,
) -> None:
    """Measure the scorer's false fails and catches on labelled replies.

    The file is one that `score` takes, in which each row also has a label (true, false or disputed) or a
    fault (null for a true reply). A row that cannot be used is named by its line, and the exit code is 2.
    """
    from explain_eval.assets.settings import load_settings, with_changes
    from explain_eval.errors import UserError
    from explain_eval.intake.log_format import LogFormat
    from explain_eval.intake.sheets import BadRow
    from explain_eval.pipeline.labelled import figures, labelled
    from explain_eval.pipeline.log_scoring import scored_rows
    from explain_eval.scoring.statistics.wording import rate_text

    columns = {"snapshot_column": snapshot_column, "reply_column": reply_column, "id_column": id_column}
    fmt = with_changes(LogFormat(), "The options", encoding=encoding, sheet=sheet, **columns)
    replies, bad = [], 0
    for result in scored_rows(file, load_settings(settings_file), fmt):
        if not isinstance(result, BadRow):
            try:
                replies.append(labelled(result))
                continue
            except ValueError as error:
                result = result.row.bad(str(error))
        note(str(result))
        bad += 1
    if not replies:
        raise UserError(f"{file} has no labelled reply to measure the scorer on.")
    found, disputed = figures(replies), sum(reply.true is None for reply in replies)
    if as_json:
        shares = {name: vars(counts) | vars(counts.share) for name, counts in found.items()}
        typer.echo(json.dumps(shares | {"disputed": disputed, "bad_rows": bad}))
    else:
        rows = [
            (_TITLES[name], f"{each.count:,}/{each.total:,}", rate_text(each.share) if each.total else "none")
            for name, each in found.items()
        ]
        print_table(("The scorer", "Replies", "Share (95% interval)"), rows, {1}, sys.stdout)
    if disputed or bad:
        note(f"Left out: {disputed:,} labelled disputed, and {bad:,} that could not be used.")
    if bad:
        raise typer.Exit(ERROR_EXIT)
