"""`explain-eval export`."""

import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from explain_eval.pipeline.commands.options import DEFAULT_HOME, HomeOption

_BATCH_ROWS = 2_000


class What(StrEnum):
    calls = "calls"
    scores = "scores"
    findings = "findings"
    reviews = "reviews"
    set = "set"


class Format(StrEnum):
    csv = "csv"
    jsonl = "jsonl"
    parquet = "parquet"


def export(
    what: Annotated[What, typer.Argument(help="The audit log, the verdicts, the reviews, or a whole set.")],
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="FILE", help="Where to write. By default, stdout."),
    ] = None,
    file_format: Annotated[
        Format | None, typer.Option("--format", help="By default the file's ending, or else csv.")
    ] = None,
    suite: Annotated[str | None, typer.Option(metavar="NAME", help="Only this suite.")] = None,
    run: Annotated[str | None, typer.Option(metavar="RUN_ID", help="Only this run, or its set.")] = None,
    home: HomeOption = DEFAULT_HOME,
) -> None:
    """Write the audit log, the scores, the reviews or the set as CSV, JSON Lines or Parquet."""
    from explain_eval.errors import UserError
    from explain_eval.files import replacing
    from explain_eval.warehouse.choosing import LIST_RUNS, read_runs
    from explain_eval.warehouse.export import export_query, write_csv, write_json_lines, write_parquet
    from explain_eval.warehouse.views import connect

    ending = file_format or (output.suffix.removeprefix(".").lower() if output else Format.csv)
    if ending not in list(Format):
        raise UserError(
            f"Cannot tell the format of {output}. End it .csv, .jsonl or .parquet, or give --format."
        )
    if ending == Format.parquet and output is None:
        raise UserError("Parquet cannot go to stdout. Give --output FILE.")
    if output and not output.parent.is_dir():
        raise UserError(f"There is no folder {output.parent} to write {output.name} in. Make it first.")
    if output and output.exists() and not output.is_file():
        raise UserError(f"{output} is not a plain file. Name one, or leave out --output to write to stdout.")
    write_text = write_csv if ending == Format.csv else write_json_lines
    with connect(home) as connection:
        if not any(
            run in (None, each.run_id) and suite in (None, each.suite) for each in read_runs(connection)
        ):
            raise UserError(f"No run here matches that --run and --suite; {LIST_RUNS}.")
        batches = connection.sql(export_query(what), params={"suite": suite, "run": run}).to_arrow_reader(
            _BATCH_ROWS
        )
        if output is None:
            return write_text(batches, sys.stdout)
        with replacing(output) as scratch:
            if ending == Format.parquet:
                return write_parquet(batches, scratch)
            with scratch.open("w", encoding="utf-8", newline="") as file:
                return write_text(batches, file)
