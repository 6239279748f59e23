"""Workbooks and Parquet as sheets."""

import io
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
from python_calamine import CalamineError, CalamineWorkbook

from explain_eval.errors import UserError
from explain_eval.intake.files import Content
from explain_eval.intake.header import name_key
from explain_eval.intake.limits import HEADER_SEARCH_ROWS, check_bytes, check_rows
from explain_eval.intake.quoting import listed, quoted
from explain_eval.intake.sheets import Row, Rows, Sheet, cell_text
from explain_eval.intake.table_format import TableFormat

_BATCH_ROWS = 1_000
_BUFFER_BYTES = 1 << 20


def workbook_sheets(content: Content, fmt: TableFormat) -> Iterator[Sheet]:
    """The sheet that the user chose, or else each in turn."""
    data = content.whole()
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            check_bytes(f"{content.source}, unpacked,", sum(info.file_size for info in archive.infolist()))
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(data))
        names = [n for n in workbook.sheet_names if fmt.sheet is None or name_key(n) == name_key(fmt.sheet)]
        if fmt.sheet is not None and not names:
            raise UserError(
                f"{content.source}: no sheet {quoted(fmt.sheet)} among {listed(workbook.sheet_names)}; "
                f"correct {fmt.setting('sheet')}"
            )
        for name in names:
            values = workbook.get_sheet_by_name(name, load_merged_cells=False).to_python(
                skip_empty_area=False
            )
            yield _WorkbookSheet(f"{content.source}, sheet {quoted(name)}", values)
    except (zipfile.BadZipFile, NotImplementedError, UnicodeError, CalamineError) as error:
        raise _damaged(content.source, "an xlsx workbook", error) from None


@dataclass(frozen=True)
class _WorkbookSheet:
    source: str
    values: Sequence[Sequence[object]]
    separator: None = None

    def top(self) -> Iterator[Row]:
        for line, values in enumerate(self.values[:HEADER_SEARCH_ROWS], 1):
            yield Row(line, list(map(cell_text, values)))

    def below(self, header: Row, positions: list[int]) -> Iterator[Rows]:
        numbered = enumerate(self.values[header.line :], header.line + 1)
        rows = {line: values for line, values in numbered if any(str(value).strip() for value in values)}
        yield Rows(list(rows), [[values[at] for values in rows.values()] for at in positions])


@dataclass(frozen=True)
class ParquetSheet:
    content: Content
    separator: None = None

    @property
    def source(self) -> str:
        return self.content.source

    def check_size(self) -> None:
        with self._opened() as file:
            groups = map(file.metadata.row_group, range(file.num_row_groups))
            check_bytes(f"{self.source}, unpacked,", sum(group.total_byte_size for group in groups))
            check_rows(self.source, file.metadata.num_rows)

    def top(self) -> Iterator[Row]:
        with self._opened() as file:
            yield Row(0, file.schema_arrow.names)

    def below(self, header: Row, positions: list[int]) -> Iterator[Rows]:
        names, line = [header.cells[position] for position in positions], 1
        with self._opened() as file:
            for batch in file.iter_batches(_BATCH_ROWS, columns=names, use_threads=False):
                yield Rows(range(line, line + len(batch)), [python_values(batch[name]) for name in names])
                line += len(batch)

    @contextmanager
    def _opened(self) -> Iterator[pq.ParquetFile]:
        try:
            with self.content.open() as stream:
                yield pq.ParquetFile(stream, buffer_size=_BUFFER_BYTES, pre_buffer=False)
        except (pa.ArrowException, OSError, UnicodeError, OverflowError) as error:
            raise _damaged(self.source, "Parquet", error) from None


def python_values(column: pa.Array) -> list[Any]:
    # As a Python float, a single-precision 0.1 would gain digits that its owner never saw.
    if pa.types.is_float32(column.type):
        column = column.cast(pa.string()).cast(pa.float64())
    if pa.types.is_timestamp(column.type):
        column = column.cast(pa.timestamp("us", column.type.tz), safe=False)
    values: list[Any] = column.to_pylist(maps_as_pydicts="lossy")
    return values


def _damaged(source: str, kind: str, error: Exception) -> UserError:
    return UserError(f"{source} cannot be read as {kind} ({quoted(str(error))}); save or export it again")
