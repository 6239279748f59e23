"""How a table is declared: once, giving its Arrow schema, its view and its documentation."""

import datetime as dt
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import pyarrow as pa

TEXT = pa.string()
INT = pa.int64()
INTS = pa.list_(pa.int64())
FLOAT = pa.float64()
BOOL = pa.bool_()
DATE = pa.date32()
# Naive UTC: DuckDB's Python client needs pytz to hand over a zoned timestamp.
TIME = pa.timestamp("us")
LABELS = pa.map_(pa.string(), pa.string())


def utc_now() -> dt.datetime:
    """The present, as a TIME column holds it."""
    return dt.datetime.now(dt.UTC).replace(tzinfo=None)


class Column(NamedTuple):
    name: str
    type: pa.DataType
    doc: str


@dataclass(frozen=True, eq=False)
class Table:
    name: str
    doc: str
    columns: tuple[Column, ...]

    @cached_property
    def schema(self) -> pa.Schema:
        return pa.schema([(column.name, column.type) for column in self.columns])

    def of(self, rows: Iterable[Mapping[str, Any]]) -> pa.Table:
        """Rows as an Arrow table. A key that is left out becomes null."""
        return pa.Table.from_pylist(list(rows), schema=self.schema)


def table(name: str, doc: str, *columns: tuple[str, pa.DataType, str]) -> Table:
    return Table(name, doc, tuple(Column(*column) for column in columns))
