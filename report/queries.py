"""Running the report's SQL files against one moment of a home's views."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace
from typing import TYPE_CHECKING

from explain_eval.warehouse.sql import read_sql
from explain_eval.warehouse.views import snapshot

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

# A result row. Its attributes are the columns that its SQL file selects.
Row = SimpleNamespace

RUNS_PER_MODEL = 2


@dataclass(frozen=True)
class Queries:
    connection: "DuckDBPyConnection"

    def run(self, name: str, **parameters: object) -> "DuckDBPyConnection":
        return self.connection.execute(read_sql(f"report/{name}"), parameters or None)

    def rows(self, name: str, **parameters: object) -> list[Row]:
        return list(self.stream(name, **parameters))

    def json(self, name: str, **parameters: object) -> bytes:
        """The result of a query that gives one JSON value."""
        return str(self.rows(name, **parameters)[0].json).encode()

    def stream(self, name: str, **parameters: object) -> Iterator[Row]:
        """Rows one at a time. Read them all before the next query."""
        result = self.run(name, **parameters)
        columns = [column[0] for column in result.description]
        for values in iter(result.fetchone, None):
            yield Row(**dict(zip(columns, values, strict=True)))


@contextmanager
def reading(home: Path) -> Iterator[Queries]:
    """Queries that may use the `report_runs` table."""
    with snapshot(home) as connection:
        queries = Queries(connection)
        queries.run("report_runs", runs_per_model=RUNS_PER_MODEL)
        yield queries
