"""The rows of a user's DuckDB query."""

from collections.abc import Iterator
from pathlib import Path

from explain_eval.errors import UserError
from explain_eval.intake.records import Record, json_value

_BATCH_ROWS = 1_000


def query_records(query: str, database: Path | None, folder: Path, source: str) -> Iterator[Record]:
    """The database is opened read-only, and the files that the query names are looked for in `folder`."""
    import duckdb

    from explain_eval.intake.typed_sheets import python_values

    config = {"autoinstall_known_extensions": False}
    try:
        if [statement.type for statement in duckdb.extract_statements(query)] != [
            duckdb.StatementType.SELECT
        ]:
            raise UserError(f"{source} is not one SELECT; write one that gives a row for each case.")
        with duckdb.connect(database or ":memory:", database is not None, dict(config)) as connection:
            connection.execute("SET enable_progress_bar = false")
            connection.execute("SET file_search_path = ?", [str(folder)])
            line = 0
            for batch in connection.sql(query).to_arrow_reader(_BATCH_ROWS):
                for cells in zip(*map(python_values, batch.columns), strict=True):
                    line += 1
                    yield Record(
                        source, line, dict(zip(batch.schema.names, json_value(cells), strict=True)), True
                    )
    except (duckdb.Error, OSError) as error:
        raise UserError(f"{source} failed: {str(error).splitlines()[0]} Mend it in the settings.") from None
