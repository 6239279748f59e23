"""`explain-eval sql`."""

import signal
import sys
from typing import Annotated

import typer

from explain_eval.pipeline.commands.options import DEFAULT_HOME, HomeOption

TABLE_ROWS = 10_000
_BATCH_ROWS = 2_000
_VIEWS = """
SELECT view_name AS view, comment FROM duckdb_views() WHERE schema_name = 'main' AND NOT internal ORDER BY 1
"""


def sql(
    query: Annotated[str | None, typer.Argument(help="DuckDB SQL. With none, the views are listed.")] = None,
    csv: Annotated[bool, typer.Option("--csv", help="Print CSV, with every row and digit.")] = False,
    home: HomeOption = DEFAULT_HOME,
) -> None:
    """Query the warehouse."""
    from itertools import islice

    import duckdb
    import pyarrow as pa

    from explain_eval.errors import UserError
    from explain_eval.pipeline.terminal import note, print_table
    from explain_eval.warehouse.export import as_text, rows_of, write_csv
    from explain_eval.warehouse.views import connect

    try:
        with connect(home) as connection:
            # DuckDB's Arrow reader does not look for Ctrl-C, and a query leaves nothing to clean up.
            signal.signal(signal.SIGINT, signal.SIG_DFL)
            result = connection.sql((query or "").strip() or _VIEWS)
            if result is None:
                return None
            batches = result.to_arrow_reader(_BATCH_ROWS)
            if csv:
                return write_csv(batches, sys.stdout)
            rows = list(islice(rows_of(batches), TABLE_ROWS + 1))
    except (duckdb.Error, pa.ArrowException) as error:
        cause = " ".join(str(error).partition("\nLINE ")[0].split())
        raise UserError(f"{cause} (`explain-eval sql` lists the views.)") from None
    numeric = (pa.types.is_integer, pa.types.is_floating, pa.types.is_decimal)
    right = [index for index, kind in enumerate(batches.schema.types) if any(test(kind) for test in numeric)]
    cells = [
        [as_text(float(f"{value:.12g}") if isinstance(value, float) else value) for value in row]
        for row in rows[:TABLE_ROWS]
    ]
    print_table(batches.schema.names, cells, right, sys.stdout)
    if len(rows) > TABLE_ROWS:
        note(f"These are the first {TABLE_ROWS:,} rows. --csv prints them all.")
    return None
