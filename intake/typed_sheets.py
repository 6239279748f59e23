"""Workbooks and Parquet as sheets. Their values become text without loss, so one parser serves all files."""

import datetime as dt
import io
import zipfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from python_calamine import CalamineError, CalamineWorkbook

from explain_eval.errors import UserError
from explain_eval.intake.columns import listed, quoted
from explain_eval.intake.files import Content
from explain_eval.intake.header import name_key
from explain_eval.intake.limits import HEADER_SEARCH_ROWS, check_bytes, check_rows
from explain_eval.intake.sheets import Body, Row, Sheet, gather
from explain_eval.intake.table_format import TableFormat


def workbook_sheets(content: Content, fmt: TableFormat) -> Iterator[Sheet]:
    """The sheet that the user chose, or else each in turn."""
    try:
        with zipfile.ZipFile(io.BytesIO(content.data)) as archive:
            check_bytes(f"{content.source}, unpacked,", sum(info.file_size for info in archive.infolist()))
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(content.data))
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


def parquet_sheet(content: Content) -> Sheet:
    """The file's one table."""
    try:
        file = pq.ParquetFile(pa.BufferReader(content.data))
    except (pa.ArrowException, OSError, UnicodeError) as error:
        raise _damaged(content.source, "Parquet", error) from None
    groups = map(file.metadata.row_group, range(file.num_row_groups))
    check_bytes(f"{content.source}, unpacked,", sum(group.total_byte_size for group in groups))
    check_rows(content.source, file.metadata.num_rows)
    return _ParquetSheet(content.source, file)


@dataclass(frozen=True)
class _WorkbookSheet:
    source: str
    values: Sequence[Sequence[object]]
    separator: None = None

    def top(self) -> Iterator[Row]:
        return self._rows(0, HEADER_SEARCH_ROWS)

    def below(self, header: Row, positions: Sequence[int]) -> Body:
        return gather(self._rows(header.line, len(self.values)), positions)

    def _rows(self, start: int, stop: int) -> Iterator[Row]:
        for line, values in enumerate(self.values[start:stop], start + 1):
            yield Row(line, [_cell_text(value) for value in values])


@dataclass(frozen=True)
class _ParquetSheet:
    source: str
    file: pq.ParquetFile
    separator: None = None

    def top(self) -> Iterator[Row]:
        yield Row(0, self.file.schema_arrow.names)

    def below(self, header: Row, positions: Sequence[int]) -> Body:
        names = [header.cells[position] for position in positions]
        try:
            table = self.file.read(names)
            table.validate(full=True)
            columns = [table[name].cast(pa.string()).fill_null("").combine_chunks() for name in names]
        except (pa.ArrowException, OSError) as error:
            raise _damaged(self.source, "Parquet with plain columns", error) from None
        return Body(columns, np.arange(1, len(table) + 1, dtype=np.int64))


def _cell_text(value: object) -> str:
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    if isinstance(value, dt.timedelta):  # How a workbook holds the clock time 24:00.
        hours, minutes = divmod(round(value.total_seconds() / 60), 60)
        return f"{hours}:{minutes:02}"
    return str(value)


def _damaged(source: str, kind: str, error: Exception) -> UserError:
    return UserError(f"{source} cannot be read as {kind} ({quoted(str(error))}); save or export it again")
