"""Query results as CSV, JSON Lines or Parquet, written a batch at a time."""

import csv
import re
from collections.abc import Iterator
from pathlib import Path
from types import SimpleNamespace
from typing import Any, TextIO

import orjson
import pyarrow as pa

from explain_eval.warehouse.sql import read_sql

# What a spreadsheet would run as a formula. Text that already has the guard gets another, so that taking
# one off always gives the text back.
_FORMULA = re.compile(r"'*(?:[\t\r\n]|\s*[=+\-@])")
_NUMBER = re.compile(r"[+-]?\d+(?:\.\d+)?")


def export_query(what: str) -> str:
    """SQL that takes `$suite` and `$run`, either of which may be null."""
    return read_sql(f"queries/export_{what}")


def write_csv(batches: pa.RecordBatchReader, file: TextIO) -> None:
    # Told that lines end in LF, the csv module would leave a cell with a lone CR unquoted.
    writer = csv.writer(SimpleNamespace(write=lambda line: file.write(line.removesuffix("\r\n") + "\n")))
    writer.writerow(map(_csv_cell, batches.schema.names))
    writer.writerows(map(_csv_cell, row) for row in rows_of(batches))


def write_json_lines(batches: pa.RecordBatchReader, file: TextIO) -> None:
    names = batches.schema.names
    file.writelines(_json(dict(zip(names, row, strict=True))) + "\n" for row in rows_of(batches))


def write_parquet(batches: pa.RecordBatchReader, path: Path) -> None:
    import pyarrow.parquet as pq

    with pq.ParquetWriter(path, batches.schema, compression="zstd") as writer:
        for batch in batches:
            writer.write_batch(batch)


def rows_of(batches: pa.RecordBatchReader) -> Iterator[tuple[Any, ...]]:
    for batch in batches:
        yield from zip(*(column.to_pylist(maps_as_pydicts="lossy") for column in batch.columns), strict=True)


def as_text(value: object) -> str:
    if isinstance(value, bool | dict | list):
        return _json(value)
    return "" if value is None else str(value)


def _csv_cell(value: object) -> str:
    if isinstance(value, str) and _FORMULA.match(value) and not _NUMBER.fullmatch(value):
        return "'" + value
    return as_text(value)


def _json(value: object) -> str:
    return orjson.dumps(value, default=str, option=orjson.OPT_NON_STR_KEYS).decode()
