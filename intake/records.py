"""Rows with named fields, one at a time, from JSON or from any table that `tables` opens."""

import ast
import io
import sys
from collections.abc import Callable, Iterator, Mapping
from decimal import Decimal
from pathlib import Path
from typing import Any, NamedTuple

import orjson

from explain_eval.errors import UserError
from explain_eval.intake.files import TABLE_SUFFIXES, Content, contents, table_files
from explain_eval.intake.header import Header
from explain_eval.intake.json_records import json_values, parse_json
from explain_eval.intake.limits import MAX_BYTES, check_bytes
from explain_eval.intake.sheets import BadRow
from explain_eval.intake.table_format import TableFormat
from explain_eval.intake.tables import tables_in

JSON_SUFFIXES = (".jsonl", ".ndjson", ".json")
RECORD_SUFFIXES = (*JSON_SUFFIXES, *TABLE_SUFFIXES, ".gz", ".log")
STDIN = Path("-")

_SNIFFED_BYTES = 4096


class Record(NamedTuple):
    """`separator` is that of a CSV, whose fields are all text. `in_table` is False for JSON.

    `text` is the line that a row of JSON Lines was read from.
    """

    source: str
    line: int
    fields: Mapping[str, Any]
    in_table: bool = False
    separator: str | None = None
    has_own_line: bool = False
    text: str = ""


def read_records(
    path: Path, fmt: TableFormat, check_header: Callable[[Header], object]
) -> Iterator[Record | BadRow]:
    """The rows of a file, of the files in a folder, or for `-` of standard input.

    `check_header` raises MissingColumn for a row of a table that is not its header.
    """
    if path == STDIN:
        yield from _piped(io.BufferedReader(io.FileIO(sys.stdin.fileno(), closefd=False)), fmt, check_header)
        return
    for file in table_files(path, RECORD_SUFFIXES):
        try:
            for content in contents(file, RECORD_SUFFIXES):
                if _holds_json(content, fmt):
                    yield from _json_records(content, fmt)
                else:
                    yield from _table_records(content, fmt, check_header)
        except UserError as error:
            if file == path:
                raise
            yield BadRow(str(file), 0, str(error))  # One file of a folder must not cost the others.


def nested_value(text: str) -> Any:
    """The object or list in a cell, as JSON or as pandas writes it. Raises ValueError if it is neither."""
    try:
        return parse_json(text)
    except ValueError as error:
        try:
            tree = _PythonNames().visit(ast.parse(text.strip(), mode="eval"))
            return json_value(ast.literal_eval(tree))
        except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
            raise error from None


def json_value(value: object) -> Any:
    """A typed cell as JSON holds it: dates become text, decimals numbers, and NaN null."""
    options = orjson.OPT_NON_STR_KEYS
    return orjson.loads(orjson.dumps(value, default=_simpler, option=options))


def _simpler(value: Any) -> object:
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    if isinstance(value, Decimal) and value.as_tuple().exponent == 0 and abs(value) < 2**63:
        return int(value)
    return float(value) if hasattr(value, "__float__") else str(value)


class _PythonNames(ast.NodeTransformer):
    def visit_Name(self, node: ast.Name) -> ast.expr:
        return ast.Constant(None) if node.id in ("nan", "inf") else node


def _piped(
    stream: io.BufferedReader, fmt: TableFormat, check_header: Callable[[Header], object]
) -> Iterator[Record | BadRow]:
    """JSON is read as it comes. A table has to be read twice, so it is taken whole."""
    source, start = "standard input", stream.peek()
    if not start or _starts_like_json(start, fmt):
        return _json_records(Content(source, "", 0, lambda: stream), fmt)
    content = Content.of(source, ".parquet" if start[:4] == b"PAR1" else "", stream.read(MAX_BYTES + 1))
    check_bytes(source, content.size)
    return _table_records(content, fmt, check_header)


def _holds_json(content: Content, fmt: TableFormat) -> bool:
    if content.suffix in (*JSON_SUFFIXES, *TABLE_SUFFIXES):
        return content.suffix in JSON_SUFFIXES
    with content.text(fmt) as file:
        return _starts_like_json(file.read(_SNIFFED_BYTES).encode(fmt.encoding, "replace"), fmt)


def _starts_like_json(start: bytes, fmt: TableFormat) -> bool:
    """Its first line may be a bad one."""
    lines = start.decode(fmt.encoding, "replace").lstrip("\ufeff \t\r\n").split("\n")
    return lines[0][:1] in "{[" or any(line.startswith('{"') for line in lines)


def _json_records(content: Content, fmt: TableFormat) -> Iterator[Record | BadRow]:
    with content.text(fmt) as file:
        for item in json_values(file, content.source, fmt):
            if isinstance(item, BadRow):
                yield item
            elif isinstance(item[1], dict):
                yield Record(content.source, item[0], item[1], has_own_line=bool(item[2]), text=item[2])
            else:
                yield BadRow(content.source, item[0], "not a JSON object; write each row as {...}")


def _table_records(
    content: Content, fmt: TableFormat, check_header: Callable[[Header], object]
) -> Iterator[Record | BadRow]:
    for table in tables_in(content, fmt, check_header):
        sheet, names = table.sheet, [name.strip() for name in table.header.cells]
        for row in table.rows():
            if isinstance(row, BadRow):
                yield row
            elif list(row[1]) != table.header.cells:  # Files that were joined repeat their header.
                line, cells = row if sheet.separator else (row[0], json_value(row[1]))
                fields = {name: cell for name, cell in zip(names, cells, strict=True) if name}
                yield Record(sheet.source, line, fields, True, sheet.separator)
