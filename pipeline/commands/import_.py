"""`explain-eval import`: replies that were logged elsewhere become runs."""

import re
from collections.abc import Iterator
from itertools import chain, count, islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from explain_eval.errors import UserError
from explain_eval.pipeline.commands import log_options as log
from explain_eval.pipeline.commands import options
from explain_eval.pipeline.commands.options import DEFAULT_HOME, ERROR_EXIT, HomeOption, SettingsOption

if TYPE_CHECKING:
    from explain_eval.assets.logs.importing import Imported
    from explain_eval.assets.settings import Settings
    from explain_eval.intake.logs import LoggedReply
    from explain_eval.intake.sheets import BadRow

_BAD_ROWS_SHOWN = 100
_OPTIONAL_ROLES = ("id", "model", "time", "cost", "latency", "tags")


def _flag(about: str, *names: str, metavar: str = "NAME") -> Any:
    return typer.Option(*names, metavar=metavar, help=about)


def import_(
    file: log.LogArgument,
    suite: Annotated[
        str | None, _flag("The suite; a new name makes a new one. Default: the file's name.")
    ] = None,
    model: Annotated[
        str | None, _flag("One model for every row, such as a prompt version.", metavar="LABEL")
    ] = None,
    snapshot_column: log.SnapshotColumn = None,
    reply_column: log.ReplyColumn = None,
    id_column: log.IdColumn = None,
    model_column: Annotated[str | None, _flag("Column whose values become the runs, if not model.")] = None,
    time_column: Annotated[str | None, _flag("Column of the time, if not time or timestamp.")] = None,
    cost_column: Annotated[str | None, _flag("Column of the cost in US dollars, if not cost.")] = None,
    latency_column: Annotated[str | None, _flag("Column of the latency, if not latency_ms.")] = None,
    tag_columns: Annotated[
        list[str] | None, _flag("A column to break rates down by, beside tags; may repeat.", "--tag-column")
    ] = None,
    date_order: Annotated[
        str | None, _flag("day-first or month-first, for 01/02/2025.", metavar="ORDER")
    ] = None,
    decimal: Annotated[str | None, _flag("The decimal mark, for 1,234.", metavar="point|comma")] = None,
    encoding: log.Encoding = None,
    sheet: log.Sheet = None,
    reader: options.ReaderOption = None,
    yes: options.YesOption = False,
    batch: options.BatchOption = False,
    max_calls: options.ReadingCallsOption = None,
    max_cost: options.ReadingCostOption = None,
    home: HomeOption = DEFAULT_HOME,
    settings_file: SettingsOption = None,
) -> None:
    """Store and score replies that were logged elsewhere, as a run for each model.

    Each row has a snapshot and a reply, and may have an id, a model, a time, a cost, a latency and tags.
    Rows that are already here add nothing. A row that cannot be used is reported with its line; the others
    are still imported, and the exit code is 2.
    """
    from explain_eval.assets.logs.importing import Importer
    from explain_eval.assets.settings import load_settings, with_changes
    from explain_eval.intake.log_format import LogFormat
    from explain_eval.intake.logs import read_log
    from explain_eval.pipeline.estimates import reading_terms
    from explain_eval.pipeline.progress import TerminalProgress
    from explain_eval.pipeline.summary import summarise
    from explain_eval.pipeline.summary_text import print_summary
    from explain_eval.warehouse.store import Store

    settings, progress, bad_rows = load_settings(settings_file), TerminalProgress(), count(1)
    fmt = with_changes(
        settings.logs.get(suite or "") or LogFormat(),
        "The options",
        model=model,
        snapshot_column=snapshot_column,
        reply_column=reply_column,
        id_column=id_column,
        model_column=model_column,
        time_column=time_column,
        cost_column=cost_column,
        latency_column=latency_column,
        tag_columns=tag_columns,
        date_order=date_order,
        decimal=decimal,
        encoding=encoding,
        sheet=sheet,
    )

    def reject(message: str) -> None:
        if next(bad_rows) <= _BAD_ROWS_SHOWN:
            progress.say(message)

    rows = read_log(file, fmt)
    if suite is None:
        suite, rows = _unnamed_suite(file, rows, settings)
    importer = Importer(Store(home), settings.with_logged_suite(suite), suite, reject, progress.count)
    terms = reading_terms(settings.limits, progress, yes, batch, max_calls, max_cost)
    imported, bad = importer.add(rows, fmt, terms, reader), next(bad_rows) - 1
    if not imported.found.rows:
        raise UserError(f"{file} has no row that can be imported; give rows with a snapshot and a reply.")
    for line in _account(imported, bad):
        progress.say(line)
    if imported.stop:
        progress.say(imported.stop.message)
    summary = summarise(home, imported.run_ids, suite=suite) if imported.run_ids else None
    if summary:
        print_summary(summary)
        progress.say("`explain-eval report` shows each reply with its claims marked.")
    if bad or (imported.stop and imported.stop.is_error):
        raise typer.Exit(ERROR_EXIT)
    raise typer.Exit(summary.exit_code if summary else 0)


def _unnamed_suite(
    file: Path, rows: Iterator["LoggedReply | BadRow"], settings: "Settings"
) -> tuple[str, Iterator["LoggedReply | BadRow"]]:
    """The suite that the first rows show, or else one named after the file; and all the rows again."""
    from explain_eval.assets.settings import suggested_suite_name
    from explain_eval.assets.suites import built_in_suite_of
    from explain_eval.intake.logs import LoggedReply

    first = list(islice(rows, _BAD_ROWS_SHOWN))
    good = (row for row in first if isinstance(row, LoggedReply))
    shown = next((row.value("suite") or built_in_suite_of(row.snapshot) for row in good), None)
    # Without its numbers, so that the files of different days go to one suite.
    name = re.sub(r"[\W_]\d+|^\d+", "", file.resolve().name.partition(".")[0])
    return shown if shown in settings.suite_names else suggested_suite_name(name), chain(first, rows)


def _account(imported: "Imported", bad: int) -> Iterator[str]:
    found = imported.found
    if used := [f"{role} from {found.columns[role]!r}" for role in _OPTIONAL_ROLES if role in found.columns]:
        yield f"Read {', '.join(used)}."
    counts = {
        "already here": imported.known,
        "of those given a time or tags": imported.relabelled,
        "scored again, as their scores were out of date or missing": imported.rescored,
        "left out as bad" + f" (the first {_BAD_ROWS_SHOWN} are shown)" * (bad > _BAD_ROWS_SHOWN): bad,
    }
    others = "".join(f"; {number:,} {what}" for what, number in counts.items() if number)
    yield f"Rows added: {imported.added:,}{others}."
